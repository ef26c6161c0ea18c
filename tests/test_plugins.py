"""Priors from other packages. Each runs in a process of its own, as plug-ins are loaded once."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import bei_studio as bei
from bei_studio.priors import FINENESS, LAMBDA, PRIORS, Prior
from bei_studio.priors.mrf import Mrf

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples/plugin"
HEAD = "from bei_studio.priors import Prior, Setting\n"
BROKEN = {
    "raising": ("raise RuntimeError('no licence')", "no licence"),
    "leaving": ("raise SystemExit(3)", "SystemExit"),
    "wrong": ("PRIOR = 5", "must be a Prior"),
    "taken": (HEAD + "PRIOR = Prior('learned', 'Mine', '', '.mrf:Huber')", "is taken"),
    "hollow": (HEAD + "PRIOR = Prior('hollow', 'Hollow', '', 'nowhere:Model')", "no model"),
}


@pytest.fixture
def python(photo_file):
    """Runs Python where the example is installed, and other packages given as a name and a source."""
    site = photo_file.parent

    def run(*words, **packages):
        project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
        [(group, entries)] = project["entry-points"].items()
        for name, source in packages.items():
            (site / f"{name}.py").write_text(source)
            entries[name] = f"{name}:PRIOR"
        (record := site / "bei_geman-1.0.dist-info").mkdir(exist_ok=True)
        (record / "METADATA").write_text("Name: bei-geman\nVersion: 1.0\n")
        (record / "entry_points.txt").write_text("\n".join([f"[{group}]", *map(" = ".join, entries.items())]))
        path = os.pathsep.join(map(str, (ROOT, EXAMPLE, site)))
        line = [sys.executable, *words]
        return subprocess.run(line, cwd=site, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)

    return run


def test_the_example_is_a_prior_with_options_and_broken_plug_ins_are_named(python, photo, tmp_path):
    line = "-m bei_studio upscale photo.png -o out.png --scale 2 --prior geman --knee 0.3 --fineness 2"
    done = python(*line.split(), **{name: source for name, (source, _) in BROKEN.items()})
    assert done.returncode == 0 and "Traceback" not in done.stderr
    assert all(
        len(re.findall(f"plug-in {name} .*skipped.*{why}", done.stderr)) == 1 for name, (_, why) in BROKEN.items()
    )
    script = """
import bei_geman, bei_studio as bei
assert bei.PRIORS["geman"] is bei_geman.PRIOR
image, made = bei.read("photo.png").pixels, bei.read("out.png").pixels
print([(bei.upscale(image, 2, prior="geman", knee=knee, fineness=2) == made).all().item() for knee in (0.3, 0.01)])
"""
    assert python("-c", script).stdout.strip() == "[True, False]"


def test_a_setting_may_have_the_name_of_an_option_and_a_model_may_fail_late(python):
    settings = "(Setting('scale', 'Scale', '100% of it', 0, 1),)"
    packages = {"late": HEAD + f"PRIOR = Prior('late', 'Late', '', 'late:Missing', {settings})"}
    assert re.search(r"--late-scale X\s+100% of it", python("-m", "bei_studio", "upscale", "-h", **packages).stdout)
    line = "-m bei_studio upscale photo.png -o out.png --scale 2 --prior late --late-scale 0.5"
    done = python(*line.split(), **packages)
    assert done.returncode == 1 and "The late prior is broken (AttributeError" in done.stderr


def test_the_manual_shows_the_example_as_it_is():
    page = (ROOT / "docs/models.md").read_text()
    assert all((EXAMPLE / name).read_text() in page for name in ("bei_geman/__init__.py", "bei_geman/model.py"))


class Quadratic(Mrf):
    def choose(self, lambda_=0.01):
        self.width = lambda_

    def penalty(self, energy):
        return energy.sum() / self.width

    def weight(self, energy):
        return np.full_like(energy, 2 / self.width)


def test_a_program_may_add_a_row_to_the_table(monkeypatch):
    monkeypatch.setitem(PRIORS, "own", Prior("own", "Own", "Smooth.", f"{__name__}:Quadratic", (LAMBDA, FINENESS)))
    assert bei.upscale(np.eye(16), 2, prior="own", lambda_=0.1).shape == (32, 32)
