"""Somebody's model file as a prior. Like the table, this module imports nothing heavy."""

from __future__ import annotations  # or `inspect.signature` would look for names that only mypy imports

import functools
import hashlib
import os
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from bei_studio.priors.prior import Prior, Settings

if TYPE_CHECKING:
    from bei_studio.priors.outside.enlarging import Enlarging
    from bei_studio.priors.outside.network import Network
    from bei_studio.scene.observation import Observation
    from bei_studio.scene.tile import FillingModel

MODEL_SUFFIXES = (".onnx", ".safetensors", ".pth", ".pt", ".ckpt")
WEIGHTS_BESIDE = (".data", "_data")  # after an ONNX file's name, where exporters put its weights
LOADING = threading.Lock()
_digests: dict[Path, tuple[object, str]] = {}  # each file's last, with its times and sizes then


class Credit(NamedTuple):
    """How projects and metadata name a model file. It holds no path."""

    name: str
    sha256: str


def is_model_file(name: object) -> bool:
    return isinstance(name, str | os.PathLike) and os.fspath(name).lower().endswith(MODEL_SUFFIXES)


@dataclass(frozen=True)
class ModelFile(Prior):
    """Its name is its path. Its plain and cleaned sides are those of `learned`."""

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> ModelFile:
        return cls(
            os.fspath(path),
            Path(path).stem,
            "Your own model. It may invent detail.",
            ".learned:Learned",
            cleaner=".learned:Restoring",
            reads_capture=False,
            demosaics=False,
            merges=False,
        )

    @property
    def path(self) -> Path:
        return Path(self.name).absolute()

    @property
    def files(self) -> list[Path]:
        return [self.path, *filter(os.path.isfile, (Path(f"{self.path}{end}") for end in WEIGHTS_BESIDE))]

    @property
    def digest(self) -> str:
        """SHA-256 of the content; empty if that cannot be read. A file that goes away while in use keeps its own."""
        with suppress(OSError):
            stamp = [(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in map(os.stat, self.files)]
            if self.path.is_file() and _digests.get(self.path, (None,))[0] != stamp:
                whole = hashlib.sha256()
                for path in self.files:
                    with path.open("rb") as file:
                        hashlib.file_digest(file, lambda: whole)
                _digests[self.path] = stamp, whole.hexdigest()
        return _digests.get(self.path, (None, ""))[1]

    @property
    def credit(self) -> Credit:
        return Credit(self.path.name, self.digest)

    @property
    def network(self) -> Network:
        """The first look loads and measures it. Raises ValueError, with the cause, if it cannot be used."""
        digest = self.digest
        with LOADING:
            return loaded(ModelFile.at(self.path), digest)

    def can(self, task: str) -> bool:
        return task in ("enlarge", "repair") and self.network.takes_mask == (task == "repair")

    def require(self, task: str) -> None:
        if not self.can(task):
            own = "repairs" if self.network.takes_mask else "enlarges or cleans"
            raise ValueError(f"The model {self.path.name} cannot {task}, since it is one that {own}.")

    def enlarger_for(self, observation: Observation, pins: bool) -> Enlarging | None:
        from bei_studio.priors.outside.enlarging import Enlarging

        return Enlarging(self.network, observation, pins) if self.can("enlarge") else None

    def filler_for(self, observation: Observation, settings: Settings) -> FillingModel:
        from bei_studio.priors.outside.inpainting import Inpainting

        self.require("repair")
        return Inpainting(self.network)


@functools.lru_cache(6)  # as many as Compare has panes
def loaded(model: ModelFile, digest: str) -> Network:
    from bei_studio.priors.outside import measuring, onnx_files, torch_files
    from bei_studio.priors.outside.network import Unusable

    path = model.path
    if not digest:
        raise Unusable(path.name, "it cannot be read" if path.exists() else f"there is no such file in {path.parent}")
    network = (onnx_files if path.suffix.lower() == ".onnx" else torch_files).opened(path)
    return measuring.measured(replace(network, file_bytes=sum(file.stat().st_size for file in model.files)))
