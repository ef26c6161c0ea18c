import numpy as np
import pytest
from drawn import PHOTO_PRIORS, edge, psnr, random_picture, shapes
from PIL import Image

import bei_studio as bei
from bei_studio.scene.inference import Inference
from bei_studio.scene.scene import Scene
from bei_studio.scene.tiles import Tiles

EDGE_PRIORS = ["learned", "bei"]


def scene_of(observation, prior, side, cache_bytes=1 << 30):
    inference = Inference(observation, bei.PRIORS[prior].model_for(observation, {}))
    return Scene(Tiles(inference, cache_bytes, side), lambda: None)


@pytest.mark.parametrize("prior", PHOTO_PRIORS)
def test_every_prior_beats_lanczos(prior):
    truth = shapes(160, 160)
    small = Image.fromarray(truth).reduce(4)
    lanczos = np.asarray(small.resize((160, 160), Image.LANCZOS))
    margin = {"learned": 1.5, "bei": 0.7}.get(prior, 0.1)
    assert psnr(bei.upscale(np.asarray(small), 4, prior=prior), truth) > psnr(lanczos, truth) + margin


@pytest.mark.parametrize("prior", EDGE_PRIORS)
@pytest.mark.parametrize("sigma", [0.3, 0.5, 0.7, 0.9])
@pytest.mark.parametrize(("angle", "contrast"), [(0, 0.6), (0.3, 0.15), (0.8, 0.6), (2, 0.4)])
def test_a_drawn_edge_is_read_right(prior, sigma, angle, contrast):
    picture, on_edge = edge(angle, sigma, contrast)
    scene = bei.infer(picture, prior)
    assert np.median(scene.sigma[on_edge]) == pytest.approx(sigma, abs=0.15)
    assert np.median(abs(np.sin(scene.orientation[on_edge] - angle))) < 0.05
    assert np.median(scene.contrast[on_edge]) == pytest.approx(contrast, rel=0.1)
    assert scene.sigma.shape == picture.shape and scene.contrast[0, 0] < 0.01


@pytest.mark.parametrize("prior", EDGE_PRIORS)
def test_tiled_equals_untiled(prior):
    observation = bei.Observation(shapes(90, 93) / np.float32(255))
    tiled, whole = (scene_of(observation, prior, side) for side in (32, 512))
    assert len(tiled.plain.boxes()) == 9 and len(whole.plain.boxes()) == 1
    for scale in (1.2, 3):
        np.testing.assert_allclose(tiled.recapture(scale), whole.recapture(scale), atol=2e-4)


@pytest.mark.parametrize("prior", ["gaussian", "huber", "pearson", "pearson-multivariate", "tv"])
def test_mrf_tiles_leave_no_seam(prior):
    observation = bei.Observation(shapes(64, 64))
    tiled, whole = (scene_of(observation, prior, side).recapture(3).astype(int) for side in (32, 64))
    assert abs(tiled - whole).max() <= 3 and abs(tiled - whole).mean() < 0.1


@pytest.mark.parametrize("prior", [*EDGE_PRIORS, "tv"])
@pytest.mark.parametrize("scale", [0.4, 1, 1.3, 2.5, 9])
def test_a_region_is_the_crop_of_the_whole(prior, scale, photo):
    scene = scene_of(bei.Observation(photo), prior, 32)
    whole = scene.recapture(scale, noise=0.02)
    left, top, right, bottom = (int(side * scale) for side in (13, 7, 70, 51))
    assert (
        scene.recapture(scale, noise=0.02, region=(left, top, right, bottom)) == whole[top:bottom, left:right]
    ).all()


@pytest.mark.parametrize("prior", bei.PRIORS)
def test_flat_stays_flat_and_grey_stays_grey(prior, photo):
    assert (
        bei.upscale(np.full((20, 30, 3), (7, 65535, 31001), np.uint16), 2.7, prior=prior) == (7, 65535, 31001)
    ).all()
    grey = bei.upscale(photo[..., [1, 1, 1]] / np.float32(255), 2.7, prior=prior, noise=0.01)
    assert (grey == grey[..., :1]).all()
    photo[:, 30:] = 200
    assert (bei.upscale(photo, 3, prior=prior)[:, 3 * 45 :] == 200).all()


@pytest.mark.parametrize("prior", EDGE_PRIORS)
def test_scale_one_is_the_picture_and_beside_it_is_no_jump(prior):
    picture = shapes(30, 1000)
    scene = bei.infer(picture, prior)
    assert (scene.recapture(1) == picture).all() and (bei.upscale(picture, 1, prior=prior) == picture).all()
    for nearly in (scene.recapture(1, blur=0.333), scene.recapture(size=(1001, 30)), scene.recapture(size=(999, 30))):
        assert abs(nearly[:, :8].astype(int) - picture[:, :8]).max() <= 2


def test_sizes():
    picture = np.zeros((67, 101), np.uint8)
    assert bei.upscale(picture, size=(250, None)).shape == (166, 250)
    assert bei.upscale(picture, size=(50, 300)).shape == (300, 50)
    assert bei.upscale(picture, 1.5).shape == (101, 152)
    assert bei.upscale(picture[:1, :1], 0.1).shape == (1, 1)


@pytest.mark.parametrize("seed", range(40))
def test_any_picture_keeps_its_dtype_and_channels(seed):
    rng = np.random.default_rng(seed)
    dtype = rng.choice(["u1", "u2", "f2", "f4", "f8"])
    channels = rng.integers(5)
    picture = random_picture(rng, dtype, channels, *rng.choice([1, 2, 3, 17, 33], 2))[::-1]
    picture.flags.writeable = False
    scale = float(np.exp(rng.uniform(np.log(0.1), np.log(32))))
    result = bei.upscale(picture, scale, prior=rng.choice(list(bei.PRIORS)))
    assert result.dtype == picture.dtype and np.isfinite(result).all()
    assert result.shape == (*(max(int(side * scale + 0.5), 1) for side in picture.shape[:2]), *picture.shape[2:])


@pytest.mark.parametrize("prior", [*EDGE_PRIORS, "huber"])
@pytest.mark.parametrize("scale", [0.5, 1.2, 4])
def test_hidden_colour_never_bleeds(prior, scale):
    y, x = np.mgrid[-24:24, -24:24]
    logo = np.zeros((48, 48, 4), np.uint8)
    logo[..., 3] = (255 * (12 - np.hypot(x, y)).clip(0, 1)).round()
    logo[..., :3] = np.where(logo[..., 3:] > 0, (200, 30, 30), (0, 255, 0))
    result = bei.upscale(logo, scale, prior=prior)
    assert (abs(result[result[..., 3] > 0][:, :3].astype(int) - (200, 30, 30)) <= 1).all()
    assert not result[: int(5 * scale), :, 3].any()


@pytest.mark.parametrize("prior", bei.PRIORS)
def test_transparent_and_opaque_stay_exactly_so(prior):
    picture = np.full((24, 24, 2), 255, np.uint8)
    picture[:, 12:, 1] = 0
    alpha = bei.upscale(picture, 4, prior=prior)[..., 1]
    assert (alpha[:, : 4 * 10] == 255).all() and not alpha[:, 4 * 14 :].any()


def test_alpha_is_as_sharp_as_colour():
    step = edge(0.4, 0.1)[0]
    result = bei.upscale(np.dstack([step, step]), 4)
    np.testing.assert_allclose(result[..., 0], result[..., 1], atol=0.02)


@pytest.mark.parametrize("prior", EDGE_PRIORS)
def test_a_deep_gradient_gains_no_banding(prior):
    ramp = np.tile(20_000 + 40 * np.arange(64, dtype=np.uint16), (24, 1))
    steps = np.diff(bei.upscale(ramp, 4, prior=prior)[48, 32:-32].astype(int))
    assert steps.min() >= 2 and steps.max() <= 20


@pytest.mark.parametrize("prior", EDGE_PRIORS)
def test_a_wrapped_texture_has_no_seam(prior):
    tile = shapes(48, 48)
    result = bei.upscale(bei.Observation(tile, wrap=True), 2, prior=prior)
    middle = bei.upscale(np.tile(tile, (3, 3, 1)), 2, prior=prior)[96:192, 96:192]
    assert abs(result.astype(int) - middle).max() <= 1


def test_floats_above_white_survive():
    result = bei.upscale(4 * edge(0.3, 0.3)[0], 2, prior="bei")
    assert result.max() == pytest.approx(3.2, abs=0.01)


@pytest.mark.parametrize("prior", [*EDGE_PRIORS, "gaussian"])
def test_less_blur_is_sharper(prior, photo):
    scene = bei.infer(photo / 255, prior)
    slopes = [np.square(np.diff(scene.recapture(4, blur=blur), axis=1)).mean() for blur in (0, 0.2, 0.5)]
    assert slopes[0] > slopes[1] > slopes[2]


def test_progress_rises_to_one_and_can_cancel(photo):
    shares = []
    scene = bei.infer(photo, missing=np.eye(60, 84), on_progress=shares.append)
    assert shares == sorted(shares) and shares[-1] == 1 and not scene.plain.pending()
    with pytest.raises(ZeroDivisionError):
        bei.infer(photo, on_progress=lambda share: 1 / 0)


def test_the_cache_is_bounded(photo):
    scene = scene_of(bei.Observation(photo), "bei", 16, cache_bytes=200_000)
    assert abs(scene.recapture(2).astype(int) - bei.upscale(photo, 2, prior="bei")).max() <= 1
    assert 0 < len(scene.plain.pending()) < len(scene.plain.boxes())


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (np.full((4, 4), np.inf), {"scale": 2}, "infinite"),
        (np.zeros((0, 4)), {"scale": 2}, "empty"),
        (np.zeros((4, 4, 5)), {"scale": 2}, "shape"),
        (np.zeros(4), {"scale": 2}, "shape"),
        (np.zeros((4, 4), int), {"scale": 2}, "dtype"),
        (np.zeros((4, 4)), {"scale": 0}, "scale"),
        (np.zeros((4, 4)), {"scale": np.nan}, "scale"),
        (np.zeros((4, 4)), {}, "scale or a size"),
        (np.zeros((4, 4)), {"size": (0, 3)}, "size"),
        (np.zeros((4, 4)), {"size": (400, 4)}, "32 times"),
        (np.zeros((4, 4)), {"scale": 2, "prior": "magic"}, "no prior named 'magic'"),
        (np.zeros((4, 4)), {"scale": 2, "blur": -1}, "blur"),
        (np.zeros((4, 4)), {"scale": 2, "nu": 1}, "no setting nu"),
        (np.zeros((4, 4)), {"scale": 2, "prior": "pearson", "nu": -1}, "nu must be"),
        (np.broadcast_to(np.uint8(0), (9000, 9000)), {"scale": 32}, "export it"),
    ],
)
def test_bad_input_names_its_cause(image, options, cause):
    with pytest.raises(ValueError, match=cause):
        bei.upscale(image, **options)
