"""The `compare` command."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from bei_studio.api import read
from bei_studio.cli.arguments import TASKS
from bei_studio.cli.outputs import check_outputs
from bei_studio.compare.sheets import check_apart, export_comparison, figures
from bei_studio.compare.trials import Trial, results, self_trial
from bei_studio.files.atomic import always, never
from bei_studio.files.reading import decode, read_mask
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.pixels import bounds
from bei_studio.pipeline.develop import guessed_pattern
from bei_studio.pipeline.recipe import Recipe
from bei_studio.priors import prior_named

PANE_SIDE = 2048  # output pixels; of a larger result, a sheet shows the middle


def trial_from(args: Namespace, task: str) -> tuple[Trial, int]:
    """The trial, and the width of the picture that it was made from."""
    picture = (decode if task == "demosaic" and not args.score else read)(args.inputs[0])
    scale = args.scale or (4 if task == "upscale" else 1)
    mask = Mask.of(read_mask(args.mask, picture)) if args.mask else None
    recipe = Recipe(scale=scale, mask=mask, pattern=args.pattern, clean=args.clean, keeps_grain=not args.reference)
    if args.score:
        trial = self_trial(picture.pixels, task, scale, recipe)
        return replace(trial, picture=replace(trial.picture, profile=picture.profile)), picture.size[0]
    if task == "inpaint" and not args.mask:
        args.refuse("comparing repairs needs --mask, or --score")
    if task == "demosaic":
        recipe = replace(recipe, demosaic=True, pattern=args.pattern or guessed_pattern(picture))
    trial = Trial(picture, recipe)
    return trial.against(read(args.reference).pixels) if args.reference else trial, picture.size[0]


def region_of(trial: Trial, wanted: Box | None) -> Box:
    whole, mask = bounds(trial.picture.pixels), trial.recipe.mask
    if mask is not None:
        mask.require_size(whole.size)
    if wanted:
        if not wanted.area or wanted.clipped(whole) != wanted:
            raise ValueError(f"The region {tuple(wanted)} is empty or leaves the {whole.right}×{whole.bottom} picture.")
        return wanted
    side = max(int(PANE_SIDE * whole.right / trial.size[0]), 2)
    return whole.around(mask.extent if mask else whole, (side, side))


def compare(args: Namespace) -> int:
    source = args.inputs[0]
    sheet = Path(args.output)
    table = args.csv or sheet.with_suffix(".csv")
    check_apart(sheet, table)
    check_outputs([sheet, table], [source, args.reference, args.mask], args.overwrite)
    task = args.task or ("inpaint" if args.mask else "demosaic" if args.pattern else "upscale")
    for name in args.priors:
        prior_named(name).require(TASKS[task])
    trial, width = trial_from(args, task)
    whole = bounds(trial.picture.pixels)
    wanted = args.region and Box(*args.region).scaled(whole.right / width)
    region = region_of(trial, wanted and (wanted.clipped(whole) if args.score else wanted))
    if region != whole and not wanted:
        print(f"Comparing the region {','.join(map(str, region))}; --region chooses another.", file=sys.stderr)
    trial, found = trial.cropped(region), []
    for result in results(trial, args.priors):
        print(f"{Path(result.prior).name:20} {figures(result)}", file=sys.stderr)
        found.append(result)
    may_replace = always if args.overwrite else never
    export_comparison(sheet, table, source.name, found, trial.truth, trial.picture.profile, may_replace)
    return 0
