import numpy as np
import pytest
import rawpy
import tifffile
from drawn import SHARED_FILES, needs_shared, shapes

import bei_studio as bei
from bei_studio.files.colour import srgb_decoded
from bei_studio.scene.bayer import mosaic_of

XTRANS = [1, 1, 0, 1, 1, 2, 1, 1, 2, 1, 1, 0, 2, 0, 1, 0, 2, 1, 1, 1, 2, 1, 1, 0, 1, 1, 0, 1, 1, 2, 0, 2, 1, 2, 0, 1]


def write_dng(path, mosaic, pattern, orientation=1):
    side, matrix = int(len(pattern) ** 0.5), [24, -9, -3, -6, 16, 1, 0, -1, 9]
    tags = [
        (274, "H", 1, orientation),
        (33421, "H", 2, (side, side)),
        (33422, "B", len(pattern), pattern),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50708, "s", 0, "Test camera"),
        (50714, "H", 1, 256),
        (50717, "H", 1, 4095),
        (50721, "2i", 9, [part for value in matrix for part in (value, 10)]),
        (50728, "2I", 3, (1, 2, 1, 1, 2, 3)),
    ]
    tifffile.imwrite(path, mosaic, photometric="cfa", subfiletype=0, extratags=tags, metadata=None)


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
