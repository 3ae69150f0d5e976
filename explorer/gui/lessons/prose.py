"""A lesson's Markdown, set for reading."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QColor, QTextBlockFormat, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextBrowser

from explorer.gui import theme
from explorer.gui.widgets.theming import on_theme_change

_FEATURES = QTextDocument.MarkdownFeature
_LINE_PERCENT = 108


class Prose(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self._markdown = ""
        self.setOpenLinks(False)
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.setStyleSheet("QTextBrowser { border: none; background: transparent; }")
        on_theme_change(self, self._set)

    def loadResource(self, type: int, name: QUrl | str) -> None:
        """A lesson may come from anyone, so its text reads no files."""

    def set_text(self, markdown: str) -> None:
        self._markdown = markdown
        self._set()

    def _set(self) -> None:
        document = self.document()
        document.setDefaultFont(theme.ui_font(round(theme.UI_PIXELS * theme.text_scale())))
        document.setMarkdown(self._markdown, _FEATURES.MarkdownDialectGitHub | _FEATURES.MarkdownNoHTML)
        document.setDocumentMargin(12)
        spacing, code = QTextBlockFormat(), QTextCharFormat()
        spacing.setLineHeight(_LINE_PERCENT, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        spacing.setTopMargin(0)
        spacing.setBottomMargin(9)
        code.setFont(theme.mono_font(round(12 * theme.text_scale())))
        code.setForeground(QColor(theme.current().accent))
        spans = []
        block = document.begin()
        while block.isValid():
            ranges = [each for each in block.textFormats() if each.format.fontFixedPitch()]
            spans += [(block.position() + each.start, each.length) for each in ranges]
            block = block.next()
        cursor = QTextCursor(document)
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.mergeBlockFormat(spacing)
        for start, length in spans:
            cursor.setPosition(start)
            cursor.setPosition(start + length, QTextCursor.MoveMode.KeepAnchor)
            cursor.setCharFormat(code)
