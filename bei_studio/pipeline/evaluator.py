"""From a picture and a recipe to pixels. Every face calls this, and does no picture work of its own."""

import copy
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

from numpy import ndarray

from bei_studio.files.picture import Picture
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.progress import Steps, outcome, spanning
from bei_studio.pipeline import infer
from bei_studio.pipeline.develop import DEVELOP
from bei_studio.pipeline.find import FIND
from bei_studio.pipeline.merge import MERGE
from bei_studio.pipeline.recapture import camera_for
from bei_studio.pipeline.recipe import Recipe
from bei_studio.pipeline.repair import REPAIR
from bei_studio.pipeline.stage import Context, Kept, observed
from bei_studio.pipeline.tone import applied_gains
from bei_studio.priors import prior_named
from bei_studio.priors.learned import gauge
from bei_studio.priors.outside import ModelFile
from bei_studio.scene.camera import Camera
from bei_studio.scene.flaws import Flaws
from bei_studio.scene.inference import Inference
from bei_studio.scene.observation import Observation
from bei_studio.scene.scene import Scene
from bei_studio.scene.tiles import CACHE_BYTES, Tiles

STAGES = (MERGE, DEVELOP, FIND, REPAIR)  # those that change the picture's own pixels, in order


class Evaluator:
    """One frame under any recipe. The source is never written to.

    The last result of each stage is cached under the part of the recipe that led to it, so a change redoes only what
    follows it. `kept` holds the pixels of every repair that was made.
    """

    def __init__(
        self,
        source: Picture,
        frame: int = 0,
        kept: Kept | None = None,
        cache_bytes: int = CACHE_BYTES,
    ) -> None:
        self.source, self.frame, self.cache_bytes = source, frame, cache_bytes
        self.kept = {} if kept is None else kept
        self._cache: dict[object, tuple[Hashable, Any]] = {}

    def fork(self) -> Evaluator:
        """One that starts from this one's cache, for work that goes on while the recipe changes."""
        other = copy.copy(self)
        other._cache = dict(self._cache)
        return other

    def keys(self, recipe: Recipe) -> tuple[Hashable, ...]:
        """Equal for two recipes if they prepare the same picture."""
        return tuple(stage.key(self.source, recipe) for stage in STAGES)

    def scene_key(self, recipe: Recipe) -> Hashable:
        """Equal for two recipes if they have the same scene."""
        return self.keys(recipe), infer.method(recipe), infer.outside_method(recipe), infer.stated(recipe)

    def camera(self, recipe: Recipe, prepared_by: Recipe | None = None) -> Camera:
        """Raises ValueError for a recipe that cannot be followed. It takes no time, so it comes before the work.

        With `prepared_by`, it makes up for another exposure of a raw, until that has been developed anew.
        """
        applied = applied_gains(self.source, prepared_by or recipe)

        def made() -> Camera:
            self.keys(recipe)
            prior_named(recipe.prior).check(recipe.settings)
            return camera_for(self.source, self._observed("source", (), self.source, recipe), recipe, applied)

        # Every panel asks in every frame of a drag. Identity comes first, as an unchecked recipe may not compare.
        return self._cached("camera", (id(recipe), recipe, applied), made)

    def prepare(self, recipe: Recipe, first: Box | None = None, within: Box | None = None) -> Steps[Picture]:
        """The picture, developed and repaired. See `Context` for the boxes."""
        picture, keys = self.source, self.keys(recipe)
        wanted = [(stage, (keys[: n + 1], within)) for n, stage in enumerate(STAGES) if keys[n] is not None]
        for count, (stage, key) in enumerate(wanted):
            cached, result = self._cache.get(stage, (None, None))
            if cached not in (key, (key[0], None)):
                steps = stage.run(picture, recipe, Context(self.frame, key[0][:-1], self.kept, first, within))
                result = yield from spanning(steps, count / len(wanted), (count + 1) / len(wanted))
                self._cache[stage] = key, result
            picture = result
        return picture

    def observation(self, recipe: Recipe, within: Box | None = None) -> Observation:
        """Of the prepared picture."""
        return self._observed(
            "prepared", (self.keys(recipe), within), outcome(self.prepare(recipe, None, within)), recipe
        )

    def gauged(self, recipe: Recipe) -> Flaws:
        """Of the whole prepared picture, however it is cropped."""
        return self._cached("flaws", self.keys(recipe), lambda: gauge.gauged(self.observation(recipe)))

    def stated_flaws(self, recipe: Recipe) -> dict[str, float]:
        return self._observed("source", (), self.source, recipe).stated_flaws

    def scene(self, recipe: Recipe, within: Box | None = None, gauged: Callable[[], Flaws] | None = None) -> Scene:
        """With nothing inferred that was not before. `gauged` stands in for gauging this frame."""
        observation, keys = self.observation(recipe, within), self.keys(recipe)
        prior, key = prior_named(recipe.prior), (keys, within, infer.method(recipe), infer.outside_method(recipe))
        model = prior.enlarger_for(observation, recipe.pin) if isinstance(prior, ModelFile) else None

        def tiles(inference: Inference) -> Tiles:
            if model:  # all sides lie on the tiles that suit the slowest
                return Tiles(inference, self.cache_bytes, model.tile_side, model.takes_any_size)
            return Tiles(inference, self.cache_bytes)

        def inferred() -> tuple[Tiles, Tiles | None]:
            self._cache.pop("cleaned", None)  # it would hold its memory until another took its place
            inference = infer.plain(observation, recipe)
            outside = tiles(replace(inference, cleaner=model)) if model else None
            return tiles(replace(inference, pins=bool(model and model.pins))), outside

        plain, outside = self._cached("plain", key, inferred)
        found = gauged or partial(self._cached, "flaws", keys, partial(gauge.gauged, observation))

        def cleaned() -> Tiles | None:
            flaws = infer.flaws_to_undo(observation, found) if prior.cleans else None
            return flaws and self._cached(
                "cleaned",
                (key, flaws),
                lambda: tiles(infer.cleaning(plain.inference, observation, recipe, flaws)),
            )

        return Scene(plain, cleaned, recipe.clean, outside, recipe.detail)

    def needed(self, recipe: Recipe) -> Box | None:
        """The part of the picture that has to be prepared, unless that is all of it: gauging, an estimate of the
        noise and a repair all look beyond a crop."""
        camera = self.camera(recipe)
        repairs = any(stage.key(self.source, recipe) for stage in (FIND, REPAIR))
        is_local = recipe.crop and camera.copies and not repairs and not recipe.simulate
        return camera.framing.box if is_local else None

    def pixels(self, recipe: Recipe) -> ndarray:
        camera = self.camera(recipe)
        return self.scene(recipe, self.needed(recipe)).capture(camera, camera.box)

    def _observed(self, slot: str, key: Hashable, picture: Picture, recipe: Recipe) -> Observation:
        """An observation looks at all of a picture that is not 8-bit, so it is worth keeping."""
        return self._cached(slot, (key, infer.stated(recipe)), lambda: observed(picture, recipe))

    def _cached[Value](self, slot: str, key: Hashable, make: Callable[[], Value]) -> Value:
        entry = self._cache.get(slot)
        if entry is None or entry[0] != key:
            entry = self._cache[slot] = key, make()
        return entry[1]
