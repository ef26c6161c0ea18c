"""Damage that was found, as a mask that a sensitivity moves while the user's corrections stay."""

from dataclasses import dataclass, replace

from PySide6.QtCore import QObject

from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.worker import Activity, reporting
from bei_studio.imaging.masks import Mask
from bei_studio.imaging.progress import outcome
from bei_studio.pipeline.find import NOTHING_FOUND
from bei_studio.priors.learned.damage import Damage, damage_in
from bei_studio.scene.choices import USUAL_SENSITIVITY


@dataclass(frozen=True)
class Proposal:
    damage: Damage
    painted: Mask
    erased: Mask
    sensitivity: float = USUAL_SENSITIVITY
    area: Mask | None = None  # to which it is limited

    @property
    def mask(self) -> Mask:
        found = self.damage.mask(self.sensitivity)
        return (found if self.area is None else found & self.area) - self.erased | self.painted


class Finding(QObject):
    """The document holds only the mask. This remembers how each came about, so that undo moves the slider too."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.studio, self.document = studio, studio.document
        self._origins: dict[tuple[object, Mask], Proposal] = {}
        self.document.opened.connect(self._origins.clear)

    @property
    def proposal(self) -> Proposal | None:
        return self._origins.get(self._key(self.document.mask))

    def start(self) -> None:
        if self.studio.is_free():
            steps = damage_in(self.studio.prepared.observation)
            self.studio.preparing.start(Activity.FINDING, reporting(lambda report: outcome(steps, report)), self._found)

    def change(self, **fields: object) -> None:
        if self.proposal:
            self._propose(replace(self.proposal, **fields))  # type: ignore[arg-type]

    def correct(self, stroke: Mask, erases: bool) -> None:
        if proposal := self.proposal:
            painted = proposal.painted - stroke if erases else proposal.painted | stroke
            self.change(painted=painted, erased=proposal.erased | stroke if erases else proposal.erased)
        else:
            self.document.change(mask=(self.document.mask - stroke if erases else self.document.mask | stroke) or None)

    def _key(self, mask: Mask) -> tuple[object, Mask]:
        return self.document.evaluator.keys(self.document.recipe), mask

    def _found(self, damage: Damage) -> None:
        mask = self.document.mask
        self._propose(Proposal(damage, self.proposal.painted if self.proposal else mask, Mask(mask.shape)))
        is_empty = not damage.mask(USUAL_SENSITIVITY)
        self.studio.said.emit(NOTHING_FOUND if is_empty else "Check what is marked, then press Repair.")

    def _propose(self, proposal: Proposal) -> None:
        mask = proposal.mask
        self._origins[self._key(mask)] = proposal
        self.document.change(mask=mask or None)
        self.studio.changed.emit()
