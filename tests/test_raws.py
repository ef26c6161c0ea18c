import numpy as np
import pytest
import rawpy
from drawn import SHARED_FILES, needs_shared, shapes, write_dng

import bei_studio as bei
from bei_studio.files.colour import srgb_decoded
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
