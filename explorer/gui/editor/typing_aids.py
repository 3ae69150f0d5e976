"""Indentation and commenting, as code editors do them."""

import re
from collections.abc import Callable

from PySide6.QtGui import QTextCursor

INDENT = "    "


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def new_line(cursor: QTextCursor) -> None:
    before = cursor.block().text()[: cursor.positionInBlock()]
    cursor.insertText("\n" + _indentation(before) + (INDENT if before.rstrip().endswith("{") else ""))


def close_brace(cursor: QTextCursor) -> None:
    before = cursor.block().text()[: cursor.positionInBlock()]
    if not cursor.hasSelection() and before.isspace() and before.endswith(INDENT):
        cursor.setPosition(cursor.position() - len(INDENT), QTextCursor.MoveMode.KeepAnchor)
    cursor.insertText("}")


def indent(cursor: QTextCursor) -> None:
    if cursor.hasSelection():
        _rewrite_lines(cursor, lambda lines: [INDENT + line if line else line for line in lines])
    else:
        cursor.insertText(INDENT[cursor.positionInBlock() % len(INDENT) :])


def outdent(cursor: QTextCursor) -> None:
    _rewrite_lines(cursor, lambda lines: [re.sub(r"^( {1,4}|\t)", "", line) for line in lines])


def toggle_comment(cursor: QTextCursor, sign: str) -> None:
    def toggled(lines: list[str]) -> list[str]:
        if all(line.lstrip().startswith(sign) for line in lines if line.strip()):
            return [re.sub(f"{sign} ?", "", line, count=1) for line in lines]
        return [f"{_indentation(line)}{sign} {line.lstrip()}" if line.strip() else line for line in lines]

    _rewrite_lines(cursor, toggled)


def _rewrite_lines(cursor: QTextCursor, rewrite: Callable[[list[str]], list[str]]) -> None:
    """One undo step. Only each line's differing start is replaced, so selection and marks stay put."""
    document = cursor.document()
    first = document.findBlock(cursor.selectionStart()).blockNumber()
    last = document.findBlock(max(cursor.selectionEnd() - 1, cursor.selectionStart())).blockNumber()
    blocks = [document.findBlockByNumber(number) for number in range(first, last + 1)]
    cursor.beginEditBlock()
    for block, new in zip(blocks, rewrite([block.text() for block in blocks]), strict=True):
        old = block.text()
        while old and new and old[-1] == new[-1]:
            old, new = old[:-1], new[:-1]
        edit = QTextCursor(block)
        edit.setPosition(block.position() + len(old), QTextCursor.MoveMode.KeepAnchor)
        edit.insertText(new)
    cursor.endEditBlock()
