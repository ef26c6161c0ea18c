"""What the canvas shows while the view moves."""

import numpy as np
import pytest
from drawn import psnr, shapes

import bei_studio as bei
from bei_studio.gui.canvas import stills
from bei_studio.gui.canvas.images import to_pixels
from bei_studio.gui.canvas.layers import plain_layer, scene_layer
from bei_studio.gui.canvas.rendering import draw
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
        kept.advance()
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
        kept.advance()
    assert frames[0] < 50 < frames[-1]
