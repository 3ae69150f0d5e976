"""A code editor with highlighting, a gutter and problem marks."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping

from PySide6.QtCore import QMimeData, QPoint, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QTextLayout,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from explorer.errors import Diagnostic
from explorer.gui import theme
from explorer.gui.editor import syntax, typing_aids
from explorer.gui.editor.gutter import Gutter, Heat
from explorer.gui.widgets.theming import on_theme_change, translucent


class CodeEditor(QPlainTextEdit):
    """Lines count from 1. Marks move with their lines as the text is edited."""

    edited = Signal(str)
    line_chosen = Signal(int)
    breakpoints_changed = Signal()
    access_opened = Signal(int)  # by a click on that line's mark

    def __init__(self) -> None:
        super().__init__()
        self.assembly = False
        self.has_gutter = True
        self.heat: Mapping[int, Heat] = {}  # by the line's number when they were set
        self.heat_is_stale = False
        self.wave_line = 0
        self.access_lines: Collection[int] = ()
        self._text = ""
        self._comments: list[int] = []
        self._coloured: dict[int, tuple[syntax.Span, ...]] = {}
        self._linked: list[QTextCursor] = []
        self._breakpoints: list[QTextCursor] = []
        self._problems: list[tuple[QTextCursor, Diagnostic]] = []
        self._gutter = Gutter(self)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.textChanged.connect(self._on_text_changed)
        self.cursorPositionChanged.connect(self._on_cursor_moved)
        self.updateRequest.connect(self._on_update_request)
        on_theme_change(self, self._restyle)
        self._restyle()

    @property
    def text(self) -> str:
        return self._text

    @property
    def line(self) -> int:
        return self.textCursor().blockNumber() + 1

    @property
    def breakpoints(self) -> set[int]:
        return {cursor.blockNumber() + 1 for cursor in self._breakpoints}

    def load(self, text: str, undoable: bool = False) -> None:
        """Replace the text without reporting an edit."""
        self._text = text
        breakpoints = self.breakpoints if undoable else set()
        if undoable:
            line, scroll = self.line, self.verticalScrollBar().value()
            whole = QTextCursor(self.document())
            whole.select(QTextCursor.SelectionType.Document)
            whole.insertText(text)
            self.setTextCursor(self._cursor_at(line))
            self.verticalScrollBar().setValue(scroll)
        else:
            self.setPlainText(text)
        self._linked, self._problems = [], []
        self._breakpoints = [self._cursor_at(line) for line in breakpoints]
        self.set_heat({})
        self.breakpoints_changed.emit()

    def go_to(self, line: int, column: int = 0) -> None:
        self.setTextCursor(self._cursor_at(line, column))
        self.reveal(line)

    def reveal(self, line: int) -> None:
        if line not in [block.blockNumber() + 1 for block, _ in self.visible_blocks()][:-1]:
            bar = self.verticalScrollBar()
            bar.setValue(self._cursor_at(line).block().firstLineNumber() - bar.pageStep() // 3)

    def toggle_breakpoint(self, line: int) -> None:
        self._breakpoints = [self._cursor_at(each) for each in self.breakpoints ^ {line} if each > 0]
        self._gutter.update()
        self.breakpoints_changed.emit()

    def set_heat(self, heat: Mapping[int, Heat], lines_have_moved: bool = False) -> None:
        self.heat = heat
        for line in () if lines_have_moved else heat:
            self.document().findBlockByNumber(line - 1).setUserState(line)
        self._decorate()

    def forget_heat(self) -> None:
        block = self.document().firstBlock()
        while block.isValid():
            block.setUserState(-1)
            block = block.next()
        self.set_heat({})

    def set_linked_lines(self, lines: Iterable[int]) -> None:
        self._linked = [self._cursor_at(line) for line in lines]
        self._decorate()

    def set_access_lines(self, lines: Collection[int]) -> None:
        self.access_lines = lines
        self._fit_gutter()
        self._gutter.update()

    def set_wave_line(self, line: int) -> None:
        if line != self.wave_line:
            self.wave_line = line
            self._gutter.update()

    def set_problems(self, problems: Iterable[Diagnostic]) -> None:
        self._problems = [(self._cursor_at(each.line, each.column), each) for each in problems if each.line]
        self._decorate()

    def problems_by_line(self) -> dict[int, Diagnostic]:
        worst_last = sorted(self._problems, key=lambda pair: pair[1].severity != "error")[::-1]
        return {cursor.blockNumber() + 1: problem for cursor, problem in worst_last}

    def block_at(self, y: float) -> QTextBlock:
        return self.cursorForPosition(QPoint(0, int(y))).block()

    def visible_blocks(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        block = self.firstVisibleBlock()
        top = self.blockBoundingGeometry(block).translated(self.contentOffset()).top()
        while block.isValid() and top < self.viewport().height():
            if block.isVisible():
                yield block, QRectF(0, top, self.width(), self.fontMetrics().height())
                top += self.blockBoundingRect(block).height()
            block = block.next()

    def _cursor_at(self, line: int, column: int = 0) -> QTextCursor:
        block = self.document().findBlockByNumber(min(max(line, 1), self.blockCount()) - 1)
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + min(max(column - 1, 0), block.length() - 1))
        return cursor

    def _on_text_changed(self) -> None:
        # Qt's plain text would turn no-break spaces into ordinary ones.
        text = self.document().toRawText().replace("\N{PARAGRAPH SEPARATOR}", "\n")
        self._comments = [] if self.assembly else syntax.block_comments(text)
        self._coloured.clear()
        self._fit_gutter()
        if text != self._text:
            self._text = text
            self.edited.emit(text)

    def _on_cursor_moved(self) -> None:
        self._decorate()
        if self.hasFocus():
            self.line_chosen.emit(self.line)

    def _on_update_request(self) -> None:
        self._gutter.update()

    def _restyle(self) -> None:
        self.setFont(theme.mono_font())
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(typing_aids.INDENT))
        self._coloured.clear()
        self._decorate()

    def _fit_gutter(self) -> None:
        self.setViewportMargins(self._gutter.wanted_width, 0, 0, 0)
        self._gutter.setGeometry(0, 0, self._gutter.wanted_width, self.height())

    def _decorate(self) -> None:
        palette = theme.current()
        bands = [(QTextCursor(self.textCursor().block()), translucent(palette.text, 0.045))]
        bands += [(cursor, translucent(palette.accent, 0.14)) for cursor in self._linked]
        selections = []
        for cursor, colour in bands:
            selections.append(band := QTextEdit.ExtraSelection())
            band.cursor = cursor
            band.format.setBackground(colour)
            band.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        for cursor, problem in self._problems:
            selections.append(squiggle := QTextEdit.ExtraSelection())
            word = QTextCursor(cursor)
            reach = (
                QTextCursor.MoveOperation.EndOfWord
                if problem.column
                else QTextCursor.MoveOperation.EndOfBlock
            )
            word.movePosition(reach, QTextCursor.MoveMode.KeepAnchor)
            squiggle.cursor = word
            squiggle.format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            squiggle.format.setUnderlineColor(
                palette.error if problem.severity == "error" else palette.warning
            )
        self.setExtraSelections(selections)
        self._fit_gutter()
        self._gutter.update()
        self.viewport().update()

    def _colour(self, block: QTextBlock) -> None:
        inside_comment = bisect_left(self._comments, block.position()) % 2 == 1
        spans = syntax.spans(block.text(), self.assembly, inside_comment)
        if self._coloured.get(block.blockNumber()) == spans:
            return
        self._coloured[block.blockNumber()] = spans
        ranges = []
        for start, length, role in spans:
            ranges.append(span := QTextLayout.FormatRange())
            span.start, span.length = start, length
            span.format.setForeground(QColor(theme.current().syntax[role]))
        block.layout().setFormats(ranges)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Only what is on screen is coloured, so a listing of any length opens at once.
        for block, _ in self.visible_blocks():
            self._colour(block)
        super().paintEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_gutter()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """Refuses dropped files, so that the window opens them."""
        return not source.hasUrls() and source.hasText()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, cursor = event.key(), self.textCursor()
        command = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not command:
            typing_aids.new_line(cursor)
        elif event.text() == "}":
            typing_aids.close_brace(cursor)
        elif key == Qt.Key.Key_Tab and not command:
            typing_aids.indent(cursor)
        elif key == Qt.Key.Key_Backtab and not command:
            typing_aids.outdent(cursor)
        else:
            super().keyPressEvent(event)
            return
        self.setTextCursor(cursor)
