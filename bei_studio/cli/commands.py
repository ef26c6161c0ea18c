"""What the commands do with their arguments."""

import os
import sys
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from numba.core import event
from tqdm import tqdm

from bei_studio.batch.jobs import Job
from bei_studio.batch.planning import Item, plan
from bei_studio.batch.running import Progress, State, run_batch
from bei_studio.cli.arguments import FORMATS
from bei_studio.files.formats import format_for
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import PRIORS, SETTINGS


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


def recipe_from(args: Namespace) -> Recipe:
    settings = PRIORS[args.prior].check({name: getattr(args, name) for name in SETTINGS})
    size = args.size or ((args.width, args.height) if args.width or args.height else None)
    plain = ("scale", "prior", "blur", "noise", "capture_blur", "capture_noise", "wrap", "dpi", "quality", "strip")
    return Recipe(
        size=size, settings=settings, first_frame=args.first_frame, **{name: getattr(args, name) for name in plain}
    )


def run(args: Namespace) -> int:
    output = Path(args.output)
    first, *others = args.inputs
    to_folder = args.output.endswith(("/", os.sep)) or output.is_dir() or not output.suffix
    is_batch = args.command != "compare" and bool(others or first.is_dir() or to_folder)
    try:
        if not is_batch:
            format_for(output)
        if args.command == "compare":
            items = []
        else:
            job = Job(recipe_from(args), args.command, args.mask and args.mask.absolute(), args.pattern, args.simulate)
            items = plan(args.inputs, output, args.format and f".{args.format}") if is_batch else [Item(first, output)]
        if is_batch and not output.is_dir() and not to_folder and output.suffix.lower()[1:] in FORMATS:
            raise ValueError(f"Several pictures need a folder to go to, and {output} names a file.")
    except ValueError as error:
        args.refuse(str(error))
    if args.command == "compare":
        from bei_studio.cli.comparing import compare

        return compare(args)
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
        advice = " Pass --overwrite to make those again." if ends[State.KEPT] else ""
        print(f"{progress}.{advice}", file=sys.stderr)
    return 1 if ends[State.FAILED] else 0
