"""The app's typeface. It is installed with the app, so text measures the same on every machine."""

from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

from PIL import ImageFont

FAMILY = "Source Sans Pro"
_FOLDER = Path(str(files("font_source_sans_pro"))) / "files"
FILES = {False: _FOLDER / "SourceSansPro-Regular.ttf", True: _FOLDER / "SourceSansPro-Semibold.ttf"}
_UNITS = 1000


@cache
def _face(bold: bool) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FILES[bold], _UNITS, layout_engine=ImageFont.Layout.BASIC)


@cache
def _advance(character: str, bold: bool) -> float:
    return _face(bold).getlength(character) / _UNITS


@lru_cache(maxsize=8192)
def text_width(text: str, size: float, bold: bool = False) -> float:
    return size * sum(_advance(character, bold) for character in text)
