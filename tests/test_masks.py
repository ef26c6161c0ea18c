import numpy as np
import pytest
from drawn import shapes
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import bei_studio as bei
from bei_studio.files.masks import marked
from bei_studio.files.reading import read_mask

PICTURE = bei.Picture(shapes(96, 96))
fine = Image.new("L", (384, 384))
ImageDraw.Draw(fine).line((20, 30, 360, 330), fill=255, width=14)
COVER = np.asarray(fine.reduce(4))
HOLE = COVER > 0


def layer(colour, alpha):
    return np.dstack([np.broadcast_to(colour, (96, 96, 3)), alpha]).astype(np.uint8)


def stray(pixels, colour=0):
    pixels[90, 3] = colour, colour, colour, 0
    return pixels


OPAQUE = np.full((96, 96), 255)
WAYS = {
    "antialiased": COVER,
    "dim": HOLE * np.uint8(20),
    "on grey": np.where(HOLE, 255, 40).astype(np.uint8),
    "labels": (HOLE * (1 + np.arange(96) // 32)).astype(np.uint16),
    "12 bits in 16": COVER * np.uint16(16),
    "floats to 255": COVER.astype(np.float32),
    "signed": HOLE.astype(np.int32),
    "blue": COVER[..., None] * np.uint8([0, 0, 1]),
    "red on white": 255 - COVER[..., None] * np.uint8([0, 1, 1]),
    "white with full alpha": layer(COVER[..., None], OPAQUE),
    "black on a clear layer": layer(0, COVER),
    "a faint brush on a clear layer": layer((255, 0, 0), HOLE * 30),
    "erased from black": layer(0, 255 - COVER),
    "erased from a copy": layer(PICTURE.pixels, 255 - COVER),
    "erased from a changed copy": layer(PICTURE.pixels * 0.9, 255 - COVER),
    "a stray clear pixel": stray(layer(COVER[..., None], OPAQUE)),
    "a stray clear white pixel": stray(layer(COVER[..., None], OPAQUE), 255),
    "dim with a stray clear pixel": stray(layer(HOLE[..., None] * 20, OPAQUE)),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("picture", [None, PICTURE])
def test_masks_as_people_make_them(way, picture, tmp_path):
    bei.write(tmp_path / "mask.tif", WAYS[way])
    mask = read_mask(tmp_path / "mask.tif", picture)
    assert mask[COVER > 16].all() and not mask[~HOLE].any()


@pytest.mark.parametrize(
    ("mode", "paper", "ink"),
    [("1", 0, 1), ("L", 0, 1), ("I;16", 0, 65535), ("RGBA", (255, 255, 255, 0), "black"), ("LA", (0, 0), (0, 255))],
)
@pytest.mark.parametrize("width", [2, 4])
def test_wide_marks(mode, paper, ink, width, tmp_path):
    image = Image.new(mode, (6, 4), paper)
    image.paste(Image.new(mode, (width, 4), ink))
    image.save(tmp_path / "mask.png")
    assert (read_mask(tmp_path / "mask.png") == (np.arange(6) < width)).all()


def test_paint_on_a_copy_of_the_picture():
    painted = np.where(HOLE[..., None], np.uint8([255, 0, 255]), PICTURE.pixels)
    assert (marked(bei.Picture(painted), PICTURE) == HOLE).all()


@pytest.mark.parametrize(("quality", "level"), [(50, 255), (75, 100), (95, 255)])
def test_a_jpegs_ringing_is_no_damage(quality, level, tmp_path):
    Image.fromarray(HOLE * np.uint8(level)).save(tmp_path / "mask.jpg", quality=quality)
    mask = read_mask(tmp_path / "mask.jpg", PICTURE)
    assert mask[HOLE].all() and mask[~HOLE].mean() < 0.01


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (PICTURE.pixels[::-1], "no plain ground"),
        (layer(255, 255 - COVER), "either part"),
        (layer(PICTURE.pixels, HOLE * 255), "either part"),
    ],
)
def test_what_cannot_be_decided_is_refused(pixels, cause, tmp_path):
    bei.write(tmp_path / "mask.png", pixels)
    with pytest.raises(ValueError, match=rf"mask\.png: .*{cause}"):
        read_mask(tmp_path / "mask.png", PICTURE)


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.integers(0, 99), st.floats(0, 0.97), st.integers(1, 255), st.sampled_from(["u1", "u2", "i2", "f4"]))
def test_any_marks_on_black_come_back(seed, share, level, dtype):
    marks = np.random.default_rng(seed).random((96, 96)) < share
    assert (marked(bei.Picture((marks * level).astype(dtype)), PICTURE) == marks).all()
