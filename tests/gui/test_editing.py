"""Cleaning, framing, tone and undo in the window."""

import numpy as np
import pytest
from drawn import shapes, spoilt, sprite, write_dng
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, Qt
from PySide6.QtGui import QColorSpace, QImage

import bei_studio as bei
from bei_studio.files.colour import srgb_encoded
from bei_studio.gui.dump_dialog import DumpDialog
from bei_studio.priors import learned
from bei_studio.scene.bayer import mosaic_of

Key = Qt.Key
NOISY = spoilt(shapes(90, 120), noise=0.05)


@pytest.fixture
def opens(user, tmp_path):
    def opens(pixels, name="a.png"):
        bei.write(tmp_path / name, pixels)
        user.opens(tmp_path / name)

    return opens


def exported(user, folder):
    user.saves(folder / "out.png")
    return bei.read(folder / "out.png").pixels


def test_clean_up_says_what_it_found_and_its_levels_move_and_reset(user, opens, tmp_path):
    opens(NOISY)
    panel = user.sidebar.clean
    user.unfolds(panel)
    noise = panel.dials["noise"]
    assert "noise" in panel.summary() and noise.box.value() == round(100 * bei.gauge(NOISY).noise, 2)
    assert panel.amount.box.value() == 0 and not noise.reset.isVisible()
    user.clicks(panel.same_size)
    user.presses(Key.Key_1, control=True)
    assert (user.sees()[1:-1, 1:-1] == bei.clean(NOISY)[1:-1, 1:-1]).all()
    user.types(noise.box, "1")
    assert (exported(user, tmp_path) == bei.clean(NOISY, noise=0.01)).all()
    user.clicks(noise.reset)
    assert (user.sees() == bei.clean(NOISY)).all()


def test_the_amount_is_live(user, opens, monkeypatch):
    opens(NOISY)
    user.clicks(user.sidebar.upscale.go)
    user.presses(Key.Key_1, control=True)
    with monkeypatch.context() as patch:
        patch.setattr(learned, "run", None)  # any further inference would fail
        user.slides(user.sidebar.clean.amount, -40, -120)
    amount = user.document.recipe.clean
    assert 0.3 < amount < 0.8 and abs(user.sees().astype(int) - bei.upscale(NOISY, 4, clean=amount)).max() <= 1


def test_pixel_art_is_suggested(user, opens, tmp_path):
    opens(sprite())
    user.clicks(user.sidebar.clean.pixel_art)
    user.clicks(user.sidebar.upscale.go)
    assert (exported(user, tmp_path) == sprite().repeat(4, 0).repeat(4, 1)).all()
    opens(NOISY, "b.png")
    user.unfolds(user.sidebar.clean)
    assert not user.sidebar.clean.pixel_art.isVisible() and user.document.recipe.prior == "learned"


def test_the_frame_is_dragged_proportioned_and_turned(user, photo_file, photo, tmp_path):
    user.opens(photo_file)
    user.unfolds(user.sidebar.crop)
    page, canvas = user.sidebar.crop, user.window.canvas
    user.drags(canvas, user.place(0, 0), user.place(5, 5), user.place(20, 10))
    user.drags(canvas, user.place(50, 30), user.place(40, 30), user.place(10, 24))
    assert user.document.recipe.crop == (0, 4, 64, 54) and len(user.document.project.history) == 3
    page.proportions.setCurrentText("Square")
    page.proportions.activated.emit(0)
    user.drags(canvas, user.place(62, 60), user.place(42, 30))
    assert user.document.recipe.crop == (2, 0, 42, 40)
    user.clicks(page.right)
    user.clicks(page.flip)
    user.clicks(page.go)
    user.presses(Key.Key_1, control=True)
    wanted = np.rot90(photo[:40, 2:42], -1)[:, ::-1]
    assert (user.sees() == wanted).all() and (exported(user, tmp_path) == wanted).all()


def test_a_line_along_the_horizon_straightens_and_masks_stay_in_place(user, photo_file, photo):
    user.opens(photo_file)
    user.unfolds(user.sidebar.crop)
    user.clicks(user.sidebar.crop.level)
    user.drags(user.window.canvas, (100, 300), (300, 310), (500, 335))
    assert user.document.recipe.rotate == pytest.approx(-5, abs=0.01) and not user.sidebar.crop.level.isChecked()
    user.unfolds(user.sidebar.repair)
    user.drags(user.window.canvas, user.place(30, 30), user.place(50, 30))
    assert user.mask[26:34, 30:50].all() and not user.mask[38:].any()
    user.clicks(user.sidebar.repair.go)
    user.unfolds(user.sidebar.upscale)
    user.clicks(user.sidebar.upscale.go)
    user.presses(Key.Key_1, control=True)
    assert (user.sees() == bei.upscale(user.pixels, 4, rotate=user.document.recipe.rotate)).all()


def test_a4_can_be_exactly_a4(user, opens):
    opens(shapes(200, 340))
    user.sidebar.upscale.paper.activated.emit(3)
    user.waits()
    assert user.document.camera.size == (4216, 2480)
    user.clicks(user.sidebar.upscale.exact)
    assert user.document.camera.size == (3508, 2480) and not user.sidebar.upscale.exact.isVisible()


def test_tone_by_auto_a_click_and_sliders(user, opens, photo, tmp_path):
    opens(np.uint8(photo * [0.5, 0.5, 0.4] + 70))
    panel = user.sidebar.tone
    user.unfolds(panel)
    user.clicks(panel.auto)
    assert np.ptp(user.sees(), (0, 1)).min() > 245
    user.clicks(panel.reset)
    user.clicks(panel.pick)
    user.clicks(user.window.canvas, QPoint(*user.place(3.5, 3.5)))
    user.slides(panel.exposure, 20)
    user.slides(panel.points["black"], 30)
    user.presses(Key.Key_1, control=True)
    recipe = user.document.recipe
    assert recipe.balance != (1, 1, 1) and recipe.exposure > 0.3 and min(recipe.black) > 0.05
    assert (user.sees() == exported(user, tmp_path)).all()


def test_a_raw_is_developed_anew_at_another_exposure(user, tmp_path):
    write_dng(tmp_path / "a.dng", 256 + 14 * mosaic_of(shapes(96, 120), "GRBG").astype(np.uint16), [1, 0, 2, 1])
    user.opens(tmp_path / "a.dng")
    user.unfolds(user.sidebar.tone)
    user.slides(user.sidebar.tone.exposure, -20, -50)
    assert (user.pixels == bei.render(tmp_path / "a.dng", bei.Recipe(exposure=user.document.recipe.exposure))).all()


def test_undo_covers_sliders_and_a_drag_is_one_step(user, photo_file):
    user.opens(photo_file)
    scale = user.sidebar.upscale.scale
    user.slides(scale, 20, 40, 60)
    dragged = scale.box.value()
    user.window.menus.strip.trigger()
    user.slides(scale, 30)
    user.presses(Key.Key_Z, control=True)
    assert scale.box.value() == dragged > 1.5
    user.presses(Key.Key_Z, control=True)
    assert scale.box.value() == 1 and not user.document.has_unsaved_result and user.document.recipe.strip


def test_another_pattern_or_method_keeps_the_repairs(user, opens, photo):
    opens(mosaic := mosaic_of(photo, "GBRG"))
    user.unfolds(user.sidebar.demosaic)
    user.clicks(user.sidebar.demosaic.patterns.buttons["RGGB"])
    user.unfolds(user.sidebar.repair)
    user.drags(user.window.canvas, user.place(10, 20), user.place(70, 40))
    mask = user.mask
    user.clicks(user.sidebar.repair.go)
    user.unfolds(user.sidebar.demosaic)
    user.clicks(user.sidebar.demosaic.patterns.buttons["GBRG"])
    user.studio.change(prior="bei")
    user.waits()
    assert (user.pixels == bei.inpaint(bei.demosaic(mosaic, "GBRG", prior="bei"), mask, grain=True)).all()


def test_no_setting_acts_unseen_or_is_shown_in_vain(user, opens, tmp_path):
    opens(NOISY)
    user.studio.change(prior="bei", capture_blur=0.8, wrap=True, scale=2, clean=0)
    user.unfolds(user.sidebar.clean)
    plain = exported(user, tmp_path)
    user.studio.change(capture_noise=0.05)
    assert (exported(user, tmp_path) != plain).any() and user.sidebar.clean.dials["noise"].isVisible()
    options = user.window.queue.options
    for origin in (0, 1):
        options.origin.setCurrentIndex(origin)
        options.origin.activated.emit(origin)
        assert not options.recipe.wrap and ("capture blur 0.8" in options.summary.text()) == bool(origin)
    user.studio.change(prior="learned")
    assert user.document.recipe.capture_blur is None
    user.studio.change(prior="bei", capture_blur=0.8)
    opens(NOISY, "b.png")
    assert user.document.recipe == bei.Recipe(prior="bei")


def test_every_frame_is_repaired_and_an_mrf_repairs_as_the_api_does(user, tmp_path):
    frames = [np.vstack([shapes(60, 500, seed), spoilt(shapes(400, 500), noise=0.1)]) for seed in range(2)]
    Image.fromarray(frames[0]).save(tmp_path / "a.png", save_all=True, append_images=[Image.fromarray(frames[1])])
    user.opens(tmp_path / "a.png")
    user.studio.change(prior="tv")
    user.unfolds(user.sidebar.repair)
    user.drags(user.window.canvas, user.place(200, 400), user.place(240, 420))
    mask = user.mask
    user.clicks(user.sidebar.repair.go)
    user.saves(tmp_path / "b.png")
    for frame, pixels in zip(bei.read(tmp_path / "b.png").frames, frames, strict=True):
        assert (frame.pixels == bei.inpaint(pixels, mask, prior="tv", grain=True)).all()


def test_a_repair_that_fails_gives_the_mask_back(user, photo_file):
    user.opens(photo_file)
    user.unfolds(user.sidebar.repair)
    user.sidebar.repair.menu.actions()[1].trigger()
    user.clicks(user.sidebar.repair.go)
    assert "whole picture" in user.reads_error() and user.mask.all() and not user.document.recipe.repairs


def test_a_batch_follows_the_recipe_that_it_shows_and_rows_can_be_removed(user, tmp_path):
    for name in "abc":
        bei.write(tmp_path / f"{name}.png", mosaic_of(NOISY, "GRBG"))
    user.opens(tmp_path)
    queue, options = user.window.queue, user.window.queue.options
    for box, text in ((options.way, "Width"), (options.clean, "Always"), (options.mosaic, "Yes, GRBG")):
        box.setCurrentText(text)
        box.activated.emit(box.currentIndex())
    options.amount.setValue(60)
    assert options.summary.text() == "Learned edges, 60 pixels wide, demosaicked as GRBG, cleaned 100%."
    queue.table.topLevelItem(1).setSelected(True)
    user.clicks(queue.remove)
    user.clicks(queue.go)
    assert sorted(path.name for path in (tmp_path / "enlarged").iterdir()) == ["a.png", "c.png"]
    wanted = bei.demosaic(mosaic_of(NOISY, "GRBG"), "GRBG", size=(60, None), clean=1)
    assert (bei.read(tmp_path / "enlarged/c.png").pixels == wanted).all()


@pytest.mark.parametrize("dtype", ["u2", "i2", "f4"])
def test_faint_data_and_measurements_are_visible(dtype, user, opens):
    data = np.tile(np.linspace(0, 1023, 40), (30, 1)).astype(dtype)
    opens(data, "a.tif")
    assert user.sees()[5:-5, 5:-5].min() < 10 and user.sees()[5:-5, 5:-5].max() > 245


def test_the_window_asks_how_to_read_a_dump(user, tmp_path, photo, monkeypatch):
    def fill_in(dialog):
        for box, value in ((dialog.wide, 84), (dialog.high, 60)):
            assert not dialog.buttons.buttons()[0].isEnabled()
            box.setValue(value)
        dialog.pattern.setCurrentText("BGGR")
        return dialog.buttons.buttons()[0].isEnabled()

    monkeypatch.setattr(DumpDialog, "exec", fill_in)
    (tmp_path / "a.bin").write_bytes(mosaic_of(photo, "BGGR").tobytes())
    user.opens(tmp_path / "a.bin")
    user.saves_project(tmp_path / "a.bei")
    user.opens(tmp_path / "a.bei")
    assert (user.pixels == bei.demosaic(mosaic_of(photo, "BGGR"), "BGGR")).all()


def test_a_pasted_image_keeps_its_colour_space(user):
    image, data = QImage(20, 20, QImage.Format.Format_RGB32), QMimeData()
    image.fill(0x373737)
    image.setColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgbLinear))
    data.setImageData(image)
    user.window.opening.take(data)
    user.waits()
    assert abs(user.sees()[5:-5, 5:-5] - 255 * srgb_encoded(np.array(0x37 / 255))).max() <= 1.5
