"""Builds the bundle for this system into dist/. It runs with no Python installed."""

import ast
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import PyInstaller.__main__
import pyvips

HERE = Path(__file__).parent
ROOT = HERE.parent
LICENCE_WORDS = ("licen", "copying", "notice")
COMMON_LICENCES = Path("/usr/share/common-licenses")


def collected_files() -> list[Path]:
    """Where everything in the bundle came from."""
    lists = [
        ast.literal_eval((ROOT / "build/bei-studio" / name).read_text())[-1]
        for name in ("COLLECT-00.toc", "PYZ-00.toc")
    ]
    return [Path(source) for entries in lists for _, source, _ in entries]


def copy_licences(folder: Path) -> None:
    files = collected_files()
    folder.mkdir()
    shutil.copy(ROOT / "LICENSE", folder / "BEI Studio.txt")
    shutil.copytree(HERE / "licences", folder, dirs_exist_ok=True)
    for python_licence in Path(sys.base_prefix).glob(
        "**/python3*/LICENSE.txt" if sys.platform != "win32" else "LICENSE.txt"
    ):
        shutil.copy(python_licence, folder / "Python.txt")
    for distribution in metadata.distributions():
        own = {Path(str(file.locate())): file for file in distribution.files or ()}
        if own.keys() & set(files):
            for path, file in own.items():
                if path.name == "METADATA" or (
                    any(word in str(file).lower() for word in LICENCE_WORDS) and "py" not in path.suffix
                ):
                    (folder / distribution.name).mkdir(exist_ok=True)
                    shutil.copy(path, folder / distribution.name / "-".join(file.parts[1:]))
    if shutil.which("dpkg"):
        patterns = [f"*/{path.name}" for path in files if path.parts[1:2] in (("lib",), ("usr",))]
        owners = subprocess.run(["dpkg", "--search", *patterns], capture_output=True, text=True).stdout
        for package in {line.split(":")[0] for line in owners.splitlines()}:
            for notice in Path("/usr/share/doc", package).glob("copyright"):
                shutil.copy(notice, folder / f"{package}.txt")
        shutil.copytree(COMMON_LICENCES, folder / COMMON_LICENCES.name)  # those notices refer to these


def main() -> None:
    (ROOT / "build").mkdir(exist_ok=True)
    pyvips.Image.svgload(str(ROOT / "resources/icon.svg"), scale=8).pngsave(str(ROOT / "build/icon.png"))
    places = ["--distpath", str(ROOT / "dist"), "--workpath", str(ROOT / "build")]
    PyInstaller.__main__.run([str(HERE / "bei-studio.spec"), "--noconfirm", "--log-level", "WARN", *places])
    folder = ROOT / ("dist/BEI Studio.app/Contents/Resources" if sys.platform == "darwin" else "dist/bei-studio")
    copy_licences(folder / "licences")
    if sys.platform == "linux":
        for path in (HERE / "bei-studio.desktop", HERE / "add-to-desktop", ROOT / "resources/icon.svg"):
            shutil.copy(path, folder)
        shutil.make_archive(str(ROOT / "dist/bei-studio-linux"), "gztar", folder.parent, folder.name)


if __name__ == "__main__":
    main()
