"""Drawing a shot: its layers, and the overlay on them."""

from dataclasses import dataclass

from PySide6.QtGui import QImage, QPainter

from bei_studio.gui.canvas import overlays
from bei_studio.gui.canvas.layers import mask_layer, mixed_layer, plain_layer, scene_layer
from bei_studio.gui.canvas.stills import Stills
from bei_studio.gui.model.maps import Patch
from bei_studio.gui.model.shot import Shot
from bei_studio.gui.model.viewport import View


@dataclass(frozen=True)
class Drawing:
    shot: Shot
    view: View
    after: QImage
    before: QImage | None
    mask: QImage | None
    is_full: bool


def draw(shot: Shot, view: View, quick: bool, stills: Stills) -> Drawing:
    if not quick:
        stills.keep(shot, view, after := scene_layer(shot, view, quick=False))
    else:
        after = mixed_layer(shot, view) if shot.mixing else stills.layer(shot, view)
    if shot.overlay and shot.maps:
        after = overlays.greyed(after, view)
        with QPainter(after) as painter:
            painter.setOpacity(shot.opacity)
            painter.setClipRect(view.outline)
            if isinstance(shot.maps, Patch):
                overlays.paint_patch(painter, view, shot.overlay, shot.maps)
            else:
                overlays.paint_scene_map(painter, view, shot.overlay, shot.maps, 3 if quick else 1)
    before = plain_layer(shot.before, None, view, quick) if shot.before else None
    mask = mask_layer(shot.masks, shot.avoided, view) if shot.masks or shot.avoided else None
    return Drawing(shot, view, after, before, mask, not quick)
