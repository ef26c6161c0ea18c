"""The window. Nothing outside this package imports Qt."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

# PySide builds its classes on first use, and crashes if the window and the renderer get to one at the same time.
# It reads this as it is imported.
os.environ["PYSIDE6_OPTION_LAZY"] = "0"


def launch(paths: Sequence[Path]) -> int:
    # Qt aborts the process if it finds no display or library, so say it in words first.
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        print("There is no display to open the window on; see bei-studio --help for the commands.", file=sys.stderr)
        return 1
    try:
        from bei_studio.gui.app import run
    except ImportError as error:
        print(f"The window needs a library that is missing: {error}", file=sys.stderr)
        return 1
    return run(paths)
