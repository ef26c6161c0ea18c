"""Merge: several frames of one view as one picture, and which of them could not be used."""

from functools import partial

from bei_studio.gui.controls import button, column, label
from bei_studio.gui.model import wording
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.opening import Opening
from bei_studio.gui.panels.panel import Panel
from bei_studio.priors import prior_named

HINT = "A hand-held burst or a video holds detail that no single frame shows. Where something moved, one frame counts."
MOST_LINES = 5


class MergePanel(Panel):
    title, icon, fields = "Merge frames", "merge", ("merge", "reference")

    def __init__(self, studio: Studio, opening: Opening) -> None:
        super().__init__(studio)
        self.open = button("Open Frames…", "Choose several pictures of one view, or a video", opening.open_frames)
        self.hint = label(faint=True, wraps=True)
        self.hint.setMinimumWidth(1)  # a long name is cut off, and does not widen the panel
        self.setLayout(column(self.hint, self.open))

    def start(self) -> None:
        self.studio.attempt(partial(self.document.recipe.changed, merge=True))

    def summary(self) -> str:
        recipe, count = self.document.recipe, 1 + len(self.document.source.more)
        if not recipe.merge:
            return f"{count} frames, not merged" if count > 1 else "For bursts and videos"
        if not prior_named(recipe.prior).merges:
            return f"{prior_named(recipe.prior).title} merges nothing"
        burst = self.studio.burst
        return f"{len(burst.views)} of {count} frames count" if burst else f"Aligning {count} frames…"

    def refresh(self) -> None:
        lines = list(wording.left_out(self.document.source, self.studio.burst).values())
        more = [f"And {len(lines) - MOST_LINES} more; see the strip."] * (len(lines) > MOST_LINES)
        self.hint.setText("\n".join(lines[:MOST_LINES] + more) or HINT)
