"""Every colour of the app, as `#rrggbb`.

A hue stands for one kind of hardware in every view. A strong colour is that hardware at work, or an
instruction that is issued to it. A dull one is a wave that waits for it.
"""

from dataclasses import dataclass
from enum import Enum
from functools import cache, lru_cache
from zlib import crc32

from explorer.engine.causes import Cause
from explorer.hardware import MAIN_GPUS, bundled_gpus
from explorer.isa.kinds import Kind

_bundled_gpus = cache(bundled_gpus)


class Unit(Enum):
    """The kinds of hardware that have a colour of their own. The value is the legend's word."""

    VECTOR = "Vector"
    SCALAR = "Scalar"
    MATRIX = "Matrix"
    LDS = "LDS"
    CACHE = "Cache"
    MEMORY = "Memory"
    CONTROL = "Control"
    FIXED = "Fixed function"


class Wait(Enum):
    """What a wave can wait for, in as few colours as can be told apart. The value is the legend's word."""

    MEMORY = "memory"
    LDS = "LDS"
    ALU = "ALU"
    BARRIER = "barrier"
    FETCH = "next instruction"


WAIT_OF = {
    **dict.fromkeys((Cause.VECTOR_MEMORY, Cause.SCALAR_MEMORY, Cause.MEMORY_QUEUE), Wait.MEMORY),
    **dict.fromkeys((Cause.LDS, Cause.LDS_QUEUE), Wait.LDS),
    **dict.fromkeys((Cause.DEPENDENCY, Cause.UNIT_BUSY), Wait.ALU),
    Cause.BARRIER: Wait.BARRIER,
    **dict.fromkeys((Cause.INSTRUCTION_FETCH, Cause.CLAUSE_SWITCH, Cause.BRANCH), Wait.FETCH),
}
UNIT_OF = {
    Kind.VECTOR: Unit.VECTOR,
    Kind.MATRIX: Unit.MATRIX,
    **dict.fromkeys((Kind.SCALAR, Kind.SCALAR_MEMORY), Unit.SCALAR),
    **dict.fromkeys((Kind.LOAD, Kind.STORE, Kind.ATOMIC), Unit.MEMORY),
    Kind.LDS: Unit.LDS,
    **dict.fromkeys((Kind.BRANCH, Kind.CONTROL), Unit.CONTROL),
}
_LEVEL_UNITS = {
    **dict.fromkeys(("lds", "gds"), Unit.LDS),
    **dict.fromkeys(("l0", "l1", "l2", "infinity_cache", "scalar_cache", "instruction_cache"), Unit.CACHE),
    **dict.fromkeys(("memory", "host_link", "peer_link"), Unit.MEMORY),
}


@dataclass(frozen=True, eq=False)
class Palette:
    name: str
    window: str  # behind the panels
    surface: str  # panels, editors, plots and the diagram
    raised: str  # buttons, headers and tooltips
    border: str
    text: str
    muted: str
    faint: str  # disabled text, line numbers
    accent: str
    on_accent: str
    selection: str
    error: str
    warning: str
    success: str
    units: dict[Unit, str]
    waits: dict[Wait, str]
    causes: dict[Cause, str]
    kinds: dict[Kind, str]
    levels: dict[str, str]  # by the keys of `LEVEL_TITLES`
    syntax: dict[str, str]  # keyword, type, function, number, string, comment, preprocessor
    series: tuple[str, ...]  # for things with no colour of their own, such as a sweep's curves

    @property
    def is_dark(self) -> bool:
        return luminance(self.surface) < 0.5

    def traffic(self, level: str, is_read: bool) -> str:
        """The colour of bytes read from a level, or written to it."""
        return self.levels[level] if is_read else mix(self.levels[level], self.text, 0.6)

    def gpu(self, key: str) -> str:
        """A GPU's colour in every plot. Each bundled one has its own."""
        known = _bundled_gpus()
        spare = len(MAIN_GPUS) + crc32(key.encode()) % (len(self.series) - len(MAIN_GPUS))
        lap, place = divmod(known.index(key) if key in known else spare, len(self.series))
        return mix(self.series[place], self.text, 0.55) if lap else self.series[place]

    def ink_on(self, fill: str) -> str:
        """A legible text colour for this fill. It favours white, which reads better on mid-tones."""
        return "#ffffff" if contrast("#ffffff", fill) >= 3.3 else "#12151c"


@lru_cache(maxsize=4096)
def mix(start: str, end: str, share: float) -> str:
    """The colour that lies `share` of the way from `start` to `end`."""
    pairs = zip(bytes.fromhex(start[1:]), bytes.fromhex(end[1:]), strict=True)
    return "#" + bytes(round(low + (high - low) * share) for low, high in pairs).hex()


def luminance(colour: str) -> float:
    """Relative luminance, as WCAG 2 defines it."""
    red, green, blue = (
        level / 3294.6 if level <= 10 else ((level / 255 + 0.055) / 1.055) ** 2.4
        for level in bytes.fromhex(colour[1:])
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _palette(name: str, hues: str, dull: str, syntax: dict[str, str], **chrome: str) -> Palette:
    """`hues` are twelve colours that stay apart under each of the three kinds of colour blindness."""
    orange, yellow, pink, green, sky, indigo, sand, slate, rust, pine, violet, olive = hues.split()
    units = dict(zip(Unit, (orange, yellow, pink, green, sky, indigo, sand, slate), strict=True))
    waits = dict(zip(Wait, dull.split(), strict=True))
    return Palette(
        name=name,
        units=units,
        waits=waits,
        causes={cause: waits[WAIT_OF[cause]] if cause in WAIT_OF else orange for cause in Cause},
        kinds={kind: units[UNIT_OF[kind]] for kind in Kind},
        levels={level: units[unit] for level, unit in _LEVEL_UNITS.items()},
        syntax=syntax,
        series=(orange, sky, green, violet, yellow, pink, indigo, sand, rust, pine, olive, slate),
        **chrome,
    )


DARK = _palette(
    "dark",
    "#ff8047 #f5d94e #e575b5 #2fd898 #6eb7ff #6f78f7 #e5ddd0 #656d83 #a5593c #158269 #8a4bb8 #8c891e",
    "#4548a8 #2f8a70 #8a4d2c #b47fd2 #4d5361",
    syntax={
        "keyword": "#f08fc6",
        "type": "#6eb7ff",
        "function": "#f5d94e",
        "number": "#ff9d70",
        "string": "#5fdcab",
        "comment": "#808a9f",
        "preprocessor": "#b3a4ff",
    },
    window="#0b0d12",
    surface="#12151c",
    raised="#1d222d",
    border="#2a3040",
    text="#eceff5",
    muted="#9aa3b6",
    faint="#636c80",
    accent="#ff8047",
    on_accent="#16100c",
    selection="#2b3a58",
    error="#ff6b74",
    warning="#f5c04e",
    success="#2fd898",
)
LIGHT = _palette(
    "light",
    "#e4571e #d9a800 #c2408b #0ca27a #39b6f5 #4547cf #7c694d #a8b3bd #8a3a1e #0a5a4e #b07ac9 #bfbf68",
    "#a3a3f5 #8ed9ae #eb9365 #9b59b1 #d3d7de",
    syntax={
        "keyword": "#a82873",
        "type": "#1668b8",
        "function": "#826200",
        "number": "#bd430f",
        "string": "#087456",
        "comment": "#6b7486",
        "preprocessor": "#5b45c4",
    },
    window="#eceef3",
    surface="#ffffff",
    raised="#f4f5f8",
    border="#d3d8e2",
    text="#161a23",
    muted="#566074",
    faint="#949cad",
    accent="#cf4712",
    on_accent="#ffffff",
    selection="#d3e4fb",
    error="#c9242f",
    warning="#946200",
    success="#087a5b",
)
PALETTES = {palette.name: palette for palette in (DARK, LIGHT)}
