import numpy as np
import pytest
from drawn import psnr, shapes, write_dng
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import bei_studio as bei
from bei_studio.files.colour import srgb_decoded, srgb_encoded
from bei_studio.files.reading import decode
from bei_studio.pipeline import tone
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.priors import learned
from bei_studio.scene.bayer import mosaic_of

PHOTO = shapes(60, 84)


@pytest.mark.parametrize("scale", [0.5, 1, 3])
@pytest.mark.parametrize(("rotate", "flip"), [(90, False), (-90, True), (180, False), (0, True)])
def test_quarter_turns_and_flips_only_reorder_pixels(rotate, flip, scale):
    upright = bei.upscale(PHOTO, scale, crop=(4, 6, 80, 50))
    wanted = np.rot90(upright[:, ::-1] if flip else upright, -rotate // 90)
    assert (bei.upscale(PHOTO, scale, crop=(4, 6, 80, 50), rotate=rotate, flip=flip) == wanted).all()
    assert scale != 1 or (upright == PHOTO[6:50, 4:80]).all()


def test_straightening_resamples_once_and_beats_turning_before_or_after():
    sharp = Image.fromarray(np.uint8(255 * (np.sin(np.hypot(*np.mgrid[:1600, :1600]) ** 1.25 / 90) > 0)))
    small, inner = sharp.reduce(16), (80, 80, 320, 320)
    truth = np.asarray(sharp.rotate(-3, Image.BICUBIC).reduce(4).crop(inner))
    before = bei.upscale(np.asarray(small.rotate(-3, Image.BICUBIC)), 4, clean=0)[80:320, 80:320]
    after = np.asarray(Image.fromarray(bei.upscale(np.asarray(small), 4)).rotate(-3, Image.BICUBIC).crop(inner))
    ours = bei.upscale(np.asarray(small), 4, rotate=3, crop=(20, 20, 80, 80))
    assert psnr(ours, truth) > max(psnr(before, truth), psnr(after, truth))


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(
    st.floats(-360, 360),
    st.booleans(),
    st.sampled_from([0.4, 1, 1.3, 5]),
    st.sampled_from(["learned", "bei", "huber", "pixel-art"]),
)
def test_any_frame_shows_the_place_that_its_matrix_names_and_no_empty_corner(rotate, flip, scale, prior):
    y, x = np.mgrid[:40, :130] + 0.5
    ramps = np.dstack([x / 200 + 0.2, y / 200 + 0.2, np.full_like(x, 0.9)]).astype(np.float32)
    evaluator, recipe = Evaluator(bei.Picture(ramps)), bei.Recipe(scale, prior=prior, rotate=rotate, flip=flip, clean=0)
    result, camera = evaluator.pixels(recipe), evaluator.camera(recipe)
    rows, columns = np.indices(result.shape[:2]) + 0.5
    wanted = np.einsum("ij,jyx->yxi", np.linalg.inv(camera.matrix)[:2], [columns, rows, np.ones_like(rows)])
    assert abs((result[..., :2] - 0.2) * 200 - wanted).max() < 0.8 and abs(result[..., 2] - 0.9).max() < 0.01
    streamed = np.full_like(result, -1)
    for box, pixels in evaluator.scene(recipe).pieces(camera):
        streamed[box.slices] = pixels
    assert (streamed == result).all()


def test_a_region_of_a_tilted_frame_is_the_crop_of_the_whole():
    scene, look = bei.infer(PHOTO), {"rotate": 97, "flip": True, "noise": 0.02}
    assert (scene.recapture(3, region=(11, 20, 90, 150), **look) == scene.recapture(3, **look)[20:150, 11:90]).all()


def test_a_crop_infers_and_demosaics_only_its_own_tiles(monkeypatch):
    areas, run = [], learned.run
    monkeypatch.setattr(learned, "run", lambda name, planes: areas.append(planes[0].size) or run(name, planes))
    large = np.tile(PHOTO, (30, 24, 1))
    bei.upscale(large, 2, crop=(600, 600, 700, 700), clean=0)
    bei.render(mosaic_of(large, "RGGB"), bei.Recipe(demosaic=True, crop=(600, 600, 700, 700)))
    assert 0 < sum(areas) < large[..., 0].size / 3


def test_a_crop_of_the_papers_proportions_gives_exactly_the_paper():
    picture = bei.Picture(np.zeros((400, 600), np.uint8))
    sizes = [
        Evaluator(picture).camera(bei.Recipe(paper=(21, 29.7), crop=crop)).size for crop in (None, (0, 0, 566, 400))
    ]
    assert sizes == [(3720, 2480), (3508, 2480)]


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"crop": (0, 0, 85, 60)}, "leaves the 84×60"),
        ({"crop": (5, 5, 5, 9)}, "empty"),
        ({"crop": (0, 0, 9.5, 9)}, "whole pixels"),
        ({"rotate": np.nan}, "rotation"),
        ({"exposure": 9}, "exposure"),
        ({"balance": (1, 0, 1)}, "balance"),
        ({"black": 0.6, "white": 0.5}, "above the black"),
        ({"paper": (21,)}, "paper"),
    ],
)
def test_a_recipe_that_cannot_be_followed_names_its_cause(choices, cause):
    with pytest.raises(ValueError, match=cause):
        bei.render(PHOTO, bei.Recipe(**choices))


def test_tone_follows_its_formula_and_leaves_alpha():
    picture = np.dstack([PHOTO, PHOTO[..., 0]])
    result = bei.render(picture, bei.Recipe(exposure=-1, balance=(1.2, 1, 0.8), black=0.1, white=(0.8, 0.9, 1)))
    wanted = (srgb_encoded(srgb_decoded(PHOTO / 255) * (0.6, 0.5, 0.4)) - 0.1) / (0.7, 0.8, 0.9)
    assert abs(result[..., :3] - 255 * wanted.clip(0, 1)).max() < 0.51 and (result[..., 3] == picture[..., 3]).all()


def test_auto_unfades_a_print_and_leaves_a_blank_one_sane():
    truth = np.uint8((PHOTO - PHOTO.min((0, 1))) / np.ptp(PHOTO, (0, 1)) * 255)
    for faded, wanted in ((np.uint8(truth * [0.5, 0.6, 0.4] + [110, 70, 60]), truth), (np.full_like(truth, 90),) * 2):
        observation = bei.Observation(faded)
        recipe = tone.unfaded(bei.Picture(faded), observation, bei.Recipe(), observation.box)
        assert abs(bei.render(faded, recipe).astype(int) - wanted).mean() < 6


@pytest.fixture
def raw_file(tmp_path):
    """A warm patch, and a ramp of red that the camera's balance takes past white but its sensor did not clip."""
    light = np.full((64, 96, 3), (0.14, 0.2, 0.1))
    light[32:] = np.linspace(0.55, 0.9, 96)[:, None] * (1, 1, 2 / 3)
    write_dng(tmp_path / "a.dng", mosaic_of((256 + 3839 * light).astype(np.uint16), "GRBG"), [1, 0, 2, 1])
    return tmp_path / "a.dng"


def test_less_exposure_brings_back_what_a_raws_sensor_did_not_clip(raw_file):
    recipe = bei.Recipe(exposure=-2.5)
    raw, developed = (
        srgb_decoded(bei.render(each, recipe)[48, [8, 88], 0] / 65535) for each in (raw_file, bei.read(raw_file))
    )
    assert raw[1] / raw[0] == pytest.approx(0.874 / 0.579, rel=0.03) and developed[1] / developed[0] < 1.05


def test_a_click_on_grey_balances_a_raw_and_any_other_picture(raw_file):
    for source in (decode(raw_file), bei.read(raw_file)):
        recipe = bei.Recipe(exposure=0.3, black=(0.02, 0.05, 0))
        recipe = tone.balanced(source, Evaluator(source).observation(recipe), recipe, 40, 12)
        assert np.ptp(bei.render(source, recipe)[12, 40] / 257) < 1
