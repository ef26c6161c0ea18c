"""Values that are no ordinary light, through the priors."""

import numpy as np
import pytest
from drawn import PHOTO_PRIORS, edge, shapes

import bei_studio as bei
from bei_studio.cli import arguments, main
from bei_studio.imaging.kernel_cache import hasten
from bei_studio.scene.bayer import mosaic_of

STEP = edge(0.4, 0.2, contrast=1)[0]


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("i1", -100, 90),
        ("i2", -1000, 1200),
        ("i4", -(2**31), 2**31 - 1),
        ("u4", 4e9, 4e9 + 900),
        ("u2", 30_000, 30_300),
        ("f4", 500, 600),
        ("f8", 0.5, 0.5001),
    ],
)
def test_data_of_any_range_is_inferred_as_well_as_a_photograph(dtype, low, high):
    data = (
        (low + (high - low) * STEP + 0.5 * (dtype[0] != "f") * np.sign(low + (high - low) * STEP))
        .clip(low, high)
        .astype(dtype)
    )
    result = bei.upscale(data, 3)
    assert result.dtype == data.dtype and (result.min(), result.max()) == (data.min(), data.max())
    assert abs((result.astype(float) - low) / (high - low) - bei.upscale(STEP, 3, clean=0)).max() < 0.03
    assert (bei.upscale(data, 1) == data).all()


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_fewer_bits_in_sixteen_lose_nothing_and_stay_under_their_white(bits):
    truth = (shapes(80, 80) / 200).clip(0, 1)
    low, full = (np.rint(truth * (2**depth - 1)).astype(np.uint16) for depth in (bits, 16))
    for task in (lambda data: bei.upscale(data, 2), lambda data: bei.demosaic(mosaic_of(data, "RGGB"))):
        assert task(low).max() == 2**bits - 1 and abs(task(low) / (2**bits - 1) - task(full) / 65535).mean() < 1e-3


@pytest.mark.parametrize(("dtype", "void"), [("f4", np.nan), ("f4", -9999), ("i2", -32768), ("u2", 0), ("u1", 255)])
@pytest.mark.parametrize(
    "choices", [{"scale": 2}, {"scale": 0.5}, {"scale": 2, "rotate": 20}, {"scale": 2, "prior": "tv"}]
)
def test_voids_never_bleed_and_stay_void(dtype, void, choices):
    data = (100 + 50 * STEP).astype(dtype)
    data[12:20, 14:24] = void
    picture = bei.Picture(data, no_data=None if np.isnan(void) else void)
    result = bei.render(picture, bei.Recipe(**choices))
    is_void = np.isnan(result) | (result == void)
    assert is_void.sum() == pytest.approx(80 * choices["scale"] ** 2, rel=0.03)
    assert result[~is_void].min() >= 95 and result[~is_void].max() <= 155


def test_voids_can_be_repaired_and_those_outside_the_mask_stay():
    truth = np.add.outer(np.arange(40.0), np.arange(50.0)) + 500
    data, mask = truth.copy(), np.zeros(truth.shape, bool)
    data[10:16, 10:16], data[12, 17], mask[10:16, 10:16] = np.nan, np.nan, True
    result = bei.inpaint(data, mask)
    assert abs(result - truth)[mask].max() < 2 and np.isnan(result).sum() == 1


@pytest.mark.parametrize("scale", [0.5, 2])
def test_an_extra_band_is_no_alpha_and_colour_far_under_alpha_0_is_kept(scale):
    colour = shapes(48, 64)
    picture, wanted = np.dstack([colour, np.tile(np.uint8([0, 180]).repeat(32), (48, 1))]), bei.upscale(colour, scale)
    assert (bei.upscale(bei.Observation(picture, has_extra_band=True), scale)[..., :3] == wanted).all()
    far = np.s_[:, : int(20 * scale), :3]
    assert abs(bei.upscale(picture, scale)[far].astype(int) - wanted[far]).mean() < 0.1


@pytest.mark.parametrize("prior", [*PHOTO_PRIORS[:3], "pixel-art", "lanczos"])
def test_a_repair_far_from_any_known_pixel_is_not_black(prior):
    mask = np.zeros((12, 2000), bool)
    mask[:, 100:1900] = True
    assert (bei.inpaint(np.full((12, 2000, 3), 200, np.uint8), mask, prior=prior) == 200).all()


def test_a_dump_opens_by_its_options(tmp_path):
    mosaic = mosaic_of(shapes(40, 60), "GBRG")
    (tmp_path / "a.raw").write_bytes(mosaic.tobytes())
    assert (
        main(f"upscale {tmp_path}/a.raw -o {tmp_path}/b.png --scale 2 --dump-size 60x40 --dump-pattern gbrg".split())
        == 0
    )
    assert (bei.read(tmp_path / "b.png").pixels == bei.demosaic(mosaic, "GBRG", scale=2)).all()


def test_wildcards_are_expanded_where_the_shell_does_not(tmp_path, monkeypatch):
    for name in ("a [1].jpg", "b [1].jpg", "c.png"):
        (tmp_path / name).touch()
    monkeypatch.setattr(arguments.sys, "platform", "win32")
    assert [path.name for path in arguments.matching(f"{tmp_path}/* [1].jpg")] == ["a [1].jpg", "b [1].jpg"]
    assert [path.name for path in arguments.matching(f"{tmp_path}/*.gif")] == ["*.gif"]


def test_other_internals_of_numba_cost_speed_only():
    class Compiled:
        pass

    hasten(compiled := Compiled())
    compiled._cache = Compiled()
    compiled._cache.load_overload = lambda signature, context: "loaded the usual way"
    hasten(compiled)
    assert compiled._cache.load_overload((), None) == "loaded the usual way"
