"""The batch queue: many pictures, under one recipe."""

import html
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtGui import QBrush, QColor, QDragEnterEvent, QDropEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from bei_studio.batch.jobs import Job
from bei_studio.batch.planning import Item, plan
from bei_studio.batch.running import Progress, State, Update, run_batch
from bei_studio.files.formats import WRITABLE
from bei_studio.gui import dialogs
from bei_studio.gui.batch.options import Options
from bei_studio.gui.controls import (
    STEPS,
    button,
    column,
    configured,
    described,
    label,
    progress_bar,
    row,
    switch,
)
from bei_studio.gui.model.document import Document
from bei_studio.gui.model.methods import Methods
from bei_studio.gui.model.worker import Activity, Runner, plain
from bei_studio.gui.opening import local_paths
from bei_studio.gui.status import time_left
from bei_studio.gui.theme import is_light

FILE, STATE, NOTE = range(3)


class Queue(QDialog):
    def __init__(self, document: Document, methods: Methods, parent: QWidget) -> None:
        super().__init__(parent)
        configured(self, windowTitle="Batch", acceptDrops=True)
        self.runner, self.options = Runner(self), Options(document, methods)
        self.inputs: list[Path] = []
        self.items: list[Item] = []
        self._removed: set[Path] = set()
        self.progress = Progress(0)
        self._planned_output = Path()
        self.table = configured(
            QTreeWidget(),
            rootIsDecorated=False,
            uniformRowHeights=True,
            alternatingRowColors=True,
            accessibleName="Files",
        )
        self.table.setHeaderLabels(["File", "State", "Result"])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.table.setColumnWidth(FILE, 220)
        self.table.setColumnWidth(STATE, 110)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.remove = button("Remove", "Take the selected rows off the list (Delete)", self._remove)
        self.remove.setShortcut(QKeySequence.StandardKey.Delete)
        self.format = QComboBox()
        self.format.addItem("Same format", None)
        for format in WRITABLE:
            self.format.addItem(format.name, format.suffixes[0])
        described(self.format, "Format")
        self.output = QLineEdit(placeholderText="Folder for the results")
        described(self.output, "Folder for the results")
        self.overwrite = switch("Redo existing results", "Otherwise they are kept, so a stopped run goes on")
        self.bar = progress_bar()
        self.summary = label()
        self.go = button(
            "Start",
            "Work on every picture in the list; stop at any time and start again to go on",
            self._go,
            primary=True,
        )
        adding = row(
            button("Add Files…", "Add pictures", lambda: self.add(dialogs.choose_sources(self, "Add Pictures"))),
            button("Add a Folder…", "Add a folder and its sub-folders", self._add_folder),
            self.remove,
            button("Clear", "Empty the list", self._clear),
            None,
        )
        self.settings = QWidget()
        saving = row(
            label("Save in"),
            self.output,
            button("Choose…", "Choose the folder for the results", self._choose_output),
            self.format,
            self.overwrite,
        )
        self.settings.setLayout(column(adding, self.options, saving))
        layout = column(self.table, self.settings, self.bar, row(self.summary, None, self.go))
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)
        self.resize(820, 560)
        self.runner.changed.connect(self._refresh)
        self.runner.failed.connect(lambda error: dialogs.show_error(self, error))
        self.output.editingFinished.connect(lambda: self._plan() if self.output.isModified() else None)
        self.table.itemSelectionChanged.connect(self._refresh)
        self.format.activated.connect(lambda: self._plan())
        self._refresh()

    def add(self, paths: Sequence[Path]) -> None:
        if paths and not self.is_running:
            self.inputs += paths
            self._removed = {path for path in self._removed if not any(map(path.is_relative_to, paths))}
            first = self.inputs[0].absolute()
            self.output.setText(self.output.text() or str((first if first.is_dir() else first.parent) / "enlarged"))
            self._plan()

    @property
    def is_running(self) -> bool:
        return self.runner.activity is Activity.BATCHING

    def _add_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Add a Folder"):
            self.add([folder])

    def _choose_output(self) -> None:
        if folder := dialogs.choose_folder(self, "Folder for the Results"):
            self.output.setText(str(folder))
            self._plan()

    def _remove(self) -> None:
        self._removed |= {self.items[index.row()].source for index in self.table.selectionModel().selectedRows()}
        self._show(self.items)

    def _clear(self) -> None:
        self.inputs, self._removed = [], set()
        self.output.clear()
        self._show([])

    def _plan(self, then_start: bool = False) -> None:
        inputs = list(self.inputs)
        output = self._planned_output = Path(self.output.text()).expanduser()
        suffix = self.format.currentData()
        self.output.setModified(False)
        self.runner.start(
            Activity.PLANNING, plain(plan, inputs, output, suffix), self._start if then_start else self._show
        )

    def _show(self, items: list[Item]) -> None:
        items = self.items = [item for item in items if item.source not in self._removed]
        self.progress = Progress(len(items))
        self.table.clear()
        self.table.addTopLevelItems([QTreeWidgetItem(self._texts(item)) for item in items])
        self._refresh()

    def _texts(self, item: Item) -> list[str]:
        if item.target is None:
            return [item.source.name, State.SKIPPED]
        return [item.source.name, "waiting", str(item.target.relative_to(self._planned_output))]

    def _go(self) -> None:
        if self.is_running:
            self.runner.cancel()
        elif not self.output.text():
            dialogs.show_error(self, ValueError("Choose a folder for the results first."))
        else:
            self._plan(then_start=True)

    def _start(self, items: list[Item]) -> None:
        self._show(items)
        job, items = Job(self.options.recipe), self.items
        overwrite = self.overwrite.isChecked()
        self.runner.start(
            Activity.BATCHING,
            lambda _: run_batch(job, items, overwrite=overwrite),
            on_step=self._update,
            on_stop=self._stopped,
        )

    def _update(self, update: Update) -> None:
        self.progress.take(update)
        line = self.table.topLevelItem(update.index)
        assert line is not None
        line.setText(STATE, f"{update.share:.0%}" if update.state is State.WORKING else update.state)
        if update.messages:
            line.setText(NOTE, " ".join(update.messages))
            line.setToolTip(NOTE, f"<p>{html.escape(line.text(NOTE))}</p>")
        if update.state is State.FAILED:
            line.setForeground(STATE, QBrush(QColor("#c62828" if is_light() else "#ff8a80")))
        self._refresh()

    def _stopped(self) -> None:
        for index in self.progress.working:
            if line := self.table.topLevelItem(index):
                line.setText(STATE, "waiting")
        self.progress.working.clear()

    def _refresh(self) -> None:
        progress = self.progress
        waiting = f"{progress.total} files" if progress.total else "Add or drop pictures and folders."
        remaining = time_left(self.runner.began, progress.share) if self.is_running else ""
        self.summary.setText((str(progress) or waiting) + remaining)
        self.bar.setValue(round(STEPS * progress.share))
        is_part_done = 0 < progress.ends.total() < progress.total
        self.go.setText("Stop" if self.is_running else "Resume" if is_part_done else "Start")
        self.go.setEnabled(bool(progress.total))
        self.remove.setEnabled(self.table.selectionModel().hasSelection())
        self.settings.setEnabled(not self.is_running)

    def showEvent(self, event: QShowEvent) -> None:
        self.options.refresh()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls())

    def dropEvent(self, event: QDropEvent) -> None:
        self.add(local_paths(event.mimeData()))
