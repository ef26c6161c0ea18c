"""Model files and plug-ins in the window."""

import csv
import threading
from pathlib import Path

import numpy as np
import pytest
from drawn import shapes
from PySide6.QtCore import QPoint, QPointF, Qt
from tiny_models import applying, enlarger, inpainter

import bei_studio as bei
from bei_studio.gui.model import maps
from bei_studio.gui.model.worker import Activity
from bei_studio.pipeline.added import add_model, added_models
from bei_studio.priors import LAMBDA, PRIORS, Prior, Setting, plugins
from bei_studio.priors.outside.network import Network

Key = Qt.Key


@pytest.fixture
def model(tmp_path):
    return Path(enlarger(tmp_path / "sharp.onnx", 4))


@pytest.fixture
def runs(monkeypatch):
    """The thread of each run of a model."""
    threads, raw = [], Network.raw
    monkeypatch.setattr(Network, "raw", lambda *given: threads.append(threading.current_thread()) or raw(*given))
    return threads


def titles(box):
    return [box.itemText(index) for index in range(box.count())]


def test_a_dropped_model_enlarges_and_is_not_run_again_for_detail_or_scale(user, photo, photo_file, model, runs):
    user.opens(photo_file)
    user.drops(model)
    user.presses(Key.Key_1, control=True)
    assert (user.sees() == bei.upscale(photo, 4, prior=model)).all()
    assert user.sidebar.method.summary() == "sharp, detail 100%"
    runs.clear()
    user.slides(user.sidebar.upscale.detail, -40, -100)
    detail, seen = user.document.recipe.detail, user.sees()
    user.slides(user.sidebar.upscale.scale, -10, 15)
    assert 0 < detail < 1 and not runs
    assert (seen == bei.upscale(photo, 4, prior=model, detail=detail)).all()
    for _ in range(2):
        user.presses(Key.Key_Z, control=True)
    assert user.document.recipe.detail == 1
    user.clicks(user.sidebar.method.pin)
    user.saves(target := photo_file.with_name("out.png"))
    assert (bei.read(target).pixels == bei.upscale(photo, 4, prior=model, pin=False)).all()
    assert b"sharp.onnx" in target.read_bytes()


def test_a_model_is_remembered_rests_until_enlarging_and_can_be_removed(user, photo, photo_file, model, runs):
    user.chooses(model)
    user.window.menus.add_model.trigger()
    user.waits()
    user.quits()
    user.starts()
    user.opens(photo_file)
    user.presses(Key.Key_1, control=True)
    assert user.studio.model.path == model and not user.window.isWindowModified() and (user.sees() == photo).all()
    assert "may invent" in user.sidebar.upscale.go.toolTip() and user.window.queue.options.recipe.detail == 1
    user.clicks(user.sidebar.upscale.go)
    assert user.document.recipe.detail == 1 and runs and threading.main_thread() not in runs
    user.window.menus.removal.actions()[0].trigger()
    user.waits()
    assert user.document.recipe.prior == "learned" and "sharp" not in titles(user.sidebar.method.prior)
    assert model.exists() and not added_models()


def test_a_remembered_model_that_has_gone_or_is_spoilt_does_not_stop_the_window(user, photo_file, model):
    user.drops(model)
    user.quits()
    model.write_text("A shopping list")
    user.starts()
    user.opens(photo_file)
    assert "Cannot use the model sharp.onnx" in user.reads_error() and user.document.recipe.prior == "learned"
    user.drops(enlarger(model))
    user.quits()
    model.unlink()
    user.starts()
    user.opens(photo_file)
    assert user.document.recipe.prior == "learned" and titles(user.sidebar.method.prior)[-1] != "sharp"


def test_each_bad_model_gets_its_sentence_and_a_good_one_is_still_added(user, tmp_path, model):
    (tmp_path / "list.onnx").write_text("A shopping list")
    applying(tmp_path / "nan.onnx", lambda g, x: g("Sqrt", g("Neg", x)))
    user.drops(tmp_path / "list.onnx", model, tmp_path / "nan.onnx")
    first, second = user.reads_error().split("\n\n")
    assert "list.onnx" in first and "no ONNX model" in first and "nan.onnx: it gives NaN" in second
    assert [each.path for each in added_models()] == [model]


def test_a_model_that_fails_on_the_picture_gives_way(user, tmp_path, photo):
    bei.write(tmp_path / "dark.png", photo // 4)
    user.opens(tmp_path / "dark.png")
    user.drops(applying(tmp_path / "touchy.onnx", lambda g, x: g("Sqrt", g("Sub", x, 0.15))))
    assert "NaN" in user.reads_error() and user.document.recipe.prior == "learned"
    user.presses(Key.Key_M, control=True)
    first, *others = user.window.comparison.panes
    user.picks(first.choice, "touchy")
    assert "NaN" in first.note.text() and not first.adopt.isEnabled() and all(pane.scene for pane in others)


def test_the_view_comes_first_and_cancel_goes_back(user, tmp_path, model, monkeypatch):
    bei.write(tmp_path / "wide.png", picture := shapes(96, 3000))
    user.opens(tmp_path / "wide.png")
    add_model(model)
    may_go_on, raw = threading.Event(), Network.raw
    monkeypatch.setattr(Network, "raw", lambda *given: may_go_on.wait(60) and raw(*given))
    user.window.opening.open_paths([model])
    user.qtbot.waitUntil(lambda: user.studio.inferring.activity is Activity.MODELLING, timeout=60_000)
    assert user.window.status.bar.isVisible()
    user.clicks(user.window.status.cancel, waits=False)
    may_go_on.set()
    user.waits()
    assert user.studio.camera.copies and not user.document.has_unsaved_result
    user.studio.upscale()
    user.studio.stop_working_ahead()
    user.waits()
    outside = user.studio.scene.outside
    assert not outside.pending(user.studio.visible) and outside.pending() and (user.pixels == picture).all()


def test_the_overlay_shows_what_was_invented(user, photo, photo_file, model):
    user.opens(photo_file)
    box = user.window.overlays.kind
    assert not box.model().item(box.findText(maps.INVENTED.title)).isEnabled()
    user.drops(model)
    before = user.sees()
    user.picks(box, maps.INVENTED.title)
    wanted = bei.infer(photo, model).invented()
    assert (user.studio.scene_map.planes[0] == maps.in_bytes(wanted / maps.MOST_INVENTED)).all() and wanted.any()
    assert (user.sees() != before).any()
    user.window.status.show_pixel(QPointF(20, 20))
    assert "Invented" in user.window.status.pixel.text()
    user.picks(user.sidebar.method.prior, "Bayesian edges")
    assert user.studio.overlay is None and not user.sidebar.method.detail.isVisible()


def test_one_model_repairs_while_another_enlarges(user, photo, photo_file, model, tmp_path):
    user.opens(photo_file)
    user.drops(model)
    user.drops(filler := inpainter(tmp_path / "mend.onnx"))
    page = user.sidebar.repair
    assert titles(page.filler) == ["The picture's method", "mend"] and page.filler.isVisible()
    assert "mend" not in titles(user.sidebar.method.prior)
    user.drags(user.window.canvas, user.place(20, 20), user.place(50, 30))
    mask = user.mask
    user.clicks(page.go)
    assert user.document.recipe.prior == str(model) and user.document.recipe.repairs[0].prior == filler
    assert (user.pixels[~mask] == photo[~mask]).all() and (user.pixels[mask] != photo[mask]).any()
    user.picks(page.filler, "The picture's method")
    user.drags(user.window.canvas, user.place(20, 45), user.place(50, 45))
    user.clicks(page.go)
    assert user.document.recipe.repairs[1].prior == "learned"


def test_a_model_is_compared_scored_probed_and_adopted(user, photo_file, tmp_path):
    user.opens(photo_file)
    user.drops(model := enlarger(tmp_path / "=<b>bold.onnx"))
    assert "&lt;b&gt;" in user.sidebar.cards[user.sidebar.method].heading.toolTip()
    user.picks(user.sidebar.method.prior, "Learned edges")
    user.presses(Key.Key_M, control=True)
    view = user.window.comparison
    user.picks(view.panes[1].choice, "=<b>bold")
    assert view.panes[1].scene.outside
    user.clicks(view.score)
    user.chooses(tmp_path / "sheet.png")
    user.clicks(view.export)
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig") as file:
        assert [row["detail"] for row in csv.DictReader(file)] == ["", "1", "", ""]
    user.clicks(view.panes[1].adopt)
    assert user.document.recipe.prior == model and not user.studio.is_comparing
    user.presses(Key.Key_I, control=True)
    user.clicks(user.window.canvas, QPoint(*user.place(30, 24)))
    own, *_, learned = user.window.drawer.instrument.profiles
    assert own.name == "=<b>bold" and not np.allclose(own.values, learned.values)


def test_a_batch_takes_a_model_that_the_command_added(user, photo, photo_file, model):
    add_model(model)
    user.studio.methods.look_again()
    user.window.show_queue([photo_file])
    user.waits()
    queue = user.window.queue
    user.picks(queue.options.method, "sharp")
    queue.options.detail.setValue(50)
    assert "sharp" in queue.options.summary.text() and "detail 50%" in queue.options.summary.text()
    user.clicks(queue.go)
    (result,) = (photo_file.parent / "enlarged").glob("*.png")
    assert (bei.read(result).pixels == bei.upscale(photo, 2, prior=model, detail=0.5)).all()


def test_a_project_whose_model_is_not_added_opens_with_learned_and_says_so(user, photo_file, model):
    user.opens(photo_file)
    user.drops(model)
    user.saves_project(project := photo_file.with_suffix(".bei"))
    user.window.menus.removal.actions()[0].trigger()
    user.opens(project)
    assert "sharp.onnx has not been added" in user.reads_error() and user.document.recipe.prior == "learned"
    user.drops(model)
    user.opens(project)
    assert user.document.recipe.prior == str(model)


def test_a_plug_in_gets_controls_and_a_broken_one_is_named(user, photo_file, monkeypatch):
    own = Setting(LAMBDA.name, "Its own λ", "With a range of its own", 0.01, 0.5)
    monkeypatch.setitem(PRIORS, "own", Prior("own", "Own", "Smooth.", ".mrf:Gaussian", (own,)))
    monkeypatch.setitem(PRIORS, "late", Prior("late", "Late", "", ".mrf:Missing"))
    monkeypatch.setattr(plugins, "_broken", ["The plug-in odd (odd) is skipped: no licence."])
    user.quits()
    user.starts()
    assert "plug-in odd" in user.window.welcome.broken.text()
    user.opens(photo_file)
    page = user.sidebar.method
    user.picks(page.prior, "Own")
    user.types(page.boxes[own], "0.2")
    assert user.document.recipe.settings == {LAMBDA.name: 0.2} and not page.boxes[LAMBDA].isVisible()
    assert page.broken.isVisible() and "Own" in titles(user.window.comparison.panes[0].choice)
    user.picks(page.prior, "Late")
    assert "late prior is broken" in user.reads_error() and user.document.recipe.prior == "learned"
