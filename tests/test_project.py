"""The docs' examples run, and the layout is what the docs say."""

import ast
import doctest
import graphlib
import importlib
import inspect
import re
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from tiny_models import enlarger, inpainter

import bei_studio as bei
from bei_studio.assets import RESOURCES
from bei_studio.cli import main

ROOT = Path(__file__).parents[1]
LAYERS = [
    {"", "__main__", "cli"},
    {"gui"},
    {"api"},
    {"batch", "compare"},
    {"pipeline"},
    {"files"},
    {"priors"},
    {"scene"},
    {"imaging"},
    {"assets"},
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "bei_studio").rglob("*.py")
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_python_examples(page, photo_file, monkeypatch):
    monkeypatch.chdir(photo_file.parent)
    monkeypatch.setitem(sys.modules, "example", module := types.ModuleType("example"))
    assert blocks(page, "python")
    exec("\n".join(blocks(page, "python")), vars(module))


def test_the_examples_of_outside_models(photo_file, photo, monkeypatch):
    monkeypatch.chdir(photo_file.parent)
    enlarger("my-model.onnx"), inpainter("lama.onnx"), bei.write("mask.png", np.eye(60, 84))
    exec(blocks("docs/models.md", "python")[0], {"bei": bei, "image": photo})
    assert [main(line.split()[1:]) for line in blocks("docs/models.md", "sh")[0].splitlines()] == [0] * 4


def test_command_examples(photo_file, photo, monkeypatch):
    monkeypatch.chdir(photo_file.parent)
    Path("holiday").mkdir()
    for name, pixels in (("holiday/a.jpg", photo), ("mask.png", np.eye(60, 84)), ("mosaic.png", photo[..., 1])):
        bei.write(name, pixels)
    Path("burst").mkdir()
    for shift in range(3):
        bei.write(f"burst/{shift}.png", photo[shift:][:50])
    assert [main(line.split()[1:]) for line in blocks("docs/command.md", "sh")[0].splitlines()] == [0] * 12


@pytest.mark.parametrize("name", ["api", "compare.trials", "priors.bei.posterior", "priors.mrf.recovery"])
def test_docstring_examples(name):
    outcome = doctest.testmod(importlib.import_module(f"bei_studio.{name}"))
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("name", [name for name in bei.__all__ if name != "PRIORS"])
def test_every_public_name_shows_its_signature(name):
    assert inspect.signature(getattr(bei, name)).parameters


def test_the_docs_list_every_prior_with_its_settings():
    rows = re.findall(r"^\| `([\w-]+)` \|.*\| (.*)\|$", (ROOT / "docs/how-it-works.md").read_text(), re.MULTILINE)
    listed = {name: re.findall(r"\w+", settings) for name, settings in rows}
    assert listed == {name: [setting.name for setting in prior.settings] for name, prior in bei.PRIORS.items()}


def imported(source, package):
    """The modules that `source` imports: plainly, with `from`, relatively, or by `import_module` of a literal."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            wanted = {f"{base}.{alias.name}" for alias in node.names if alias.name != "__version__"}
            names |= {name if name in MODULES else base for name in wanted}
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            literals = [argument.value for argument in node.args[:1] if isinstance(argument, ast.Constant)]
            names |= {importlib.util.resolve_name(name, package) for name in literals}
    return names


IMPORTS = {
    name: imported(path.read_text(), name if path.stem == "__init__" else name.rpartition(".")[0])
    for name, path in MODULES.items()
}


@pytest.mark.parametrize(
    "line",
    [
        "import bei_studio.gui",
        "import os, bei_studio.gui as window",
        "from bei_studio import gui",
        "from .. import gui",
        "def f():\n from ..gui import launch",
        "importlib.import_module('bei_studio.gui')",
    ],
)
def test_every_form_of_import_is_seen(line):
    assert "bei_studio.gui" in imported(line, "bei_studio.scene")


def test_imports_point_down_and_only_the_window_knows_qt():
    depths = {name: depth for depth, names in enumerate(LAYERS) for name in names}
    for module, names in IMPORTS.items():
        own = f"{module}.".split(".")[1]
        for top, layer, *_ in (f"{name}.".split(".") for name in names):
            assert top not in ("PySide6", "pyqtgraph") or own == "gui", module
            assert top != "bei_studio" or depths[layer] >= depths[own], (module, layer)
        assert not module.startswith("bei_studio.gui.model") or "PySide6.QtWidgets" not in names, module


def test_there_is_no_import_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) > set(MODULES)


def test_qt_has_built_its_classes_before_any_thread_needs_them():
    script = "import bei_studio.gui.app; from PySide6 import QtGui; assert 'QPdfWriter' in vars(QtGui)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_every_public_name_exists_and_the_networks_are_small():
    assert all(getattr(bei, name) for name in bei.__all__)
    assert [path.stat().st_size < 5e6 for path in (RESOURCES / "networks").iterdir()] == [True] * 6
