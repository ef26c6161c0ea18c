"""A model file, loaded: what it takes and gives, and one way to run it whatever that is."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import float32, ndarray

from bei_studio.imaging.boxes import Size
from bei_studio.priors.prior import cause

NOT_PICTURES = "it is not a picture-to-picture model"


class Unusable(ValueError):
    def __init__(self, name: str, why: str) -> None:
        super().__init__(name, why)

    def __str__(self) -> str:
        return "Cannot use the model {}: {}.".format(*self.args)


@dataclass(frozen=True, eq=False)
class Network:
    """A loader fills in what the file states, and `measuring` the rest."""

    name: str
    run: Callable[..., ndarray]  # from float32 (C, H, W), and a (1, H, W) mask if it takes one, to the same
    channels: int  # 1, 3, or 4 with alpha; 0 if the file leaves it open
    precision: str
    takes_mask: bool = False
    size: Size = (0, 0)  # that it insists on; 0 for a side that is free
    step: int = 1  # free sides must be multiples of this
    least: int = 1  # and no shorter than this
    file_bytes: int = 0
    scale: int = 1
    reach: int = 0  # how many pixels from the side of its input a result still shows that side
    whites: tuple[int, int] = (1, 1)  # of its input and of its output
    marks_known: bool = False  # its mask is 1 outside the hole

    def __str__(self) -> str:
        task = "repairs" if self.takes_mask else f"enlarges {self.scale}×" if self.scale > 1 else "keeps the size"
        size = "×".join(str(side or "any") for side in self.size) if any(self.size) else "any size"
        return f"{task}, {'grey' if self.channels == 1 else 'colour'}, {self.precision}, {size}"

    def __call__(self, planes: ndarray, hole: ndarray | None = None) -> ndarray:
        """Grey or RGB planes, with white at 1 and no larger than its `size`, as the model makes them."""
        count, height, width = planes.shape
        if self.channels == 1 < count:
            return np.concatenate([self(plane[None], hole) for plane in planes])
        given = np.ones((self.channels, height, width), float32)
        np.multiply(planes if hole is None else planes * ~hole, self.whites[0], out=given[:3])
        given[3:] = self.whites[0]
        inputs = [given] if hole is None else [given, (hole != self.marks_known)[None].astype(float32)]
        across, down = map(self._fitting, (width, height), self.size, strict=True)
        if (across, down) != (width, height):
            inputs = [np.pad(each, ((0, 0), (0, down - height), (0, across - width)), "symmetric") for each in inputs]
        result = self.raw(*inputs)
        if result.shape != (self.channels, down * self.scale, across * self.scale):
            raise Unusable(self.name, f"its result for {across}×{down} pixels is not {self.scale} times that size")
        if not np.isfinite([result.min(), result.max()]).all():
            advice = "; try its float32 version" if self.precision == "float16" else ""
            raise Unusable(self.name, f"it gives NaN or infinite values{advice}")
        result = result[:3, : height * self.scale, : width * self.scale]
        result = result if self.whites[1] == 1 else result / float32(self.whites[1])
        return np.ascontiguousarray(result if len(result) == count else result.mean(0, keepdims=True))

    def raw(self, *inputs: ndarray) -> ndarray:
        try:
            return self.run(*inputs)
        except Unusable:
            raise
        except Exception as error:  # each runtime has kinds of its own
            _, height, width = inputs[0].shape
            raise Unusable(self.name, f"it fails on {width}×{height} pixels ({cause(error)})") from error

    def _fitting(self, side: int, fixed: int) -> int:
        return fixed or math.ceil(max(side, self.least) / self.step) * self.step
