"""The instruments, and what leaves the window from them."""

import csv
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import QPoint, QPointF, Qt

import bei_studio as bei
from bei_studio.gui import saving
from bei_studio.gui.canvas.images import to_pixels

Key = Qt.Key


@pytest.fixture
def drawer(user, tmp_path):
    picture = np.full((40, 60, 3), 60, np.uint8)
    picture[:, 30:, 1] = 200
    picture[:, 30, 1] = 130
    bei.write(tmp_path / "a.png", picture)
    user.opens(tmp_path / "a.png")
    user.presses(Key.Key_I, control=True)
    return user.window.drawer


def exported(user, plot, path):
    user.chooses(path)
    user.clicks(plot.export)
    with path.with_suffix(".csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_click_probes_the_edge_under_each_compared_method(user, drawer, tmp_path):
    canvas, probe = user.window.canvas, drawer.instrument
    user.drags(canvas, user.place(31, 20), user.place(35, 20))
    assert not probe.probe and not probe.plot.export.isEnabled()
    user.clicks(canvas, QPoint(*user.place(31, 20)))
    names = [probe.legend.topLevelItem(n).text(0) for n in range(probe.legend.topLevelItemCount())]
    assert (
        names == ["Learned edges", "Lanczos", "Bayesian edges", "Pearson MRF"] and "of G" in probe.plot.caption.text()
    )
    rows = exported(user, probe.plot, tmp_path / "profile")
    assert {row["series"] for row in rows} == {"samples", *names}
    assert {round(255 * float(row["value"])) for row in rows if row["series"] == "samples"} == {60, 130, 200}
    assert float(rows[-1]["contrast"]) == pytest.approx(140 / 255, abs=0.1)
    assert sum(int(row["pixels"]) for row in exported(user, probe.counts, tmp_path / "counts.csv")) >= 40
    user.opens(tmp_path / "a.png")
    assert not probe.probe


@pytest.mark.parametrize(
    ("choices", "count"), [({}, 12), ({"prior": "bei", "settings": {"gibbs": 5}}, 5), ({"prior": "tv"}, 20)]
)
def test_the_slider_goes_back_through_a_solvers_work(user, drawer, choices, count, tmp_path):
    user.studio.change(**choices)
    user.clicks(drawer.tabs.buttons["Convergence"])
    watch, recipe, last = drawer.instrument, user.document.recipe, user.sees()
    assert watch.plot.caption.text().startswith(f"Iteration {count} of {count}")
    watch.slider.setFocus()
    user.presses(Key.Key_Home)
    assert watch.plot.caption.text().startswith("Iteration 0 of") and (user.sees()[:100] != last[:100]).any()
    objectives = [float(row["objective"]) for row in exported(user, watch.plot, tmp_path / "objective.csv")]
    assert len(objectives) == count + 1 and objectives[-1] < objectives[0] and user.document.recipe is recipe


def test_the_maps_and_the_view_are_exported(user, drawer, tmp_path, monkeypatch):
    menus = user.window.menus
    user.window.overlays.kind.setCurrentIndex(1)
    user.waits()
    for action, name in ((menus.maps, "maps.tif"), (menus.view, "view.png")):
        user.chooses(tmp_path / name)
        action.trigger()
        user.waits()
    maps = tifffile.imread(tmp_path / "maps.tif")
    assert maps.shape == (4, 40, 60) and (maps[2] == bei.infer(user.pixels).contrast).all()
    assert (bei.read(tmp_path / "view.png").pixels == to_pixels(user.window.canvas.grab().toImage())[..., :3]).all()
    monkeypatch.setattr(saving, "MOST_SAMPLED", 100)
    user.answers("Leave It Out")
    user.chooses(tmp_path / "maps.tif")
    menus.maps.trigger()
    user.waits()
    assert (tifffile.imread(tmp_path / "maps.tif") == maps[:3]).all()


def test_the_readout_is_labelled(user, drawer):
    user.window.overlays.kind.setCurrentIndex(1)
    user.waits()
    user.window.canvas.hovered.emit(QPointF(30.5, 7.5))
    text = " ".join(user.window.status.pixel.text().split())
    assert text.startswith("x 30 y 7 │ R 60 G 130 B 60 │ Blur σ 0.") and "Direction θ" in text


def test_an_automatic_field_shows_the_value_that_was_used(user, photo_file, photo):
    user.opens(photo_file)
    user.studio.change(prior="huber", scale=2, clean=0)
    user.unfolds(user.sidebar.method)
    boxes = {setting.name: box for setting, box in user.sidebar.method.boxes.items() if box.isVisible()}
    used = {name: float(box.placeholderText().removeprefix("automatic: ")) for name, box in boxes.items()}
    assert used.pop("capture_blur") == 0.333 and used.keys() == {"lambda_", "threshold", "fineness"}
    stated, automatic = (bei.upscale(photo, 2, prior="huber", clean=0, **each) for each in (used, {}))
    assert abs(stated.astype(int) - automatic).max() <= 1


def test_the_window_opens_without_the_plots(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    script = "from bei_studio.gui import app; own = app.Application(), app.Window(); import sys, os"
    assert not subprocess.run([sys.executable, "-c", f"{script}; os._exit('pyqtgraph' in sys.modules)"]).returncode
