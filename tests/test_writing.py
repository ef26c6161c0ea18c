from pathlib import Path

import numpy as np
import pytest
from drawn import SUFFIXES, random_picture, shapes
from PIL import Image

import bei_studio as bei
from bei_studio.files import limits, writing
from bei_studio.imaging.pixels import converted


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
        error = abs(frame.pixels[..., :3].astype(int) - bei.upscale(small.pixels, 2)[..., :3]).max()
        assert error <= (3 if suffix == ".avif" else 0)
    with pytest.raises(ValueError, match="cannot hold these 3 frames"):
        bei.write(tmp_path / "b.jpg", source)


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
    monkeypatch.setattr("bei_studio.scene.recapture.PIECE", 9000)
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


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="open files cannot be listed here")
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_open_file_is_deleted_or_renamed_as_windows_forbids(suffix, tmp_path, photo, monkeypatch):
    offences = []

    def watching(act):
        def watched(path, *arguments, **options):
            offences.extend(link for link in Path("/proc/self/fd").iterdir() if link.resolve() == path)
            return act(path, *arguments, **options)

        return watched

    for name in ("unlink", "replace"):
        monkeypatch.setattr(Path, name, watching(getattr(Path, name)))
    monkeypatch.setattr(writing, "IN_MEMORY_BYTES", 0)
    bei.write(tmp_path / f"a{suffix}", photo)
    assert not offences and len(list(tmp_path.iterdir())) == 1
    assert abs(bei.read(tmp_path / f"a{suffix}").pixels.astype(int) - photo).mean() < 3


def test_clearing_up_never_fails_a_save(tmp_path, photo, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "The file is in use")

    monkeypatch.setattr(Path, "unlink", refuse)
    monkeypatch.setattr(writing, "IN_MEMORY_BYTES", 0)
    bei.write(tmp_path / "a.png", photo)
    assert (bei.read(tmp_path / "a.png").pixels == photo).all()
