"""The docs' examples run, and the layout is what the docs say."""

import ast
import doctest
import importlib
import re
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import bei_studio as bei
from bei_studio.assets import RESOURCES
from bei_studio.cli import main

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"__main__", "cli"},
    {"gui"},
    {"batch", "planning", "jobs"},
    {"compare", "sheets", "scores", "posterior"},
    {"saving", "recipe", "tasks"},
    {"files"},
    {"priors"},
    {"scene"},
    {"assets"},
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/architecture.md"])
def test_python_examples(page, photo_file, monkeypatch):
    monkeypatch.chdir(photo_file.parent)
    monkeypatch.setitem(sys.modules, "example", module := types.ModuleType("example"))
    assert blocks(page, "python")
    try:
        exec("\n".join(blocks(page, "python")), vars(module))
    finally:
        bei.PRIORS.pop("geman", None)


def test_command_examples(photo_file, photo, monkeypatch):
    monkeypatch.chdir(photo_file.parent)
    Path("holiday").mkdir()
    for name, pixels in (("holiday/a.jpg", photo), ("mask.png", np.eye(60, 84)), ("mosaic.png", photo[..., 1])):
        bei.write(name, pixels)
    assert [main(line.split()[1:]) for line in blocks("docs/command.md", "sh")[0].splitlines()] == [0] * 6


@pytest.mark.parametrize("name", ["tasks", "compare.trials", "priors.bei.posterior", "priors.mrf.recovery"])
def test_docstring_examples(name):
    outcome = doctest.testmod(importlib.import_module(f"bei_studio.{name}"))
    assert outcome.attempted and not outcome.failed


def test_the_docs_list_every_prior_with_its_settings():
    rows = re.findall(r"^\| `([\w-]+)` \|.*\| (.*)\|$", (ROOT / "docs/how-it-works.md").read_text(), re.MULTILINE)
    listed = {name: re.findall(r"\w+", settings) for name, settings in rows}
    assert listed == {name: [setting.name for setting in prior.settings] for name, prior in bei.PRIORS.items()}


def test_imports_point_down_and_only_the_window_knows_qt():
    depths = {name: depth for depth, names in enumerate(LAYERS) for name in names}
    for path in set((ROOT / "bei_studio").rglob("*.py")) - {ROOT / "bei_studio/__init__.py"}:
        own = path.relative_to(ROOT / "bei_studio").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            top, _, rest = node.module.partition(".") if isinstance(node, ast.ImportFrom) else ("", "", "")
            assert top != "PySide6" or own == "gui", path
            assert top != "bei_studio" or not rest or depths[rest.split(".")[0]] >= depths[own], (path, rest)


def test_qt_has_built_its_classes_before_any_thread_needs_them():
    script = "import bei_studio.gui.app; from PySide6 import QtGui; assert 'QPdfWriter' in vars(QtGui)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_every_public_name_exists_and_the_networks_are_small():
    assert all(getattr(bei, name) for name in bei.__all__)
    assert [path.stat().st_size < 5e6 for path in (RESOURCES / "networks").iterdir()] == [True] * 3
