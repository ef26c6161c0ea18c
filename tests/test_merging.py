from fractions import Fraction

import av
import numpy as np
import pytest
import tifffile
from drawn import burst, psnr, shapes, write_dng
from hypothesis import given, settings
from hypothesis import strategies as st

import bei_studio as bei
from bei_studio.files.colour import srgb_decoded
from bei_studio.files.video import read_stretch
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.progress import outcome
from bei_studio.pipeline.project import read_project
from bei_studio.priors.merging.aligning import motion_of, pyramid
from bei_studio.priors.merging.observer import Sampling, footprint
from bei_studio.priors.merging.steering import Steered
from bei_studio.scene.bayer import interpolate, mosaic_of, sampled_channels
from bei_studio.scene.burst import View
from bei_studio.scene.choices import PATTERNS

TRUTH = shapes(256, 320)
FRAMES = burst(TRUTH)
INSIDE = np.s_[16:-16, 16:-16]


def score(result, truth=TRUTH, where=INSIDE):
    return psnr(result[where], truth[where])


def saved(folder, frames=FRAMES[:4]):
    (folder / "in").mkdir()
    for number, frame in enumerate(frames, 8):
        bei.write(folder / f"in/{number}.png", bei.Picture(frame, metadata={"text:Title": b"%d" % number}))


def write_video(path, frames, codec="libx264", layout="yuv444p", rotation=0, **stream_fields):
    with av.open(path, "w") as video:
        stream = video.add_stream(codec, 10, {"qp": "0"} if codec == "libx264" else {})
        size = {"height": frames[0].shape[0], "width": frames[0].shape[1], "pix_fmt": layout}
        for name, value in (size | stream_fields).items():
            setattr(stream.codec_context, name, value)
        if rotation:
            stream.set_display_rotation(rotation)
        for frame in frames:
            picture = av.VideoFrame.from_ndarray(frame, "rgb24")
            video.mux(stream.encode(picture.reformat(format=layout, dst_colorspace=stream_fields.get("colorspace"))))
        video.mux(stream.encode())


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 4), st.floats(0, 1.5))
def test_the_operators_have_their_adjoints(seed, fineness, softness):
    rng = np.random.default_rng(seed)
    planes, weights = rng.random((3, 20, 24), np.float32), rng.random((3, 90), np.float32)
    sampling = Sampling(planes.shape, footprint(fineness, softness), rng.uniform(-0.5, 19.5, (2, 90)), weights)
    for operator in (sampling, Steered.by(rng.random(planes.shape, np.float32))):
        seen = operator.forward(planes)
        other = rng.random(seen.shape, np.float32)
        assert np.vdot(seen, other) == pytest.approx(np.vdot(planes, operator.adjoint(other)), rel=1e-3, abs=1e-3)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 60), st.integers(0, 60))
def test_a_shift_is_found_to_a_fraction_of_a_pixel(down, across):
    wide = shapes(460, 460)
    first, other = (
        wide[y:, x:][:400, :400].reshape(100, 4, 100, 4, 3).mean((1, 3)) / 255 for y, x in ((0, 0), (down, across))
    )
    motion = motion_of(*(pyramid(View(bei.Observation(each))) for each in (first, other)))[0]
    middle = np.array([50.0])
    assert motion.places(middle, middle).ravel() - 50 == pytest.approx([down / 4, across / 4], abs=0.05)


@pytest.mark.parametrize("prior", ["learned", "bei", "tv"])
def test_frames_bring_back_what_one_does_not_show(prior):
    assert score(bei.merge(FRAMES, 4, prior=prior)) > score(bei.upscale(FRAMES[0], 4, prior=prior)) + 2


def test_a_change_of_exposure_is_evened_out(recwarn):
    dimmed = [np.uint8(frame * gain + 0.5) for frame, gain in zip(FRAMES, np.linspace(1, 0.6, 8), strict=True)]
    assert score(bei.merge(dimmed, 4)) > score(bei.merge(FRAMES, 4)) - 0.7 and not recwarn


def test_what_moves_leaves_no_ghost():
    def scene(number):
        moved = TRUTH.copy()
        moved[100:150, 40 + 24 * number :][:, :50] = (250, 40, 30)
        return moved

    frames, trail = burst(scene), np.s_[100:150, 40:260]
    merged, single = bei.merge(frames, 4), bei.upscale(frames[0], 4)
    assert score(merged, scene(0), trail) > score(single, scene(0), trail)
    assert score(merged, scene(0)) > score(single, scene(0)) + 1.5


def test_frames_that_add_nothing_do_no_harm_and_are_named():
    single = bei.upscale(FRAMES[0], 4)
    for other, cause in ((FRAMES[0], "repeats another"), (burst(shapes(256, 320, 5), 1)[0], "cannot be aligned")):
        with pytest.warns(UserWarning) as caught:
            assert (bei.merge([FRAMES[0], other], 4) == single).all()
        assert f"frame 2: it {cause}" in str(caught[0].message)


def test_frames_from_a_tripod_do_no_harm():
    frames = [burst(TRUTH, 1, seed=seed)[0] for seed in range(6)]
    assert score(bei.merge(frames, 4)) > score(bei.upscale(frames[0], 4)) - 0.1


def test_mosaics_merge_before_demosaicing():
    mosaics = [mosaic_of(frame, "GRBG") for frame in burst(TRUTH, reduction=2)]
    assert score(bei.merge(mosaics, 2, pattern="GRBG")) > score(bei.demosaic(mosaics[0], "GRBG", scale=2)) + 1.5


def test_raws_merge_before_demosaicing(tmp_path):
    def raw(name, pixels):
        light = srgb_decoded(pixels / 255) * (1 / 2, 1, 2 / 3)
        write_dng(tmp_path / name, mosaic_of(np.uint16(256.5 + 3839 * light), "GRBG"), [1, 0, 2, 1])
        return tmp_path / name

    truth = bei.read(raw("truth.dng", TRUTH)).pixels / 257
    paths = [raw(f"{number}.dng", frame) for number, frame in enumerate(burst(TRUTH, reduction=2))]
    assert score(bei.merge(paths, 2) / 257, truth) > score(bei.render(paths[0], bei.Recipe(scale=2)) / 257, truth) + 1


@pytest.mark.parametrize(("dtype", "channels"), [(np.uint16, 1), (np.float32, 3), (np.uint8, 4)])
def test_depth_and_channels_are_kept(dtype, channels):
    def kind(frame):
        planes = np.dstack([frame, frame[..., :1] * 0 + 255])[..., :channels].squeeze()
        return (planes * {np.uint16: 257.0, np.float32: 1 / 255, np.uint8: 1}[dtype]).astype(dtype)

    frames, truth = list(map(kind, FRAMES)), kind(TRUTH).astype(float)
    merged = bei.merge(frames, 4)
    assert merged.dtype == dtype and merged.shape == truth.shape
    assert score(merged, truth) > score(bei.upscale(frames[0], 4), truth) + 1.5


def test_bad_bursts_are_refused_by_name(run, tmp_path):
    saved(tmp_path)
    bei.write("small.png", FRAMES[0][:40])
    for line, cause in {
        "in/8.png": "8.png has only one",
        "in small.png": "small.png: it is 80×40, but 8.png is 80×64",
        "in gone.png": "gone.png",
        "in --reference 9": "one of the 4 frames",
        "in --start 2": "for a video",
        "in --prior pixel-art": "cannot merge",
        "in/8.png " * 101: "At most 100",
    }.items():
        code, said = run(f"merge {line} -o out.png --scale 2")
        assert code and cause in said and not (tmp_path / "out.png").exists()
    assert "one of the inputs" in run("merge in/8.png in/9.png -o in/9.png --scale 2 --overwrite")[1]


def test_the_command_takes_a_folder_in_counting_order_and_keeps_the_reference_s_metadata(run, tmp_path):
    saved(tmp_path)
    assert run("merge in -o first.png --scale 4")[0] == run("merge in -o third.png --scale 4 --reference 3")[0] == 0
    assert (bei.read("first.png").pixels == bei.merge(FRAMES[:4], 4)).all()
    assert [bei.read(name).metadata["text:Title"] for name in ("first.png", "third.png")] == [b"8", b"10"]


def test_a_project_holds_every_frame_and_counts_them(run, tmp_path):
    saved(tmp_path, [*FRAMES[:3], burst(shapes(256, 320, 5), 1)[0]])
    assert "Left out 11.png" in run("merge in -o a.png --scale 3 --save-project a.bei --maps maps.tif")[1]
    (tmp_path / "in").rename(tmp_path / "elsewhere")
    assert run("render a.bei -o b.png")[0] == 0 and (bei.read("a.png").pixels == bei.read("b.png").pixels).all()
    project = read_project(tmp_path / "a.bei")
    counts = outcome(project.evaluator.prepare(project.recipe)).burst.counts(Box(10, 10, 70, 54))
    assert np.median(counts) == 3 and tifffile.imread("maps.tif").shape == (4, 64, 80)


def test_a_stretch_of_a_video_merges_and_is_kept_in_a_project(run, tmp_path):
    write_video(tmp_path / "clip.mp4", [shapes(64, 80, 7)] * 5 + FRAMES + [shapes(64, 80, 8)] * 3)
    assert run("merge clip.mp4 -o a.png --scale 4 --start 0.5 --frames 8 --save-project a.bei")[0] == 0
    assert score(bei.read("a.png").pixels) > score(bei.upscale(FRAMES[0], 4)) + 2
    assert (bei.merge("clip.mp4", 4, start=0.5, count=8) == bei.read("a.png").pixels).all()
    assert run("render a.bei -o b.png")[0] == 0 and (bei.read("a.png").pixels == bei.read("b.png").pixels).all()


def test_a_video_comes_upright_in_its_own_colours_and_depth(tmp_path):
    write_video(tmp_path / "phone.mov", FRAMES, rotation=-90, colorspace=1)
    assert psnr(read_stretch(tmp_path / "phone.mov").pixels, np.rot90(FRAMES[0], -1)) > 45
    fields = {"color_primaries": 9, "color_trc": 18, "sample_aspect_ratio": Fraction(4, 3)}
    write_video(tmp_path / "deep.mp4", FRAMES, layout="yuv444p10le", **fields)
    deep = read_stretch(tmp_path / "deep.mp4")
    assert psnr(deep.pixels / 257, FRAMES[0]) > 45 and deep.profile and deep.resolution == (72, 96)


def test_a_bad_video_gets_one_sentence(tmp_path):
    write_video(tmp_path / "clip.mp4", FRAMES)
    (tmp_path / "cut.mp4").write_bytes((tmp_path / "clip.mp4").read_bytes()[:900])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile clip.mp4\n")
    for name, start, cause in (("cut", 0, "damaged"), ("list", 0, "no video"), ("clip", 9, "no frame at or after 9")):
        with pytest.raises(ValueError, match=f"{name}.mp4.*{cause}"):
            bei.merge(tmp_path / f"{name}.mp4", 2, start=start)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_simple_demosaicing_is_redone_even_after_an_odd_crop(pattern):
    own = np.ascontiguousarray(np.moveaxis(sampled_channels(pattern, *TRUTH.shape[:2]), 2, 0))
    bilinear = np.moveaxis(interpolate(np.float32(np.moveaxis(TRUTH, 2, 0) * own), own), 0, 2).round().astype(np.uint8)
    wanted = bei.demosaic(mosaic_of(TRUTH, pattern), pattern)
    assert (bei.demosaic(bilinear) == wanted).all()
    assert score(bei.demosaic(bilinear[3:, 2:]), TRUTH[3:, 2:]) > score(wanted[3:, 2:], TRUTH[3:, 2:]) - 0.3


@pytest.mark.parametrize("picture", [TRUTH, FRAMES[0], np.full((64, 64, 3), (9, 90, 200), np.uint8)])
def test_an_untouched_picture_is_not_taken_for_one(picture):
    with pytest.raises(ValueError, match="no sign of a simple demosaicing"):
        bei.demosaic(picture)
