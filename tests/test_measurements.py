"""TIFFs of measurements: their types, bands, stacks, calibration and place on the map."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import bei_studio as bei
from bei_studio.files import vips, writing
from bei_studio.files.writing import Output, write_outputs
from bei_studio.imaging.boxes import Box

quick = settings(derandomize=True, deadline=None, database=None, max_examples=40)
GREY = np.zeros((48, 64), np.uint8)
TURN = np.array([[0, -2, 96], [2, 0, 0]])  # clockwise and doubled


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("measurements")


def placed(source, target, size, placement=None, frames=None):
    """Writes blank frames with the source's metadata, and returns the notes."""
    sheets = []
    for frame in bei.read(source).frames[:frames]:
        blank = np.zeros((size[1], size[0], *frame.pixels.shape[2:]), frame.pixels.dtype)
        pieces = [(Box(0, 0, *size), blank)].copy
        sheets.append(Output(frame, size, frame.resolution_at(size, placement), pieces, placement))
    return write_outputs(target, sheets, None, False)


@quick
@given(
    st.sampled_from(["i1", "i2", "i4", "u2", "u4", "f4", "f8"]),
    st.sampled_from([(), (2,), (3,), (4,)]),
    st.sampled_from([{}, {"tile": (16, 16)}, {"compression": "lzw"}, {"byteorder": ">"}]),
    st.booleans(),
)
def test_samples_keep_their_type_and_values(folder, dtype, bands, layout, spooled):
    data = (
        np.random.default_rng(0).integers(0, 256, (20, 30, *bands, np.dtype(dtype).itemsize), "u1").view(dtype)[..., 0]
    )
    kind = {"photometric": "minisblack", "planarconfig": "contig" if bands else None}
    tifffile.imwrite(folder / "a.tif", data, extratags=[(42113, "s", 0, "-99")], **kind, **layout)
    picture = bei.read(folder / "a.tif")
    assert picture.no_data == -99 and picture.has_extra_band == (bands in [(2,), (4,)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writing, "IN_MEMORY_BYTES", 0 if spooled else 1e9)
        bei.write(folder / "b.tif", picture)
    with tifffile.TiffFile(folder / "b.tif") as file:
        page = file.pages[0]
        assert page.dtype == dtype and page.asarray().tobytes() == data.tobytes() and not page.is_tiled
        assert page.tags[42113].value == "-99" and page.extrasamples == (0,) * picture.has_extra_band


def test_an_extra_band_is_never_taken_for_alpha(tmp_path, photo):
    picture = bei.Picture(np.dstack([photo, np.zeros((60, 84), np.uint8)]), has_extra_band=True)
    for name in ("a.png", "a.jpg"):
        with pytest.warns(UserWarning, match="last band"):
            bei.write(tmp_path / name, picture)
        assert abs(bei.read(tmp_path / name).pixels.astype(int) - photo).mean() < 3
    bei.write(tmp_path / "a.tif", replace(picture, has_extra_band=False))
    assert not bei.read(tmp_path / "a.tif").has_extra_band


def test_values_that_a_format_cannot_hold_are_named(tmp_path):
    for values, words, kept in (([0.0, 40], "clipped", [0, 65535]), ([np.nan, 1], "NaN", [0, 65535])):
        with pytest.warns(UserWarning, match=words):
            bei.write(tmp_path / "a.png", np.array([values]))
        assert bei.read(tmp_path / "a.png").pixels.tolist() == [kept]
    bei.write(tmp_path / "a.png", np.int32([[3, 1200]]))
    assert bei.read(tmp_path / "a.png").pixels.tolist() == [[3, 1200]]
    with pytest.raises(ValueError, match="from -5 to 1,200"):
        bei.write(tmp_path / "b.png", np.int16([[-5, 1200]]))


def test_an_imagej_stack_with_one_directory(tmp_path):
    stack = np.arange(5 * 48 * 64, dtype=np.uint16).reshape(5, 48, 64)
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, truncate=True, byteorder=">")
    bei.write(tmp_path / "b.tif", bei.read(tmp_path / "a.tif"))
    assert np.array_equal(tifffile.imread(tmp_path / "b.tif"), stack)


def test_libvips_is_shown_one_page_at_a_time(tmp_path, monkeypatch):
    """It walks all the pages that it sees, for each that it reads."""
    pages = [Image.new("1", (8 + number, 8), number % 2) for number in range(5)]
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:], compression="group4")
    seen, to_array = [], vips.to_array
    monkeypatch.setattr(vips, "to_array", lambda image: seen.append(image.get("n-pages")) or to_array(image))
    frames = bei.read(tmp_path / "a.tif").frames
    assert [(frame.size[0], frame.pixels.max()) for frame in frames] == [(8 + n, n % 2 * 255) for n in range(5)]
    assert seen == [1] * 5
    with pytest.raises(ValueError, match="5 frames"):
        bei.read(tmp_path / "a.tif").with_pixels(GREY)


@pytest.mark.parametrize("frames", [None, 1])
def test_imagej_calibration_follows(frames, tmp_path):
    known = {"unit": "um", "spacing": 3.0, "axes": "ZCYX", "xorigin": 10, "yorigin": 8}
    tifffile.imwrite(
        tmp_path / "a.tif", np.zeros((3, 2, 48, 64), "u1"), imagej=True, resolution=(4, 0.5), metadata=known
    )
    assert not placed(tmp_path / "a.tif", tmp_path / "b.tif", (96, 128), TURN, frames)
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        assert file.pages[0].resolution == (1, 8) and file.series[0].shape == (3, 2, 128, 96)[2 if frames else 0 :]
        assert [file.imagej_metadata[key] for key in ("unit", "spacing", "xorigin", "yorigin")] == ["um", 3, 80, 20]
    assert "ImageJ calibration was left out" in placed(tmp_path / "a.tif", tmp_path / "b.png", (8, 6), frames=1)[0]


@pytest.mark.parametrize("frames", [None, 1])
def test_ome_calibration_follows(frames, tmp_path):
    known = {"axes": "ZCYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.2, "PhysicalSizeXUnit": "µm", "Name": "Zoë"}
    tifffile.imwrite(tmp_path / "a.ome.tif", np.zeros((3, 2, 48, 64), "u1"), metadata=known)
    assert not placed(tmp_path / "a.ome.tif", tmp_path / "b.tif", (96, 128), TURN, frames)
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        image = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]
        assert file.series[0].kind == "ome" and file.asarray().shape == (3, 2, 128, 96)[2 if frames else 0 :]
    assert (image["Name"], image["Pixels"]["PhysicalSizeX"], image["Pixels"]["PhysicalSizeY"]) == ("Zoë", 0.1, 0.25)


def test_tifffiles_own_description_does_not_keep_the_old_shape(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GREY, metadata={"sample": "B7"})
    placed(tmp_path / "a.tif", tmp_path / "b.tif", (128, 96))
    with tifffile.TiffFile(tmp_path / "b.tif") as file:
        assert file.pages[0].description == '{"sample": "B7"}'


def ground(path, x, y):
    with tifffile.TiffFile(path) as file:
        tags = file.pages[0].geotiff_tags
    x, y = np.subtract((x, y), 0.5 * (tags["GTRasterTypeGeoKey"] == 2))
    if "ModelTransformation" in tags:
        return (np.array(tags["ModelTransformation"]) @ [x, y, 0, 1])[:2]
    (i, j, _, east, north, _), (across, down, _) = tags["ModelTiepoint"], tags["ModelPixelScale"]
    return east + (x - i) * across, north - (y - j) * down


@quick
@given(
    st.sampled_from([0, 0, 0.1, np.pi / 2, np.pi]),
    st.floats(0.3, 4),
    st.floats(-20, 20),
    st.sampled_from([1, 2]),
    st.booleans(),
)
def test_every_point_keeps_its_place_on_the_map(folder, angle, scale, shift, raster_type, as_matrix):
    tags = [(33550, "d", 3, (10, 20, 0)), (33922, "d", 6, (2, 3, 0, 5e5, 4e6, 0))]
    tags = [(34264, "d", 16, (10, 1, 0, 5e5, 2, -20, 0, 4e6, *[0] * 7, 1))] if as_matrix else tags
    tifffile.imwrite(folder / "a.tif", GREY, extratags=[*tags, (34735, "H", 8, (1, 1, 0, 1, 1025, 0, 1, raster_type))])
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    placement = np.array([[cos, -sin, shift], [sin, cos, 7]])
    placed(folder / "a.tif", folder / "b.tif", (30, 20), placement)
    for point in ((0, 0), (64, 0), (5, 48)):
        assert np.allclose(
            ground(folder / "b.tif", *placement @ [*point, 1]), ground(folder / "a.tif", *point), 0, 1e-5
        )
