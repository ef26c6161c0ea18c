"""What the user is working on: the picture, its mask, the settings, and the way back. It knows no widgets."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray
from PySide6.QtCore import QObject, Signal

from bei_studio.files.picture import Picture
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.pixels import bounds, extent, places
from bei_studio.pipeline.recipe import Recipe
from bei_studio.saving import camera_for, observation_for
from bei_studio.scene.camera import Camera
from bei_studio.scene.observation import Observation

SCENE_FIELDS = ("prior", "settings", "capture_blur", "capture_noise", "wrap")  # of a recipe; the rest only recapture


@dataclass(eq=False)
class Edit:
    """Applying an edit swaps what it holds with the document, so applying it again undoes it."""

    box: Box
    flips: ndarray  # packed bits: where in the box the mask changes
    values: ndarray | None = None  # for a repair, the pixels there
    picture: Picture | None = None  # for demosaicing, the whole picture

    @property
    def changes_pixels(self) -> bool:
        return self.values is not None or self.picture is not None


def packed(where: ndarray) -> ndarray:
    return np.packbits(where, axis=1)


class Document(QObject):
    opened = Signal()
    pixels_changed = Signal()
    mask_changed = Signal()
    recipe_changed = Signal(bool)  # true if the scene has to be inferred again

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.recipe = Recipe(scale=1)
        self.is_open = False
        blank = Picture(np.zeros((1, 1), np.uint8))
        self._hold(blank, blank.pixels, None)

    def open(self, picture: Picture, working_copy: ndarray, path: Path | None) -> None:
        """Repairs go into `working_copy`, so that `original` stays as it was read."""
        self.recipe = replace(self.recipe, scale=1, size=None, blur=None, noise=0.0, dpi=None, wrap=False)
        self._hold(picture, working_copy, path)
        self.is_open = True
        self.opened.emit()

    def _hold(self, picture: Picture, pixels: ndarray, path: Path | None) -> None:
        self.original, self.path = picture, path
        self._raw: Picture | None = None
        self.mask = np.zeros(pixels.shape[:2], bool)
        self.done: list[Edit] = []
        self.undone: list[Edit] = []
        self._show(replace(picture, pixels=pixels))
        self.mask_version = object()
        self.mark_saved()

    def _show(self, picture: Picture) -> None:
        self.picture = picture
        self.observation: Observation = observation_for(picture.pixels, self.recipe)
        self.pixels_version = object()

    @property
    def name(self) -> str:
        return self.path.name if self.path else "Untitled"

    @property
    def box(self) -> Box:
        return bounds(self.mask)

    @property
    def mosaic_source(self) -> Picture:
        """The picture before any demosaicing, which is where trying another pattern starts from."""
        return self._raw or next((edit.picture for edit in self.done if edit.picture), self.picture)

    @property
    def camera(self) -> Camera:
        return camera_for(self.observation, self.recipe)

    def change(self, **fields: Any) -> None:
        """Raises ValueError, and changes nothing, for a size that cannot be."""
        recipe = replace(self.recipe, **fields)
        if recipe == self.recipe:
            return
        camera_for(self.observation, recipe)
        infers = any(getattr(recipe, name) != getattr(self.recipe, name) for name in SCENE_FIELDS)
        self.recipe = recipe
        if infers:
            self._show(self.picture)
        self.recipe_changed.emit(infers)

    def paint(self, box: Box, mask: ndarray) -> None:
        """Give the part `box` of the mask new values, as one step."""
        flips = mask != self.mask[box.slices]
        changed = extent(flips)
        if changed.area:
            self._push(Edit(changed.moved(box.left, box.top), packed(flips[changed.slices])))

    def repair(self, box: Box, hole: ndarray, values: ndarray) -> None:
        """Put `values` into the pixels of `box` where `hole` is true, and unmask them, as one step."""
        self._push(Edit(box, packed(hole), values))

    def substitute(self, picture: Picture) -> None:
        self._push(Edit(Box(0, 0, 0, 0), packed(np.zeros((0, 0), bool)), picture=picture))

    def develop(self, picture: Picture, working_copy: ndarray) -> None:
        """Take a raw's development as the picture that was opened. That is no edit, so it cannot be undone."""
        self._raw, self.original = self.picture, picture
        self.undone = []
        self._show(replace(picture, pixels=working_copy))
        self.pixels_changed.emit()

    def undo(self) -> None:
        if self.done:
            self.undone.append(self.done.pop())
            self._apply(self.undone[-1])

    def redo(self) -> None:
        if self.undone:
            self.done.append(self.undone.pop())
            self._apply(self.done[-1])

    def _push(self, edit: Edit) -> None:
        self.undone = [edit]
        self.redo()

    def _apply(self, edit: Edit) -> None:
        where = np.unpackbits(edit.flips, axis=1, count=edit.box.size[0]).view(bool)
        self.mask[edit.box.slices] ^= where
        self.mask_version = object()
        picture = self.picture
        if edit.values is not None:
            pixels = picture.pixels[edit.box.slices]
            hole = places(where)
            pixels[hole], edit.values = edit.values, pixels[hole]
        if edit.picture is not None:
            picture, edit.picture = edit.picture, picture
        if edit.changes_pixels:
            self._show(picture)
            self.pixels_changed.emit()
        self.mask_changed.emit()

    def state(self) -> tuple[list[Edit], Recipe | None]:
        """All that decides what saving would write, apart from how the file is coded."""
        enlarges = not self.camera.copies or self.recipe.noise
        look = replace(self.recipe, quality=None, strip=False) if enlarges else None
        return [edit for edit in self.done if edit.changes_pixels], look

    def mark_saved(self, state: tuple[list[Edit], Recipe | None] | None = None) -> None:
        self._saved = state or self.state()
        self.release_mask()

    def release_mask(self) -> None:
        """The mask as it is now may be lost: it is in a file, or the user has saved a result without using it."""
        self._released_mask = self.mask_version

    @property
    def has_unsaved_result(self) -> bool:
        return self.state() not in (self._saved, ([], None))

    @property
    def has_unused_mask(self) -> bool:
        return self.mask_version is not self._released_mask and bool(self.mask.any())
