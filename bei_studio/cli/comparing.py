"""The `compare` command."""

import sys
from argparse import Namespace
from pathlib import Path

from bei_studio.compare.sheets import check_apart, export_comparison, figures
from bei_studio.compare.trials import Trial, referenced, results, self_trial
from bei_studio.files.atomic import always, identity, never
from bei_studio.files.developing import developed
from bei_studio.files.picture import Picture
from bei_studio.files.reading import decode, read, read_mask
from bei_studio.imaging.boxes import Box
from bei_studio.imaging.pixels import extent
from bei_studio.priors import DEFAULT_PRIOR
from bei_studio.scene.bayer import as_mosaic, likely_patterns, observe_mosaic
from bei_studio.scene.camera import output_size
from bei_studio.scene.observation import Observation

PANE_SIDE = 2048  # output pixels; of a larger result, a sheet shows the middle


def trial_from(args: Namespace, picture: Picture, task: str) -> Trial:
    scale = args.scale or (4 if task == "upscale" else 1)
    if args.score:
        return self_trial(picture.pixels, task, scale, args.pattern or "RGGB")
    if task == "demosaic":
        mosaic = as_mosaic(picture.pixels)
        own = picture.sensor.pattern if picture.sensor else likely_patterns(mosaic)[0]
        observation = observe_mosaic(mosaic, args.pattern or own)
    elif task == "inpaint" and not args.mask:
        args.refuse("comparing repairs needs --mask, or --score")
    else:
        observation = Observation(picture.pixels, read_mask(args.mask, picture) if args.mask else None)
    if args.reference:
        return referenced(observation, read(args.reference).pixels)
    return Trial(observation, output_size(observation.box.size, scale))


def region_of(trial: Trial, wanted: Box | None) -> Box:
    whole, missing = trial.observation.box, trial.observation.missing
    if wanted:
        if not wanted.area or wanted.clipped(whole) != wanted:
            raise ValueError(f"The region {tuple(wanted)} is empty or leaves the {whole.right}×{whole.bottom} picture.")
        return wanted
    side = max(int(PANE_SIDE * whole.right / trial.size[0]), 2)
    return whole.around(extent(missing[..., 0]) if missing is not None and missing.any() else whole, (side, side))


def compare(args: Namespace) -> int:
    source = args.inputs[0]
    sheet = Path(args.output)
    table = args.csv or sheet.with_suffix(".csv")
    check_apart(sheet, table)
    for target in (sheet, table):
        if identity(target) and identity(target) in map(identity, filter(None, (source, args.reference, args.mask))):
            raise ValueError(f"Cannot write {target}: it is one of the inputs.")
        if target.exists() and not args.overwrite:
            raise FileExistsError(f"{target} exists already; pass --overwrite to replace it.")
    picture = decode(source)
    task = args.task or ("inpaint" if args.mask else "demosaic" if args.pattern else "upscale")
    if task != "demosaic" or args.score:
        picture = developed(picture, DEFAULT_PRIOR, {})
    trial = trial_from(args, picture, task)
    wanted = args.region and Box(*args.region).scaled(trial.observation.box.right / picture.size[0])
    region = region_of(trial, wanted and (wanted.clipped(trial.observation.box) if args.score else wanted))
    if region != trial.observation.box and not wanted:
        print(f"Comparing the region {','.join(map(str, region))}; --region chooses another.", file=sys.stderr)
    trial, found = trial.cropped(region), []
    for result in results(trial, args.priors):
        if picture.sensor:
            picture.sensor.develop(result.pixels)
        print(f"{result.prior:21}{figures(result)}", file=sys.stderr)
        found.append(result)
    export_comparison(
        sheet, table, source.name, found, trial.truth, picture.profile, always if args.overwrite else never
    )
    return 0
