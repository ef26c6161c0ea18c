import csv

import numpy as np
import pytest
from drawn import burst, shapes, write_dng

import bei_studio as bei
from bei_studio.cli import main
from bei_studio.compare.spot import at_spot
from bei_studio.compare.trials import Trial, results, self_trial
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.progress import outcome
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.merge import stacked
from bei_studio.scene.bayer import mosaic_of


def table(folder, line):
    assert main(["compare", *line.split(), "-o", str(folder / "sheet.png"), "--overwrite"]) == 0
    with (folder / "sheet.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def scores(folder, line):
    return [float(row["psnr"]) for row in table(folder, line)]


def test_the_table_holds_enough_to_make_a_result_again(photo, photo_file):
    line = f"{photo_file} --score --scale 3 --clean 0 --priors huber,bei,lanczos"
    huber, edges, lanczos = table(photo_file.parent, line)
    assert (huber["scale"], huber["degradation"], huber["gamma"]) == ("3", "mean of 3×3 blocks", "")
    assert (edges["gamma"], edges["omega"], lanczos["lambda_"]) == ("0.015", "0.005", "")
    settings = {name: float(huber[name]) for name in ("lambda_", "threshold", "fineness")}
    others = {name: float(huber[name]) for name in ("capture_blur", "capture_noise", "blur", "clean")}
    trial = self_trial(photo, "upscale", 3, bei.Recipe(prior="huber", settings=settings, **others))
    assert next(results(trial, ["huber"])).scores.psnr == pytest.approx(float(huber["psnr"]), abs=0.002)


@pytest.mark.parametrize(("task", "degradation"), [("inpaint", "scratches"), ("demosaic", "RGGB mosaic")])
def test_the_table_names_the_degradation(task, degradation, photo_file):
    (row,) = table(photo_file.parent, f"{photo_file} --score --task {task} --priors tv")
    assert (row["scale"], row["degradation"], row["lambda_"]) == ("1", degradation, "0.4")


def test_each_prior_fills_a_wide_hole_its_own_way_and_the_original_not_at_all():
    picture, hole = shapes(160, 160), np.pad(np.ones((50, 50), bool), 55)
    priors = ["original", "lanczos", "bei", "tv", "learned"]
    found = bei.compare_priors(bei.Observation(picture, hole), priors, scale=1)
    assert (found[0].pixels == picture).all() and len({result.pixels.tobytes() for result in found}) == len(priors)


@pytest.mark.parametrize("choice", [{"blur": 0.5}, {"capture_blur": 0.7, "clean": 0}])
def test_a_score_follows_sharpness_and_capture_blur(choice, photo):
    usual, other = (
        next(results(self_trial(photo, "upscale", 2, bei.Recipe(prior="bei", **each)), ["bei"]))
        for each in ({}, choice)
    )
    assert abs(usual.scores.psnr - other.scores.psnr) > 0.2


def test_a_score_is_of_the_mask_that_is_given(photo, photo_file):
    mask = np.eye(60, 84, dtype=bool)
    bei.write(photo_file.with_name("mask.png"), mask * np.uint8(255))
    (found,) = scores(
        photo_file.parent, f"{photo_file} --score --mask {photo_file.with_name('mask.png')} --priors learned"
    )
    error = bei.inpaint(photo, mask)[mask] / 255 - photo[mask] / 255
    assert found == pytest.approx(-10 * np.log10(np.mean(error**2)), abs=0.01)


def test_a_raw_is_scored_in_its_final_colours(tmp_path):
    write_dng(tmp_path / "a.dng", 256 + 6 * mosaic_of(shapes(96, 120), "GRBG").astype(np.uint16), [1, 0, 2, 1])
    bei.write(tmp_path / "truth.tif", bei.read(tmp_path / "a.dng"))
    line = f"{tmp_path}/a.dng --task demosaic --reference {tmp_path}/truth.tif --priors learned"
    assert scores(tmp_path, line) == [np.inf]


@pytest.mark.parametrize("spot", [Box(31, 17, 150, 77), Box(0, 0, 3, 3), Box(190, 100, 200, 120)])
def test_a_scene_at_a_spot_infers_little_else_and_still_covers_the_picture(spot):
    whole = bei.infer(shapes(120, 200), "lanczos")
    scene = at_spot(whole, spot)
    assert sum(box.area for box in scene.plain.boxes(spot)) < max(1.2 * spot.area, 50**2)
    assert abs(scene.recapture(2).astype(int) - whole.recapture(2)).max() <= 1


def test_a_part_of_a_merge_is_compared_with_all_its_frames():
    frames = burst(shapes(160, 200), 4)
    merged = outcome(Evaluator(stacked([("", bei.Picture(each)) for each in frames])).prepare(bei.Recipe(merge=True)))
    (result,) = results(Trial(merged, bei.Recipe(scale=3)).cropped(Box(11, 7, 40, 30)), ["learned"])
    assert (result.pixels == bei.merge(frames, 3)[21:90, 33:120]).all()
