"""What the user is working on: a picture, and the recipes that have been tried on it."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from PySide6.QtCore import QObject, Signal

from bei_studio.files.atomic import real
from bei_studio.files.picture import Picture
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.pixels import bounds
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.project import Original, Project
from bei_studio.pipeline.recipe import SIZES, Recipe
from bei_studio.priors import DEFAULT_PRIOR, is_model_file
from bei_studio.scene.camera import Camera


class Saved(NamedTuple):
    """What one file holds. A result of None is the picture as it was opened."""

    results: tuple[Recipe | None, ...] = ()
    masks: tuple[Mask | None, ...] = ()


class Document(QObject):
    """Undo steps through the project's history. Nothing else holds a setting."""

    opened = Signal()
    changed = Signal()

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        blank = Evaluator(Picture(np.zeros((1, 1), np.uint8)))
        self.project = Project(Original("", b""), blank, (Recipe(),))
        self.path: Path | None = None  # of the picture or the project that was opened
        self.is_open = self.is_held = False
        self._held_from: Project | None = None
        self._files: dict[Path | None, Saved] = {None: Saved((None,))}

    def fresh_recipe(self) -> Recipe:
        """For the next picture: only the method and the way of saving carry over. A model rests until that picture is
        enlarged, so that it opens as it is."""
        prior, recipe = self.usual_prior, self.recipe
        return Recipe(prior=prior, detail=float(not is_model_file(prior)), strip=recipe.strip, quality=recipe.quality)

    @property
    def is_model_resting(self) -> bool:
        recipe = self.recipe
        return is_model_file(recipe.prior) and not recipe.detail and self.camera.size == self.camera.framing.size

    def with_changes(self, **fields: Any) -> Recipe:
        """`Recipe.changed`, where another size wakes a resting model."""
        wakes = fields.keys() & SIZES and self.is_model_resting
        return self.recipe.changed(**{"detail": 1.0} | fields if wakes else fields)

    @property
    def usual_prior(self) -> str:
        """That one picture is pixel art says nothing of the next."""
        return DEFAULT_PRIOR if self.recipe.prior == "pixel-art" else self.recipe.prior

    def open(self, project: Project, path: Path | None, is_saved: bool = True) -> None:
        strip = self.recipe.strip or project.recipe.strip  # opening something never turns that off
        self.project, self.path, self.is_open, self._held_from, self._files = project, path, True, None, {}
        self._apply_to_all(strip=strip)
        if is_saved:
            self.mark_saved(path, self.held_by_project())
        self.opened.emit()
        self.changed.emit()

    @property
    def recipe(self) -> Recipe:
        return self.project.recipe

    @property
    def evaluator(self) -> Evaluator:
        return self.project.evaluator

    @property
    def source(self) -> Picture:
        return self.evaluator.source

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.project.original.name

    @property
    def box(self) -> Box:
        return bounds(self.source.pixels)

    @property
    def camera(self) -> Camera:
        return self.evaluator.camera(self.recipe)

    @property
    def mask(self) -> Mask:
        return self.recipe.mask or Mask(self.source.pixels.shape[:2])

    def propose(self, recipe: Recipe) -> None:
        """Take one step. Raises ValueError, and changes nothing, for a recipe that cannot be followed."""
        if recipe != self.recipe:
            self.evaluator.camera(recipe)
            self.project = (self._held_from or self.project).followed_by(recipe)
            self.changed.emit()

    def change(self, **fields: Any) -> None:
        self.propose(self.with_changes(**fields))

    def hold(self, is_held: bool) -> None:
        """All changes while a slider or a handle is held are one step."""
        self.is_held, self._held_from = is_held, self.project if is_held else None
        self.changed.emit()

    def prefer(self, **fields: Any) -> None:
        """Say how files are written. That is no step, so that undoing never puts a location back into them."""
        self._apply_to_all(**fields)
        self.changed.emit()

    def paint(self, box: Box, bits: ndarray) -> None:
        self.change(mask=self.mask.painted(box, bits) or None)

    def can_step(self, steps: int) -> bool:
        return 0 <= self.project.current + steps < len(self.project.history) and not self.is_held

    def step(self, steps: int) -> None:
        """Undo, or redo."""
        if self.can_step(steps):
            self.project = replace(self.project, current=self.project.current + steps)
            self.changed.emit()

    def _apply_to_all(self, **fields: Any) -> None:
        self.project = replace(self.project, history=tuple(replace(each, **fields) for each in self.project.history))

    def result_of(self, recipe: Recipe) -> Recipe | None:
        """All that decides the pixels of an export; None if they would be those that were opened."""
        unseen = "prior", "settings", "capture_blur", "capture_noise", "softness", "compression", "wrap"
        result = replace(recipe, mask=None, avoided=None, keeps_grain=True, quality=None, strip=False)
        in_camera = "scale", "size", "clean", "detail", "pin"
        bare = replace(result, **{name: getattr(Recipe(), name) for name in (*unseen, *in_camera)})
        return None if bare == Recipe() and self.evaluator.camera(recipe).copies else result

    def held_by_export(self) -> Saved:
        return Saved((self.result_of(self.recipe),))

    def held_by_project(self) -> Saved:
        history = self.project.history
        return Saved((None, *map(self.result_of, history)), tuple(each.mask for each in history))

    def mark_saved(self, path: Path | None, saved: Saved) -> None:
        """What the file held before is gone, and that may be the only copy of the original."""
        self._files[path and real(path)] = saved

    @property
    def has_unsaved_result(self) -> bool:
        result = self.result_of(self.recipe)
        return not any(result in saved.results for saved in self._files.values())

    @property
    def has_unused_mask(self) -> bool:
        return bool(self.recipe.mask) and not any(self.recipe.mask in saved.masks for saved in self._files.values())
