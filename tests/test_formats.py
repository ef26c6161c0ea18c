"""What is particular to one format: its depths, its damage and its habits."""

import io
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from drawn import random_picture, shapes
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import bei_studio as bei
from bei_studio.files.containers import find
from bei_studio.files.formats import Dump, Headerless, jpeg_xl, png
from bei_studio.files.reading import decode

quick = settings(derandomize=True, deadline=None, database=None, max_examples=30)
FRAMES = [Image.fromarray(shapes(120, 160, seed)) for seed in range(4)]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("formats") / "a"


def saved(format, frames=1, **options):
    file = io.BytesIO()
    FRAMES[0].save(file, format, **options, **({"save_all": True, "append_images": FRAMES[1:]} if frames > 1 else {}))
    return file.getvalue()


def read(path, data):
    path.write_bytes(data)
    return bei.read(path)


WHOLE = {
    "JPEG": saved("JPEG", quality=95),
    "progressive": saved("JPEG", progressive=True),
    "restarts": saved("JPEG", restart_marker_rows=1),
    "GIF": saved("GIF", 4),
    "AVIF": saved("AVIF"),
    "AVIF sequence": saved("AVIF", 4),
    "WebP": saved("WebP", 4),
    "pages": saved("TIFF", 4, compression="tiff_lzw"),
    "JPEG 2000": saved("JPEG2000"),
    "PPM": saved("PPM"),
}


@pytest.mark.parametrize("kind", WHOLE)
@pytest.mark.parametrize("lost", [(0.33, 1), (0.6, 1), (0.97, 1), (0.5, 0.7)])
def test_cut_and_holed_files_are_refused(kind, lost, path):
    data = WHOLE[kind]
    assert read(path, data).size == (160, 120)
    with pytest.raises(ValueError, match="damaged"):
        read(path, data[: int(len(data) * lost[0])] + data[int(len(data) * lost[1]) :])


@pytest.mark.parametrize("options", [{"quality": 95}, {"quality": 100, "optimize": True}, {"progressive": True}])
def test_a_blank_stretch_in_a_jpeg_is_refused(options, path):
    data = saved("JPEG", **options)
    with pytest.raises(ValueError, match="damaged"):
        read(path, data[: len(data) // 2] + bytes(512) + data[len(data) // 2 + 512 :])


def test_a_jpeg_may_be_zeros_where_it_is_flat(path):
    pixels = np.full((800, 800), 128, np.uint8)
    pixels[-60:] = shapes(60, 800)[..., 0]
    for last in (pixels, pixels[::-1]):
        Image.fromarray(last).save(path, "JPEG", optimize=True)
        assert bytes(256) in path.read_bytes() and (bei.read(path).pixels == np.asarray(Image.open(path))).all()


def test_a_progressive_jpeg_needs_its_scans_and_no_end_marker(path):
    data = WHOLE["progressive"]
    whole = read(path, data).pixels
    for same in (data[:-2], data[:-2] + bytes(99) + data[-2:]):
        assert (read(path, same).pixels == whole).all()
    with pytest.raises(ValueError, match="last scan"):
        read(path, data[: data.rfind(b"\xff\xda")])


def test_a_jpeg_is_checked_to_its_last_row(path):
    with pytest.raises(ValueError, match="premature end"):
        read(path, WHOLE["JPEG"][:-40])
    assert read(path, WHOLE["JPEG"][:-2] + b"a camera's own" * 99 + b"\xff\xd9").size == (160, 120)


def test_an_animations_frames_count_once_toward_the_limit(path, monkeypatch):
    monkeypatch.setattr("bei_studio.files.limits.MAX_INPUT_PIXELS", 4 * 160 * 120)
    assert len(read(path, WHOLE["GIF"]).frames) == 4


def test_a_gif_needs_no_trailer(path):
    assert len(read(path, WHOLE["GIF"][:-1]).frames) == 4


def test_a_bug_of_ours_is_not_called_damage(photo_file, monkeypatch):
    monkeypatch.setattr(png, "profile_of", lambda *_, **__: int("a bug"))
    with pytest.raises(ValueError, match=r"^invalid literal"):
        bei.read(photo_file)


@pytest.mark.parametrize("kind", ["AVIF", "HEIC", "TIFF"])
def test_premultiplied_colour_is_made_straight(kind, path):
    import pillow_heif

    straight, multiplied = (
        np.full((32, 32, 4), colour, np.uint8) for colour in ((200, 100, 40, 128), (100, 50, 20, 128))
    )
    if kind == "AVIF":
        Image.fromarray(straight).save(path, "AVIF", quality=100, alpha_premultiplied=True)
    elif kind == "HEIC":
        pillow_heif.from_bytes("RGBa", (32, 32), multiplied.tobytes()).save(path, quality=-1, chroma=444)
    else:
        tifffile.imwrite(path, multiplied, photometric="rgb", extrasamples=["assocalpha"], tile=(16, 16))
    assert abs(bei.read(path).pixels.astype(int) - straight).max() <= 4


@pytest.mark.parametrize("loops", [0, 1, 3])
def test_an_avif_keeps_its_play_count(loops, tmp_path, photo):
    frame = bei.Picture(photo[::-1], duration=100)
    bei.write(tmp_path / "a.avif", bei.Picture(photo, more=(frame,), duration=50, loops=loops))
    file = memoryview((tmp_path / "a.avif").read_bytes())
    (edits,), (track,) = find(file, b"moov", b"trak", b"edts", b"elst"), find(file, b"moov", b"trak", b"tkhd")
    assert edits[3] == (loops != 1) and int.from_bytes(track[28:36]) == (150 * loops or 2**64 - 1)
    assert bei.read(tmp_path / "a.avif").loops == loops


def test_jpeg_xl_metadata_may_be_compressed(path):
    exif = Image.Exif()
    exif[271] = "Maker"
    data = imagecodecs.jpegxl_encode(shapes(20, 30), usecontainer=True)
    for name, content in ((b"Exif", bytes(4) + exif.tobytes()[6:]), (b"xml ", b"<a/>")):
        packed = name + imagecodecs.brotli_encode(content)
        data += struct.pack(">I4s", len(packed) + 8, b"brob") + packed
    metadata = read(path, data).metadata
    assert b"Maker" in metadata["exif"] and metadata["xmp"] == b"<a/>"


@pytest.mark.parametrize("lossless", [False, True])
def test_only_a_lossy_jpeg_xl_has_more_bits_to_give(lossless):
    pixels = np.dstack([shapes(40, 50), np.full((40, 50), 200, np.uint8)])  # with alpha, the header states its depth
    stream = imagecodecs.jpegxl_encode(pixels, lossless=lossless, distance=0 if lossless else 1, usecontainer=False)
    light = jpeg_xl.deeper(stream, jpeg_xl.header_of(stream), imagecodecs.jpegxl_decode(stream))
    assert light is None if lossless else len(np.unique(light)) > 256


@quick
@given(st.sampled_from([1, 100, 255, 1023, 4095, 65535]), st.sampled_from([2, 3, 5, 6]), st.integers(0, 99))
def test_pgm_and_ppm_have_their_stated_white(path, most, kind, seed):
    samples = np.random.default_rng(seed).integers(0, most + 1, (5, 7) if kind % 3 else (5, 7, 3))
    body = (
        samples.astype(">u2" if most > 255 else "u1").tobytes()
        if kind > 3
        else " ".join(map(str, samples.flat)).encode()
    )
    pixels = read(path, b"P%d\n# a comment\n7 5\n%d\n" % (kind, most) + body).pixels
    peak = 65535 if most > 255 else 255
    assert np.iinfo(pixels.dtype).max == peak and abs(pixels - samples / most * peak).max() <= 0.501


@pytest.mark.parametrize("depth", [8, 12, 16])
@pytest.mark.parametrize(("channels", "form"), [(0, "j2k"), (3, "jp2"), (4, "jp2")])
def test_jpeg_2000_keeps_its_depth(depth, channels, form, path):
    samples = random_picture(np.random.default_rng(0), "u2" if depth > 8 else "u1", channels, 40, 50) >> (-depth % 8)
    pixels = read(path, imagecodecs.jpeg2k_encode(samples, level=0, bitspersample=depth, codecformat=form)).pixels
    assert pixels.dtype == samples.dtype
    assert abs(pixels / np.iinfo(pixels.dtype).max - samples / (2**depth - 1)).max() < 1e-5


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize("options", [{}, {"compression": "tga_rle", "orientation": 1}])
def test_tga(mode, options, tmp_path):
    FRAMES[0].convert(mode).save(tmp_path / "a.tga", **options)
    assert np.array_equal(bei.read(tmp_path / "a.tga").pixels, FRAMES[0].convert(mode))


@pytest.mark.parametrize("name", ["a.raw", "a.bin"])
def test_dumps(name, tmp_path):
    samples, path = np.random.default_rng(0).integers(0, 4096, (48, 64)).astype("<u2"), tmp_path / name
    for shift in (4, 0):
        (samples << shift).tofile(path)
        assert (decode(path, Dump((64, 48), 12)).pixels == np.rint(samples / 4095 * 65535)).all()
    with pytest.raises(Headerless, match="size and depth"):
        decode(path)
    with pytest.raises(ValueError, match=r"6,144 bytes, but 64×40 .* take 5,120"):
        decode(path, Dump((64, 40), 12))
    with pytest.raises(ValueError, match="10 bits end at 1,023"):
        decode(path, Dump((64, 48), 10))


def test_a_deep_avif_sequence_says_that_it_lost_bits(path):
    frames = np.stack(FRAMES).astype(np.uint16) * 4
    assert "8 bits" in read(path, imagecodecs.avif_encode(frames, bitspersample=10, speed=10)).notes[0]
