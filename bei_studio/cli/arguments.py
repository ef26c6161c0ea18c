"""The command's arguments. This module imports nothing heavy, so that `--help` is instant."""

import argparse
import glob
import math
import re
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from bei_studio import __version__
from bei_studio.files.formats import PROJECT_SUFFIX, WRITABLE
from bei_studio.priors import BASELINES, DEFAULT_COMPARISON, DEFAULT_PRIOR, PRIORS, Setting, load_plugins
from bei_studio.priors.outside import MODEL_SUFFIXES, is_model_file
from bei_studio.scene.choices import (
    FLAW_LIMITS,
    MAX_SCALE,
    MIN_SCALE,
    MOST_EXPOSURE,
    MOST_FRAMES,
    MOST_GAIN,
    PAPERS,
    PATTERNS,
    USUAL_SENSITIVITY,
    USUAL_STRETCH,
)

COMMANDS = {
    "upscale": "enlarge pictures, or whole folders",
    "clean": "take noise, softness and JPEG blocks out of pictures, at their own size",
    "inpaint": "repair pictures, under a mask or where damage is found",
    "demosaic": "develop Bayer mosaics and camera raws, or redo a simple demosaicing",
    "merge": "get true detail from several frames of one view: files, a stack or a video",
    "render": "write the result of a project",
    "compare": "try several priors on one picture",
    "models": "list, add or remove the model files that projects and the window may use",
}
TASKS = {"upscale": "enlarge", "clean": "enlarge", "inpaint": "repair", "demosaic": "demosaic", "merge": "merge"}
SETTING = "setting:"  # before a setting's name among the arguments, where a plug-in's cannot clash with ours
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


BOX = whole_numbers("LEFT,TOP,RIGHT,BOTTOM")


def colour(low: float, high: float) -> Callable[[str], tuple[float, ...]]:
    def parse(text: str) -> tuple[float, ...]:
        values = tuple(map(number(low, high), text.split(",")))
        if len(values) not in (1, 3):
            raise argparse.ArgumentTypeError(f"must be one number, or three as R,G,B, not {text}")
        return values * (3 // len(values))

    return parse


def paper(text: str) -> tuple[float, float]:
    for name, sides in PAPERS.items():
        if name.lower() == text.lower():
            return sides
    raise argparse.ArgumentTypeError(f"must be one of {', '.join(PAPERS)}, not {text}")


def project_path(text: str) -> Path:
    if not text.lower().endswith(PROJECT_SUFFIX):
        raise argparse.ArgumentTypeError(f"a project's name must end in {PROJECT_SUFFIX}, unlike {text}")
    return Path(text)


def matching(word: str) -> list[Path]:
    """The shells of Windows leave wildcards to the program."""
    is_pattern = sys.platform == "win32" and any(mark in word for mark in "*?")
    return [Path(name) for name in (is_pattern and sorted(glob.glob(word.replace("[", "[[]")))) or [word]]  # noqa: PTH207


def prior_name(text: str, names: Collection[str] = PRIORS) -> str:
    if is_model_file(text):
        return str(Path(text).absolute())  # a cluster's workers are in other folders
    if text not in names:
        raise argparse.ArgumentTypeError(
            f"there is no prior named {text!r}; choose from {', '.join(names)}, "
            f"or a model file ({', '.join(MODEL_SUFFIXES)})"
        )
    return text


def prior_names(text: str) -> list[str]:
    return [prior_name(name.strip(), PRIORS | BASELINES) for name in text.split(",")]


def add_size(command: argparse.ArgumentParser) -> None:
    size = command.add_mutually_exclusive_group()
    side = number(1, 10_000_000, int)
    size.add_argument(
        "--scale", type=number(MIN_SCALE, MAX_SCALE), metavar="S", help=f"from {MIN_SCALE} to {MAX_SCALE}"
    )
    size.add_argument("--width", type=side, metavar="W", help="in pixels; the height follows")
    size.add_argument("--height", type=side, metavar="H", help="in pixels; the width follows")
    size.add_argument("--size", type=whole_numbers("WxH"), metavar="WxH", help="exactly")
    size.add_argument("--paper", type=paper, metavar="NAME", help=f"to cover at --dpi or 300: {', '.join(PAPERS)}")


def add_cleaning(group: argparse._ActionsContainer) -> None:
    tip = "how much noise, softness and compression to undo, from 0 to 1 (default: 1 to enlarge or clean, else 0)"
    group.add_argument("--clean", type=number(0, 1), metavar="AMOUNT", help=tip)


def add_recipe(command: argparse.ArgumentParser) -> None:
    """An option that is not given is None, so that a project's own choice can stand."""
    switch: dict[str, Any] = {"action": "store_true", "default": None}
    look = command.add_argument_group("look")
    tip = f"the method: {', '.join(PRIORS)}, or a model file (default: {DEFAULT_PRIOR})"
    look.add_argument("--prior", type=prior_name, help=tip)
    add_cleaning(look)
    tip = "from 0, the faithful scene, to 1, a model file's (default: 1)"
    look.add_argument("--detail", type=number(0, 1), metavar="AMOUNT", help=tip)
    tip = "let a model file change colour and tone"
    look.add_argument("--no-pin", dest="pin", action="store_false", default=None, help=tip)
    look.add_argument("--blur", type=number(0, 4), help="recapture blur in input pixels; 0 is sharpest")
    look.add_argument("--noise", type=number(0, 1), help="grain to add, with white at 1")
    look.add_argument("--wrap", **switch, help="the picture is a tile whose opposite sides meet")
    framing = command.add_argument_group("framing")
    framing.add_argument("--crop", type=BOX, metavar="L,T,R,B", help="in the source's pixels")
    framing.add_argument("--flip", **switch, help="mirror left and right, before rotating")
    framing.add_argument(
        "--rotate", type=number(-360, 360), metavar="DEGREES", help="clockwise; no corner is left empty"
    )
    tone = command.add_argument_group("tone")
    tone.add_argument(
        "--exposure", type=number(-MOST_EXPOSURE, MOST_EXPOSURE), metavar="STOPS", help="more or less light"
    )
    tone.add_argument("--balance", type=colour(1 / MOST_GAIN, MOST_GAIN), metavar="R,G,B", help="gains for the light")
    for end in ("black", "white"):
        tone.add_argument(f"--{end}", type=colour(0, 1), metavar="X", help=f"the value, or R,G,B, that becomes {end}")
    file = command.add_argument_group("file")
    file.add_argument("--quality", type=number(1, 100, int), help="compress with loss, from 1 to 100")
    file.add_argument("--dpi", type=number(2, 65535), help="the resolution to state (default: keep the print size)")
    file.add_argument("--strip", **switch, help="leave out location and other metadata")
    file.add_argument("--first-frame", **switch, help="leave out all other frames or pages")
    tip = "save a project too; it holds the whole original, whatever is cropped, repaired or stripped"
    file.add_argument("--save-project", type=project_path, metavar="FILE.bei", help=tip)
    tip = "save the edges' blur, orientation and contrast, and the uncertainty, as a float TIFF too"
    file.add_argument("--maps", type=Path, metavar="FILE.tif", help=tip)
    advanced = command.add_argument_group("advanced (each is chosen from the picture unless given)")
    for option, most, tip in (
        ("--softness", FLAW_LIMITS["softness"], "the picture's blur in pixels, beyond a sharp one's"),
        ("--capture-blur", 4, "the camera's least blur in pixels; a sharp picture has 0.33"),
        ("--capture-noise", FLAW_LIMITS["noise"], "the picture's noise, with white at 1"),
        ("--compression", FLAW_LIMITS["compression"], "0.2 for JPEG quality 90, 1 for 50, 2 for 25"),
    ):
        advanced.add_argument(option, type=number(0, most), metavar="X", help=tip)
    for setting in dict.fromkeys(setting for prior in PRIORS.values() for setting in prior.settings):
        add_setting(advanced, setting)


def add_setting(group: argparse._ActionsContainer, setting: Setting) -> None:
    users = [prior.name for prior in PRIORS.values() if setting in prior.settings]
    kind = number(setting.low, setting.high, int if setting.whole else float)
    tip = f"{setting.help} ({', '.join(users)})".replace("%", "%%")
    name = setting.name.rstrip("_").replace("_", "-")
    for option in (f"--{name}", f"--{users[0]}-{name}"):  # a plug-in may have chosen a name that is taken
        with suppress(argparse.ArgumentError):
            group.add_argument(option, dest=SETTING + setting.name, type=kind, metavar="X", help=tip)
            return


def parser() -> argparse.ArgumentParser:
    load_plugins()
    top = argparse.ArgumentParser(
        prog="bei-studio",
        usage="%(prog)s [FILE]\n       %(prog)s COMMAND ...",
        description="Enlarge, clean, repair and demosaic pictures. With no command, opens the window.",
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    choices = top.add_subparsers(dest="command", required=True, metavar="COMMAND", prog="bei-studio")
    for name, summary in COMMANDS.items():
        command = choices.add_parser(name, help=summary, description=summary[0].upper() + summary[1:])
        if name == "models":
            command.add_argument("--add", nargs="+", default=(), metavar="FILE", help="the file stays where it is")
            command.add_argument("--remove", nargs="+", default=(), metavar="FILE", help="forget it, but keep the file")
            continue
        takes_many, many = name not in ("render", "compare"), name not in ("merge", "render", "compare")
        command.set_defaults(
            refuse=command.error,
            mask=None,
            pattern=None,
            simulate=None,
            format=None,
            scheduler=None,
            like=None,
            dump_size=None,
        )
        command.add_argument("inputs", type=matching, nargs="+" if takes_many else 1, metavar="IN")
        command.add_argument(
            "-o", "--output", required=True, metavar="OUT", help="a file, or a folder" if many else "a file"
        )
        command.add_argument("--overwrite", action="store_true", help="replace results that exist; never an input")
        if name in ("inpaint", "compare"):
            damage = command.add_mutually_exclusive_group(required=name == "inpaint")
            damage.add_argument("--mask", type=Path, help="light or painted where damaged")
        if name == "inpaint":
            add_repair(command, damage)
        if name in ("demosaic", "merge", "compare"):
            command.add_argument(
                "--pattern", type=str.upper, choices=PATTERNS, help="of a mosaic (default: the raw's own, or a guess)"
            )
        if name == "demosaic":
            command.add_argument(
                "--simulate", action="store_true", default=None, help="filter a colour picture first, and score it"
            )
        if many:
            command.add_argument(
                "--format", type=str.lower, choices=FORMATS, help="in a folder (default: each file's own)"
            )
            command.add_argument(
                "--scheduler", metavar="ADDRESS", help="run on a Dask cluster that sees the same files"
            )
        if takes_many:
            add_batch_inputs(command)
        if name == "merge":
            add_burst(command)
        if name == "compare":
            add_comparison(command)
        else:
            add_size(command)
            add_recipe(command)
    return top


def add_repair(command: argparse.ArgumentParser, damage: argparse._ActionsContainer) -> None:
    tip = "find dust, hairs, scratches and cracks"
    damage.add_argument("--find-damage", action="store_const", const=USUAL_SENSITIVITY, help=tip)
    tip = f"of finding, from 0 to 1 (default: {USUAL_SENSITIVITY})"
    command.add_argument("--sensitivity", type=number(0, 1), metavar="X", help=tip)
    tip = "leave the fill smooth, which is nearer the truth but shows"
    command.add_argument("--no-grain", dest="keeps_grain", action="store_false", default=None, help=tip)


def add_burst(command: argparse.ArgumentParser) -> None:
    tip = "the frame whose view and metadata the result has (default: 1)"
    command.add_argument("--reference", type=number(1, MOST_FRAMES, int), metavar="N", help=tip)
    video = command.add_argument_group("a stretch of a video")
    video.add_argument("--start", type=number(0, 1e6), metavar="SECONDS", help="default: 0")
    video.add_argument("--frames", type=number(2, MOST_FRAMES, int), metavar="N", help=f"default: {USUAL_STRETCH}")


def add_batch_inputs(command: argparse.ArgumentParser) -> None:
    tip = "borrow a project's settings, but not its crop, turn and repairs"
    command.add_argument("--like", type=Path, metavar="FILE.bei", help=tip)
    dump = command.add_argument_group("files with no header")
    dump.add_argument("--dump-size", type=whole_numbers("WxH"), metavar="WxH", help="in pixels")
    dump.add_argument("--dump-depth", type=number(8, 16, int), default=8, metavar="BITS", help="default: %(default)s")
    dump.add_argument("--dump-pattern", type=str.upper, choices=PATTERNS, help="if it is a mosaic")


def add_comparison(command: argparse.ArgumentParser) -> None:
    add_cleaning(command)
    command.add_argument("--priors", type=prior_names, default=DEFAULT_COMPARISON, metavar="A,B,C")
    command.add_argument(
        "--task", choices=("upscale", "inpaint", "demosaic"), help="default: what the other arguments imply"
    )
    command.add_argument(
        "--scale", type=number(MIN_SCALE, MAX_SCALE), metavar="S", help="default: 4 to upscale, else 1"
    )
    truth = command.add_mutually_exclusive_group()
    truth.add_argument("--reference", type=Path, metavar="FILE", help="the true picture, to score against")
    truth.add_argument("--score", action="store_true", help="spoil the picture first, and score against it")
    command.add_argument("--region", type=BOX, metavar="L,T,R,B", help="in input pixels")
    command.add_argument("--csv", type=Path, metavar="FILE", help="default: beside the sheet")
