"""A picture, with all that its file said about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from numpy import ndarray

if TYPE_CHECKING:
    from bei_studio.files.raw import Sensor

Resolution = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Picture:
    """pixels: upright; (H, W) or (H, W, 2 to 4); uint8, uint16 or float.
    profile: the ICC profile. None means sRGB.
    resolution: pixels an inch, across and down, if the file states it.
    metadata: "exif", "xmp" and "iptc" as bytes, and a PNG's text as "text:" plus its keyword.
    lossless: whether the file kept every value; it is then saved without loss too.
    more: the frames or pages after the first.
    duration, loops: for an animation, this frame's milliseconds and how often all play (0 is forever).
    notes: what the user should know about how the file was read.
    """

    pixels: ndarray
    profile: bytes | None = None
    resolution: Resolution | None = None
    metadata: Mapping[str, bytes] = field(default_factory=dict)
    lossless: bool = True
    more: tuple["Picture", ...] = ()
    duration: int | None = None
    loops: int = 0
    notes: tuple[str, ...] = ()
    sensor: "Sensor | None" = None  # for a raw whose pixels are still the mosaic

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def frames(self) -> tuple["Picture", ...]:
        return (replace(self, more=()), *self.more)

    def resolution_at(self, size: tuple[int, int]) -> Resolution | None:
        """The resolution that keeps the print size."""
        if self.resolution is None:
            return None
        return self.resolution[0] * size[0] / self.size[0], self.resolution[1] * size[1] / self.size[1]

    def with_pixels(self, pixels: ndarray) -> "Picture":
        """This frame with other pixels, at the same print size."""
        return replace(self, pixels=pixels, resolution=self.resolution_at((pixels.shape[1], pixels.shape[0])))
