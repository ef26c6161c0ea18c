import numpy as np
import pytest
from drawn import psnr, shapes, spoilt, sprite
from PIL import Image, ImageDraw

import bei_studio as bei
from bei_studio.priors.pixel_art import looks_like_pixel_art

TRUTH = shapes(160, 200)
NOISY = spoilt(TRUTH, noise=0.05)


WAVES = np.uint8(128 + 100 * np.sin(np.indices((48, 64)).sum(0)[..., None] / [3, 4, 5]))


def lettering(mode):
    page = Image.new(mode, (600, 300), "white")
    for line in range(12):
        ImageDraw.Draw(page).text(
            (10, 24 * line), "The quick brown fox jumps over 13 lazy dogs, twice a day.", "black", font_size=20
        )
    return page


def screenshot():
    page = lettering("RGB")
    ImageDraw.Draw(page).rounded_rectangle((400, 200, 560, 260), 8, "#2563eb", "#111827")
    ImageDraw.Draw(page).text((420, 218), "Continue", "white", font_size=18)
    return np.array(page)


def colours(pixels):
    return {tuple(pixel) for pixel in pixels.reshape(-1, pixels.shape[2]).tolist()}


def test_the_gauge_reads_each_flaw():
    assert bei.gauge(TRUTH).are_slight
    assert bei.gauge(NOISY).noise == pytest.approx(0.05, rel=0.15)
    assert bei.gauge(spoilt(TRUTH, blur=1)).softness == pytest.approx(1, abs=0.25)
    assert bei.gauge(spoilt(TRUTH, quality=50)).compression == pytest.approx(1, abs=0.3)


def test_a_blank_border_does_not_sway_the_gauge():
    framed = np.pad(NOISY, ((200, 200), (200, 200), (0, 0)), constant_values=255)
    assert bei.gauge(framed).noise == pytest.approx(0.05, rel=0.25)


@pytest.mark.parametrize(("flaws", "gain"), [({"noise": 0.05}, 8), ({"blur": 1.0}, 3), ({"quality": 30}, 1.5)])
def test_cleaning_brings_the_picture_back(flaws, gain):
    poor = spoilt(TRUTH, **flaws)
    assert psnr(bei.clean(poor), TRUTH) > psnr(poor, TRUTH) + gain


@pytest.mark.parametrize(("prior", "gain"), [("learned", 2), ("bei", 0.2), ("pearson", 0.2), ("tv", 0.2)])
def test_enlarging_cleans_by_default(prior, gain):
    poor = spoilt(np.asarray(Image.fromarray(TRUTH).reduce(2)), blur=0.9, noise=0.02)
    plain = bei.upscale(poor, 2, prior=prior, clean=0)
    assert psnr(bei.upscale(poor, 2, prior=prior), TRUTH) > psnr(plain, TRUTH) + gain


def test_nothing_is_cleaned_unasked_at_scale_one_or_below_or_in_measurements():
    assert (bei.upscale(NOISY, 1) == NOISY).all() and (bei.infer(NOISY).recapture(1) == NOISY).all()
    for picture, scale in ((NOISY, 0.5), (NOISY * np.float32(3), 2), (NOISY.astype(np.int16) - 99, 2)):
        assert (bei.upscale(picture, scale) == bei.upscale(picture, scale, clean=0)).all()
    assert (bei.upscale(NOISY, 0.5, clean=1) != bei.upscale(NOISY, 0.5)).any()


@pytest.mark.parametrize("scale", [1, 3])
def test_the_amount_mixes_the_two_ends(scale):
    scene = bei.infer(0.25 + NOISY / np.float32(510))
    none, some, full = (scene.recapture(scale, clean=amount) for amount in (0, 0.3, 1))
    np.testing.assert_allclose(some, 0.7 * none + 0.3 * full, atol=1e-5)
    assert abs(none - full).mean() > 0.005


def test_stated_flaws_beat_gauged_ones():
    assert (bei.clean(NOISY, noise=0, softness=0, compression=0) == NOISY).all()
    assert psnr(bei.clean(NOISY, noise=0.005), TRUTH) < psnr(bei.clean(NOISY), TRUTH) - 4
    stated = bei.Observation(NOISY, capture_blur=np.hypot(0.5, 1 / 3), noise=0.03)
    assert abs(bei.clean(stated).astype(int) - bei.clean(NOISY, softness=0.5, noise=0.03)).max() <= 1


@pytest.mark.parametrize("picture", [TRUTH, screenshot(), 255 * np.uint8(lettering("1")), sprite(), WAVES])
def test_a_picture_that_needs_nothing_is_left_as_it_is(picture):
    assert (bei.clean(picture) == picture).all() and (bei.upscale(picture, 2) == bei.upscale(picture, 2, clean=0)).all()


def test_flat_grey_and_transparent_stay_so():
    picture = np.dstack([NOISY[..., [1, 1, 1]], np.full(NOISY.shape[:2], 255, np.uint8)])
    picture[:40, :, 3], picture[100:, :, :3] = 0, 77
    for scale in (1, 3):
        result = bei.upscale(picture, scale, clean=1)
        assert (result[..., :3] == result[..., :1]).all() and (result[112 * scale :, :, :3] == 77).all()
        assert not result[: 38 * scale, :, 3].any() and (result[42 * scale :, :, 3] == 255).all()
        assert (
            result[50 * scale : 90 * scale].std() < bei.upscale(picture, scale, clean=0)[50 * scale : 90 * scale].std()
        )


def test_tiles_leave_no_seam_and_a_crop_has_the_capture_of_the_whole():
    wide = spoilt(np.tile(TRUTH[:96], (1, 4, 1)), noise=0.08)
    flaws = bei.gauge(wide)
    whole, middle = bei.clean(wide), bei.clean(wide[:, 320:480], **flaws._asdict())
    assert abs(whole[:, 370:430].astype(int) - middle[:, 50:110]).max() <= 1
    assert (bei.upscale(wide, 2, crop=(10, 20, 60, 50)) == bei.upscale(wide, 2)[40:100, 20:120]).all()


@pytest.mark.parametrize("shape", [(1, 1), (3, 50), (13, 13), (40, 300), (63, 65)])
def test_pictures_smaller_than_the_gauges_patch(shape):
    noisy = np.random.default_rng(0).normal(0.5, 0.05, (*shape, 3))
    assert bei.clean(noisy).std() <= noisy.std() * (0.5 if min(shape) > 12 else 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"amount": 2}, "from 0 to 1"),
        ({"amount": "a"}, "cleaning"),
        ({"noise": -1}, "noise"),
        ({"softness": 9}, "softness"),
        ({"compression": np.nan}, "compression"),
    ],
)
def test_a_level_out_of_range_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        bei.clean(NOISY, **options)


@pytest.mark.parametrize("scale", [2, 3, 7])
def test_pixel_art_gets_no_new_colour_at_whole_scales(scale):
    art = sprite()
    assert (bei.upscale(art, scale, prior="pixel-art") == art.repeat(scale, 0).repeat(scale, 1)).all()
    assert colours(bei.inpaint(art, np.eye(24, 32), prior="pixel-art")[..., :3]) <= colours(art[..., :3])


def test_pixel_art_has_even_pixels_at_other_scales():
    stripes = np.tile(np.uint8([0, 240]), (4, 10))
    widths = bei.upscale(stripes, 2.5, prior="pixel-art")[0].reshape(10, 5).sum(1) / 240
    assert (widths == 2.5).all()
    art = np.where(np.indices((8, 8)).sum(0)[..., None] % 2, np.uint8([200, 0, 0, 255]), np.uint8([0, 255, 0, 0]))
    result = bei.upscale(art, 2.5, prior="pixel-art")
    assert colours(result[result[..., 3] > 0][None, :, :3]) == {(200, 0, 0)}


def test_pixel_art_is_told_from_other_pictures():
    enlarged = sprite(100, 100).repeat(6, 0).repeat(6, 1)
    others = TRUTH, NOISY, screenshot(), 255 * np.uint8(lettering("1")), np.zeros((20, 20), np.uint8)
    assert [looks_like_pixel_art(bei.Observation(each)) for each in (sprite(), enlarged, *others)] == [True] * 2 + [
        False
    ] * 5
