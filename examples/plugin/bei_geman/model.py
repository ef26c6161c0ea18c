from numpy import ndarray

from bei_studio.priors.mrf import Mrf


class GemanMcClure(Mrf):
    def choose(self, knee: float = 0.045) -> None:
        self.width = knee**2 + self.noise**2

    def penalty(self, energy: ndarray) -> float:
        return (energy / (energy + self.width)).sum()

    def weight(self, energy: ndarray) -> ndarray:
        return 2 * self.width / (energy + self.width) ** 2
