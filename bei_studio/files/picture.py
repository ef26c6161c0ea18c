"""A picture, with all that its file said about it."""

from __future__ import annotations  # or `inspect.signature` would look for names that only mypy imports

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from numpy import ndarray

from bei_studio.files.metadata import Metadata, moved
from bei_studio.files.metadata.placement import Placement

if TYPE_CHECKING:  # it loads Numba
    from bei_studio.files.raw import Sensor
    from bei_studio.scene.burst import Burst

Resolution = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Picture:
    """pixels: upright; (H, W) or (H, W, 2 to 4); integers of 8 to 32 bits, or floats.
    profile: the ICC profile. None means sRGB.
    resolution: pixels an inch, across and down, if the file states it.
    metadata: "exif", "xmp", "iptc", "geotiff", "imagej" and "ome" as bytes, and a PNG's text as "text:" plus its
        keyword.
    lossless: whether the file kept every value; it is then saved without loss too.
    more: the frames or pages after the first.
    duration, loops: for an animation, this frame's milliseconds and how often all play (0 is forever).
    notes: what the user should know about how the file was read.
    no_data: the value that stands for a sample that was not measured.
    has_extra_band: whether a second or fourth channel is data like the others, and not alpha.
    """

    pixels: ndarray
    profile: bytes | None = None
    resolution: Resolution | None = None
    metadata: Metadata = field(default_factory=dict)
    lossless: bool = True
    more: tuple[Picture, ...] = ()
    duration: int | None = None
    loops: int = 0
    notes: tuple[str, ...] = ()
    sensor: Sensor | None = None  # for a raw whose pixels are still the mosaic
    no_data: float | None = None
    has_extra_band: bool = False
    name: str = ""  # of one frame among those of several files
    burst: Burst | None = None  # for the reference of a merge

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def frames(self) -> tuple[Picture, ...]:
        return (replace(self, more=()), *self.more)

    def resolution_at(self, size: tuple[int, int], placement: ndarray | None = None) -> Resolution | None:
        """The resolution at which things print as large as before. `placement` is as in `Output`."""
        return self.resolution and Placement.of(self.size, size, placement).density(*self.resolution)

    def with_pixels(self, pixels: ndarray) -> Picture:
        """The same view in other pixels: the print size stays, and the metadata follows.

        Raises ValueError if that would leave further frames at the old size.
        """
        size = pixels.shape[1], pixels.shape[0]
        if self.more and size != self.size:
            raise ValueError(
                f"The picture has {len(self.frames)} frames, and only the first would change its size; "
                "take one of its `frames`, or `export` them all."
            )
        notes = list(self.notes)
        metadata = moved(self.metadata, Placement.of(self.size, size), notes)
        return replace(self, pixels=pixels, resolution=self.resolution_at(size), metadata=metadata, notes=tuple(notes))
