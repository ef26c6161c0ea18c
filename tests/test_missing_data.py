import numpy as np
import pytest
from drawn import PHOTO_PRIORS, edge, psnr, random_picture, shapes

import bei_studio as bei
from bei_studio.scene.bayer import likely_patterns, mosaic_of
from bei_studio.scene.choices import PATTERNS


def scratches(height, width):
    y, x = np.mgrid[:height, :width]
    return (x + 2 * y) % 41 < 6


@pytest.mark.parametrize("prior", PHOTO_PRIORS)
def test_repair_beats_diffusion(prior):
    """Total variation only comes near: it closes thin lines off where it should carry them on."""
    truth, mask = shapes(120, 120), scratches(120, 120)
    smear = psnr(bei.inpaint(truth, mask, prior="bilinear")[mask], truth[mask])
    assert psnr(bei.inpaint(truth, mask, prior=prior)[mask], truth[mask]) > smear + {"learned": 2.5, "tv": -0.5}.get(
        prior, 0.2
    )


@pytest.mark.parametrize("seed", range(20))
def test_only_the_mask_changes_and_nothing_under_it_counts(seed):
    rng = np.random.default_rng(seed)
    dtype, prior = rng.choice(["u1", "u2", "f4", "f8"]), rng.choice(["learned", "learned", "bei", "tv"])
    picture = random_picture(rng, dtype, rng.integers(5), *rng.choice([2, 5, 70, 101], 2))
    mask = rng.random(picture.shape[:2]) < 0.2
    mask[20:60, 20:60], mask[0, 0] = seed % 2, False
    spoilt = picture.copy()
    spoilt[mask] = np.nan if picture.dtype.kind == "f" else 0
    result = bei.inpaint(picture, mask, prior=prior)
    assert result.dtype == picture.dtype and (result[~mask] == picture[~mask]).all()
    assert (result == bei.inpaint(spoilt, mask, prior=prior)).all()


def test_an_edge_continues_across_a_scratch():
    truth = edge(0.5, 0.3)[0]
    mask = np.zeros((40, 40), bool)
    mask[17:23] = True
    assert abs(bei.inpaint(truth, mask) - truth)[mask].max() < 0.15


@pytest.mark.parametrize("prior", PHOTO_PRIORS)
def test_flat_stays_flat(prior):
    flat = np.full((30, 30, 3), (9, 99, 199), np.uint8)
    assert (bei.inpaint(flat, scratches(30, 30), prior=prior) == flat).all()
    assert (bei.demosaic(mosaic_of(flat, "RGGB"), prior=prior) == flat).all()


def test_a_wide_hole_gets_texture():
    y, x = np.mgrid[:200, :200]
    truth = 0.5 + 0.2 * np.sin(x / 2 + y / 5) + np.random.default_rng(0).normal(0, 0.03, x.shape)
    mask = np.hypot(x - 100, y - 100) < 40
    core = bei.inpaint(truth, mask)[80:120, 80:120]
    assert core.std() == pytest.approx(truth.std(), rel=0.25) and core.mean() == pytest.approx(0.5, abs=0.03)


def test_masks_at_the_extremes(photo):
    assert (bei.inpaint(photo, np.zeros((60, 84))) == photo).all()
    all_but_one = np.ones((60, 84), bool)
    all_but_one[3, 3] = False
    assert (bei.inpaint(photo, all_but_one) == photo[3, 3]).all()
    with pytest.raises(ValueError, match="whole picture"):
        bei.inpaint(photo, np.ones((60, 84)))
    with pytest.raises(ValueError, match="10×20 but the picture is 84×60"):
        bei.inpaint(photo, np.ones((20, 10)))


def test_a_repair_is_a_scene(photo):
    mask = scratches(60, 84)
    scene = bei.infer(photo, missing=mask)
    assert (scene.recapture(1) == bei.inpaint(photo, mask)).all() and scene.recapture(2).shape == (120, 168, 3)


@pytest.mark.parametrize("prior", PHOTO_PRIORS)
def test_demosaicing_beats_bilinear_in_every_pattern(prior):
    truth = shapes(91, 77)
    for pattern in PATTERNS:
        mosaic = mosaic_of(truth, pattern)
        result, bilinear = (bei.demosaic(mosaic, pattern, prior=name) for name in (prior, "bilinear"))
        assert (mosaic_of(result, pattern) == mosaic).all()
        assert psnr(result, truth) > psnr(bilinear, truth) + (8 if prior == "learned" else 2.5)


@pytest.mark.parametrize("shape", [(2, 2), (3, 5), (17, 2), (130, 259)])
def test_deep_mosaics_of_odd_sizes(shape):
    mosaic = random_picture(np.random.default_rng(0), "u2", 0, *shape)
    result = bei.demosaic(mosaic, "gbrg", scale=2)
    assert result.shape == (2 * shape[0], 2 * shape[1], 3) and result.dtype == np.uint16


@pytest.mark.parametrize("pattern", PATTERNS)
def test_the_green_diagonal_is_found(pattern):
    assert pattern in likely_patterns(mosaic_of(shapes(61, 63), pattern))


def test_what_is_no_mosaic_is_refused(photo):
    for mosaic, pattern, cause in [
        (photo, "RGGB", "full-colour"),
        (photo[..., 0], "RGBG", "no Bayer"),
        (np.ones((1, 9)), "RGGB", "2×2"),
    ]:
        with pytest.raises(ValueError, match=cause):
            bei.demosaic(mosaic, pattern)
