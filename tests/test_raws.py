import struct

import numpy as np
import pytest
import rawpy
import tifffile
from drawn import SHARED_FILES, needs_shared, shapes, write_dng
from PIL import Image

import bei_studio as bei
from bei_studio.files.colour import srgb_decoded
from bei_studio.files.reading import decode
from bei_studio.scene.bayer import mosaic_of

XTRANS = [1, 1, 0, 1, 1, 2, 1, 1, 2, 1, 1, 0, 2, 0, 1, 0, 2, 1, 1, 1, 2, 1, 1, 0, 1, 1, 0, 1, 1, 2, 0, 2, 1, 2, 0, 1]


def libraw(path):
    with rawpy.imread(str(path)) as raw:
        return raw.postprocess(use_camera_wb=True, no_auto_bright=True, gamma=(2.4, 12.92))


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_raw_agrees_with_libraw_and_clips_to_white(orientation, tmp_path):
    light = srgb_decoded(shapes(96, 120) / 255) * (1 / 2, 1, 2 / 3)
    light[30:60, 40:80] = 9
    write_dng(
        tmp_path / "a.dng",
        mosaic_of((256 + 3839 * light.clip(0, 1)).astype(np.uint16), "GRBG"),
        [1, 0, 2, 1],
        orientation,
    )
    pixels = bei.read(tmp_path / "a.dng").pixels
    assert pixels.dtype == np.uint16 and abs(pixels / 257 - libraw(tmp_path / "a.dng")).mean() < 2.5
    assert pixels[len(pixels) // 2, pixels.shape[1] // 2].min() > 65000


def test_another_sensor_is_left_to_libraw_and_the_user_is_told(tmp_path):
    write_dng(tmp_path / "a.dng", np.full((600, 600), 1000, np.uint16), XTRANS)
    picture = bei.read(tmp_path / "a.dng")
    assert "no Bayer filter" in picture.notes[0] and abs(picture.pixels / 257 - libraw(tmp_path / "a.dng")).mean() < 1.5


@needs_shared
@pytest.mark.parametrize("name", ["CRW_0304.CRW", "colorchart.dng"])
def test_real_raws(name):
    assert abs(bei.read(SHARED_FILES / "raw" / name).pixels / 257 - libraw(SHARED_FILES / "raw" / name)).mean() < 2.5


def write_plain_dng(path, samples, *tags):
    """RGGB, 12 bits, and gains of 2, 1 and 1.5."""
    usual = [
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, b"\0\1\1\2"),
        (50706, "B", 4, b"\1\4\0\0"),
        (50708, "s", 0, "Test"),
    ]
    usual += [(50717, "I", 1, 4095), (50728, "2I", 3, (1, 2, 1, 1, 2, 3))]
    tifffile.imwrite(path, np.rint(samples).astype("u2"), photometric="cfa", subfiletype=0, extratags=[*usual, *tags])
    return decode(path)


@pytest.mark.parametrize(
    "tags",
    [
        [(50713, "H", 2, (2, 2)), (50714, "H", 4, (100, 200, 300, 400))],
        [(50713, "H", 2, (2, 2)), (50714, "H", 4, (100, 200, 300, 400)), (50829, "I", 4, (1, 1, 63, 95))],
        [(50713, "H", 2, (2, 2)), (50714, "H", 4, (100, 200, 300, 400)), (274, "H", 1, 6)],
        [(50713, "H", 2, (1, 2)), (50714, "H", 2, (100, 200))],
        [(50713, "H", 2, (4, 4)), (50714, "H", 16, (300,) * 16)],
        [(50714, "H", 1, 100), (50716, "2i", 64, (50, 1) * 64)],
    ],
)
def test_black_levels_agree_with_libraw(tags, tmp_path):
    sensor = write_plain_dng(tmp_path / "a.dng", np.full((64, 96), 1000), *tags).sensor
    with rawpy.imread(str(tmp_path / "a.dng")) as raw:
        options = {"half_size": True, "no_auto_bright": True, "gamma": (1, 1), "output_bps": 16, "user_wb": [1] * 4}
        theirs = raw.postprocess(output_color=rawpy.ColorSpace.raw, **options)[4, 4] / 65535
    block, letters = sensor.light[:2, :2].ravel(), np.array(list(sensor.pattern))
    assert np.allclose([block[letters == letter].mean() for letter in "RGB"], theirs, atol=3e-4)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_gain_map_for_each_colour_evens_out_the_lens(orientation, tmp_path):
    samples, opcodes = np.empty((64, 96)), struct.pack(">I", 4)
    rows, columns = (np.mgrid[:64, :96] + 0.5) / [[[64]], [[96]]]
    for y, x in np.ndindex(2, 2):
        samples[y::2, x::2] = (1000 / (1 + x * columns + (1 + y) * rows))[y::2, x::2]
        body = struct.pack(">10I4dI4f", y, x, 64, 96, 0, 1, 2, 2, 2, 2, 1, 1, 0, 0, 1, 1, 1 + x, 2 + y, 2 + y + x)
        opcodes += struct.pack(">4I", 9, 0x01030000, 0, len(body)) + body
    picture = write_plain_dng(
        tmp_path / "a.dng", samples, (51009, 7, len(opcodes), opcodes), (274, "H", 1, orientation)
    )
    assert abs(picture.sensor.light * 4095 - 1000).max() <= 2 and not picture.notes


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
@pytest.mark.parametrize("block", [(2, 2), (4, 4), (3, 4)])
def test_black_levels_in_blocks_of_any_size(orientation, block, tmp_path):
    levels = 100 + 10 * np.random.default_rng(0).permutation(np.prod(block))
    tags = [(50713, "H", 2, block), (50714, "H", levels.size, levels.tolist()), (274, "H", 1, orientation)]
    samples = 1000 + np.tile(levels.reshape(block), (40, 50))[:67, :98]
    picture = write_plain_dng(tmp_path / "a.dng", samples, *tags)
    assert np.allclose(picture.sensor.light, 1000 / 3995) and len(np.unique(picture.pixels)) == 3


def test_a_correction_that_is_not_applied_is_named(tmp_path):
    opcodes = struct.pack(">5I7d", 1, 3, 0x01030000, 0, 56, *[0.5] * 7)
    picture = write_plain_dng(tmp_path / "a.dng", np.full((64, 96), 1000), (51022, 7, len(opcodes), opcodes))
    assert "not applied" in picture.notes[0]


def test_gains_are_linear_and_leave_clipped_light_neutral(tmp_path):
    samples = np.full((64, 96), 819)
    samples[32:] = 4095
    picture = write_plain_dng(tmp_path / "a.dng", samples)
    sensor = picture.sensor
    assert sensor.balance == pytest.approx((2, 1, 1.5)) and (sensor.mosaic() == picture.pixels).all()
    assert sensor.light.dtype == np.float32 and np.allclose(sensor.light, samples / 4095)
    light = srgb_decoded(sensor.mosaic((0.25, 0.3, 0.2)) / 65535)
    assert np.allclose(light[:2, :2], [[0.1, 0.06], [0.06, 0.06]], atol=1e-4)
    assert np.allclose(light[34:], 0.5, atol=1e-4)


def test_a_raw_keeps_its_camera_and_exposure(tmp_path):
    tags = [(271, "s", 0, "Maker"), (272, "s", 0, "Model"), (33434, "2I", 1, (1, 250)), (34855, "H", 1, 400)]
    exif = Image.Exif()
    exif.load(write_plain_dng(tmp_path / "a.dng", np.full((64, 96), 1000), *tags).metadata["exif"])
    photo = exif.get_ifd(0x8769)
    assert (exif[271], exif[272], float(photo[33434]), photo[34855]) == ("Maker", "Model", 0.004, 400)


@needs_shared
def test_a_crw_keeps_its_camera():
    assert b"Canon PowerShot" in decode(SHARED_FILES / "raw/CRW_0304.CRW").metadata["exif"]
