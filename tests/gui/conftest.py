import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, QSettings, Qt, QThread, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QMessageBox

from bei_studio.gui import dialogs
from bei_studio.gui.canvas.images import to_pixels
from bei_studio.gui.canvas.widget import Canvas
from bei_studio.gui.theme import apply_theme
from bei_studio.gui.window import Window

PATIENCE = 120_000  # a first run compiles kernels


class User:
    """Works the window with real clicks, drags and keys. Only the file dialogs and questions are answered for it."""

    def __init__(self, qtbot, monkeypatch):
        self.qtbot = qtbot
        self.monkeypatch = monkeypatch
        self.questions = []
        self.answers("Discard")
        self.starts()

    def starts(self):
        self.window = Window()
        self.studio, self.document, self.sidebar = self.window.studio, self.window.document, self.window.sidebar
        self.window.resize(1000, 700)
        with self.qtbot.waitActive(self.window):
            self.window.show()

    def quits(self):
        self.answers("Discard")
        self.window.close()
        self.window.deleteLater()

    def answers(self, *answers):
        """In turn; the last goes on answering."""
        waiting = list(answers)

        def ask(_, question, *offered):
            self.questions.append(question)
            answer = waiting.pop(0) if len(waiting) > 1 else waiting[0]
            assert answer is None or answer in offered
            return answer

        self.monkeypatch.setattr(dialogs, "ask", ask)

    def chooses(self, path, *more):
        names = [str(each) for each in (path, *more)]
        self.monkeypatch.setattr(dialogs.QFileDialog, "getOpenFileNames", lambda *_, **__: (names, ""))
        self.monkeypatch.setattr(dialogs.QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))

    def is_idle(self):
        canvases = [canvas for canvas in self.window.findChildren(Canvas) if canvas.isVisible()]
        return not any(runner.busy for runner in (*self.studio.runners, self.window.queue.runner)) and all(
            c.is_settled for c in canvases
        )

    def waits(self):
        for _ in range(2):  # work may start a moment after the view rests
            self.qtbot.wait(60)
            self.qtbot.waitUntil(self.is_idle, timeout=PATIENCE)

    def opens(self, *paths):
        self.chooses(*paths)
        self.presses(Qt.Key.Key_O, control=True)

    def drops(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        self.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *keys))
        self.waits()

    def picks(self, box, text):
        self.reaches(box)
        index = box.findText(text)
        assert box.model().item(index).isEnabled()
        box.setCurrentIndex(index)
        box.activated.emit(index)
        self.waits()

    def saves(self, path):
        self.chooses(path)
        self.presses(Qt.Key.Key_S, control=True)

    def saves_project(self, path):
        self.chooses(path)
        self.window.menus.project.trigger()
        self.waits()

    def unfolds(self, panel):
        if self.sidebar.unfolded is not panel:
            self.clicks(self.sidebar.cards[panel].heading)

    def reaches(self, widget):
        """Unfolds the panel that a control is in."""
        for panel in self.sidebar.cards:
            if panel.isAncestorOf(widget) or (widget is panel.go and not widget.isVisible()):
                self.unfolds(panel)
        assert widget.isVisible()

    def switches(self, panel):
        self.clicks(self.sidebar.cards[panel].switch)

    def slides(self, dial, *shifts):
        slider = dial.slider
        self.reaches(slider)
        x, y = 7 + round((slider.width() - 14) * slider.value() / slider.maximum()), slider.height() // 2
        self.drags(slider, (x, y), *((x + shift, y) for shift in shifts))

    def place(self, x, y):
        """Where a point of the picture is on the canvas."""
        point = self.studio.viewport.view.transform.map(QPointF(x, y))
        return round(point.x()), round(point.y())

    def sees(self):
        """The result's part of what the canvas shows."""
        return to_pixels(self.window.canvas.grab(self.studio.viewport.view.outline.toRect()).toImage())[..., :3]

    @property
    def pixels(self):
        """The picture, developed and repaired."""
        return self.studio.prepared.picture.pixels

    @property
    def mask(self):
        return self.document.mask.cut()

    def presses(self, key, control=False):
        modifier = Qt.KeyboardModifier.ControlModifier if control else Qt.KeyboardModifier.NoModifier
        self.qtbot.keyClick(self.window.focusWidget() or self.window, key, modifier)
        self.waits()

    def clicks(self, widget, at=None, waits=True):
        self.reaches(widget)
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at or widget.rect().center())
        if waits:
            self.waits()

    def types(self, box, text):
        self.reaches(box)
        box.setFocus()
        box.selectAll()
        self.qtbot.keyClicks(box, text)
        self.presses(Qt.Key.Key_Return)

    def drags(self, widget, *points):
        self.qtbot.mousePress(widget, Qt.MouseButton.LeftButton, pos=QPoint(*points[0]))
        for point in points[1:]:
            self.qtbot.mouseMove(widget, QPoint(*point))
            self.qtbot.wait(5)
        self.qtbot.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=QPoint(*points[-1]))
        self.waits()

    def reads_error(self):
        (box,) = [box for box in self.window.findChildren(QMessageBox) if box.isVisible()]
        text = box.text()
        box.close()
        with self.qtbot.waitActive(self.window):
            self.window.activateWindow()
        return text


@pytest.fixture
def user(qtbot, monkeypatch, tmp_path_factory, qapp):
    qapp.setOrganizationName("Tests")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path_factory.mktemp("settings")))
    apply_theme()
    user = User(qtbot, monkeypatch)
    yield user
    unread = [box.text() + box.detailedText() for box in user.window.findChildren(QMessageBox) if box.isVisible()]
    user.quits()
    leaked = [thread for thread in user.window.findChildren(QThread) if thread.isRunning()]
    qapp.clipboard().clear()
    assert not unread and not leaked
