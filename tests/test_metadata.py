import io
import struct
from dataclasses import replace
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import numpy as np
import pytest
from drawn import P3, SUFFIXES
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

import bei_studio as bei
from bei_studio.files import colour
from bei_studio.files.formats import tiff
from bei_studio.files.metadata.exif import Entry, Exif, placeless
from bei_studio.files.writing import Output, write_outputs
from bei_studio.imaging.boxes import Box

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
    monkeypatch.setattr(tiff, "CLASSIC_BYTES", 0 if big else 1e9)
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


def packet(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:r="http://www.metadataworkinggroup.com/schemas/regions/" xmlns:n="urn:notes"'
        ' xmlns:a="http://ns.adobe.com/xmp/sType/Area#" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/"'
        f' xmlns:MPReg="http://ns.microsoft.com/photo/1.2/t/Region#" {attributes}>{elements}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def properties(path):
    """Of a file's XMP, by their bare names, as a parser that checks namespaces reads them."""
    elements = list(ElementTree.fromstring(bei.read(path).metadata["xmp"]).iter())
    pairs = [pair for element in elements for pair in ((element.tag, element.text), *element.items())]
    return {name.rpartition("}")[2]: value for name, value in pairs}


def cropped(target, picture, placement, size):
    pieces = [(Box(0, 0, *size), np.zeros((size[1], size[0], 3), np.uint8))].copy
    return write_outputs(target, [Output(picture, size, None, pieces, np.array(placement))], None, False)


FACE = packet(
    elements='<r:Regions rdf:parseType="Resource"><r:RegionList><rdf:Bag><rdf:li rdf:parseType="Resource">'
    '<r:Area a:x="0.25" a:y="0.2" a:w="0.1" a:h="0.2"/></rdf:li>'
    '<rdf:li MPReg:Rectangle="0.2, 0.1, 0.1, 0.2"/></rdf:Bag></r:RegionList></r:Regions>'
)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_regions_stay_on_their_pixels(suffix, orientation, tmp_path):
    pixels = np.zeros((40, 80, 3), np.uint8)
    pixels[4:12, 16:24] = 255
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif.update({Tag.Orientation: orientation, Tag.XMLPacket: FACE, Ifd.Exif: {0x9214: (20, 8, 8, 8)}})
    text.add_itxt("XML:com.adobe.xmp", FACE)
    Image.fromarray(pixels).save(tmp_path / f"a{suffix}", exif=exif.tobytes(), xmp=FACE, pnginfo=text, lossless=True)
    picture = bei.read(tmp_path / f"a{suffix}")
    bei.write(tmp_path / "b.png", picture.with_pixels(picture.pixels.repeat(2, 0).repeat(2, 1)))
    found = properties(tmp_path / "b.png")
    with Image.open(tmp_path / "b.png") as image:
        left, top, right, bottom = image.getbbox()
        area, size = ((left + right) / 2, (top + bottom) / 2, 16, 16), image.size * 2
        assert image.getexif().get_ifd(Ifd.Exif)[0x9214] == area
    assert np.allclose(np.multiply([float(found[name]) for name in "xywh"], size), area)
    assert np.allclose(np.multiply([*map(float, found["Rectangle"].split(","))], size), (left, top, 16, 16))


def test_a_region_that_is_cropped_away_is_dropped_with_a_note(tmp_path, photo):
    notes = cropped(tmp_path / "a.png", bei.Picture(photo, metadata={"xmp": FACE}), [[1, 0, -42], [0, 1, 0]], (42, 60))
    assert "Regions" in notes[0] and not {"x", "Rectangle"} & properties(tmp_path / "a.png").keys()


def test_a_panorama_follows_a_crop_and_not_a_turn(tmp_path, photo):
    sizes = {"FullPanoWidthPixels": 200, "CroppedAreaImageWidthPixels": 84, "CroppedAreaLeftPixels": 30}
    picture = bei.Picture(photo, metadata={"xmp": packet(" ".join(f'GPano:{key}="{n}"' for key, n in sizes.items()))})
    assert not cropped(tmp_path / "a.png", picture, [[2, 0, -20], [0, 2, 0]], (100, 120))
    assert [properties(tmp_path / "a.png")[key] for key in sizes] == ["400", "100", "80"]
    assert "panorama" in cropped(tmp_path / "a.png", picture, [[0, -1, 60], [1, 0, 0]], (60, 84))[0]
    assert not sizes.keys() & properties(tmp_path / "a.png").keys()


@pytest.mark.parametrize("name", ["a.jpg", "a.mpo"])
def test_long_xmp_in_jpeg(name, tmp_path, photo):
    long = "Zoë & " * 30_000
    xmp = packet(f'n:title="Kept" n:one="{escape(long)}&#10;"', f"<n:other>{escape(long)}</n:other>")
    bei.write(tmp_path / name, bei.Picture(photo, metadata={"xmp": xmp}, more=(bei.Picture(photo),) * ("mpo" in name)))
    found = properties(tmp_path / name)
    assert (found["title"], found["one"], found["other"]) == ("Kept", long + "\n", long)
    with Image.open(tmp_path / name) as image:
        assert b"Kept" in image.info["xmp"] and b"HasExtendedXMP" in image.info["xmp"]
    assert len(bei.read(tmp_path / name).frames) == 1 + ("mpo" in name)


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_png_text_goes_into_other_formats(suffix, tmp_path, photo):
    prompt = "a <paper> kite\r\n凧"
    bei.write(tmp_path / f"a{suffix}", bei.Picture(photo, metadata={"text:parameters": prompt.encode()}))
    found = properties(tmp_path / f"a{suffix}")
    assert (found["Keyword"], found["Text"]) == ("parameters", prompt)
    with Image.open(tmp_path / f"a{suffix}") as image:
        assert image.getexif().get_ifd(Ifd.Exif)[Tag.UserComment][8:].decode("utf-16-le") == prompt


def test_iptc_is_kept_or_named(tmp_path, photo):
    records = b"\x1c\x02\x78\x00\x05Hello"
    bei.write(tmp_path / "a.jpg", bei.Picture(photo, metadata={"iptc": records}))
    bei.write(tmp_path / "a.tif", bei.read(tmp_path / "a.jpg"))
    assert bei.read(tmp_path / "a.tif").metadata["iptc"] == records
    with pytest.warns(UserWarning, match="IPTC was left out"):
        bei.write(tmp_path / "a.png", bei.read(tmp_path / "a.tif"))


def test_adobe_rgb_marked_in_exif_alone(tmp_path):
    exif = Image.Exif()
    exif[Ifd.Exif] = {Tag.ColorSpace: 65535, Ifd.Interop: {1: "R03"}}
    image = Image.new("RGB", (8, 8), (180, 0, 0))
    image.save(tmp_path / "a.jpg", exif=exif)
    profile = io.BytesIO(bei.read(tmp_path / "a.jpg").profile)
    shown = ImageCms.profileToProfile(image, profile, ImageCms.createProfile("sRGB"))
    assert shown.getpixel((0, 0)) == pytest.approx((211, 0, 0), abs=1)


def test_a_pngs_colour_codes_are_kept(tmp_path, photo):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([9, 16, 0, 1]))
    Image.fromarray(photo).save(tmp_path / "a.png", pnginfo=chunks)
    bei.write(tmp_path / "b.png", bei.read(tmp_path / "a.png"), strip=True)
    assert b"cICP\x09\x10\0\1" in (tmp_path / "b.png").read_bytes()
    assert bei.read(tmp_path / "b.png").profile == colour.nclx_profile(9, 16)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("metadata", [{}, {"exif": Exif("<", {Tag.Make: Entry(2, b"Maker\0")}).block()}])
def test_no_resolution_is_made_up(suffix, metadata, tmp_path, photo):
    bei.write(tmp_path / f"a{suffix}", bei.Picture(photo, P3, metadata=metadata))
    assert bei.read(tmp_path / f"a{suffix}").resolution is None
