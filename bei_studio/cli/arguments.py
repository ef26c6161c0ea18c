"""The command's arguments. This module imports nothing heavy, so that `--help` is instant."""

import argparse
import math
import re
from collections.abc import Callable
from pathlib import Path

from bei_studio import __version__
from bei_studio.files.formats import WRITABLE
from bei_studio.priors import BASELINES, DEFAULT_COMPARISON, DEFAULT_PRIOR, PRIORS, SETTINGS
from bei_studio.scene.choices import MAX_SCALE, MIN_SCALE, PATTERNS

COMMANDS = {
    "upscale": "enlarge pictures, or whole folders",
    "inpaint": "repair a picture under a mask",
    "demosaic": "develop Bayer mosaics and camera raws",
    "compare": "try several priors on one picture",
}
FORMATS = [suffix[1:] for format in WRITABLE for suffix in format.suffixes[:2]]


def number(low: float, high: float, kind: type = float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(
                f"must be a {'whole ' * (kind is int)}number from {low:g} to {high:g}, not {text}"
            )
        return value

    return parse


def whole_numbers(form: str) -> Callable[[str], tuple[int, ...]]:
    def parse(text: str) -> tuple[int, ...]:
        parts = re.split("[xX×,]", text)
        if len(parts) != len(re.split("[x,]", form)) or not all(part.strip().isdecimal() for part in parts):
            raise argparse.ArgumentTypeError(f"must be {form} in whole pixels, not {text}")
        if not all(map(int, parts[-2:])):
            raise argparse.ArgumentTypeError(f"must be at least one pixel each way, not {text}")
        return tuple(map(int, parts))

    return parse


def prior_names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name not in PRIORS | BASELINES:
            raise argparse.ArgumentTypeError(
                f"there is no prior named {name!r}; choose from {', '.join(PRIORS | BASELINES)}"
            )
    return names


def add_size(command: argparse.ArgumentParser, required: bool) -> None:
    size = command.add_mutually_exclusive_group(required=required)
    side = number(1, 10_000_000, int)
    size.add_argument(
        "--scale", type=number(MIN_SCALE, MAX_SCALE), metavar="S", help=f"from {MIN_SCALE} to {MAX_SCALE}"
    )
    size.add_argument("--width", type=side, metavar="W", help="in pixels; the height follows")
    size.add_argument("--height", type=side, metavar="H", help="in pixels; the width follows")
    size.add_argument("--size", type=whole_numbers("WxH"), metavar="WxH", help="exactly")


def add_recipe(command: argparse.ArgumentParser) -> None:
    look = command.add_argument_group("look")
    look.add_argument("--prior", choices=PRIORS, default=DEFAULT_PRIOR, help="the method (default: %(default)s)")
    look.add_argument("--blur", type=number(0, 4), help="recapture blur in input pixels; 0 is sharpest")
    look.add_argument("--noise", type=number(0, 1), default=0.0, help="grain to add, with white at 1")
    look.add_argument("--wrap", action="store_true", help="the picture is a tile whose opposite sides meet")
    file = command.add_argument_group("file")
    file.add_argument("--quality", type=number(1, 100, int), help="compress with loss, from 1 to 100")
    file.add_argument("--dpi", type=number(2, 65535), help="the resolution to state (default: keep the print size)")
    file.add_argument("--strip", action="store_true", help="leave out location and other metadata")
    file.add_argument("--first-frame", action="store_true", help="leave out all other frames or pages")
    advanced = command.add_argument_group("advanced (each is chosen from the picture unless given)")
    advanced.add_argument("--capture-blur", type=number(0, 4), metavar="X", help="the camera's least blur, in pixels")
    advanced.add_argument("--capture-noise", type=number(0, 1), metavar="X", help="the picture's noise (MRF priors)")
    for name, setting in SETTINGS.items():
        users = ", ".join(prior.name for prior in PRIORS.values() if setting in prior.settings)
        kind = number(setting.low, setting.high, int if setting.whole else float)
        advanced.add_argument(
            f"--{name.rstrip('_')}", dest=name, type=kind, metavar="X", help=f"{setting.help} ({users})"
        )


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="bei-studio",
        usage="%(prog)s [FILE]\n       %(prog)s COMMAND ...",
        description="Enlarge, repair and demosaic pictures. With no command, opens the window.",
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    choices = top.add_subparsers(dest="command", required=True, metavar="COMMAND", prog="bei-studio")
    for name, summary in COMMANDS.items():
        command = choices.add_parser(name, help=summary, description=summary[0].upper() + summary[1:])
        many = name in ("upscale", "demosaic")
        command.set_defaults(refuse=command.error, mask=None, pattern=None, simulate=False, format=None, scheduler=None)
        command.add_argument("inputs", type=Path, nargs="+" if many else 1, metavar="IN")
        command.add_argument(
            "-o", "--output", required=True, metavar="OUT", help="a file, or a folder" if many else "a file"
        )
        command.add_argument("--overwrite", action="store_true", help="replace results that exist; never an input")
        if name in ("inpaint", "compare"):
            command.add_argument("--mask", type=Path, required=name == "inpaint", help="light or painted where damaged")
        if name in ("demosaic", "compare"):
            command.add_argument(
                "--pattern", type=str.upper, choices=PATTERNS, help="default: the raw's own, or a guess"
            )
        if name == "demosaic":
            command.add_argument("--simulate", action="store_true", help="filter a colour picture first, and score it")
        if many:
            command.add_argument(
                "--format", type=str.lower, choices=FORMATS, help="in a folder (default: each file's own)"
            )
            command.add_argument(
                "--scheduler", metavar="ADDRESS", help="run on a Dask cluster that sees the same files"
            )
        if name == "compare":
            add_comparison(command)
        else:
            add_size(command, required=name == "upscale")
            add_recipe(command)
    return top


def add_comparison(command: argparse.ArgumentParser) -> None:
    command.add_argument("--priors", type=prior_names, default=DEFAULT_COMPARISON, metavar="A,B,C")
    command.add_argument("--task", choices=list(COMMANDS)[:3], help="default: what the other arguments imply")
    command.add_argument(
        "--scale", type=number(MIN_SCALE, MAX_SCALE), metavar="S", help="default: 4 to upscale, else 1"
    )
    truth = command.add_mutually_exclusive_group()
    truth.add_argument("--reference", type=Path, metavar="FILE", help="the true picture, to score against")
    truth.add_argument("--score", action="store_true", help="spoil the picture first, and score against it")
    command.add_argument(
        "--region", type=whole_numbers("LEFT,TOP,RIGHT,BOTTOM"), metavar="L,T,R,B", help="in input pixels"
    )
    command.add_argument("--csv", type=Path, metavar="FILE", help="default: beside the sheet")
