"""Which file of a batch goes where. Nothing is decoded or written here."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bei_studio.files.atomic import SUFFIX, folded, real
from bei_studio.files.formats import DUMP_SUFFIXES, READABLE_SUFFIXES, identify, kept_suffix


@dataclass(frozen=True)
class Item:
    source: Path
    target: Path | None  # None for a file that is no picture
    is_planned: bool = False  # a target that the user named is never replaced unasked, even if it is our own


def is_picture(path: Path, dumps: bool) -> bool:
    """A file that only claims to be one counts, so that it is reported and not passed over."""
    if path.name.startswith("._") or path.suffix == SUFFIX:  # a Mac's side file; an unfinished result
        return False
    suffixes = READABLE_SUFFIXES + (DUMP_SUFFIXES if dumps else ())
    try:
        return not path.exists() or (path.is_file() and (path.suffix.lower() in suffixes or bool(identify(path))))
    except OSError:
        return True


def files_under(folder: Path, output: Path) -> Iterator[Path]:
    """Links to folders are followed, unless they lead back to where they lie."""
    unreadable: list[OSError] = []
    for root, folders, names in os.walk(folder, onerror=unreadable.append, followlinks=True):
        above = [path for path in Path(root).parents if path.is_relative_to(folder)]
        barred = {real(path) for path in (output, Path(root), *above)} | set(real(folder).parents)
        folders[:] = sorted(name for name in folders if real(Path(root, name)) not in barred)
        yield from (Path(root, name) for name in sorted(names))
    if unreadable:
        raise OSError(f"Cannot read the folder {unreadable[0].filename}: {str(unreadable[0].strerror).lower()}.")


def burst_files(inputs: Sequence[Path], output: Path, dumps: bool = False) -> list[Path]:
    """A folder stands for the pictures in it, in the order in which people count: 2 comes before 10."""

    def pictures_in(folder: Path) -> list[Path]:
        found = [path for path in folder.iterdir() if is_picture(path, dumps) and real(path) != real(output)]
        if not found:
            raise ValueError(f"There is no picture in {folder}.")
        return sorted(found, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.lower()))

    return [path for given in inputs for path in (pictures_in(given) if given.is_dir() else [given])]


def plan(inputs: Sequence[Path], output: Path, suffix: str | None = None, dumps: bool = False) -> list[Item]:
    """Every file in `inputs`, with a target of its own under the folder `output`. Sub-folders are mirrored.

    The same inputs always give the same plan, which is what lets a run resume. With `dumps`, files that are named
    like headerless dumps count as pictures.
    """
    if output.exists() and not output.is_dir():
        raise ValueError(f"The output {output} is a file, but several pictures need a folder.")
    places: dict[Path, tuple[Path, Path]] = {}
    for given in inputs:
        if not given.is_dir():
            places.setdefault(real(given.parent) / given.name, (given, output / given.name))
            continue
        if real(given) == real(output):
            raise ValueError(f"The output folder is the input folder {given}; choose another, or one inside it.")
        mirror = output if len(inputs) == 1 else output / given.resolve().name
        for path in files_under(given, output):
            places.setdefault(real(given) / path.relative_to(given), (path, mirror / path.relative_to(given)))
    wanted = {
        source: place.with_suffix(suffix or kept_suffix(source))
        for source, place in places.values()
        if is_picture(source, dumps)
    }
    claims = Counter(map(folded, wanted.values()))
    taken, items = set(claims), []
    kept: set[str] = set()
    for source, place in places.values():
        target = wanted.get(source)
        # Of a.jpg and a.png, one that keeps its own name may; the others keep their old suffix in the new name.
        if target and claims[folded(target)] > 1:
            if target == place and folded(target) not in kept:
                kept.add(folded(target))
            else:
                target = free_name(place, target.suffix, taken)
        items.append(Item(source, target, is_planned=True))
    return items


def free_name(place: Path, suffix: str, taken: set[str]) -> Path:
    stem = place.stem if place.suffix.lower() == suffix.lower() else f"{place.stem}-{place.suffix[1:]}"
    target = place.with_name(stem + suffix)
    number = 1
    while folded(target) in taken:
        number += 1
        target = place.with_name(f"{stem}-{number}{suffix}")
    taken.add(folded(target))
    return target
