"""Plain interpolation, in the form of a prior."""

from numpy import ndarray

from bei_studio.imaging.diffusion import diffuse
from bei_studio.imaging.resampling import LANCZOS, LINEAR, NEAREST
from bei_studio.scene.bayer import interpolate, red_corner
from bei_studio.scene.inference import Interpolation
from bei_studio.scene.observation import Observation


def rough_fill(planes: ndarray, known: ndarray) -> ndarray:
    return (diffuse if red_corner(known) is None else interpolate)(planes, known)


class Bilinear(Interpolation):
    fill_halo, step, filter = 8, 2, LINEAR

    def __init__(self, observation: Observation) -> None:
        """It takes nothing from the observation."""

    def fill(self, planes: ndarray, known: ndarray) -> ndarray:
        return rough_fill(planes, known)


class Lanczos(Bilinear):
    filter = LANCZOS


class Original(Bilinear):
    filter = NEAREST

    def fill(self, planes: ndarray, known: ndarray) -> ndarray:
        return planes
