import csv
import io
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from drawn import SHARED_FILES, needs_shared, random_picture, shapes
from PIL import ExifTags, Image, ImageCms, ImageOps, PngImagePlugin

import bei_studio as bei
from bei_studio.files import colour, limits, writing
from bei_studio.files.exif import Entry, Exif, placeless
from bei_studio.files.reading import read_mask
from bei_studio.scene.pixels import converted

Tag, Ifd = ExifTags.Base, ExifTags.IFD
SUFFIXES = [".png", ".jpg", ".tif", ".webp", ".avif"]
P3 = colour.nclx_profile(12, 13)
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><a tiff:Orientation="6" dc:title="Kept"><exif:PixelXDimension>9</exif:PixelXDimension></a></x:xmpmeta>'  # noqa: E501


@pytest.fixture
def camera_file(tmp_path, photo):
    exif = Image.Exif()
    exif.update({Tag.Make: "Maker", Tag.Orientation: 6, Tag.Artist: "Zoë".encode()})
    exif[Ifd.Exif] = {Tag.ExposureTime: 0.25, Tag.ExifImageWidth: 84, Tag.ExifImageHeight: 60}
    exif[Ifd.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    Image.fromarray(photo).save(tmp_path / "camera.jpg", exif=exif, icc_profile=P3, xmp=XMP, dpi=(150, 150))
    return tmp_path / "camera.jpg"


@pytest.mark.parametrize("seed", range(40))
def test_lossless_round_trips(seed, tmp_path):
    rng = np.random.default_rng(seed)
    suffix, dtypes = [(".png", "u1 u2"), (".tif", "u1 u2 f4 f8"), (".webp", "u1"), (".avif", "u1")][seed % 4]
    channels = rng.choice([0, 2, 3, 4] if seed % 4 < 2 else [3, 4])
    pixels = random_picture(rng, rng.choice(dtypes.split()), channels, *rng.choice([1, 2, 3, 31, 300], 2))
    bei.write(tmp_path / f"a{suffix}", pixels)
    back = bei.read(tmp_path / f"a{suffix}")
    assert back.pixels.dtype == pixels.dtype and np.array_equal(back.pixels, pixels) and back.lossless
    assert back.pixels.flags.writeable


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
    assert (
        b"Kept" in back.metadata["xmp"]
        and b"Orientation" not in back.metadata["xmp"]
        and b"PixelX" not in back.metadata["xmp"]
    )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_stripping_keeps_only_the_colours_and_the_resolution(suffix, camera_file):
    target = camera_file.with_name(f"bare{suffix}")
    bei.export(target, bei.read(camera_file), bei.Recipe(strip=True, dpi=600))
    assert b"Maker" not in target.read_bytes() and b"Kept" not in target.read_bytes()
    with Image.open(target) as image:
        assert not image.getexif().get_ifd(Ifd.GPSInfo) and image.info["icc_profile"] == P3
    assert bei.read(target).resolution == pytest.approx((600, 600), abs=0.1)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_opens_upright(suffix, orientation, tmp_path, photo):
    exif = Image.Exif()
    path = tmp_path / f"a{suffix}"
    exif[Tag.Orientation] = orientation
    Image.fromarray(photo).save(path, exif=exif, quality=95, lossless=True) if suffix != ".tif" else Image.fromarray(
        photo
    ).save(path, exif=exif)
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
        assert (
            abs(
                np.atleast_3d(bei.read(path).pixels)[..., 0].astype(int) - np.asarray(image.convert("RGB"))[..., 0]
            ).max()
            <= 2
        )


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


def test_a_pngs_gamma_and_text_are_kept(tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    chunks.add_text("Author", "Zoë")
    Image.new("RGB", (4, 4), (55, 55, 55)).save(tmp_path / "a.png", pnginfo=chunks)
    bei.write(tmp_path / "b.png", bei.read(tmp_path / "a.png"))
    with Image.open(tmp_path / "b.png") as image:
        shown = ImageCms.profileToProfile(image, io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB"))
        assert shown.getpixel((0, 0)) == pytest.approx((128, 128, 128), abs=1) and image.text["Author"] == "Zoë"


def test_alpha_goes_onto_white_in_jpeg(tmp_path):
    for channels in (2, 4):
        bei.write(tmp_path / "a.jpg", np.zeros((8, 8, channels), np.uint16))
        assert (bei.read(tmp_path / "a.jpg").pixels == 255).all()


@pytest.mark.parametrize("suffix", [".png", ".webp", ".avif", ".tif"])
def test_animations_keep_every_frame(suffix, tmp_path):
    first, *rest = (Image.fromarray(shapes(20, 30, seed)) for seed in range(3))
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[50, 100, 200], loop=0)
    source = bei.read(tmp_path / "a.gif")
    bei.export(tmp_path / f"b{suffix}", source, bei.Recipe(scale=2))
    frames = bei.read(tmp_path / f"b{suffix}").frames
    assert [frame.duration for frame in frames] == ([None] * 3 if suffix == ".tif" else [50, 100, 200])
    for frame, small in zip(frames, source.frames, strict=True):
        assert abs(frame.pixels[..., :3].astype(int) - bei.upscale(small.pixels, 2)[..., :3]).max() <= (
            3 if suffix == ".avif" else 0
        )
    with pytest.raises(ValueError, match="cannot hold these 3 frames"):
        bei.write(tmp_path / "b.jpg", source)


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


def test_limits_are_named_before_the_work(tmp_path, monkeypatch):
    picture = bei.Picture(np.zeros((10, 1000), np.uint8))
    shares = []
    with pytest.raises(ValueError, match="16,383 pixels a side; 16,383×163 would fit"):
        bei.export(tmp_path / "a.webp", picture, bei.Recipe(scale=20), shares.append)
    monkeypatch.setattr(limits.shutil, "disk_usage", lambda _: type("Usage", (), {"free": 1000}))
    with pytest.raises(OSError, match=r"MB of disk.*would fit"):
        bei.export(tmp_path / "a.png", picture, bei.Recipe(scale=20), shares.append)
    assert not shares and not any(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif"])
@pytest.mark.parametrize("scale", [0.7, 1, 3.3])
def test_streaming_through_the_disk_changes_nothing(suffix, scale, tmp_path, monkeypatch):
    picture = bei.Picture(converted(shapes(130, 150), np.uint16))
    bei.write(tmp_path / f"a{suffix}", bei.upscale(picture.pixels, scale, prior="bei"))
    monkeypatch.setattr(writing, "IN_MEMORY_BYTES", 0)
    monkeypatch.setattr("bei_studio.scene.scene.PIECE", 9000)
    bei.export(tmp_path / f"b{suffix}", picture, bei.Recipe(scale=scale, prior="bei"))
    assert (bei.read(tmp_path / f"a{suffix}").pixels == bei.read(tmp_path / f"b{suffix}").pixels).all()
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("when", [0.1, 0.8, 1])
def test_cancelling_leaves_the_older_file_alone(suffix, when, tmp_path):
    target = tmp_path / f"a{suffix}"
    target.write_text("older")

    def cancel(share):
        if share >= when:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bei.export(target, bei.Picture(shapes(99, 99)), bei.Recipe(scale=9, prior="bei"), cancel)
    assert list(tmp_path.iterdir()) == [target] and target.read_text() == "older"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_disk_that_fills_in_mid_save_loses_nothing(suffix, tmp_path):
    resource = pytest.importorskip("resource")
    target = tmp_path / f"a{suffix}"
    target.write_text("older")
    noise = random_picture(np.random.default_rng(0), "u1", 3, 200, 200)
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="Cannot write"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limit[1]))
        try:
            bei.write(target, noise)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert list(tmp_path.iterdir()) == [target] and target.read_text() == "older"


def test_unwritable_targets(tmp_path, photo):
    (tmp_path / "folder.png").mkdir()
    for name, cause in (("none/a.png", "does not exist"), ("folder.png", "is a folder"), ("a.xyz", "must end in")):
        with pytest.raises((OSError, ValueError), match=cause):
            bei.write(tmp_path / name, photo)


@pytest.mark.parametrize(
    ("mode", "paper", "ink"),
    [("1", 0, 1), ("L", 0, 255), ("L", 0, 1), ("I;16", 0, 65535), ("RGB", "black", "red"), ("RGBA", "black", "white"),
     ("RGBA", (255, 255, 255, 0), "black"), ("RGBA", (0, 0, 0, 0), (255, 0, 0, 100)), ("LA", (0, 0), (0, 255))],
)  # fmt: skip
def test_masks_as_people_paint_them(mode, paper, ink, tmp_path):
    image = Image.new(mode, (6, 4), paper)
    image.paste(Image.new(mode, (2, 4), ink))
    image.save(tmp_path / "mask.png")
    assert (read_mask(tmp_path / "mask.png") == (np.arange(6) < 2)).all()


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


def test_a_grey_profile_is_not_put_on_colour(tmp_path, photo):
    grey = bei.Picture(photo[..., 0], colour.png_profile(1, None, is_grey=True))
    bei.write(tmp_path / "a.png", replace(grey, pixels=photo))
    assert bei.read(tmp_path / "a.png").profile is None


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
                theirs = np.atleast_3d(np.asarray(upright) >> 8 if image.mode == "I;16" else upright.convert("RGBA"))[
                    ..., :3
                ]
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
    "huge XMP": lambda data: (
        data[:33] + chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(b" " * 5_000_000)) + data[33:]
    ),
    "a profile that is none": lambda data: data[:33] + chunk(b"iCCP", b"icc\0\0" + zlib.compress(b"none")) + data[33:],
}
JPEG_HABITS = {
    "a video after the end": lambda data: data + b"\0\0\0\x18ftypmp42" + bytes(999),
    "padding between segments": lambda data: data[:20] + b"\0\0\0" + data[20:],
    "no end marker": lambda data: data[:-2],
    "EXIF that is none": lambda data: data[:2] + b"\xff\xe1\0\x0cExif\0\0none" + data[2:],
    "an empty MPF segment": lambda data: data[:2] + b"\xff\xe2\0\x06MPF\0" + data[2:],
}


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
