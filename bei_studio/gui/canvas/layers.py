"""The picture, the scene and the masks, each as a layer of the view's size."""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QBrush, QImage, QPainter, QTransform

from bei_studio.gui.canvas.images import blank, copied, displayable, shrunk, to_image
from bei_studio.gui.canvas.stretching import stretch
from bei_studio.gui.model.shot import PlainPicture, Shot
from bei_studio.gui.model.viewport import View
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.pixels import any_in_blocks
from bei_studio.scene.camera import Camera, Response, scaled_side
from bei_studio.scene.recapture import responded

QUICK_PIXELS = 220_000  # recaptured for a drawing while something moves
LEAST_QUICK_SCALE = 1.2  # below it, reading so many facets takes longer than a frame
MASK_COLOUR, AVOIDED_COLOUR = (255, 45, 85), (0, 170, 255)


@functools.cache
def chequers() -> QBrush:
    return QBrush(to_image(np.kron([[255, 214], [214, 255]], np.ones((8, 8))).astype(np.uint8)).copy())


def area(box: Box) -> QRectF:
    return QRectF(box.left, box.top, *box.size)


def placed(layer: QImage, view: View, image: QImage, target: QRectF, transform: QTransform, smooth: bool) -> QImage:
    with QPainter(layer) as painter:
        painter.setClipRect(view.outline)
        painter.setTransform(transform)
        if image.hasAlphaChannel():
            ground = QBrush(chequers())
            ground.setTransform(transform.inverted()[0])
            painter.fillRect(target, ground)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.drawImage(target, image)
    return layer


@functools.lru_cache(2)
def plain_image(picture: PlainPicture, response: Response | None, box: Box, factor: int, quick: bool) -> QImage:
    observation = picture.observation
    small = shrunk(observation.pixels, box, factor, quick, observation.has_alpha)
    small = responded(observation.with_pixels(small), response) if response else small
    return to_image(displayable(small, observation), picture.profile)


@functools.lru_cache(4)
def plain_layer(
    picture: PlainPicture, response: Response | None, view: View, quick: bool, smooth: bool = False
) -> QImage:
    whole = picture.observation.box
    seen = view.visible(whole)
    factor = max(int(1 / view.across), 1)
    if quick and (response or view.framing.tilt):
        factor = max(factor, math.ceil(math.sqrt(seen.area / (3 * QUICK_PIXELS))))
    box = seen.aligned(factor).clipped(whole)
    if not box.area:  # a smaller picture has just been opened, and the view is about to follow
        return blank(view.size)
    image = plain_image(picture, response, box, factor, quick)
    target = QRectF(box.left, box.top, factor * image.width(), factor * image.height())
    is_exact = view.across == view.down == 1 or view.across >= 2
    smooth = smooth or ((not is_exact or bool(view.framing.tilt)) and not quick)
    return placed(blank(view.size), view, image, target, view.transform, smooth)


@functools.lru_cache(1)
def mask_layer(masks: tuple[Mask, ...], avoided: Mask | None, view: View) -> QImage:
    layer = blank(view.size)
    factor = math.ceil(1 / view.across)
    for mask, colour in [(avoided, AVOIDED_COLOUR), *((mask, MASK_COLOUR) for mask in masks)]:
        if mask and (box := mask.extent.clipped(view.visible(mask.box))).area:
            small = any_in_blocks(np.atleast_3d(mask.cut(box))[..., 0], factor)
            tinted = np.array([(0, 0, 0, 0), (*colour, 255)], np.uint8).view(np.uint32)[small.view(np.uint8)]
            with QPainter(layer) as painter:
                painter.setClipRect(view.outline)
                painter.setTransform(view.transform)
                painter.drawImage(area(box), to_image(np.ascontiguousarray(tinted).view(np.uint8)))
    return layer


def coarser(camera: Camera, share: float) -> Camera:
    """A camera for `share` of the resolution, whose picture looks as sharp."""
    natural = replace(camera, size=(scaled_side(camera.size[0], share), scaled_side(camera.size[1], share)))
    if camera.stated_blur is None:
        return natural
    blur = math.sqrt(max(camera.blur**2 + natural.natural_blur**2 - camera.natural_blur**2, 0))
    return replace(natural, stated_blur=blur)


def quick_share(camera: Camera, view: View, pixels: float = QUICK_PIXELS) -> float:
    """Of the result's resolution, at which the view has so many `pixels`."""
    return math.sqrt(pixels / max(view.region(camera.size).area, 1))


def scene_layer(shot: Shot, view: View, quick: bool, pixels: float = QUICK_PIXELS) -> QImage:
    """The result's own pixels where the screen has room for them, and otherwise the scene at the screen's scale."""
    scene, camera = shot.scene, shot.camera
    plain = functools.partial(plain_layer, shot.picture, camera and camera.response, view)
    if scene is None or camera is None or ((camera := scene.settled(camera)).copies and not camera.grain):
        return plain(quick)
    zoom = view.across * view.framing.size[0] / camera.size[0]
    share = min(zoom, 1)  # of the result's resolution
    if quick:
        share = min(share, quick_share(camera, view, pixels))
    if share < 1:
        if share * min(camera.scales) <= (LEAST_QUICK_SCALE if quick else 1):  # it would be about the picture itself
            return plain(quick, view.across > 1 and not (quick and view.framing.tilt))
        camera = replace(coarser(camera, share), grain=camera.grain * min(zoom, 1), anchored=not quick)
    elif quick and camera.reduces:
        return plain(quick)
    region = seen = view.region(camera.size)
    if view.across > 1 and not (camera.reduces or camera.copies):  # where nothing is inferred, the picture shows
        started = scene.started(camera, view.visible(scene.observation.box))
        region = seen.clipped(camera.turned(camera.covering(started))) if started.area else started
    if not region.area:
        return plain(True)
    layer = blank(view.size) if region == seen else copied(plain(True))
    image = to_image(displayable(scene.preview(camera, region), scene.observation), shot.picture.profile)
    smooth = share < min(zoom, 1) or 1 < zoom < 2
    place = view.rectangle(region, camera.size)
    if not smooth or image.hasAlphaChannel():
        return placed(layer, view, image, place, QTransform(), smooth)
    stretch(layer, image, place, view.outline)
    return layer


@functools.lru_cache(2)
def end_layer(shot: Shot, view: View) -> QImage:
    return scene_layer(shot, view, quick=False)


def mixed_layer(shot: Shot, view: View) -> QImage:
    """Cleaning and Detail each mix two scenes, so while only one of them moves, two drawings are mixed in its place."""
    assert shot.camera
    ends: list[dict[str, Any]] = [{shot.mixing: 0}, {shot.mixing: 1}]
    none, full = (end_layer(replace(shot, camera=replace(shot.camera, **end)), view) for end in ends)
    layer = copied(none)
    with QPainter(layer) as painter:
        painter.setOpacity(getattr(shot.camera, shot.mixing) or 0)
        painter.drawImage(0, 0, full)
    return layer
