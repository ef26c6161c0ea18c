"""What the commands do with their arguments."""

import os
import sys
from argparse import Namespace
from contextlib import closing
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import Any

from numba.core import event
from tqdm import tqdm

from bei_studio.batch.jobs import Job, MergeJob, ProjectJob
from bei_studio.batch.planning import Item, burst_files, plan
from bei_studio.batch.running import Progress, State, run_batch
from bei_studio.cli.arguments import FORMATS, SETTING, TASKS
from bei_studio.cli.models import models
from bei_studio.cli.outputs import check_outputs
from bei_studio.files.atomic import real
from bei_studio.files.formats import Dump, format_for
from bei_studio.files.video import is_video
from bei_studio.pipeline.maps import require_tiff
from bei_studio.pipeline.project import read_recipe
from bei_studio.pipeline.recipe import SIZES, Recipe
from bei_studio.priors import prior_named
from bei_studio.priors.outside import ModelFile


def progress_bar() -> tqdm:
    """Redirected to a file, it writes a line now and then, not a frame every tick."""
    pace = 0.1 if sys.stderr.isatty() else 10
    return tqdm(total=1, bar_format="{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left", mininterval=pace)


class Compiling(event.Listener):
    """Says why a first run is slow."""

    def __init__(self, bar: tqdm) -> None:
        self.bar, self.has_said = bar, False

    def on_start(self, _: event.Event) -> None:
        if not self.has_said:
            self.has_said = True
            self.bar.write("Compiling for this processor; that happens only once.", sys.stderr)

    def on_end(self, _: event.Event) -> None:
        pass


def changes_from(args: Namespace) -> dict[str, Any]:
    """The fields of a recipe that the options state."""
    given = {name: value for name, value in vars(args).items() if value is not None}
    changes = {
        field.name: given[field.name] for field in fields(Recipe) if field.name in given and field.name != "mask"
    }
    if args.width or args.height:
        changes["size"] = args.width, args.height
    if "sensitivity" in given:
        if not args.find_damage:
            raise ValueError("--sensitivity needs --find-damage")
        changes["find_damage"] = args.sensitivity
    if settings := {name.removeprefix(SETTING): given[name] for name in given if name.startswith(SETTING)}:
        changes["settings"] = settings
    return changes


def job_from(args: Namespace, like: Recipe) -> Job:
    changes = changes_from(args)
    if args.command == "render":
        return ProjectJob(like, project=args.save_project, maps=args.maps, changes=changes)
    recipe = like.changed(**changes)
    recipe = replace(recipe, settings=dict(like.under(recipe.prior).given_settings + recipe.given_settings))
    if args.prior or args.command == "merge":  # what a borrowed one cannot do is left to the default
        prior_named(recipe.prior).require(TASKS[args.command])
    if args.command == "upscale" and not (args.like or changes.keys() & SIZES):
        raise ValueError("one of --scale, --width, --height, --size, --paper and --like is required")
    if args.command == "clean" and recipe.clean is None:
        recipe = replace(recipe, clean=1.0)
    if args.command == "demosaic":
        recipe = replace(recipe, demosaic=True)
    dump = args.dump_size and Dump(args.dump_size, args.dump_depth, args.dump_pattern)
    mask, project, maps = (path and path.absolute() for path in (args.mask, args.save_project, args.maps))
    if args.command != "merge":
        return Job(recipe, mask, dump, project, maps)
    if (args.start is not None or args.frames) and not any(map(is_video, args.inputs)):
        raise ValueError("--start and --frames are for a video")
    recipe = replace(recipe, merge=True, reference=(args.reference or 1) - 1, demosaic=bool(args.pattern))
    return MergeJob(recipe, mask, dump, project, maps, tuple(args.inputs[1:]), args.start or 0.0, args.frames)


def borrowed(args: Namespace) -> Recipe:
    if not args.like:
        return Recipe()
    notes: list[str] = []
    recipe = read_recipe(args.like, notes).borrowed()
    for note in () if args.prior else notes:
        print(f"{args.like.name}: {note}", file=sys.stderr)
    return recipe


def run(args: Namespace) -> int:
    if args.command == "models":
        return models(args)
    output = Path(args.output)
    args.inputs = list(chain.from_iterable(args.inputs))
    if args.command == "merge":
        args.inputs = burst_files(args.inputs, output, bool(args.dump_size))
    like = borrowed(args)
    if isinstance(prior := prior_named(vars(args).get("prior") or like.prior), ModelFile):
        _ = prior.network  # so that a bad one is named once, and not for each file
    first, *others = args.inputs
    to_folder = args.output.endswith(("/", os.sep)) or output.is_dir() or not output.suffix
    is_batch = args.command not in ("compare", "merge", "render") and bool(others or first.is_dir() or to_folder)
    try:
        if not is_batch:
            format_for(output)
        if args.command == "compare":
            items = []
        else:
            if is_batch and (args.save_project or args.maps):
                raise ValueError("--save-project and --maps are of one picture, so they need one file in and one out")
            if args.maps:
                require_tiff(args.maps)
                if real(args.maps) == real(output):
                    raise ValueError("the maps need a file of their own")
            job, suffix = job_from(args, like), args.format and f".{args.format}"
            items = plan(args.inputs, output, suffix, bool(job.dump)) if is_batch else [Item(first, output)]
        if is_batch and not output.is_dir() and not to_folder and output.suffix.lower()[1:] in FORMATS:
            raise ValueError(f"Several pictures need a folder to go to, and {output} names a file.")
    except ValueError as error:
        args.refuse(str(error))
    if args.command == "compare":
        from bei_studio.cli.comparing import compare

        return compare(args)
    besides = list(filter(None, (args.save_project, args.maps)))
    check_outputs(besides, [*args.inputs, args.mask, args.like], args.overwrite)
    return run_files(job, items, args, is_batch)


def run_files(job: Job, items: list[Item], args: Namespace, is_batch: bool) -> int:
    progress = Progress(len(items))
    ends = progress.ends
    updates = run_batch(job, items, overwrite=args.overwrite, scheduler=args.scheduler, make_folders=is_batch)
    with closing(updates), progress_bar() as bar, event.install_listener("numba:compile", Compiling(bar)):
        for update in updates:
            progress.take(update)
            bar.update(max(progress.share - bar.n, 0))
            prefix = "" if update.state is State.FAILED else f"{items[update.index].source.name}: "
            for message in update.messages:
                bar.write(prefix + message, sys.stderr)
        bar.leave = bool(ends[State.DONE])
    if not is_batch and ends[State.KEPT]:
        raise FileExistsError(f"{items[0].target} exists already; pass --overwrite to replace it.")
    if ends[State.SKIPPED] == len(items):
        raise ValueError(f"There is no picture in {', '.join(map(str, args.inputs))}.")
    if is_batch:
        advice = " Pass --overwrite to replace those that are there." if ends[State.KEPT] else ""
        print(f"{progress}.{advice}", file=sys.stderr)
    return 1 if ends[State.FAILED] else 0
