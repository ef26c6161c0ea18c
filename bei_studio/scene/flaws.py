"""What a capture did to a picture beyond sampling it."""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from bei_studio.scene.choices import FLAW_LIMITS


class Flaws(NamedTuple):
    """softness: the blur in pixels, beyond the ⅓ of a picture that was reduced by averaging.
    noise: its standard deviation, with white at 1.
    compression: the factor on JPEG's standard tables: 0.2 at quality 90, 1 at 50, 2 at 25.
    """

    softness: float = 0.0
    noise: float = 0.0
    compression: float = 0.0

    @property
    def are_slight(self) -> bool:
        """Sharp, clean pictures gauge no higher, and are better left as they are."""
        return self.are_within(SLIGHT)

    def are_within(self, limits: Flaws) -> bool:
        return all(own <= limit for own, limit in zip(self, limits, strict=True))

    @property
    def as_noise(self) -> float:
        """For a model that knows only white noise. Undoing a blur would blow up whatever this left out."""
        return max(math.hypot(self.noise, 0.02 * math.sqrt(self.compression)), 0.004)

    def coded(self) -> ndarray:
        """As the networks take and give them: about 0 to 1 each, and about evenly hard to tell apart."""
        return np.array([self.softness / 2, np.sqrt(self.noise / 0.2), np.sqrt(self.compression / 3)], np.float32)

    @classmethod
    def decoded(cls, codes: ndarray) -> Flaws:
        softness, noise, compression = map(float, codes)
        return cls(2 * softness, 0.2 * noise**2, 3 * compression**2)


SLIGHT = Flaws(0.44, 0.008, 0.087)
MOST_FLAWS = Flaws(**FLAW_LIMITS)
