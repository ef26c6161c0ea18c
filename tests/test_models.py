"""Somebody's model file as a prior."""

import json
import os
import pickle
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from drawn import P3, SUFFIXES, shapes, spoilt
from onnx import TensorProto
from tiny_models import Graph, applying, enlarger, inpainter, run_whole

import bei_studio as bei
from bei_studio.cli import main
from bei_studio.files.ledger import digest
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.masks import Mask
from bei_studio.pipeline.added import added_models
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.project import read_project
from bei_studio.priors import prior_named
from bei_studio.priors.outside.network import Network

LARGE = shapes(301, 613)  # several tiles, and no multiple of anything


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(tmp_path):
    return enlarger(tmp_path / "tiny.onnx")


@pytest.fixture
def runs(monkeypatch):
    """The shape of each window that a model has been given."""
    shapes, raw = [], Network.raw
    monkeypatch.setattr(Network, "raw", lambda self, *given: shapes.append(given[0].shape) or raw(self, *given))
    return shapes


def run(line):
    return main(line.split())


def drift(result, source):
    """Of the worst 16×16 block, in the source's units."""

    def means(pixels, side):
        rows, columns = (np.arange(0, each, side) for each in pixels.shape[:2])
        sums, counts = (
            np.add.reduceat(np.add.reduceat(each, rows), columns, 1) for each in (1.0 * pixels, np.ones(pixels.shape))
        )
        return sums / counts

    return abs(means(result, 16 * len(result) // len(source)) - means(source, 16)).max()


def hole_in(picture, side=10):
    mask = np.zeros(picture.shape[:2], bool)
    mask[20 : 20 + side, 30 : 30 + side] = True
    return mask


# Enlarging


@pytest.mark.parametrize(("scale", "reach"), [(1, 1), (2, 45), (3, 3), (8, 3)])
def test_tiles_equal_the_model_run_whole(scale, reach):
    path = enlarger("m.onnx", scale, reach=reach)
    picture = LARGE.copy()
    picture[:, :360] = 90  # a flat tile is the model's too
    assert (prior_named(path).network.scale, prior_named(path).network.reach) == (scale, reach)
    assert abs(bei.upscale(picture, scale, prior=path, pin=False) - run_whole(path, picture)).max() <= 1


@pytest.mark.parametrize(
    "kind",
    [
        {"size": (64, 48)},
        {"size": (256, 256)},
        {"size": (96, "h")},
        {"step": 16},
        {"interleaved": True},
        {"kind": TensorProto.FLOAT16},
        {"kind": TensorProto.DOUBLE},
        {"kind": TensorProto.UINT8, "whites": (255, 255), "interleaved": True},
        {"whites": (1, 255)},
        {"whites": (255, 255)},
        {"save_as_external_data": True, "location": "m.onnx.data", "size_threshold": 100},
    ],
    ids=str,
)
def test_sizes_layout_precision_and_range_are_found(kind, model):
    result = bei.upscale(LARGE, 2, prior=enlarger("m.onnx", **kind), pin=False)
    assert abs(result - run_whole(model, LARGE))[:-6, :-6].max() <= 1  # padding shows at the far sides
    assert bei.upscale(LARGE[:1, :3], 2, prior="m.onnx").shape == (2, 6, 3)


def test_grey_and_colour_go_through_either_kind_of_model(model, photo):
    grey = enlarger("grey.onnx", channels=1)
    each = np.dstack([run_whole(grey, photo[..., [channel]]) for channel in range(3)])
    assert abs(bei.upscale(photo, 2, prior=grey, pin=False) - each).max() <= 1
    as_colour = run_whole(model, photo[..., [1, 1, 1]]).mean(2)
    assert abs(bei.upscale(photo[..., 1], 2, prior=Path(model), pin=False) - as_colour).max() <= 1


def test_alpha_is_our_own_and_depth_is_kept(model, photo):
    picture = np.dstack([photo, photo[..., 0] * (photo[..., 1] > 100)]).astype(np.uint16) * 257
    result = bei.upscale(picture, 2, prior=model)
    assert result.dtype == np.uint16 and len(np.unique(result[..., 0])) > 1000
    assert abs(1.0 * result[..., 3] - bei.upscale(picture, 2, clean=0)[..., 3]).max() <= 1


@pytest.mark.parametrize("scale", [0.5, 1, 1.3, 2, 5])
def test_the_model_shows_at_any_scale_and_turn(model, photo, scale):
    for look in ({}, {"rotate": 7, "crop": (4, 4, 70, 50)}):
        result, own = (bei.upscale(photo, scale, prior=prior, pin=False, **look) for prior in (model, "learned"))
        assert result.shape == own.shape and result.mean() / own.mean() == pytest.approx(1.1, abs=0.03)


def test_a_tileable_picture_stays_so(model, photo):
    result = bei.upscale(bei.Observation(photo, wrap=True), 2, prior=model, pin=False)
    assert abs(result - run_whole(model, np.tile(photo, (3, 3, 1)))[120:240, 168:336]).max() <= 1


def test_a_streamed_file_and_a_region_equal_the_array(model):
    bei.export("out.png", LARGE, bei.Recipe(scale=2.5, prior=model, detail=0.6))
    whole = bei.upscale(LARGE, 2.5, prior=model, detail=0.6)
    assert np.array_equal(bei.read("out.png").pixels, whole)
    part = bei.infer(LARGE, model).recapture(2.5, detail=0.6, region=(700, 100, 900, 300))
    assert np.array_equal(part, whole[100:300, 700:900])


@pytest.mark.parametrize("gain", [0.7, 1.25])
@pytest.mark.parametrize("detail", [0.2, 0.5, 1])
def test_pinning_keeps_the_means_of_blocks_even_where_they_clip(gain, detail):
    path = enlarger("m.onnx", 4, gain=gain)
    for picture in (spoilt(LARGE[:100, :290], blur=1), np.uint8(255 * (LARGE[:97, :290] > 120))):
        assert drift(bei.upscale(picture, 4, prior=path, detail=detail, pin=False), picture) > 3
        assert drift(bei.upscale(picture, 4, prior=path, detail=detail), picture) < 1


def test_pinning_leaves_no_seam():
    path = enlarger("m.onnx", gain=0.8)
    ramp = np.linspace(0.2, 0.8, 640, dtype=np.float32)[None, :, None].repeat(200, 0).repeat(3, 2)
    result = bei.upscale(ramp, 2, prior=path)[60:-60, 60:-60]
    assert abs(np.diff(result[:, ::2], 2, axis=1)).max() < 0.25 / 255


def test_detail_runs_from_our_scene_to_the_models_without_running_it_again(model, runs):
    picture = spoilt(shapes(90, 120), noise=0.03)
    evaluator = Evaluator(bei.Picture(picture))
    full = evaluator.pixels(bei.Recipe(scale=2, prior=model, pin=False))
    runs.clear()
    none, half = (evaluator.pixels(bei.Recipe(scale=2, prior=model, pin=False, detail=each)) for each in (0, 0.5))
    evaluator.pixels(bei.Recipe(scale=3.3, prior=model, pin=False))
    assert not runs
    assert np.array_equal(none, bei.upscale(picture, 2))
    assert np.array_equal(none, bei.upscale(picture, 2, prior=model, detail=0))
    assert abs(half - (1.0 * none + full) / 2).mean() < 0.5
    with pytest.raises(ValueError, match="detail must be a number from 0 to 1"):
        bei.upscale(picture, 2, prior=model, detail=2)


def test_what_is_in_view_comes_first_and_work_can_be_cancelled(model, runs):
    evaluator, recipe = Evaluator(bei.Picture(shapes(200, 1600))), bei.Recipe(scale=2, prior=model)
    scene, camera, visible = evaluator.scene(recipe), evaluator.camera(recipe), Box(1500, 0, 1600, 100)
    runs.clear()
    [side] = scene.sides(camera)
    assert list(side.draft(visible))[-1] == 1 and sum(height * width for _, height, width in runs) < 200 * 400
    seen = visible.scaled(2)
    assert abs(1.0 * scene.preview(camera, seen) - scene.capture(camera, seen)).max() <= 1

    def cancel(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bei.export("out.png", LARGE, recipe, cancel)
    assert [path.name for path in Path().iterdir()] == ["tiny.onnx"]


def test_the_invented_map_shows_where_the_model_departs():
    def speckling(g, x):  # only what is bright
        return g("Add", x, g("Mul", g("Relu", g("Sub", x, 0.6)), g("Sin", g("Mul", x, 5000))))

    picture = np.tile(np.linspace(0.1, 0.8, 600, dtype=np.float32), (200, 1))
    scene = bei.infer(picture, applying("m.onnx", speckling))
    invented = scene.invented()
    assert invented.shape == picture.shape and invented[:, :380].max() < 0.005 < 0.05 < invented[:, 550:].mean()
    assert np.array_equal(scene.invented((280, 10, 590, 50)), invented[10:50, 280:590])
    assert not bei.infer(picture).invented().any()


def test_a_model_stands_beside_the_priors_in_a_comparison(model, photo, photo_file):
    own, outside = bei.compare_priors(photo, ["learned", model], scale=2)
    assert np.array_equal(outside.pixels, bei.upscale(photo, 2, prior=model)) and (own.pixels != outside.pixels).any()
    assert run("compare photo.png -o sheet.png --priors lanczos,tiny.onnx --score") == 0
    assert "tiny.onnx" in Path("sheet.csv").read_text()
    # The window gives every pane the camera of its own recipe.
    evaluator = Evaluator(bei.Picture(photo))
    camera = evaluator.camera(bei.Recipe(scale=2))
    assert np.array_equal(evaluator.scene(bei.Recipe(prior=model)).capture(camera, camera.box), outside.pixels)


# Repairs


@pytest.mark.parametrize("kind", [{}, {"size": (128, 128), "white": 255}, {"marks_known": True}], ids=str)
@pytest.mark.parametrize("side", [10, 200])
def test_an_inpainting_model_fills_the_mask_and_nothing_else(kind, side):
    picture = np.dstack(
        [spoilt(np.full((260, 300, 3), [60, 120, 180]), noise=0.05), np.full((260, 300), 255, np.uint8)]
    )
    mask = hole_in(picture, side)
    result = bei.inpaint(picture * ~mask[..., None], mask, prior=inpainter("lama.onnx", **kind))
    assert np.array_equal(result[~mask], picture[~mask]) and (result[..., 3] == 255).all()
    inside = result[hole_in(picture, side - 4) & ~hole_in(picture, 4)][:, :3]
    assert abs(inside.mean(0) - [60, 120, 180]).max() < 2 and inside.std(0).max() < 2


def test_a_model_is_refused_for_what_it_cannot_do_and_a_recipe_leaves_that_to_learned(model, photo):
    lama, mask = inpainter("lama.onnx"), hole_in(photo)
    with pytest.raises(ValueError, match=r"lama\.onnx cannot enlarge"):
        bei.upscale(photo, 2, prior=lama)
    with pytest.raises(ValueError, match=r"tiny\.onnx cannot repair"):
        bei.inpaint(photo, mask, prior=model)
    assert np.array_equal(bei.render(photo, bei.Recipe(scale=2, prior=lama)), bei.upscale(photo, 2))
    recipe = bei.Recipe(prior=model, detail=0, keeps_grain=False).repairing(Mask.of(mask))
    assert np.array_equal(bei.render(photo, recipe), bei.inpaint(photo, mask))


# Bad files


def with_custom_operator(path):
    g = Graph()
    g.save(path, {"x": (1, 3, "h", "w")}, g("Run", "x", domain="com.example"))


BAD = {
    "no such file": lambda path: None,
    "no ONNX model": lambda path: path.write_text("A shopping list"),
    "is damaged": lambda path: path.touch(),
    "cannot load it": with_custom_operator,
    "not a picture-to-picture model, since it takes x": lambda path: applying(path, lambda g, x: g("Relu", x), (1, 9)),
    "not a picture-to-picture model, since it gives an array": lambda path: applying(
        path, lambda g, x: g("Flatten", g("GlobalAveragePool", x))
    ),
    "gives 1 channels for 3": lambda path: applying(path, lambda g, x: g("ReduceMean", x, axes=[1])),
    "no whole scale from 1 to 8": lambda path: enlarger(path, 9),
    "gives NaN": lambda path: applying(path, lambda g, x: g("Sqrt", g("Neg", x))),
    "NaN or infinite": lambda path: applying(path, lambda g, x: g("Sqrt", g("Sub", x, 0.15))),  # on dark pixels only
}


@pytest.mark.parametrize("why", BAD)
def test_a_bad_model_gets_one_sentence_and_leaves_no_file(why, tmp_path, photo, capfd):
    BAD[why](tmp_path / "bad.onnx")
    bei.write("photo.png", photo // 2)
    with pytest.raises(ValueError, match=rf"^Cannot use the model bad\.onnx: [^\n]*{why}[^\n]*\.$"):
        bei.upscale(photo // 2, 2, prior="bad.onnx")
    assert capfd.readouterr().err == ""
    assert run("upscale photo.png -o out.png --scale 2 --prior bad.onnx") == 1
    assert capfd.readouterr().err.count(why) == 1
    assert {path.name for path in Path().iterdir()} <= {"bad.onnx", "photo.png"}


def test_torch_files_name_the_extra_that_they_need(monkeypatch, photo):
    monkeypatch.setitem(sys.modules, "spandrel", None)
    Path("m.safetensors").touch()
    with pytest.raises(ValueError, match="need the 'models' extra"):
        bei.upscale(photo, 2, prior="m.safetensors")


@pytest.mark.parametrize("name", ["m.pth", "m.safetensors"])
def test_torch_weights_load(name, photo):
    compact = pytest.importorskip("spandrel.architectures.Compact")
    import torch
    from safetensors.torch import save_file

    network = compact.Compact(num_feat=8, num_conv=2, upscale=2).eval()
    save_file(network.state_dict(), "m.safetensors")
    torch.save({"params": network.state_dict()}, "m.pth")
    whole = network(torch.tensor(photo / 255).float().permute(2, 0, 1)[None])[0].permute(1, 2, 0).detach().clamp(0, 1)
    assert abs(bei.upscale(photo, 2, prior=name, pin=False) - 255 * whole.numpy()).max() <= 1


def test_loading_runs_no_code_from_the_file(photo):
    pytest.importorskip("spandrel")
    import torch

    class Marking:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    Path("bare.pth").write_bytes(pickle.dumps(Marking()))
    torch.save({"params": Marking()}, "zipped.pth")
    torch.save({"weight": torch.zeros(3)}, "strange.pth")
    for name, why in {"bare.pth": "holds code", "zipped.pth": "holds code", "strange.pth": "no architecture"}.items():
        with pytest.raises(ValueError, match=why):
            bei.upscale(photo, 2, prior=name)
    assert not Path("ran").exists()


# Files, projects and batches


def credited(path):
    xmp = bei.read(path).metadata.get("xmp", b"").decode()
    models = re.findall(r"<bei:Model>(.*?)</bei:Model><bei:SHA256>(.*?)<", xmp)
    assert xmp.count("compositeWithTrainedAlgorithmicMedia") == bool(models)
    return models


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_names_the_model_and_keeps_its_own_metadata(suffix, model, photo):
    picture = bei.Picture(photo, P3, (100, 100), {"text:Title": b"Discs"})
    bei.export(out := f"out{suffix}", picture, bei.Recipe(scale=2, prior=model))
    assert credited(out) == [("tiny.onnx", digest(Path(model)))]
    assert bei.read(out).profile == P3 and b"Discs" in b"".join(bei.read(out).metadata.values())


def test_only_models_that_had_a_hand_are_named_unless_stripped(model, photo_file, photo):
    inpainter("lama.onnx")
    bei.write("mask.png", np.uint8(255 * hole_in(photo)))
    assert run("upscale photo.png -o stripped.png --scale 2 --prior tiny.onnx --strip") == 0
    assert run("upscale photo.png -o faithful.png --scale 2 --prior tiny.onnx --detail 0") == 0
    assert credited("stripped.png") == credited("faithful.png") == []
    assert run("inpaint photo.png -o mended.png --mask mask.png --prior lama.onnx") == 0
    assert run("clean mended.png -o both.png --prior tiny.onnx --no-pin") == 0
    assert [name for name, _ in credited("both.png")] == ["lama.onnx", "tiny.onnx"]


def test_a_project_uses_a_model_only_once_it_is_added(model, photo_file, photo, capsys):
    assert run("upscale photo.png -o made.png --scale 2 --prior tiny.onnx --detail 0.7 --save-project p.bei") == 0
    contents = json.loads(zipfile.ZipFile("p.bei").read("project.json"))
    assert contents["history"][0]["prior"] == {"name": "tiny.onnx", "sha256": digest(Path(model))}

    def results():
        for line in ("render p.bei", "upscale photo.png --like p.bei"):
            assert run(f"{line} -o out.png --overwrite") == 0
            yield bei.read("out.png").pixels, "tiny.onnx has not been added" in capsys.readouterr().err

    assert all(is_said and np.array_equal(pixels, bei.upscale(photo, 2)) for pixels, is_said in results())
    Path(model).rename("renamed.onnx")
    assert run("models --add renamed.onnx") == 0 and "renamed.onnx: enlarges 2×" in capsys.readouterr().out
    assert all(not is_said and np.array_equal(pixels, bei.read("made.png").pixels) for pixels, is_said in results())
    enlarger("renamed.onnx", gain=0.9)
    assert all(is_said for _, is_said in results())
    assert run("models --remove renamed.onnx") == 0 and not added_models()
    assert run("models --remove renamed.onnx") == run("models --add photo.png") == 1


@pytest.mark.parametrize("prior", ["tiny.onnx", "an-absent-plug-in"])
def test_a_path_or_an_unknown_prior_in_a_project_is_not_followed(prior, model, photo_file):
    assert run("upscale photo.png -o made.png --scale 2 --prior tv --fineness 2 --save-project p.bei") == 0
    with zipfile.ZipFile("p.bei") as old, zipfile.ZipFile("edited.bei", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"tv"', json.dumps(prior).encode()))
    project = read_project(Path("edited.bei"))
    assert project.recipe.prior == "learned" and prior in project.notes[0]


def test_repairs_outlive_their_model_and_still_name_it(photo_file, photo):
    lama = Path(inpainter("lama.onnx"))
    bei.write("mask.png", np.uint8(255 * hole_in(photo)))
    assert run("inpaint photo.png -o made.png --mask mask.png --prior lama.onnx --save-project p.bei") == 0
    lama.unlink()
    assert run("render p.bei -o again.png --save-project q.bei") == run("render q.bei -o third.png") == 0
    assert np.array_equal(bei.read("third.png").pixels, bei.read("made.png").pixels)
    assert credited("third.png") == credited("made.png") != []


def test_a_batch_is_made_again_when_the_model_has_changed(model, photo, capsys):
    Path("in").mkdir()
    bei.write("in/a.png", photo)

    def outcome():
        assert run("upscale in -o out --scale 2 --prior tiny.onnx --no-pin") == 0
        return "1 done" in capsys.readouterr().err, bei.read("out/a.png").pixels.mean() > photo.mean()

    assert [outcome(), outcome()] == [(True, True), (False, True)]
    enlarger(model, gain=0.9)
    assert outcome() == (True, False)
