import numpy as np
import pytest
from drawn import psnr, shapes, write_dng
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QAbstractSlider, QAbstractSpinBox, QApplication, QComboBox, QMessageBox

import bei_studio as bei
from bei_studio.files.colour import png_profile
from bei_studio.gui import recent
from bei_studio.gui.canvas.brush import Tool
from bei_studio.gui.canvas.images import to_pixels
from bei_studio.gui.canvas.rendering import draw
from bei_studio.gui.canvas.stills import Stills
from bei_studio.gui.model.shot import PlainPicture, Shot
from bei_studio.gui.model.viewport import View
from bei_studio.priors import learned
from bei_studio.scene.bayer import mosaic_of
from bei_studio.scene.framing import Framing

Key = Qt.Key


@pytest.fixture
def large_file(tmp_path):
    bei.write(tmp_path / "large.jpg", np.tile(shapes(200, 200), (8, 10, 1)))
    return tmp_path / "large.jpg"


def test_the_sample_is_one_click_from_a_result(user):
    user.clicks(user.window.welcome.sample)
    user.clicks(user.sidebar.upscale.go)
    assert user.document.camera.size == (1280, 880) and not user.studio.scene.sides(user.studio.camera)[0].pending()


def test_sliders_recapture_and_what_is_saved_is_what_was_shown(user, photo_file, photo, monkeypatch):
    user.opens(photo_file)
    user.clicks(user.sidebar.upscale.go)
    user.presses(Key.Key_1, control=True)
    monkeypatch.setattr(learned, "run", None)  # any further inference would fail
    user.unfolds(user.sidebar.look)
    sizes, look = user.sidebar.upscale, user.sidebar.look
    for dial, shift in ((sizes.scale, 20), (look.sharpness, -40), (look.grain, 60)):
        user.slides(dial, shift // 2, shift)
    recipe = user.document.recipe
    assert recipe.scale > 4.5 and recipe.blur > 0.1 and recipe.noise > 0.005
    user.saves(photo_file.with_name("out.png"))
    assert (bei.read(photo_file.with_name("out.png")).pixels == user.sees()).all()
    assert not user.document.has_unsaved_result and recent.files() == [photo_file]


def test_sizes_can_be_typed_or_taken_from_paper(user, tmp_path):
    bei.write(tmp_path / "a.png", shapes(67, 101))
    user.opens(tmp_path / "a.png")
    sizes = user.sidebar.upscale
    user.types(sizes.wide, "250")
    assert user.document.camera.size == (250, 166) and sizes.high.value() == 166
    user.types(sizes.wide, "99999")
    assert sizes.wide.value() == 250 and "32 times" in user.window.status.currentMessage()
    sizes.paper.setFocus()
    user.presses(Key.Key_Down)
    user.saves(tmp_path / "b.jpg")
    printed = bei.read(tmp_path / "b.jpg")
    assert printed.resolution == (300, 300) and printed.size == (1780, 1181)


def test_zoom_pan_split_and_the_original(user, large_file):
    user.opens(large_file)
    user.clicks(user.sidebar.upscale.go)
    canvas = user.window.canvas
    viewport = user.studio.viewport
    at = QPointF(200, 150)
    under = viewport.view.to_picture(at)
    wheel = QWheelEvent(
        at,
        at,
        QPoint(),
        QPoint(0, 240),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(canvas, wheel)
    assert viewport.zoom > 1.4 and (viewport.view.to_picture(at) - under).manhattanLength() < 0.5
    user.drags(canvas, (200, 150), (300, 190))
    assert (viewport.view.to_picture(QPointF(300, 190)) - under).manhattanLength() < 0.5
    after = to_pixels(canvas.grab().toImage())
    user.presses(Key.Key_D, control=True)
    user.drags(canvas, (canvas.width() // 2, 99), (200, 99))
    split = to_pixels(canvas.grab().toImage())
    assert (split[50:, 220:] == after[50:, 220:]).all() and (split[50:, :180] != after[50:, :180]).any()
    line = canvas.split
    user.qtbot.keyClick(canvas, Key.Key_Left, Qt.KeyboardModifier.ShiftModifier)
    assert canvas.split < line
    user.qtbot.keyPress(canvas, Key.Key_O)
    user.waits()
    assert (to_pixels(canvas.grab().toImage())[50:, 220:] != after[50:, 220:]).any()
    user.qtbot.keyRelease(canvas, Key.Key_O)
    assert not canvas.shows_before


@pytest.mark.parametrize("index", [1, 2, 3])
def test_overlays_show_on_the_edges_of_a_greyed_picture(user, index, tmp_path):
    picture = np.full((40, 60, 3), (120, 40, 20), np.uint8)
    picture[:, 30:] = 250, 200, 150
    bei.write(tmp_path / "a.png", picture)
    user.opens(tmp_path / "a.png")
    user.clicks(user.sidebar.upscale.go)
    user.window.overlays.kind.setCurrentIndex(index)
    user.waits()
    colourful = np.ptp(user.sees()[20:-20].astype(int), axis=2)
    middle = colourful.shape[1] // 2
    assert colourful[:, middle - 12 : middle + 12].max() > 30 and colourful[:, 10:60].mean() < 5


def test_cancelling_opening_and_closing_in_mid_run(user, large_file, photo_file):
    user.opens(large_file)
    user.clicks(user.sidebar.upscale.go, waits=False)
    user.clicks(user.window.status.cancel)
    assert user.document.camera.copies
    user.clicks(user.sidebar.upscale.go, waits=False)
    user.opens(photo_file)
    assert user.document.box.size == (84, 60) and user.document.camera.copies
    user.opens(large_file)
    user.clicks(user.sidebar.upscale.go, waits=False)
    assert user.studio.inferring.busy and user.window.close()


def test_errors_leave_the_open_picture_alone(user, photo_file, photo, monkeypatch):
    user.opens(photo_file)
    photo_file.with_name("<b>bad.png").write_text("no picture")
    user.opens(photo_file.with_name("<b>bad.png"))
    assert "<b>bad.png: it is not a picture" in user.reads_error()
    user.saves(photo_file.parent / "none/a.png")
    assert "does not exist" in user.reads_error()
    monkeypatch.setattr(learned, "run", None)
    user.clicks(user.sidebar.upscale.go)
    assert "unexpected" in user.reads_error() and (user.pixels == photo).all()


def test_unsaved_work_is_not_dropped_unasked(user, photo_file):
    user.opens(photo_file)
    user.clicks(user.sidebar.upscale.go)
    user.answers(None)
    assert not user.window.close() and "photo.png" in user.questions[0]
    user.answers("Export…")
    user.chooses(photo_file.with_name("kept.png"))
    user.window.close()
    user.qtbot.waitUntil(user.window.isHidden)
    assert bei.read(photo_file.with_name("kept.png")).size == (336, 240)


def test_a_painted_mask_is_asked_about_until_it_is_in_a_file(user, photo_file):
    user.opens(photo_file)
    user.unfolds(user.sidebar.repair)
    user.drags(user.window.canvas, user.place(10, 20), user.place(40, 20))
    user.answers(None)
    assert not user.window.close() and "not repaired yet" in user.questions.pop()
    user.saves(photo_file.with_name("out.png"))
    assert not user.window.close() and "not repaired yet" in user.questions.pop()
    user.saves_project(photo_file.with_name("work.bei"))
    assert user.window.close() and not user.questions


def test_copy_and_paste_keep_pixels_and_alpha(user, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 65536, (20, 30, 4), np.uint16)
    bei.write(tmp_path / "a.png", pixels)
    user.drops(tmp_path / "a.png")
    user.presses(Key.Key_C, control=True)
    user.presses(Key.Key_V, control=True)
    assert user.document.path is None and (user.pixels == pixels).all()


@pytest.mark.parametrize("shape", [(20, 20), (20, 20, 3)])
def test_the_window_is_colour_managed(user, shape, tmp_path):
    bei.write(tmp_path / "a.png", bei.Picture(np.full(shape, 55, np.uint8), png_profile(1, None, len(shape) == 2)))
    user.opens(tmp_path / "a.png")
    assert abs(user.sees().astype(int) - 128).max() <= 1


def test_painting_repairing_and_undoing(user, photo_file, photo):
    user.opens(photo_file)
    user.unfolds(user.sidebar.repair)
    canvas, page = user.window.canvas, user.sidebar.repair
    user.presses(Key.Key_BracketLeft)
    assert canvas.brush_width == 10
    user.drags(canvas, user.place(10, 20), user.place(40, 20))
    assert user.mask[16:24, 10:40].all() and not user.mask[27:].any()
    user.clicks(page.tools.buttons[Tool.ERASER])
    user.drags(canvas, user.place(40, 10), user.place(40, 30))
    user.clicks(page.tools.buttons[Tool.LASSO])
    user.drags(canvas, user.place(50, 40), user.place(70, 40), user.place(70, 55))
    user.clicks(page.tools.buttons[Tool.RECTANGLE])
    user.drags(canvas, user.place(5, 45), user.place(15, 50))
    mask = user.mask.copy()
    assert not mask[20, 40] and mask[43, 66] and not mask[52, 53] and mask[45:50, 5:15].all()
    user.clicks(page.go)
    assert (user.pixels == bei.inpaint(photo, mask, grain=True)).all() and not user.mask.any()
    user.presses(Key.Key_Z, control=True)
    assert (user.pixels == photo).all() and (user.mask == mask).all()
    user.presses(Key.Key_Y, control=True)
    user.clicks(page.each_stroke, QPoint(6, page.each_stroke.height() // 2))
    user.drags(canvas, user.place(60, 5), user.place(66, 25))
    assert not user.mask.any() and (user.pixels[5:25, 60:66] != photo[5:25, 60:66]).any()
    user.types(user.sidebar.upscale.scale.box, "2")
    user.saves(photo_file.with_name("out.png"))
    assert (bei.read(photo_file.with_name("out.png")).pixels == bei.upscale(user.pixels, 2)).all()


def test_the_mask_menu_and_painting_by_keyboard(user, photo_file):
    user.opens(photo_file)
    user.presses(Key.Key_B)
    for _ in range(5):
        user.qtbot.keyClick(user.window.canvas, Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    clear, invert, grow, load, save = user.sidebar.repair.menu.actions()
    painted = user.mask.sum()
    grow.trigger()
    assert 0 < painted < user.mask.sum()
    invert.trigger()
    kept = user.mask
    user.chooses(photo_file.with_name("mask.png"))
    for action in (save, clear, load):
        action.trigger()
        user.waits()
        assert user.mask.any() != (action is clear)
    assert (user.mask == kept).all() and kept[0, 0]


def test_choosing_a_pattern_demosaics_at_once(user, photo_file, photo):
    bei.write(photo_file.with_name("mosaic.png"), mosaic_of(photo, "GBRG"))
    user.opens(photo_file.with_name("mosaic.png"))
    user.unfolds(user.sidebar.demosaic)
    page = user.sidebar.demosaic
    assert "GRBG" in page.hint.text()
    user.clicks(page.patterns.buttons["RGGB"])
    user.clicks(page.patterns.buttons["GBRG"])
    assert psnr(user.pixels, photo) > 38
    user.opens(photo_file)
    user.clicks(page.patterns.buttons["RGGB"])
    assert psnr(user.pixels, photo) > 38 and f"{psnr(user.pixels, photo):.2f} dB" in page.hint.text()


@pytest.mark.parametrize("task", ["upscale", "repair", "demosaic"])
def test_comparing_scoring_exporting_and_adopting(user, task, photo_file):
    user.opens(photo_file)
    user.unfolds(getattr(user.sidebar, task))
    if task == "repair":
        user.drags(user.window.canvas, user.place(10, 20), user.place(70, 40))
    user.presses(Key.Key_M, control=True)
    view = user.window.comparison
    assert len({to_pixels(pane.canvas.drawing.after).tobytes() for pane in view.panes}) == 4
    user.clicks(view.score)
    assert (
        all("dB" in pane.note.text() for pane in view.panes)
        and view.panes[3].scored.result.scores.psnr > view.panes[0].scored.result.scores.psnr
    )
    user.clicks(view.errors, QPoint(6, view.errors.height() // 2))
    user.chooses(photo_file.with_name("sheet.png"))
    user.clicks(view.export)
    assert (
        len(photo_file.with_name("sheet.csv").read_text().splitlines()) == 5
        and bei.read(photo_file.with_name("sheet.png")).size[0] > 900
    )
    user.clicks(view.score)
    user.clicks(view.panes[2].adopt)
    assert user.document.recipe.prior == "pearson" and user.window.canvas.isVisible() and not user.mask.any()


@pytest.mark.parametrize("shape", [(1, 50), (50, 1), (30, 30)])
def test_a_view_left_over_from_a_larger_picture_draws_nothing(shape, qapp):
    view = View((200, 100), -500, -400, 1, 1, Framing.of((900, 900)))
    frame = draw(Shot(PlainPicture(bei.Observation(np.zeros(shape, np.uint8)))), view, True, Stills())
    assert not to_pixels(frame.after).any()


def test_a_picture_that_cannot_be_scored_is_still_compared(user, tmp_path, photo):
    bei.write(tmp_path / "grey.png", photo[..., 0])
    user.opens(tmp_path / "grey.png")
    user.unfolds(user.sidebar.demosaic)
    user.presses(Key.Key_M, control=True)
    view = user.window.comparison
    user.presses(Key.Key_K, control=True)
    user.qtbot.waitUntil(lambda: user.window.findChildren(QMessageBox) != [])
    assert "Only a colour picture" in user.reads_error()
    user.waits()
    assert not view.score.isChecked() and all(pane.scene for pane in view.panes)


def test_advanced_settings_reach_the_result(user, photo_file, photo):
    user.opens(photo_file)
    user.clicks(user.sidebar.upscale.go)
    user.unfolds(user.sidebar.method)
    panel = user.sidebar.method
    panel.prior.setFocus()
    user.presses(Key.Key_End)
    user.types(next(field for setting, field in panel.boxes.items() if setting.name == "lambda_"), "0,01")
    user.saves(photo_file.with_name("out.png"))
    assert (bei.read(photo_file.with_name("out.png")).pixels == bei.upscale(photo, 4, prior="tv", lambda_=0.01)).all()


def test_the_window_and_the_api_solve_an_mrf_alike(user, tmp_path):
    bei.write(tmp_path / "a.png", picture := shapes(120, 250))
    user.opens(tmp_path / "a.png")
    user.document.change(prior="huber", scale=2)
    user.presses(Key.Key_1, control=True)
    assert (user.sees()[1:-1, 1:-1] == bei.upscale(picture, 2, prior="huber")[1:-1, 1:-1]).all()


def test_frames_are_dropped_only_after_asking(user, tmp_path):
    Image.fromarray(shapes(20, 20)).save(
        tmp_path / "a.gif", save_all=True, append_images=[Image.fromarray(shapes(20, 20, 1))]
    )
    user.opens(tmp_path / "a.gif")
    user.answers(None)
    user.saves(tmp_path / "b.jpg")
    assert "2 frames" in user.questions[0] and not (tmp_path / "b.jpg").exists()


def test_every_page_of_a_stack_of_mosaics_is_demosaicked(user, tmp_path):
    mosaics = [mosaic_of(shapes(40, 50, seed), "RGGB") for seed in range(3)]
    bei.write(tmp_path / "a.tif", bei.Picture(mosaics[0], more=tuple(map(bei.Picture, mosaics[1:]))))
    user.opens(tmp_path / "a.tif")
    user.unfolds(user.sidebar.demosaic)
    user.clicks(user.sidebar.demosaic.patterns.buttons["RGGB"])
    user.saves(tmp_path / "b.tif")
    for frame, mosaic in zip(bei.read(tmp_path / "b.tif").frames, mosaics, strict=True):
        assert (frame.pixels == bei.demosaic(mosaic)).all()


def test_a_raw_opens_developed_and_that_is_no_edit(user, tmp_path):
    write_dng(tmp_path / "a.dng", 256 + 8 * mosaic_of(shapes(96, 120), "GRBG").astype(np.uint16), [1, 0, 2, 1])
    user.opens(tmp_path / "a.dng")
    user.presses(Key.Key_Z, control=True)
    document = user.document
    developed = bei.read(tmp_path / "a.dng").pixels
    assert (user.pixels == developed).all() and not document.has_unsaved_result
    user.unfolds(user.sidebar.repair)
    user.drags(user.window.canvas, user.place(10, 20), user.place(70, 40))
    user.clicks(user.sidebar.repair.go)
    assert (user.pixels != developed).any()
    user.unfolds(user.sidebar.demosaic)
    user.clicks(user.sidebar.demosaic.patterns.buttons["GRBG"])
    assert "camera says GRBG" in user.sidebar.demosaic.hint.text()
    user.presses(Key.Key_Z, control=True)
    assert (user.pixels == developed).all()


def test_the_queue_stops_and_resumes(user, tmp_path):
    for seed in range(8):
        bei.write(tmp_path / f"{seed}.png", np.tile(shapes(200, 200, seed), (3, 3, 1)))
    (tmp_path / "bad.png").write_text("no picture")
    (tmp_path / "notes.txt").write_text("no picture")
    user.opens(tmp_path)
    queue = user.window.queue
    user.clicks(queue.go, waits=False)
    user.qtbot.waitUntil(lambda: "done" in queue.summary.text(), timeout=60_000)
    user.clicks(queue.go)
    assert queue.go.text() == "Resume"
    user.clicks(queue.go)
    assert (
        "already there, 1 not a picture, 1 failed" in queue.summary.text()
        and len(list((tmp_path / "enlarged").iterdir())) == 8
    )


def test_every_control_has_a_name(user):
    controls = [
        widget for kind in (QAbstractSpinBox, QComboBox, QAbstractSlider) for widget in user.window.findChildren(kind)
    ]
    assert not [widget for widget in controls if not widget.accessibleName() and not widget.inherits("QScrollBar")]
