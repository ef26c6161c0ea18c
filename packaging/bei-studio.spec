# The PyInstaller recipe for Linux, Windows and macOS. `python packaging/bundle.py` runs it.
import os
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from bei_studio import __version__
from bei_studio.files.formats import READABLE_SUFFIXES

here = Path(SPECPATH)
icon = str(here.parent / "build/icon.png")
analysis = Analysis(
    [str(here / "launcher.py")],
    pathex=[str(here.parent)],
    datas=[(str(here.parent / "resources"), "bei_studio/resources"), *collect_data_files("pyqtgraph", subdir="colors")],
    hiddenimports=[*collect_submodules("bei_studio"), *collect_submodules("imagecodecs"), "_cffi_backend"],
    # The HEIC, JPEG XL and video extras are under the GPL.
    excludes=["pillow_heif", "pillow_jxl", "av", "distributed", "dask", "tkinter", "matplotlib", "torch", "spandrel", "safetensors", "cv2", "readline"],
    module_collection_mode={"bei_studio": "py"},  # Numba finds its cache by the source files
)
if sys.platform == "win32":
    # ONNX Runtime and Numba need the Visual C++ runtime, which a fresh Windows lacks. Wheels bring older copies of
    # it, and whichever loads first serves all, so every copy becomes the building machine's.
    system = Path(os.environ["SYSTEMROOT"], "System32")
    runtime = {"msvcp140.dll", "msvcp140_1.dll", "msvcp140_2.dll", "vcruntime140.dll", "vcruntime140_1.dll"}
    places = runtime | {place for place, *_ in analysis.binaries if Path(place).name.lower() in runtime}
    analysis.binaries = [entry for entry in analysis.binaries if entry[0] not in places]
    analysis.binaries += [(place, str(system / Path(place).name), "BINARY") for place in {p.lower(): p for p in places}.values()]
parts = PYZ(analysis.pure), analysis.scripts
programs = [EXE(*parts, exclude_binaries=True, name="bei-studio", icon=icon)]
if sys.platform != "linux":  # there a program has a console or has none, so the window gets one of its own
    programs.append(EXE(*parts, exclude_binaries=True, name="BEI Studio", icon=icon, console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="bei-studio")
if sys.platform == "darwin":
    pictures = {
        "CFBundleTypeName": "Picture",
        "CFBundleTypeRole": "Editor",
        "LSHandlerRank": "Alternate",
        "CFBundleTypeExtensions": [suffix[1:] for suffix in READABLE_SUFFIXES],
    }
    plist = {"CFBundleExecutable": "BEI Studio", "CFBundleDocumentTypes": [pictures], "NSHighResolutionCapable": True}
    BUNDLE(folder, name="BEI Studio.app", icon=icon, version=__version__, bundle_identifier="studio.bei", info_plist=plist)
