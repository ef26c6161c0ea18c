import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from drawn import shapes, spoilt
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import bei_studio as bei
from bei_studio.cli import main
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.masks import Mask
from bei_studio.pipeline import project as projects
from bei_studio.pipeline import repair
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.scene.bayer import mosaic_of

SAVED = Path(__file__).parent / "saved"
MASK = np.eye(60, 84, dtype=bool)


@pytest.fixture
def work(photo_file, monkeypatch):
    monkeypatch.chdir(photo_file.parent)
    bei.write("mask.png", MASK * np.uint8(255))
    line = "inpaint photo.png -o out.png --mask mask.png --save-project work.bei"
    line += " --scale 2 --prior bei --crop 2,2,80,50 --exposure 0.5"
    assert main(line.split()) == 0
    return photo_file.with_name("work.bei")


def rewritten(path, change=lambda contents: None, **members):
    with zipfile.ZipFile(path) as file:
        old = {name: file.read(name) for name in file.namelist()}
    contents = json.loads(old["project.json"])
    change(contents)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, data in (old | {"project.json": json.dumps(contents)} | members).items():
            file.writestr(name, data)


def test_a_project_needs_no_other_file_and_shows_the_repairs_that_were_saved(work, monkeypatch):
    Path("photo.png").unlink()
    monkeypatch.setattr(repair, "fill", None)  # making the repair again would fail
    assert main(["render", "work.bei", "-o", "again.png"]) == 0
    assert (bei.read("again.png").pixels == bei.read("out.png").pixels).all()
    assert main(["render", "work.bei", "-o", "wide.png", "--width", "39"]) == 0 and bei.read("wide.png").size == (
        39,
        24,
    )


def test_like_borrows_settings_but_no_place_in_the_picture(work, photo):
    assert main(["upscale", "photo.png", "-o", "like.png", "--like", "work.bei", "--omega", "0.02"]) == 0
    recipe = bei.Recipe(2, prior="bei", settings={"omega": 0.02}, exposure=0.5)
    assert (bei.read("like.png").pixels == bei.render(photo, recipe)).all()


def test_a_project_is_replaced_only_when_asked(work, capsys):
    before = work.read_bytes()
    assert main(["clean", "photo.png", "-o", "b.png", "--save-project", "work.bei"]) == 1
    assert "--overwrite" in capsys.readouterr().err and work.read_bytes() == before and not Path("b.png").exists()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-300]), "truncated"),
        (lambda path: path.write_text("no zip"), "no project"),
        (lambda path: rewritten(path, lambda contents: contents.update(version=2)), "newer version"),
        (lambda path: rewritten(path, masks=bytes(3_000_000)), "past the input limit"),
        (lambda path: rewritten(path, fills=b"1"), "damaged"),
        (lambda path: rewritten(path, original=b"no picture"), "not a picture"),
        (lambda path: rewritten(path, lambda contents: contents["history"][0].update(scale="big")), "scale"),
        (lambda path: rewritten(path, lambda contents: contents["repairs"][0].update(prior="os:system")), "no prior"),
        (lambda path: rewritten(path, lambda contents: contents["masks"][0].update(shape=[9e4, 9e4])), "damaged"),
    ],
)
def test_a_bad_project_gets_one_sentence(spoil, cause, work, capsys, monkeypatch):
    monkeypatch.setattr(projects, "MOST_GROWTH", 2_000_000)
    spoil(work)
    capsys.readouterr()
    assert main(["render", "work.bei", "-o", "b.png"]) == 1 and not Path("b.png").exists()
    (line,) = [line for line in capsys.readouterr().err.splitlines() if line.strip() and "%|" not in line]
    assert line.startswith("Cannot open work.bei") and cause in line


def test_no_name_in_a_project_is_a_path(work, tmp_path):
    escape = str(tmp_path / "escaped.png")
    rewritten(work, lambda contents: contents["original"].update(name=escape), **{escape: b"x", "../escaped.png": b"x"})
    assert main(["render", "work.bei", "-o", "b.png"]) == 0 and not list(tmp_path.parent.rglob("escaped.png"))


def test_format_1_opens_whole():
    """Every later release has to pass this with the files as they are."""
    project = projects.read_project(SAVED / "format-1.bei")
    recipe = project.recipe
    assert (len(project.history), project.current, project.original.name) == (5, 3, "discs.png")
    assert (recipe.crop, recipe.rotate, recipe.flip, recipe.exposure) == ((2, 4, 38, 28), 90, True, -0.5)
    assert recipe.mask.extent == (30, 2, 34, 6) and [each.prior for each in recipe.repairs] == ["learned", "tv"]
    last = project.history[-1]
    assert (last.paper, last.dpi, last.prior, last.settings, last.clean) == ((10, 15), 50, "bei", {"gamma": 0.02}, 0.5)
    assert abs(project.evaluator.pixels(recipe).astype(int) - bei.read(SAVED / "format-1.png").pixels).max() <= 1


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.lists(st.tuples(*[st.integers(0, 299)] * 4, st.booleans()), max_size=5))
def test_a_mask_equals_the_array_painted_the_same_way(strokes):
    array, mask = np.zeros((300, 600), bool), Mask((300, 600))
    for left, top, width, height, value in strokes:
        box = Box(left, top, left + width, top + height).clipped(mask.box)
        array[box.slices] = value
        mask = mask.painted(box, array[box.slices])
    assert (mask.cut() == array).all() and mask == Mask.of(array) and bool(mask) == array.any()
    assert not mask or (array[mask.places].sum() == array.sum() == mask.cut(mask.extent).sum())


def test_a_change_redoes_only_what_follows_it_and_the_source_is_never_written(photo):
    mosaic = mosaic_of(spoilt(photo, noise=0.05), "GRBG")
    mosaic.flags.writeable = False
    evaluator, recipe = Evaluator(bei.Picture(mosaic)), bei.Recipe(2, demosaic=True).repairing(Mask.of(MASK))
    first = evaluator.scene(recipe)
    assert evaluator.scene(recipe.changed(scale=3, rotate=4, clean=0.5, exposure=1)).cleaned is first.cleaned
    moved = evaluator.scene(recipe.changed(softness=1))
    assert moved.plain is first.plain and moved.cleaned is not first.cleaned
    assert not list(evaluator.prepare(recipe.changed(capture_noise=0.1)))


def test_another_pattern_keeps_the_repairs(photo):
    recipe = bei.Recipe(demosaic=True, pattern="RGGB").repairing(Mask.of(MASK))
    evaluator = Evaluator(bei.Picture(mosaic := mosaic_of(photo, "GRBG")))
    evaluator.pixels(recipe)
    assert (
        evaluator.pixels(recipe.changed(pattern="GRBG")) == bei.inpaint(bei.demosaic(mosaic, "GRBG"), MASK, grain=True)
    ).all()


@pytest.mark.parametrize("option", ["--wrap", "--capture-noise 0.2"])
def test_demosaicing_heeds_what_is_stated(option, photo, tmp_path):
    bei.write(tmp_path / "a.png", mosaic := mosaic_of(photo, "RGGB"))
    assert main(f"demosaic {tmp_path}/a.png -o {tmp_path}/b.png --prior tv {option}".split()) == 0
    stated = bei.Observation(mosaic, wrap=True) if "wrap" in option else bei.Observation(mosaic, noise=0.2)
    result = bei.read(tmp_path / "b.png").pixels
    assert (result == bei.demosaic(stated, prior="tv")).all() and (result != bei.demosaic(mosaic, prior="tv")).any()


def test_an_animation_has_one_capture(tmp_path):
    noisy, clean = spoilt(shapes(70, 70), noise=0.06), shapes(70, 70, 1)
    Image.fromarray(noisy).save(tmp_path / "a.png", save_all=True, append_images=[Image.fromarray(clean)], duration=50)
    bei.export(tmp_path / "b.png", tmp_path / "a.png", bei.Recipe(clean=1))
    assert (bei.read(tmp_path / "b.png").more[0].pixels == bei.clean(clean, **bei.gauge(noisy)._asdict())).all()
