import csv
import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from drawn import P3, SHARED_FILES, SUFFIXES, needs_shared, random_picture, shapes
from PIL import ExifTags, Image, ImageOps

import bei_studio as bei
from bei_studio.files import limits
from bei_studio.files.colour import srgb_decoded
from bei_studio.imaging.pixels import converted

Tag = ExifTags.Base


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_opens_upright(suffix, orientation, tmp_path, photo):
    exif = Image.Exif()
    path = tmp_path / f"a{suffix}"
    exif[Tag.Orientation] = orientation
    Image.fromarray(photo).save(path, exif=exif, **({} if suffix == ".tif" else {"quality": 95, "lossless": True}))
    turned = Image.fromarray(photo)
    turned.info["exif"] = exif.tobytes()
    assert abs(bei.read(path).pixels.astype(int) - np.asarray(ImageOps.exif_transpose(turned))).mean() < 3


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        ("1", "PNG"),
        ("P", "PNG"),
        ("LA", "PNG"),
        ("P", "GIF"),
        ("P", "BMP"),
        ("1", "BMP"),
        ("1", "TIFF"),
        ("P", "TIFF"),
        ("CMYK", "TIFF"),
        ("CMYK", "JPEG"),
    ],
)
def test_content_decides_the_format(mode, format, tmp_path, photo):
    path = tmp_path / "misnamed [1] <b>写真.webp"
    Image.fromarray(photo).convert(mode).save(path, format)
    with Image.open(path) as image:
        red = np.asarray(image.convert("RGB"), int)[..., 0]
    assert abs(np.atleast_3d(bei.read(path).pixels)[..., 0] - red).max() <= 2


def test_tiff_layouts(tmp_path):
    pixels = random_picture(np.random.default_rng(0), "u2", 3, 40, 50)
    for options in (
        {"tile": (16, 16)},
        {"byteorder": ">"},
        {"bigtiff": True},
        {"compression": "lzw"},
        {"compression": "zstd"},
    ):
        tifffile.imwrite(
            tmp_path / "a.tif", np.moveaxis(pixels, 2, 0), photometric="rgb", planarconfig="separate", **options
        )
        assert (bei.read(tmp_path / "a.tif").pixels == pixels).all(), options


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_truncated_file_is_refused(suffix, tmp_path):
    path = tmp_path / f"a{suffix}"
    bei.write(path, shapes(200, 200))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ValueError, match=f"Cannot read a{suffix}: .*truncated"):
        bei.read(path)


def test_what_is_no_picture_is_refused(tmp_path):
    for content, cause in ((b"", "empty"), (b"hello", "not a picture"), (b"<svg/>", "not a picture")):
        (tmp_path / "a.png").write_bytes(content)
        with pytest.raises(ValueError, match=cause):
            bei.read(tmp_path / "a.png")
    with pytest.raises(FileNotFoundError, match="no such file"):
        bei.read(tmp_path / "b.png")


def test_a_small_file_that_claims_to_be_huge_is_refused(photo_file):
    data = bytearray(photo_file.read_bytes())
    data[16:24] = struct.pack(">II", 100_000, 100_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    photo_file.write_bytes(data)
    with pytest.raises(ValueError, match=r"100,000×100,000 pixels.*limit"):
        bei.read(photo_file)


def test_heic_and_jpeg_xl(tmp_path, photo):
    import imagecodecs
    import pillow_heif

    pillow_heif.from_pillow(Image.fromarray(photo)).save(tmp_path / "a.heic", quality=-1, chroma=444, icc_profile=P3)
    picture = bei.read(tmp_path / "a.heic")
    assert abs(picture.pixels.astype(int) - photo).max() <= 2 and picture.profile == P3
    (tmp_path / "a.jxl").write_bytes(
        imagecodecs.jpegxl_encode(photo.astype(np.uint16) * 16, lossless=True, bitspersample=12)
    )
    assert abs(bei.read(tmp_path / "a.jxl").pixels / 65535 - photo / 4095 * 16).max() < 1e-4


@needs_shared
def test_real_files_open_as_a_second_decoder_opens_them():
    import pillow_heif
    import pillow_jxl

    pillow_heif.register_heif_opener()
    with (SHARED_FILES / "SOURCES.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if not row["file"].startswith("raw")]
    for row in rows:
        path = SHARED_FILES / row["file"]
        picture = bei.read(path)
        assert "{}x{}".format(*picture.size) == row["upright_size"], path
        ours = np.atleast_3d(converted(picture.pixels, np.uint8)).astype(int)
        if path.name in ("rgb32f_color.tiff", "16bit.MM.cropped.tif"):
            assert (tifffile.imread(path) == picture.pixels).all()
        elif path.name == "grayscale.jxl":  # libjxl gives it as linear light
            light = np.frombuffer(bytes(pillow_jxl.Decoder()(path.read_bytes())[2]), np.uint8)
            assert picture.profile is None and abs(srgb_decoded(ours.ravel() / 255) * 255 - light).mean() < 0.5
            assert len(np.unique(ours[ours < 50])) > 2 * len(np.unique(light[light < 9]))
        elif path.name == "hpredict_cmyk.tiff":
            inks = tifffile.imread(path) / 255
            assert abs(ours[..., :3] - 255 * (1 - inks[..., :3]) * (1 - inks[..., 3:4])).max() <= 1
        else:
            if path.suffix == ".jxl":
                is_jpeg, info, data, *_ = pillow_jxl.Decoder()(path.read_bytes())
                second = (
                    Image.open(io.BytesIO(data))
                    if is_jpeg
                    else Image.frombytes(info.mode, (info.width, info.height), bytes(data))
                )
            with second if path.suffix == ".jxl" else Image.open(path) as image:
                upright = ImageOps.exif_transpose(image)
                eight_bit = np.asarray(upright) >> 8 if image.mode == "I;16" else upright.convert("RGBA")
                theirs = np.atleast_3d(eight_bit)[..., :3]
            seen = ours[..., -1] > 128 if ours.shape[2] % 2 == 0 else np.ones(ours.shape[:2], bool)
            assert abs(ours[..., : 3 if ours.shape[2] > 2 else 1] - theirs)[seen].mean() < 1.5, path


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def turned_exif():
    exif = Image.Exif()
    exif[Tag.Orientation] = 3
    return exif.tobytes()


PNG_HABITS = {
    "rubbish after the end": lambda data: data + b"rubbish",
    "a damaged comment": lambda data: data[:33] + chunk(b"tEXt", b"a\0b")[:-1] + b"?" + data[33:],
    "hundreds of comments": lambda data: (
        data[:33] + b"".join(chunk(b"tEXt", b"%d\0b" % n) for n in range(300)) + data[33:]
    ),
    "a comment that does not unpack": lambda data: data[:33] + chunk(b"zTXt", b"a\0\0none") + data[33:],
    "huge XMP": lambda data: (
        data[:33] + chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(b" " * 5_000_000)) + data[33:]
    ),
    "a profile that is none": lambda data: data[:33] + chunk(b"iCCP", b"icc\0\0" + zlib.compress(b"none")) + data[33:],
}


JPEG_HABITS = {
    "a video after the end": lambda data: data + b"\0\0\0\x18ftypmp42" + bytes(999),
    "padding between segments": lambda data: data[:20] + b"\0\0\0" + data[20:],
    "an unknown JFIF version": lambda data: data[:11] + b"\2" + data[12:],
    "a blank range of coefficients": lambda data: data.replace(b"\x03\x11\0\x3f\0", b"\x03\x11\0\0\0", 1),
    "padding before the end": lambda data: data[:-2] + bytes(700) + data[-2:],
    "no end marker": lambda data: data[:-2],
    "EXIF that is none": lambda data: data[:2] + b"\xff\xe1\0\x0cExif\0\0none" + data[2:],
    "an empty MPF segment": lambda data: data[:2] + b"\xff\xe2\0\x06MPF\0" + data[2:],
}


@pytest.mark.filterwarnings("ignore:.*(XMP is damaged|malformed MPO)")
@pytest.mark.parametrize("habit", PNG_HABITS | JPEG_HABITS)
def test_files_as_programs_really_save_them(habit, tmp_path, photo):
    path = tmp_path / ("a.png" if habit in PNG_HABITS else "a.jpg")
    Image.fromarray(photo).save(path)
    clean = bei.read(path).pixels
    path.write_bytes((PNG_HABITS | JPEG_HABITS)[habit](path.read_bytes()))
    picture = bei.read(path)
    assert (picture.pixels == clean).all()
    for suffix in SUFFIXES:
        bei.write(tmp_path / f"b{suffix}", picture)
        assert bei.read(tmp_path / f"b{suffix}").size == picture.size


@pytest.mark.parametrize("name", [b"eXIf", b"tEXt"])
def test_a_pngs_exif_may_come_last_or_as_text(name, photo_file, photo):
    exif = turned_exif()
    data = exif[6:] if name == b"eXIf" else b"Raw profile type exif\0\nexif\n %d\n" % len(exif) + exif.hex().encode()
    Image.fromarray(photo).save(photo_file)
    photo_file.write_bytes(photo_file.read_bytes()[:-12] + chunk(name, data) + chunk(b"IEND", b""))
    assert (bei.read(photo_file).pixels == photo[::-1, ::-1]).all()


@pytest.mark.parametrize("layout", [{"tile": (32, 32)}, {"rowsperstrip": 8}])
def test_damage_inside_a_tiff_is_not_passed_over(layout, tmp_path, photo):
    tifffile.imwrite(tmp_path / "a.tif", photo, compression="zlib", **layout)
    data = bytearray((tmp_path / "a.tif").read_bytes())
    data[len(data) // 3 : 2 * len(data) // 3] = bytes(2 * len(data) // 3 - len(data) // 3)
    (tmp_path / "a.tif").write_bytes(data)
    with pytest.raises(ValueError, match="damaged"):
        bei.read(tmp_path / "a.tif")


@pytest.mark.parametrize(("sides", "cause"), [((16, 128), "128×128 pixels"), ((16, 80, 80), "on 3 pages")])
def test_every_page_counts_toward_the_limit(sides, cause, tmp_path, monkeypatch):
    for side in sides:
        tifffile.imwrite(tmp_path / "a.tif", np.zeros((side, side), np.uint8), tile=(16, 16), append=True)
    monkeypatch.setattr(limits, "MAX_INPUT_PIXELS", 10_000)
    with pytest.raises(ValueError, match=f"{cause}, and the limit"):
        bei.read(tmp_path / "a.tif")


def test_a_large_first_page_does_not_count_for_the_small_ones(tmp_path, monkeypatch):
    for side in (80, 16, 16):
        tifffile.imwrite(tmp_path / "a.tif", np.zeros((side, side), np.uint8), append=True)
    monkeypatch.setattr(limits, "MAX_INPUT_PIXELS", 10_000)
    assert len(bei.read(tmp_path / "a.tif").frames) == 3
