"""Nothing is lost: projects, crashes, and leaving. And every face gives the same pixels."""

import itertools
import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from drawn import shapes, spoilt
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QMimeData, Qt, QUrl

import bei_studio as bei
from bei_studio.cli import main
from bei_studio.gui import recent, saving
from bei_studio.gui.model import recovery
from bei_studio.imaging.masks import Mask
from bei_studio.pipeline.project import read_project

Key = Qt.Key


def repairs_and_paints(user, path):
    user.opens(path)
    user.unfolds(user.sidebar.repair)
    user.drags(user.window.canvas, user.place(10, 20), user.place(70, 40))
    user.clicks(user.sidebar.repair.go)
    user.drags(user.window.canvas, user.place(10, 50), user.place(30, 50))


def test_a_project_keeps_the_history_and_the_unused_mask(user, photo_file, photo):
    repairs_and_paints(user, photo_file)
    history, pixels, path = user.document.project.history, user.pixels, photo_file.with_name("work.bei")
    user.saves_project(path)
    assert "whole original" in user.window.status.currentMessage() and recent.files()[0] == path
    photo_file.unlink()
    user.opens(path)
    assert not user.questions and user.document.project.history == history and user.mask.any()
    assert (user.pixels == pixels).all()
    for _ in range(2):
        user.presses(Key.Key_Z, control=True)
    assert (user.pixels == photo).all()
    path.write_bytes(path.read_bytes()[:999])
    user.opens(path)
    assert "truncated" in user.reads_error() and user.document.project.history == history


def test_work_is_offered_back_after_a_crash_but_not_while_its_window_lives(user, photo_file):
    repairs_and_paints(user, photo_file)
    user.qtbot.waitUntil(lambda: len(list(recovery.recovery_folder().glob("*/work.bei"))) == 1)
    user.qtbot.waitUntil(
        lambda: read_project(next(recovery.recovery_folder().glob("*/work.bei"))).recipe == user.document.recipe
    )
    assert not list(recovery.abandoned())
    history, pixels = user.document.project.history, user.pixels
    shutil.copytree(next(recovery.recovery_folder().glob("*/work.bei")).parent, recovery.recovery_folder() / "dead")
    user.opens(photo_file)
    user.answers("Carry On with It")
    user.window.opening.start([])
    user.waits()
    assert (
        user.document.project.history == history and (user.pixels == pixels).all() and user.document.has_unsaved_result
    )
    user.answers("Discard")
    assert user.window.close() and not list(recovery.recovery_folder().iterdir())


def test_an_original_that_was_saved_over_counts_as_unsaved(user, photo_file):
    repairs_and_paints(user, photo_file)
    user.presses(Key.Key_Z, control=True)
    user.saves(photo_file)
    assert not user.document.has_unsaved_result
    for _ in range(2):
        user.presses(Key.Key_Z, control=True)
    user.answers(None)
    assert not user.window.close() and "Save your work" in user.questions[0]


def test_saving_your_work_does_not_drop_an_unused_mask(user, photo_file):
    repairs_and_paints(user, photo_file)
    user.answers("Export…", None)
    user.chooses(photo_file.with_name("out.png"))
    user.window.close()
    user.waits()
    assert photo_file.with_name("out.png").exists() and user.window.isVisible() and "not repaired" in user.questions[1]


@pytest.mark.parametrize("way", ["quit", "open", "drop", "paste"])
def test_leaving_during_a_save_asks_and_lets_it_finish(way, user, photo_file, monkeypatch):
    may_go_on, export = threading.Event(), saving.export
    monkeypatch.setattr(saving, "export", lambda *arguments: may_go_on.wait(60) and export(*arguments))
    user.opens(photo_file)
    user.chooses(target := photo_file.with_name("out.png"))
    user.window.saving.export()
    user.answers("Finish It First")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(photo_file))]) if way == "drop" else data.setData(
        "image/png", photo_file.read_bytes()
    )
    before, opening = user.document.project, user.window.opening
    {"quit": user.window.close, "open": lambda: opening.open_paths([photo_file])}.get(way, lambda: opening.take(data))()
    assert user.questions == ["A file is still being written."] and user.window.isVisible()
    may_go_on.set()
    user.qtbot.waitUntil(lambda: user.window.isHidden() or user.document.project is not before, timeout=60_000)
    assert bei.read(target).size == (84, 60)


CHOICES = st.fixed_dictionaries(
    {"scale": st.sampled_from([2, 0.6, 1, 1.3, 3]), "prior": st.sampled_from(["learned", "tv", "bei", "pixel-art"])},
    optional={
        "clean": st.sampled_from([0, 0.4, 1]),
        "capture_noise": st.just(0.02),
        "softness": st.just(0.5),
        "blur": st.just(0.2),
        "noise": st.just(0.01),
        "crop": st.just((11, 4, 590, 45)),
        "rotate": st.sampled_from([90, -2.5, 183]),
        "flip": st.just(True),
        "wrap": st.just(True),
        "exposure": st.just(-0.4),
        "black": st.just((0.1, 0.05, 0)),
    },
)


def as_options(choices):
    for name, value in choices.items():
        text = ",".join(map(str, value)) if isinstance(value, tuple) else value
        yield f"--{name.replace('_', '-')}" + ("" if value is True else f"={text}")


def test_every_face_gives_the_same_pixels_on_any_number_of_threads(user, tmp_path):
    picture, mask, numbers = (
        spoilt(shapes(50, 600), blur=0.7, noise=0.03),
        np.eye(50, 600, 290, bool),
        itertools.count(),
    )
    bei.write(source := tmp_path / "in.png", picture)
    bei.write(tmp_path / "mask.png", mask * np.uint8(255))
    wanted = {}

    @settings(
        derandomize=True,
        max_examples=10,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(CHOICES, st.booleans())
    def check(choices, repairs):
        name = str(tmp_path / str(next(numbers)))
        wanted[name] = bei.render(picture, bei.Recipe(**choices).repairing(Mask.of(mask) if repairs else None))
        task = ["inpaint", "--mask", str(tmp_path / "mask.png")] if repairs else ["upscale"]
        assert main([*task, str(source), "-o", f"{name}-command.png", *as_options(choices)]) == 0
        user.opens(source)
        user.studio.change(**choices)
        if repairs:
            user.document.paint(user.document.box, mask)
            user.studio.repair()
        user.saves(f"{name}-window.png")
        user.saves_project(f"{name}.bei")

    check()
    script = "import sys, bei_studio.cli as cli\n"
    script += "for n in sys.argv[1:]: cli.main(['render', f'{n}.bei', '-o', f'{n}-project.png'])"
    subprocess.run([sys.executable, "-c", script, *wanted], check=True, env=os.environ | {"NUMBA_NUM_THREADS": "1"})
    for (name, pixels), face in itertools.product(wanted.items(), ("command", "window", "project")):
        assert np.array_equal(bei.read(f"{name}-{face}.png").pixels, pixels), (name, face)
