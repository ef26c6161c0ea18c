"""Every choice about a picture, as plain data that can cross threads and machines."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bei_studio.imaging.masks import Mask
from bei_studio.priors import DEFAULT_PRIOR, prior_named
from bei_studio.priors.outside import Credit

Colour = tuple[float, float, float]
SIZES = ("scale", "size", "paper")


@dataclass(frozen=True)
class Repair:
    """A mask and the method that filled it. Choosing another method later leaves it as it is."""

    mask: Mask
    prior: str = DEFAULT_PRIOR
    settings: tuple[tuple[str, float], ...] = ()
    noise: float | None = None
    wrap: bool = False
    keeps_grain: bool = False
    avoided: Mask | None = None
    seed: int = 0
    absent_model: Credit | None = None  # the outside model that made its saved pixels, if that is not at hand


@dataclass(frozen=True)
class Recipe:
    """The stages run in a fixed order: merge, develop, find, repair, infer, recapture, tone.

    merge: the frames are of one view, and make one picture. reference: the frame whose view that is, from 0.
    demosaic: the picture is a Bayer mosaic, as a camera raw always is; or its simple demosaicing is to be redone.
    pattern: None takes the raw's own, or a guess.
    simulate: put a colour picture through the Bayer filter first.
    find_damage: a sensitivity from 0 to 1, at which each frame's damage is found and repaired.
    repairs: in order; `repairing` adds one. mask: what is painted but not yet repaired. It changes no pixel.
    keeps_grain, avoided: for the next repair: give it the grain around it; where not to copy texture from.
    prior, settings: a name in `PRIORS`, and that prior's settings; or the path of a model file. What a model cannot
        do is left to the default prior.
    pin: hold a model file's colour and tone to the source's.
    capture_blur, capture_noise, softness, compression, wrap: as in `Observation`.
    scale; or size: (width, height), where None keeps the proportions; or paper: its two sides in centimetres, to
        cover at `dpi`. With none of them, the size stays.
    blur, noise, clean, detail, crop, rotate, flip: as in `Scene.recapture`.
    exposure: in stops. balance: gains for red, green and blue light.
    black, white: the values that become black and white, from 0 to 1; one each, or one a channel.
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
    demosaic: bool = False
    pattern: str | None = None
    simulate: bool = False
    repairs: tuple[Repair, ...] = ()
    mask: Mask | None = None
    clean: float | None = None
    softness: float | None = None
    compression: float | None = None
    paper: tuple[float, float] | None = None
    crop: tuple[int, int, int, int] | None = None
    rotate: float = 0.0
    flip: bool = False
    exposure: float = 0.0
    balance: Colour = (1.0, 1.0, 1.0)
    black: float | Colour = 0.0
    white: float | Colour = 1.0
    find_damage: float | None = None
    keeps_grain: bool = True
    avoided: Mask | None = None
    merge: bool = False
    reference: int = 0
    detail: float = 1.0
    pin: bool = True

    @property
    def given_settings(self) -> tuple[tuple[str, float], ...]:
        return tuple(sorted(prior_named(self.prior).check(self.settings).items()))

    @property
    def modelled_noise(self) -> float | None:
        """The stated noise, if the prior reads it even when it does not clean."""
        return self.capture_noise if prior_named(self.prior).reads_capture else None

    def repairing(self, mask: Mask | None, seed: int = 0) -> Recipe:
        """This recipe with one more repair, by its prior, and with no mask left over."""
        if mask is None:
            return replace(self, mask=None)
        own = self if prior_named(self.prior).can("repair") else self.under(DEFAULT_PRIOR)
        how = own.prior, own.given_settings, own.modelled_noise, own.wrap, own.keeps_grain, own.avoided
        return replace(self, repairs=(*self.repairs, Repair(mask, *how, seed)), mask=None)

    def retried(self) -> Recipe:
        """This recipe with its last repair made from other texture, and as repairs are now to be made."""
        *earlier, last = self.repairs
        again = replace(last, keeps_grain=self.keeps_grain, avoided=self.avoided, seed=last.seed + 1, absent_model=None)
        return replace(self, repairs=(*earlier, again))

    def under(self, prior: str) -> Recipe:
        """This recipe with another prior, and without the settings that it would not show."""
        if prior == self.prior:
            return self
        capture_blur = self.capture_blur if prior_named(prior).reads_capture else None
        return replace(self, prior=prior, settings={}, capture_blur=capture_blur)

    def changed(self, **fields: Any) -> Recipe:
        """This recipe with other `fields`. A scale, a size and a paper take each other's place, and a prior takes
        the old one's settings away."""
        sizes: dict[str, Any] = dict.fromkeys(SIZES) if fields.keys() & SIZES else {}
        return replace(self.under(fields.get("prior", self.prior)), **sizes | fields)

    def borrowed(self) -> Recipe:
        """This recipe for another picture: without what names a place in this one."""
        unframed = replace(self, crop=None, rotate=0.0, flip=False, first_frame=False, merge=False, reference=0)
        return replace(unframed, repairs=(), mask=None, avoided=None)
