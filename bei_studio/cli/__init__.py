"""The command. Exit 0 on success, 1 if any file failed, 2 on wrong usage. Messages and progress go to stderr."""

import gc
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from bei_studio.cli.arguments import COMMANDS, parser
from bei_studio.priors import load_plugins

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    # A word that is no file and looks like none is a mistyped command, and gets the usage.
    if not words or (words[0] not in COMMANDS and not words[0].startswith("-") and looks_like_a_file(words[0])):
        from bei_studio.gui import launch

        load_plugins()
        return launch([Path(word) for word in words])
    args = parser().parse_args(words)
    from bei_studio.cli.commands import run

    if arguments is None:  # being told to end should clear up as Ctrl+C does
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return run(args)
    except (ValueError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to go on.", file=sys.stderr)
        return INTERRUPTED
    finally:
        gc.freeze()  # or leaving would take a tenth of a second to go through them all


def looks_like_a_file(word: str) -> bool:
    return bool(Path(word).suffix) or Path(word).exists()
