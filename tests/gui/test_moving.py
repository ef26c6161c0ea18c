"""What the canvas shows while the view moves."""

import numpy as np
import pytest
from drawn import psnr, shapes
from PySide6.QtCore import QRectF
from scipy.ndimage import map_coordinates

import bei_studio as bei
from bei_studio.gui.canvas import stills
from bei_studio.gui.canvas.images import blank, to_image, to_pixels
from bei_studio.gui.canvas.layers import plain_layer, scene_layer
from bei_studio.gui.canvas.rendering import draw
from bei_studio.gui.canvas.stretching import stretch
from bei_studio.gui.model.shot import PlainPicture, Shot
from bei_studio.gui.model.viewport import Viewport
from bei_studio.imaging.boxes import Box
from bei_studio.pipeline.evaluator import Evaluator


@pytest.fixture(scope="module")
def at():
    """The shot and the view for some choices. The view is too large for a quick recapture to show the scene."""
    evaluator, viewport = Evaluator(bei.Picture(shapes(400, 600))), Viewport()
    scene = evaluator.scene(bei.Recipe(clean=0))
    list(scene.plain.fill())

    def at(**choices):
        camera = evaluator.camera(bei.Recipe(clean=0, **choices))
        viewport.reset(camera.framing, camera.size)
        viewport.size, viewport.fixed_zoom = (1100, 720), 1
        return Shot(PlainPicture(scene.observation), camera, scene), viewport.view

    return at


def advanced(kept):
    kept.advance()
    if kept.strip:
        kept.strip.result()


def likeness(image, shot, view):
    with np.errstate(divide="ignore"):
        return psnr(*(to_pixels(each) for each in (image, scene_layer(shot, view, quick=False))))


@pytest.mark.parametrize("step", [1.01, 1 / 1.01])
def test_every_frame_of_a_drag_of_the_scale_shows_the_scene(at, step, qapp):
    kept = stills.Stills()
    draw(*at(scale=2.15), False, kept)
    for count in range(1, 13):
        shot, view = at(scale=2.15 * step**count)
        frame, plain = draw(shot, view, True, kept).after, plain_layer(shot.picture, None, view, False, True)
        advanced(kept)
        assert likeness(frame, shot, view) > likeness(plain, shot, view) + 1


@pytest.mark.parametrize("rotate", [0, 3, 90])
def test_a_pan_shows_the_scene_itself(at, rotate, qapp):
    kept, (shot, view) = stills.Stills(), at(scale=3, rotate=rotate)
    draw(shot, view, False, kept)
    for _ in range(5):
        view = view.part(Box(0, 0, *view.size).moved(3, -2))
        frame = draw(shot, view, True, kept).after
    assert likeness(frame, shot, view) > 60


def test_a_new_sharpness_shows_while_its_slider_still_moves(at, qapp):
    kept, (shot, view) = stills.Stills(), at(scale=2, blur=0.6)
    draw(*at(scale=2), False, kept)
    frames = []
    for _ in range(12):
        frames.append(likeness(draw(shot, view, True, kept).after, shot, view))
        advanced(kept)
    assert frames[0] < 50 < frames[-1]


@pytest.mark.parametrize("place", [(-7.5, -3, 130, 90), (10, 20, 33, 21), (5, -4, 40, 30), (200, 0, 40, 30)])
def test_stretching_is_bilinear_and_stays_inside_the_outline(place, qapp):
    image, layer = to_image(np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)), blank((100, 70))
    stretch(layer, image, QRectF(*place), QRectF(0, 0, 90, 70))
    y, x = np.mgrid[:70, :100] + 0.5
    at = (y - place[1]) * 30 / place[3], (x - place[0]) * 40 / place[2]
    is_covered = (at[0] > 0) & (at[0] < 30) & (at[1] > 0) & (at[1] < 40) & (x < 90)
    wanted = map_coordinates(to_pixels(image)[..., 1] * 1.0, np.subtract(at, 0.5), order=1, mode="nearest")
    assert (to_pixels(layer)[..., 3] == 255 * is_covered).all()
    assert abs(to_pixels(layer)[..., 1] - wanted * is_covered).max() < 2
