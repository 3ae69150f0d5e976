"""A whole program's output, and its launches."""

from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QAbstractItemView, QLineEdit, QMessageBox, QPlainTextEdit, QSplitter

from explorer.compiler.host_code import has_main
from explorer.errors import ExplorerError
from explorer.gui import theme
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.parts import button, column, label, row
from explorer.gui.widgets.table import Cell, Table
from explorer.programs.launches import COLUMNS, Row
from explorer.programs.serving import unavailable

Answer = QMessageBox.StandardButton
_MOST_LINES, _MOST_AT_ONCE = 5000, 200_000
_WIDEST_NAME = 30  # characters; a template's name would push the times out of sight
_SHOWN = ("#", "Kernel", "Time", "Bound", "Top finding", "Groups", "Group size")
_WARNING = (
    "This compiles the whole of {name}, and runs its main() on this computer, as you. Like any program, "
    "it can read, change and delete your files and use the network. Only its kernels are simulated.\n\n"
    "Run it only if you trust whoever wrote it. Run it?"
)


def _cells(launch: Row) -> list[Cell]:
    texts = dict(zip(COLUMNS, launch.cells, strict=True))
    tip = (
        f"{launch.kernel}\nGroups: {texts['Groups']}. Group size: {texts['Group size']}.\n"
        "Click to open this launch, with the data that the program gave it."
    )
    ink = "error" if launch.fault else "text"
    return [Cell(texts[name], tip, name in ("#", "Time"), ink) for name in _SHOWN]


class ProgramView(View):
    title = "Program"
    purpose = "What a HIP or CUDA program with a main() prints, and the launches that it makes."
    area = Area.BOTTOM
    order = 70

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.program = program = session.program
        self._agreed_to: object = None
        self._ran_on = ""  # the window's GPU may have changed since
        self._listed: list[Row] | None = None
        self.button = button("", self.run_or_stop)
        self.arguments = QLineEdit(placeholderText="Its arguments")
        self.input = QLineEdit(placeholderText="A line for its standard input")
        self.state = label(role="muted", wrap=True)
        self.page = QPlainTextEdit(readOnly=True, maximumBlockCount=_MOST_LINES)
        self.page.setPlaceholderText("What the program prints shows here. Its launches follow when it ends.")
        self.table = Table()
        self.table.verticalHeader().hide()
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        halves = QSplitter(childrenCollapsible=False)
        halves.addWidget(self.page)
        halves.addWidget(self.table)
        halves.setSizes([40_000, 60_000])
        bar = row(self.button, (self.arguments, 2), (self.input, 2), (self.state, 3))
        self.setLayout(column(bar, (halves, 1), margins=4))
        self.arguments.returnPressed.connect(self.run_or_stop)
        self.input.returnPressed.connect(self._send)
        for chosen in (self.table.clicked, self.table.activated):
            chosen.connect(lambda index: program.launch_wanted.emit(index.row()))
        program.printed.connect(self._append)
        self.follow(self._show, program.changed, session.built, themed=True)

    def run_or_stop(self) -> None:
        """The only way in which the window runs a user's host code."""
        session, source = self.session, self.session.document.source
        if self.program.is_running:
            self.program.stop()
            return
        if unavailable() or not has_main(source):
            return
        if self._agreed_to != source:
            question, choices = _WARNING.format(name=source.name), Answer.Yes | Answer.Cancel
            if QMessageBox.question(self, "Run the program", question, choices, Answer.Cancel) != Answer.Yes:
                return
            self._agreed_to = source
        try:
            self.program.start(session.gpu_choice, session.options, self.arguments.text())
            self._ran_on = session.gpu.short_name
        except ExplorerError as error:
            session.failed.emit(error)

    def _send(self) -> None:
        self.program.send(self.input.text())
        self.input.clear()

    def _append(self, text: str) -> None:
        if text:
            self.page.moveCursor(QTextCursor.MoveOperation.End)
            self.page.insertPlainText(text[-_MOST_AT_ONCE:])
        else:
            self.page.clear()

    def _show(self) -> None:
        program, is_running = self.program, self.program.is_running
        is_program = is_running or program.launches or has_main(self.session.document.source)
        why_not = unavailable() or ("" if is_program else "This source has no main().")
        self.explain(why_not and f"{self.purpose}\n{why_not}")
        self.button.setText("Stop the program" if is_running else "Run the program")
        self.arguments.setVisible(not is_running)
        self.input.setVisible(is_running)
        hint = f" Click a launch to open it on the {self._ran_on}." if program.launches else ""
        self.state.setText("Running…" if is_running else program.ending + hint)
        self.page.setFont(theme.mono_font())
        if program.launches is not self._listed:
            self._listed = program.launches
            self.table.set_rows(_SHOWN, [*map(_cells, program.launches)])
            self.table.resizeColumnsToContents()
            names, widest = _SHOWN.index("Kernel"), _WIDEST_NAME * self.table.fontMetrics().averageCharWidth()
            self.table.setColumnWidth(names, min(self.table.columnWidth(names), widest))
            self.table.setVisible(bool(program.launches))
        if program.opened is not None:
            self.table.selectRow(program.opened)
