"""What to do to a picture, as plain data that can cross threads and machines."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bei_studio.priors import DEFAULT_PRIOR


@dataclass(frozen=True)
class Recipe:
    """scale, or size: (width, height), where None keeps the proportions. With neither, the size stays.
    prior, settings: a name in `PRIORS`, and that prior's settings.
    blur, noise: Cσ′ and the grain of `Scene.recapture`.
    capture_blur, capture_noise, wrap: as in `Observation`.
    dpi: the resolution to state. Without it, the print size is kept.
    quality, strip: as in `write`.
    first_frame: leave out all other frames or pages.
    """

    scale: float | None = None
    size: tuple[int | None, int | None] | None = None
    prior: str = DEFAULT_PRIOR
    settings: Mapping[str, float | None] = field(default_factory=dict)
    blur: float | None = None
    noise: float = 0.0
    capture_blur: float | None = None
    capture_noise: float | None = None
    wrap: bool = False
    dpi: float | None = None
    quality: int | None = None
    strip: bool = False
    first_frame: bool = False
