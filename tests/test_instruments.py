"""The probe, the solvers' objectives and the maps, against edges whose truth is known."""

import numpy as np
import pytest
import tifffile
from drawn import shapes
from scipy.special import erf

import bei_studio as bei
from bei_studio.compare.convergence import MOST_PREVIEWS, iterations
from bei_studio.compare.probing import probe, sigma_histogram
from bei_studio.files.atomic import never
from bei_studio.imaging.boxes import Box
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.maps import NAMES, write_maps

ANGLE, SIGMA = np.radians(30), 0.8


def step(distances, sigma):
    return 0.5 + 0.3 * erf(distances / sigma / 2**0.5)


def edge(side=48):
    y, x = np.mgrid[:side, :side] - side // 2
    return step(x * np.cos(ANGLE) + y * np.sin(ANGLE), np.hypot(SIGMA, 1 / 3)).astype(np.float32)


def watched(pixels, box, **choices):
    evaluator, recipe = Evaluator(bei.Picture(pixels)), bei.Recipe(scale=4, clean=0, **choices)
    return list(iterations(evaluator.scene(recipe), evaluator.camera(recipe), box))


@pytest.mark.parametrize("prior", ["learned", "bei", "pearson"])
def test_a_probe_beside_an_edge_finds_it_and_its_profile(prior):
    inference = bei.infer(edge(), prior).plain.inference
    found = probe(inference, 25, 25)
    x, y, sigma, angle, contrast = found.edge
    offset = (x - 24) * np.cos(ANGLE) + (y - 24) * np.sin(ANGLE)
    assert abs(offset) < 0.5 and (sigma, angle, contrast) == pytest.approx((SIGMA, ANGLE, 0.6), abs=0.1)
    samples, profile = found.samples, found.profile(prior, inference)
    assert samples.values == pytest.approx(step(samples.distances + offset, np.hypot(SIGMA, 1 / 3)), abs=0.01)
    assert profile.values == pytest.approx(step(profile.distances + offset, SIGMA), abs=0.04)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9, 3), (9, 2, 4)])
def test_the_corner_of_a_tiny_picture_can_be_probed_and_watched(shape):
    pixels = np.random.default_rng(0).integers(1, 256, shape, np.uint8)
    inference = bei.infer(pixels, "bei").plain.inference
    assert np.isfinite(probe(inference, 0, 0).profile("own", inference).values).all()
    last = watched(pixels, Box(0, 0, shape[1], shape[0]), prior="tv")[-1]
    assert last.preview.shape[:2] == (4 * shape[0], 4 * shape[1]) and np.isfinite(last.objective)


def test_the_histogram_peaks_at_the_blur():
    ends, counts = sigma_histogram(bei.infer(edge(), "bei"), Box(8, 8, 40, 40))
    assert abs(ends[counts.argmax()] - SIGMA) < 0.15 and 30 < counts.sum() < 100


@pytest.mark.parametrize(("prior", "settings"), [("bei", {}), ("bei", {"gibbs": 8}), ("huber", {}), ("tv", {})])
def test_the_objective_falls_and_the_last_preview_is_the_result(prior, settings):
    picture = shapes(32, 40)
    found = watched(picture, Box(0, 0, 40, 32), prior=prior, settings=settings)
    objectives = np.array([each.objective for each in found])
    assert [each.number for each in found] == list(range(found[0].count + 1)) and objectives[-1] < objectives[0]
    if settings or prior != "bei":  # the fast solver has momentum, and may overshoot
        assert (np.diff(objectives) <= 1e-5 * objectives[0]).all()
    result = bei.upscale(picture, 4, prior=prior, clean=0, **settings)
    assert abs(found[-1].preview.astype(int) - result).max() <= 1 < abs(found[0].preview.astype(int) - result).max()


def test_a_long_search_keeps_few_previews_and_a_network_has_none():
    found = watched(shapes(8, 8), Box(0, 0, 8, 8), prior="bei", settings={"gibbs": 250})
    assert len(found) == 251 and found[-1].preview is not None
    assert sum(each.preview is not None for each in found) <= MOST_PREVIEWS + 1
    with pytest.raises(ValueError, match="one pass"):
        watched(shapes(8, 8), Box(0, 0, 8, 8))


def test_the_maps_of_a_crop_are_a_float_tiff_with_names(tmp_path):
    picture = edge()
    picture[10, 12] = np.nan
    write_maps(tmp_path / "maps.tif", Evaluator(bei.Picture(picture)), bei.Recipe(prior="bei", crop=(8, 4, 40, 44)))
    with tifffile.TiffFile(tmp_path / "maps.tif") as file:
        maps, labels = file.asarray(), file.imagej_metadata["Labels"]
    assert maps.shape == (4, 40, 32) and maps.dtype == np.float32 and tuple(labels) == NAMES
    assert maps[:3, 20, 16] == pytest.approx((SIGMA, ANGLE, 0.6), abs=0.1) and maps[3, 20, 16] > 0
    assert np.isnan(maps[:, 6, 4]).all() and np.isnan(maps).sum() == 4
    assert (maps[0, 10:] == bei.infer(picture, "bei").sigma[14:44, 8:40]).all()


def test_maps_that_cannot_be_written_leave_nothing(tmp_path):
    def cancel(_):
        raise KeyboardInterrupt

    work = Evaluator(bei.Picture(edge())), bei.Recipe(prior="bei")
    (tmp_path / "kept.tif").write_text("mine")
    with pytest.raises(ValueError, match=r"has to end in \.tif"):
        write_maps(tmp_path / "maps.png", *work)
    with pytest.raises(OSError, match="Cannot write"):
        write_maps(tmp_path / "none/maps.tif", *work)
    with pytest.raises(OSError, match="Cannot write"):
        write_maps(tmp_path / "kept.tif", *work, may_replace=never, uncertainty=False)
    with pytest.raises(KeyboardInterrupt):
        write_maps(tmp_path / "maps.tif", *work, cancel)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
