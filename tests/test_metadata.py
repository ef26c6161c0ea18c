import io
import struct
from dataclasses import replace

import numpy as np
import pytest
from drawn import P3, SUFFIXES
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

import bei_studio as bei
from bei_studio.files import colour, writing
from bei_studio.files.exif import Entry, Exif, placeless

Tag, Ifd = ExifTags.Base, ExifTags.IFD
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><a tiff:Orientation="6" dc:title="Kept"><exif:PixelXDimension>9</exif:PixelXDimension></a></x:xmpmeta>'  # noqa: E501


@pytest.fixture
def camera_file(tmp_path, photo):
    exif = Image.Exif()
    exif.update({Tag.Make: "Maker", Tag.Orientation: 6, Tag.Artist: "Zoë".encode()})
    exif[Ifd.Exif] = {Tag.ExposureTime: 0.25, Tag.ExifImageWidth: 84, Tag.ExifImageHeight: 60}
    exif[Ifd.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    Image.fromarray(photo).save(tmp_path / "camera.jpg", exif=exif, icc_profile=P3, xmp=XMP, dpi=(150, 150))
    return tmp_path / "camera.jpg"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_metadata_survives_and_stale_tags_do_not(suffix, camera_file):
    target = camera_file.with_name(f"big{suffix}")
    bei.export(target, bei.read(camera_file), bei.Recipe(scale=2))
    with Image.open(target) as image:
        exif = image.getexif()
        assert image.size == (120, 168) and image.info["icc_profile"] == P3 and exif.get(Tag.Orientation, 1) == 1
        assert exif[Tag.Make] == "Maker" and exif[Tag.Artist].encode("latin-1").decode() == "Zoë"
        assert exif.get_ifd(Ifd.GPSInfo)[1] == "N" and exif.get_ifd(Ifd.Exif)[Tag.ExposureTime] == 0.25
        assert exif.get_ifd(Ifd.Exif)[Tag.ExifImageWidth] == 120
    back = bei.read(target)
    assert back.resolution == pytest.approx((300, 300), abs=0.1) and b"Maker" in back.metadata["exif"]
    xmp = back.metadata["xmp"]
    assert b"Kept" in xmp and b"Orientation" not in xmp and b"PixelX" not in xmp


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_stripping_keeps_only_the_colours_and_the_resolution(suffix, camera_file):
    target = camera_file.with_name(f"bare{suffix}")
    bei.export(target, bei.read(camera_file), bei.Recipe(strip=True, dpi=600))
    assert b"Maker" not in target.read_bytes() and b"Kept" not in target.read_bytes()
    with Image.open(target) as image:
        assert not image.getexif().get_ifd(Ifd.GPSInfo) and image.info["icc_profile"] == P3
    assert bei.read(target).resolution == pytest.approx((600, 600), abs=0.1)


def test_a_pngs_gamma_and_text_are_kept(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    chunks.add_text("Author", "Zoë")
    Image.new("RGB", (4, 4), (55, 55, 55)).save(tmp_path / "a.png", pnginfo=chunks)
    bei.write(tmp_path / "b.png", bei.read(tmp_path / "a.png"))
    with Image.open(tmp_path / "b.png") as image:
        shown = ImageCms.profileToProfile(image, io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB"))
        assert shown.getpixel((0, 0)) == pytest.approx((128, 128, 128), abs=1) and image.text["Author"] == "Zoë"


def test_a_grey_profile_is_not_put_on_colour(tmp_path, photo):
    grey = bei.Picture(photo[..., 0], colour.png_profile(1, None, is_grey=True))
    bei.write(tmp_path / "a.png", replace(grey, pixels=photo))
    assert bei.read(tmp_path / "a.png").profile is None


@pytest.mark.parametrize("order", ["<", ">"])
@pytest.mark.parametrize("big", [False, True])
def test_exif_tags_keep_their_types_and_bytes(order, big, tmp_path, photo, monkeypatch):
    tags = {
        Tag.ExposureBiasValue: Entry(10, struct.pack(order + "ii", 1, 3)),
        Tag.UserComment: Entry(7, b"ASCII\0\0\0Hello"),
    }
    exif = Exif(order, {Tag.Rating: Exif(order).entry(4), Tag.Software: Entry(2, b"Editor\0")}, {Ifd.Exif: tags})
    monkeypatch.setattr(writing, "CLASSIC_TIFF_BYTES", 0 if big else 1e9)
    pixels = photo.astype(np.uint16) * 255
    for name in ("a.tif", "a.png"):
        bei.write(tmp_path / name, bei.Picture(pixels, metadata={"exif": exif.block()}))
        picture = bei.read(tmp_path / name)
        back = Exif.of(picture.metadata["exif"])
        assert (
            tags.items() <= placeless(back.inner[Ifd.Exif]).items()
            and exif.main.items() <= placeless(back.main).items()
        )
        assert (picture.pixels == pixels).all()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("length", [0, 1, 90, 9_000, 32_690])
def test_every_format_keeps_tags_that_no_library_knows(suffix, length, tmp_path, photo):
    rng = np.random.default_rng(length)
    tags = {tag: Entry(7, rng.bytes(length)) for tag in (Tag.MakerNote, 0xEA1C) if length}
    exif = Exif(">", {Tag.Rating: Exif(">").entry(4)}, {Ifd.Exif: tags} if tags else {})
    bei.write(tmp_path / f"a{suffix}", bei.Picture(photo, metadata={"exif": exif.block(), "xmp": XMP}))
    picture = bei.read(tmp_path / f"a{suffix}")
    back = Exif.of(picture.metadata["exif"])
    assert tags.items() <= placeless(back.inner.get(Ifd.Exif, {})).items() and b"Kept" in picture.metadata["xmp"]
    with Image.open(tmp_path / f"a{suffix}") as image:
        assert image.getexif()[Tag.Rating] == 4 and abs(np.asarray(image, int) - photo).mean() < 3


@pytest.mark.parametrize("seed", range(5))
def test_damaged_exif_never_stops_a_save(seed, camera_file):
    picture = bei.read(camera_file)
    rng = np.random.default_rng(seed)
    for _ in range(20):
        block = np.frombuffer(picture.metadata["exif"], np.uint8).copy()
        block[rng.integers(8, len(block), 6)] = rng.integers(0, 256, 6)
        target = camera_file.with_name(f"a{rng.choice(['.tif', '.jpg'])}")
        bei.write(target, replace(picture, metadata={"exif": block.tobytes()}))
        assert bei.read(target).size == picture.size
