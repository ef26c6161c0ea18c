"""A project: a zip with the original file, the history of recipes, their masks and each repair's pixels.

It holds data only. Members are looked up by the names below, and no name in it is ever used as a path.
"""

import json
import zipfile
import zlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy import ndarray

from bei_studio.files import vips
from bei_studio.files.atomic import MayReplace, always, replacing
from bei_studio.files.formats import Dump, Unreadable
from bei_studio.files.limits import MAX_INPUT_PIXELS
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.masks import SIDE, Mask
from bei_studio.pipeline.develop import undeveloped
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.models import credit_in, prior_at_hand, recorded
from bei_studio.pipeline.original import Original
from bei_studio.pipeline.recipe import Recipe, Repair
from bei_studio.priors import DEFAULT_PRIOR

VERSION = 1
CONTENTS, ORIGINAL, MASKS, FILLS = "project.json", "original", "masks", "fills"
MASK_FIELDS = "mask", "avoided"
MOST_GROWTH = MAX_INPUT_PIXELS  # bytes by which a project may swell as it is unpacked
MOST_CONTENTS = 1 << 26


@dataclass(frozen=True, eq=False)
class Project:
    original: Original
    evaluator: Evaluator
    history: tuple[Recipe, ...]
    current: int = 0
    notes: tuple[str, ...] = ()  # what the user should know about how it was opened

    @property
    def recipe(self) -> Recipe:
        return self.history[self.current]

    def followed_by(self, recipe: Recipe) -> Project:
        """With one more step, in the place of any that were undone."""
        history = self.history[: self.current + 1] + (recipe,) * (recipe != self.recipe)
        return replace(self, history=history, current=len(history) - 1)


class Numbering(dict[Any, int]):
    """Gives each new thing the next number, so that what many steps share is stored once."""

    def __missing__(self, thing: Any) -> int:
        return self.setdefault(thing, len(self))


def write_project(target: Path, project: Project, may_replace: MayReplace = always) -> None:
    blocks, masks, repairs = Numbering(), Numbering(), Numbering()
    evaluator, original = project.evaluator, project.original

    def numbered(holder: Recipe | Repair) -> dict[str, int | None]:
        return {name: None if (mask := getattr(holder, name)) is None else masks[mask] for name in MASK_FIELDS}

    def described(each: Original) -> dict[str, Any]:
        return {"name": each.name, "dump": each.dump and asdict(each.dump)}

    history = [
        vars(recipe)
        | {
            "prior": recorded(recipe.prior),
            "settings": dict(recipe.given_settings),
            "repairs": [repairs[each] for each in recipe.repairs],
        }
        | numbered(recipe)
        for recipe in project.history
    ]
    steps = {(evaluator.keys(recipe)[:-1], recipe.repairs): step for step, recipe in enumerate(project.history)}
    fills = [
        ({"frame": frame, "step": step, "count": len(made)}, values)
        for (frame, upstream, made), values in list(evaluator.kept.items())
        if (step := step_with(steps, upstream, made)) is not None
    ]
    contents: dict[str, Any] = {
        "version": VERSION,
        "original": described(original),
        "more": list(map(described, original.more)),
        "current": project.current,
        "history": history,
        "repairs": [
            vars(each) | numbered(each) | {"prior": recorded(each.prior), "settings": dict(each.settings)}
            for each in repairs
        ],
        "fills": [entry for entry, _ in fills],
    }
    contents["masks"] = [
        {"shape": mask.shape, "blocks": [blocks[each] for each in sorted(mask.blocks)]} for mask in masks
    ]
    contents["blocks"] = [[*box, len(bits)] for box, bits in blocks]
    try:
        with (
            replacing(target, may_replace) as path,
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
        ):
            file.writestr(CONTENTS, json.dumps(contents, default=np.generic.item))
            for number, each in enumerate((original, *original.more)):
                file.writestr(original_member(number), each.data, zipfile.ZIP_STORED)
            file.writestr(MASKS, b"".join(bits for _, bits in blocks))
            file.writestr(
                FILLS, b"".join(values.astype(values.dtype.newbyteorder("<")).tobytes() for _, values in fills)
            )
    except OSError as error:
        raise type(error)(f"Cannot write {target}: {vips.reason(error)}.") from error


def original_member(number: int) -> str:
    return f"{ORIGINAL}-{number}" if number else ORIGINAL


def step_with(steps: dict[Any, int], upstream: Hashable, made: tuple[Repair, ...]) -> int | None:
    """A step of the history that starts with the repairs `made`. Pixels that no step shows are not stored."""
    exact = steps.get((upstream, made))
    longer = (
        step for (before, all_made), step in steps.items() if before == upstream and all_made[: len(made)] == made
    )
    return next(longer, None) if exact is None else exact


@contextmanager
def unpacking(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """A project's zip and contents. Whatever is wrong with it ends in one sentence."""
    try:
        with path.open("rb") as raw, zipfile.ZipFile(raw) as file:
            growth = sum(member.file_size for member in file.infolist()) - path.stat().st_size
            if growth > MOST_GROWTH or file.getinfo(CONTENTS).file_size > MOST_CONTENTS:
                raise Unreadable(
                    f"it unpacks to {growth / 1e6:,.0f} MB more than its size, which is past the input limit"
                )
            contents = json.loads(member(file, CONTENTS))
            if contents["version"] > VERSION:
                raise Unreadable(
                    f"it is from a newer version of BEI Studio (format {contents['version']:d}; this reads {VERSION})"
                )
            yield file, contents
    except Unreadable as error:
        raise ValueError(f"Cannot open {path.name}: {error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"Cannot open {path.name}: it is truncated or damaged, or is no project.") from error
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise ValueError(f"Cannot open {path.name}: the project is damaged ({vips.reason(error)}).") from error
    except OSError as error:
        raise type(error)(f"Cannot open {path}: {vips.reason(error)}.") from error


def member(file: zipfile.ZipFile, name: str) -> bytes:
    with file.open(name) as packed:
        return packed.read(file.getinfo(name).file_size + 1)  # a stated size bounds the work, even a false one


def frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def history_in(file: zipfile.ZipFile, contents: dict[str, Any], notes: list[str]) -> tuple[Recipe, ...]:
    data, start, blocks = member(file, MASKS), 0, []
    for *box, length in contents["blocks"]:
        blocks.append((Box(*box), data[start : start + length]))
        start += length
    masks = [Mask(tuple(each["shape"]), frozenset(blocks[n] for n in each["blocks"])) for each in contents["masks"]]
    for mask in masks:
        if any([box] != mask.box.tiles((SIDE, SIDE), box) or not any(bits) for box, bits in mask.blocks):
            raise ValueError("a mask is out of shape")

    def fields_of(entry: dict[str, Any]) -> dict[str, Any]:
        own = {name: None if entry.get(name) is None else masks[entry[name]] for name in MASK_FIELDS}
        prior = prior_at_hand(entry["prior"], notes)
        method: dict[str, Any] = {"prior": prior} if prior else {"prior": DEFAULT_PRIOR, "settings": {}}
        return {name: frozen(value) for name, value in entry.items()} | own | method

    def repair(entry: dict[str, Any]) -> Repair:
        own = fields_of(entry)
        settings = Recipe(prior=own["prior"], settings=own["settings"]).given_settings
        absent = credit_in(entry.get("absent_model") or entry["prior"]) if own["prior"] == DEFAULT_PRIOR else None
        return replace(Repair(**own), settings=settings, seed=int(entry["seed"]), absent_model=absent)

    def recipe(step: dict[str, Any]) -> Recipe:
        return replace(Recipe(**fields_of(step)), repairs=tuple(repairs[n] for n in step["repairs"]))

    repairs = list(map(repair, contents["repairs"]))
    return tuple(map(recipe, contents["history"]))


def original_in(file: zipfile.ZipFile, contents: dict[str, Any]) -> Original:
    def one(number: int, entry: dict[str, Any]) -> Original:
        dump = entry["dump"] and Dump(**{name: frozen(value) for name, value in entry["dump"].items()})
        return Original(str(entry["name"]), member(file, original_member(number)), dump)

    first, *others = (one(*each) for each in enumerate([contents["original"], *contents.get("more", ())]))
    return replace(first, more=tuple(others))


def read_recipe(path: Path, notes: list[str] | None = None) -> Recipe:
    """A project's current recipe alone. What the user should know is added to `notes`."""
    with unpacking(path) as (file, contents):
        return history_in(file, contents, [] if notes is None else notes)[contents["current"]]


def read_project(path: Path) -> Project:
    with unpacking(path) as (file, contents):
        original = original_in(file, contents)
        notes: list[str] = []
        evaluator, history = Evaluator(original.decoded()), history_in(file, contents, notes)
        for recipe in history:
            evaluator.camera(recipe)
            for mask in filter(
                None, (getattr(each, name) for each in (recipe, *recipe.repairs) for name in MASK_FIELDS)
            ):
                mask.require_size(evaluator.source.size)
        data, start, frames = member(file, FILLS), 0, evaluator.source.frames
        for entry in contents["fills"]:
            frame, recipe = entry["frame"], history[entry["step"]]
            made = recipe.repairs[: entry["count"]]
            like: ndarray = undeveloped(frames[recipe.reference if recipe.merge else frame], recipe, frame).pixels[
                made[-1].mask.places
            ]
            values = np.frombuffer(data, like.dtype.newbyteorder("<"), like.size, start).reshape(like.shape)
            evaluator.kept[frame, evaluator.keys(recipe)[:-1], made] = values
            start += values.nbytes
        return Project(original, evaluator, history, range(len(history))[contents["current"]], tuple(notes))
