"""Finding damage, and repairs that do not show."""

import numpy as np
import pytest
from drawn import dusty, old_print, psnr, spoilt
from PIL import Image, ImageDraw
from scipy import ndimage

import bei_studio as bei
from bei_studio.cli import main
from bei_studio.imaging.specks import speck_at
from bei_studio.priors.learned import damage

PRINT = old_print()
Y, X = np.mgrid[:200, :200]
HOLE = np.hypot((X - 100) / 25, (Y - 100) / 45) < 1


def test_damage_is_found_and_its_repair_brings_the_picture_back():
    scan, marks = dusty(PRINT)
    mask = bei.find_damage(scan)
    assert mask.shape == marks.shape and mask[marks].mean() > 0.85 and mask.sum() < 4 * marks.sum()
    assert psnr(bei.inpaint(scan, mask), PRINT) > psnr(scan, PRINT) + 7
    less, more = (bei.find_damage(scan, sensitivity) for sensitivity in (0.1, 0.9))
    assert (less <= mask).all() and (mask <= more).all() and less.sum() < more.sum()


def test_a_doubtful_mark_counts_only_in_company(monkeypatch):
    monkeypatch.setattr(damage, "run", lambda _, features: [20 * features[:1] - 10])  # odds by brightness
    lone = np.zeros((320, 320))
    lone[20:24, 20:24] = (10 + damage.SURE - damage.COMPANY / 2) / 20
    among = lone.copy()
    among[100::64, 100::64] = 1
    assert not bei.find_damage(lone).any() and (bei.find_damage(among) == (among > 0)).all()


def test_damage_is_found_in_a_much_finer_scan():
    scan, marks = dusty(PRINT)
    fine = np.asarray(Image.fromarray(scan).resize((1400, 1400), Image.BICUBIC))
    assert bei.find_damage(spoilt(fine, noise=0.01))[3::7, 3::7][marks].mean() > 0.7


@pytest.mark.parametrize("kind", ["grey", "deep", "float", "alpha", "tiny"])
def test_any_kind_of_picture_is_searched(kind):
    scan, marks = dusty(PRINT)
    hidden = np.dstack([scan, np.uint8(255 * (X > 99))])
    picture = {
        "grey": scan[..., 1],
        "deep": scan * np.uint16(257),
        "float": scan / 255,
        "alpha": hidden,
        "tiny": scan[:2, :3],
    }[kind]
    mask = bei.find_damage(picture)
    assert mask.shape == picture.shape[:2]
    assert kind == "tiny" or (mask[marks & (X > 99)].mean() > 0.7 and mask[:, :100].any() != (kind == "alpha"))


def test_a_spotless_picture_and_its_lettering_are_left_alone_and_the_command_says_so(tmp_path, capsys):
    page = Image.fromarray(PRINT)
    ImageDraw.Draw(page).text((10, 80), "Brighton, 1957", "white", font_size=24)
    page.save(tmp_path / "a.png")
    assert main(f"inpaint {tmp_path}/a.png -o {tmp_path}/b.png --find-damage".split()) == 0
    assert "No damage was found" in capsys.readouterr().err and (bei.read(tmp_path / "b.png").pixels == page).all()


def test_the_command_finds_each_pages_own_damage(tmp_path):
    pages = [dusty(PRINT, seed)[0] for seed in range(2)]
    bei.write(tmp_path / "a.tif", bei.Picture(pages[0], more=(bei.Picture(pages[1]),)))
    assert main(f"inpaint {tmp_path}/a.tif -o {tmp_path}/b.tif --find-damage --sensitivity 0.6".split()) == 0
    for frame, page in zip(bei.read(tmp_path / "b.tif").frames, pages, strict=True):
        assert (frame.pixels == bei.inpaint(page, bei.find_damage(page, 0.6), grain=True)).all()


def test_a_sensitivity_out_of_range_is_named():
    with pytest.raises(ValueError, match="sensitivity must be a number from 0 to 1"):
        bei.find_damage(PRINT, 2)


@pytest.mark.parametrize(("size", "width"), [(0, 12), (0.9, 12), (0.6, 3)])
def test_a_repaired_stripe_has_the_grain_beside_it_and_flat_stays_flat(size, width):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 1, (200, 200)), size)
    picture = np.where(Y < 140, 0.3 + X / 500 + 0.03 * noise / noise.std(), 0.5)
    stripe = (X >= 90) & (90 + width > X)

    def strength(pixels):
        fine = (pixels - ndimage.gaussian_filter(pixels, 1.5))[:130]
        return fine[stripe[:130]].std() / fine[:, 20:80].std()

    grained = bei.inpaint(picture, stripe, grain=True)
    assert strength(bei.inpaint(picture, stripe)) < 0.75 and 0.8 < strength(grained) < 1.2
    assert (grained[~stripe] == picture[~stripe]).all() and abs(grained[175:] - 0.5).max() < 1e-3
    assert (grained == bei.inpaint(picture, stripe, grain=True)).all()


@pytest.mark.parametrize("slope", [0, 0.3])
def test_a_horizon_continues_across_a_wide_hole(slope):
    height = Y - 110 - slope * (X - 100)
    picture = spoilt(np.where(height[..., None] > 0, (60, 90, 50), (150, 190, 230)), noise=0.015)
    clear = HOLE & (abs(height) > 4)
    assert (abs(bei.inpaint(picture, HOLE).astype(int) - picture).max(2)[clear] < 40).mean() > 0.98


def test_a_wide_hole_follows_the_light_around_it():
    picture = spoilt(60 + 0.5 * X + 0.3 * Y, noise=0.02)
    error = ndimage.gaussian_filter(bei.inpaint(picture, HOLE) - picture.astype(float), 5)
    assert abs(error).max() < 6


def test_texture_comes_from_the_background_and_never_from_what_is_avoided():
    picture = spoilt(np.full((200, 200, 3), (70, 120, 60)), noise=0.04)
    picture[60:140, 140:160] = 220, 150, 130  # somebody beside the hole
    first, second = (bei.inpaint(picture, HOLE, seed=seed) for seed in range(2))
    assert first[HOLE][:, 0].max() < 140 and (first != second).any()
    picture[:, :100, 2] = np.where(Y[:, :100] % 4 < 2, 90, 30)  # stripes on one side

    def stripes(pixels):
        return abs(pixels[90:110:4, 95:115, 2].mean() - pixels[92:112:4, 95:115, 2].mean())

    assert stripes(bei.inpaint(picture, HOLE, avoid=X < 100)) < 5 < stripes(bei.inpaint(picture, HOLE, avoid=X >= 100))


def test_a_speck_is_taken_whole_but_no_larger_thing():
    plane = np.float32(0.4 + np.random.default_rng(0).normal(0, 0.01, (1, 60, 60)))
    speck = np.hypot((X - 30) / 12, (Y - 30) / 4)[:60, :60] < 1
    assert not speck_at(plane, 25, 30).any() and not speck_at(plane + 0.4 * (X[:60, :60] < 27), 25, 30).any()
    found = speck_at(plane - 0.3 * speck, 25, 30)
    assert found[speck].all() and found.sum() < 2.2 * speck.sum()
