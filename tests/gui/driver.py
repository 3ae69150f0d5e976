"""Works the window as a user does, with clicks and keys."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QMenu, QMessageBox

from explorer.gui.widgets.field import Field
from explorer.hardware import MAIN_GPUS

PATIENCE_MS = 120_000


class Dialogs:
    def __init__(self):
        self.answer = QMessageBox.StandardButton.Cancel
        self.files = []
        self.questions = []
        self.warnings = []

    def question(self, parent, title, text, *choices):
        self.questions.append(text)
        return self.answer

    def warning(self, parent, title, text):
        self.warnings.append(text)

    def file_name(self, *arguments, **options):
        return (str(self.files.pop(0)) if self.files else ""), ""


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.session, self.qtbot = window, window.session, qtbot

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Until nothing is compiling, simulating or catching up with the cursor."""
        session = self.session

        def is_quiet():
            running = session.wants_run or (session.run and session.run.active) or session.comparison.active
            return not (running or session.is_building or session.workers.any_busy)

        self.wait(is_quiet)
        QApplication.processEvents()
        self.wait(is_quiet)
        return self

    def click(self, widget, **place):
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, **place)

    def view(self, title):
        view = self.window.workspace.show_view(title)
        self.settle()
        return view

    def command(self, text):
        menus = self.window.findChildren(QMenu)
        (action,) = {
            each for menu in menus for each in menu.actions() if each.text().replace("&", "") == text
        }
        assert action.isEnabled()
        action.trigger()
        return self.settle()

    def press(self, tip, pane):
        buttons = self.view(pane).findChildren(QAbstractButton)
        self.click([each for each in buttons if each.toolTip().startswith(tip)][-1])
        return self.settle()

    def run(self):
        """Press Run, and skip to the end of the playback."""
        self.click(self.window.toolbar.run_button)
        self.settle()
        return self.seek(self.session.playback.frontier).session.run

    def seek(self, cycle):
        self.session.playback.step_to(cycle)
        return self.settle()

    def choose_gpu(self, name):
        self.click(self.window.toolbar.switcher.buttons[MAIN_GPUS.index(name)])
        return self.settle()

    def paste(self, text, pane="Source"):
        editor = self.view(pane).editor
        QApplication.clipboard().setText(text)
        self.qtbot.keyClick(editor, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        self.qtbot.keyClick(editor, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
        self.session.rebuild()  # without waiting out the pause in typing
        return self.settle()

    def edit(self, old, new, pane="Source"):
        text = self.view(pane).editor.text
        assert old in text
        return self.paste(text.replace(old, new), pane)

    def field(self, key, pane="Launch"):
        view = self.view(pane)
        return view.findChildren(Field, key)[-1]

    def fill(self, key, text, pane="Launch"):
        field = self.field(key, pane)
        field.selectAll()
        self.qtbot.keyClick(field, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(field, str(text))
        self.qtbot.keyClick(field, Qt.Key.Key_Return)
        return self.settle()

    @property
    def problems(self):
        return [(card.heading, card.place, card.text) for card in self.window.problems.cards]
