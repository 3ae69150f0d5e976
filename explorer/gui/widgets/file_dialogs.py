"""Asking for a file."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

Kinds = Mapping[str, Sequence[str]]  # suffixes, by what such a file is called
Answer = QMessageBox.StandardButton
_BRIEF = QFileDialog.Option.HideNameFilterDetails
_ANY = "All files (*)"


def _filters(kinds: Kinds) -> dict[str, Sequence[str]]:
    """GTK's dialog, unlike the others, matches letter case."""
    filters = {}
    for kind, suffixes in kinds.items():
        patterns = [f"*{case(suffix)}" for case in (str.lower, str.upper) for suffix in suffixes]
        filters[f"{kind} ({' '.join(patterns)})"] = suffixes
    return filters


def named_by_suffix(suffixes: Sequence[str]) -> Kinds:
    return {suffix[1:].upper(): [suffix] for suffix in suffixes}


def file_stem(words: str) -> str:
    """A name that every system takes, and that leads to no other folder."""
    return re.sub(r"\W+", "-", words).strip("-")


def ask_to_open(
    parent: QWidget | None, caption: str, kinds: Kinds, folder: Path | None = None
) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(
        parent, caption, str(folder or ""), ";;".join([*_filters(kinds), _ANY]), options=_BRIEF
    )
    return Path(name) if name else None


def ask_to_save(parent: QWidget | None, caption: str, kinds: Kinds, suggestion: Path | str) -> Path | None:
    """A name that ends in none of the suffixes gets the chosen kind's first."""
    filters = _filters(kinds)
    name, chosen = QFileDialog.getSaveFileName(parent, caption, str(suggestion), ";;".join(filters))
    if not name:
        return None
    if any(Path(name).suffix.lower() in suffixes for suffixes in filters.values()):
        return Path(name)
    path = Path(name + (filters.get(chosen) or next(iter(filters.values())))[0])
    return path if may_replace(parent, path) else None  # the dialog asked about another name


def may_replace(parent: QWidget | None, path: Path) -> bool:
    return not os.path.lexists(path) or may_save(parent, f"{path.name} already exists. Replace it?")


def may_save(parent: QWidget | None, question: str) -> bool:
    return QMessageBox.question(parent, "Save", question, Answer.Save | Answer.Cancel) == Answer.Save
