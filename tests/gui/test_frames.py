"""Merging in the window, and redoing a demosaicing."""

import csv

import av
import numpy as np
import pytest
from drawn import burst, psnr, shapes, write_dng
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtWidgets import QApplication

import bei_studio as bei
from bei_studio.gui import recent
from bei_studio.gui.canvas.images import to_pixels
from bei_studio.gui.model import maps, work
from bei_studio.scene.bayer import mosaic_of

Key = Qt.Key
TRUTH = shapes(192, 256)
FRAMES = burst(TRUTH, 6)


def saved(folder, frames):
    paths = [folder / f"<b>{number}.png" for number in range(len(frames))]
    for path, frame in zip(paths, frames, strict=True):
        bei.write(path, frame)
    return paths


def merges(user, paths):
    user.answers("Merge Them", "Discard")
    user.opens(*paths)


def captions(user):
    frames = user.window.frames.frames
    return [frames.item(number).text() for number in range(frames.count())]


def exported(user, path):
    user.saves(path)
    return bei.read(path).pixels


def test_several_files_are_merged_exported_and_kept_in_a_project(user, tmp_path, monkeypatch):
    monkeypatch.setattr(work, "PREVIEW_SECONDS", 0)
    frames = [*FRAMES, shapes(48, 64, seed=5), FRAMES[1]]
    merges(user, saved(tmp_path, frames))
    strip = user.window.frames
    assert captions(user) == ["Reference", *"23456", "Left out", "Left out"] and len(strip.images) == 8
    assert "Left out <b>7.png: it repeats another." in strip.caption.text() and not recent.files()
    assert user.sidebar.merge.summary() == "6 of 8 frames count"
    assert user.studio.shot().progress >= user.studio.scene.plain.inference.main.drafts
    user.clicks(user.sidebar.upscale.go)
    with pytest.warns(UserWarning, match="Left out"):
        wanted = bei.merge(frames, 4)
    assert (exported(user, tmp_path / "a.png") == wanted).all()
    user.presses(Key.Key_1, control=True)
    assert (user.sees() == wanted).all()
    user.saves_project(tmp_path / "a.bei")
    user.opens(tmp_path / "a.bei")
    assert captions(user)[-1] == "Left out" and (exported(user, tmp_path / "b.png") == wanted).all()


def test_several_files_can_be_a_batch_and_one_of_another_size_is_named(user, tmp_path):
    paths = saved(tmp_path, [FRAMES[0], FRAMES[1][1:]])
    merges(user, paths)
    assert "<b>1.png" in user.reads_error() and not user.document.is_open
    user.answers("Batch…")
    user.opens(*paths)
    assert user.window.queue.isVisible() and len(user.window.queue.items) == 2


def test_a_stack_is_offered_and_a_click_chooses_the_reference(user, tmp_path, photo_file):
    bei.write(tmp_path / "a.tif", bei.Picture(FRAMES[0], more=tuple(map(bei.Picture, FRAMES[1:]))))
    user.opens(tmp_path / "a.tif")
    strip = user.window.frames
    assert captions(user) == list("123456") and not user.document.recipe.merge
    user.clicks(strip.merge)
    assert captions(user)[0] == "Reference" and not strip.merge.isVisible()
    user.clicks(strip.frames.viewport(), strip.frames.visualItemRect(strip.frames.item(2)).center())
    assert captions(user)[:3] == ["1", "2", "Reference"] and (user.pixels == FRAMES[2]).all()
    user.unfolds(user.sidebar.repair)
    user.presses(Key.Key_D, control=True)
    assert (user.studio.shot().before.observation.pixels == FRAMES[2]).all()
    user.switches(user.sidebar.merge)
    assert captions(user) == list("123456") and (user.pixels == FRAMES[0]).all()
    user.opens(photo_file)
    user.switches(user.sidebar.merge)
    assert not strip.isVisible() and "at least two frames" in user.window.status.currentMessage()


def test_the_overlay_counts_fewer_frames_where_something_moved(user, tmp_path):
    frames = [frame.copy() for frame in FRAMES]
    frames[0][10:22, 10:22] = 255
    merges(user, saved(tmp_path, frames))
    user.window.overlays.kind.setCurrentText(maps.FRAMES.title)
    user.waits()
    for point, count in (((16, 16), 1), ((45, 32), 6)):
        user.window.canvas.hovered.emit(QPointF(*point))
        assert user.window.status.pixel.text().endswith(f"Frames counted {count}")
    user.switches(user.sidebar.merge)
    assert user.studio.overlay is None


def test_a_merge_is_cleaned_repaired_compared_and_inspected(user, tmp_path):
    merges(user, saved(tmp_path, FRAMES))
    user.studio.change(scale=4, clean=0.5, capture_noise=0.03)
    user.unfolds(user.sidebar.repair)
    user.drags(user.window.canvas, user.place(5, 5), user.place(9, 5))
    user.clicks(user.sidebar.repair.go)
    user.studio.choose(task="upscale")
    user.presses(Key.Key_1, control=True)
    assert (user.sees() == exported(user, tmp_path / "a.png")).all() and (user.pixels != FRAMES[0]).any()
    user.studio.change(clean=0, capture_noise=None)
    user.presses(Key.Key_M, control=True)
    view, part = user.window.comparison, np.s_[80:-16, 16:-16]
    lanczos, *others = (
        psnr(to_pixels(pane.canvas.grab(view.viewport.view.outline.toRect()).toImage())[part], TRUTH[part])
        for pane in view.panes
    )
    assert min(others) > lanczos + 2
    user.chooses(tmp_path / "sheet.png")
    user.clicks(view.export)
    with (tmp_path / "sheet.csv").open(encoding="utf-8-sig") as file:
        assert [(row["width"], row["scale"]) for row in csv.DictReader(file)] == [("256", "4")] * 4
    assert not view.caveat.isVisible()
    user.clicks(view.score)
    assert all("dB" in pane.note.text() for pane in view.panes)
    assert view.caveat.isVisible() and "reference frame alone" in view.caveat.text()
    user.presses(Key.Key_M, control=True)
    user.presses(Key.Key_I, control=True)
    drawer = user.window.drawer
    user.clicks(user.window.canvas, QPoint(*user.place(30, 24)))
    assert len(drawer.instrument.profiles) == 4
    user.clicks(drawer.tabs.buttons["Convergence"])
    assert drawer.instrument.previews and "reference frame alone" in drawer.hint.text()


def test_raws_are_merged(user, tmp_path):
    paths = [tmp_path / f"{number}.dng" for number in range(3)]
    for path, frame in zip(paths, burst(shapes(192, 256), 3, reduction=2), strict=True):
        write_dng(path, 256 + 8 * mosaic_of(frame, "GRBG").astype(np.uint16), [1, 0, 2, 1])
    merges(user, paths)
    assert len(user.window.frames.images) == 3 and (exported(user, tmp_path / "a.tif") == bei.merge(paths, 1)).all()


def test_a_video_asks_for_its_stretch(user, tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as video:
        stream = video.add_stream("ffv1", 10, width=64, height=48, pix_fmt="bgr0")
        for frame in (*(av.VideoFrame.from_ndarray(each, "rgb24") for each in FRAMES), None):
            video.mux(stream.encode(frame))
    messages = []

    def answer():
        dialog = QApplication.activeModalWidget()
        try:
            for start in (9, 0.2):
                dialog.start.setValue(start)
                user.qtbot.waitUntil(lambda: not dialog.runner.busy, timeout=60_000)
                messages.append((dialog.preview.text(), dialog.merge.isEnabled()))
            dialog.count.setValue(3)
        finally:
            dialog.accept()

    QTimer.singleShot(0, answer)
    user.opens(tmp_path / "a.mkv")
    assert messages == [("Cannot read a.mkv: it has no frame at or after 9 seconds.", False), ("", True)]
    assert captions(user) == ["Reference", "2", "3"] and (user.pixels == FRAMES[2]).all()


def test_redoing_a_demosaicing_is_offered_only_with_its_signs(user, tmp_path, photo, photo_file):
    mosaic, panel, status = mosaic_of(photo, "GBRG"), user.sidebar.demosaic, user.window.status
    bei.write(tmp_path / "a.png", bei.demosaic(mosaic, "GBRG", prior="bilinear"))
    user.opens(tmp_path / "a.png")
    assert "can redo" in status.currentMessage() and panel.summary() == "Can be redone better"
    user.clicks(panel.go)
    assert (user.pixels == bei.demosaic(mosaic, "GBRG")).all() and panel.summary() == "Redone from its GBRG samples"
    user.opens(photo_file)
    assert not status.currentMessage()
    user.clicks(panel.go)
    assert "no sign" in status.currentMessage() and user.document.recipe == bei.Recipe()
