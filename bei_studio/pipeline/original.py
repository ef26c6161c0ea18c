"""The bytes that a project was made from, and how they become its source."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bei_studio.files.formats import READABLE_SUFFIXES, Dump
from bei_studio.files.formats.dump import is_dump
from bei_studio.files.picture import Picture
from bei_studio.files.reading import decode
from bei_studio.files.video import is_video, read_stretch
from bei_studio.files.writing import write
from bei_studio.pipeline.merge import require_count, stacked


@dataclass(frozen=True, eq=False)
class Original:
    """A file as it was opened, which stays at hand even if the file is replaced."""

    name: str
    data: bytes
    dump: Dump | None = None
    more: tuple[Original, ...] = ()  # the other files of a burst

    @classmethod
    def of(cls, path: Path, dump: Dump | None = None) -> Original:
        return cls(path.name, path.read_bytes(), dump if dump and is_dump(path, dump) else None)

    @classmethod
    def of_picture(cls, name: str, picture: Picture) -> Original:
        """For a stretch of a video, whose whole file would be too much to keep."""
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            write(Path(folder, "frames.tif"), picture)
            return cls(name, Path(folder, "frames.tif").read_bytes())

    def decoded(self) -> Picture:
        if self.more:
            return stacked([(each.name, each.decoded()) for each in (replace(self, more=()), *self.more)])
        suffix = next((suffix for suffix in READABLE_SUFFIXES if self.name.lower().endswith(suffix)), "")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, f"the picture{suffix}")  # some formats are told by their suffix
            path.write_bytes(self.data)
            return decode(path, self.dump)


def frames_in(path: Path, dump: Dump | None = None, start: float = 0.0, count: int | None = None) -> Picture:
    """Those of a picture file, or a stretch of a video."""
    return read_stretch(path, start, count) if is_video(path) else decode(path, dump)


def opened_burst(
    paths: Sequence[Path], dump: Dump | None = None, start: float = 0.0, count: int | None = None, keeps: bool = True
) -> tuple[Original, Picture]:
    """The frames of all these files as one source. Unless it `keeps` them, the original has no bytes."""
    require_count(len(paths))
    pictures = [(path.name, frames_in(path, dump, start, count)) for path in paths]
    first, *others = (
        Original(name, b"")
        if not keeps
        else Original.of_picture(name, picture)
        if is_video(path)
        else Original.of(path, dump)
        for path, (name, picture) in zip(paths, pictures, strict=True)
    )
    return replace(first, more=tuple(others)), stacked(pictures)
