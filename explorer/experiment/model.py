"""An experiment as data: what to compile, what to put in memory, what to launch and what to expect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explorer.compiler import Source

Quantity = int | float | str  # a str is an expression on the parameters

DEFAULT_GPU = "hd7970"


@dataclass(frozen=True)
class Buffer:
    """An array's first contents: a `file`, `values`, or else `count` (or `shape`) elements of a `fill`."""

    type: str | None = None  # by default, the type that the kernel points to
    count: Quantity | None = None
    shape: Sequence[Quantity] | None = None
    fill: Quantity | None = None  # "zeros" (the default), "random", "iota", or an expression of the index
    range: Sequence[Quantity] | None = None  # of a random fill; the upper end is left out
    seed: Quantity | None = None
    file: Path | None = None
    values: Any = None  # a list or an array
    placement: str | None = None  # "local" (the default), "host" or "peer"
    surface: bool = False  # a picture of 4-byte pixels, whose stores are counted by compression block


@dataclass(frozen=True)
class Launch:
    """One dispatch, as the user wrote it."""

    kernel: str | None = None
    global_size: Sequence[Quantity] | Quantity | None = None
    local_size: Sequence[Quantity] | Quantity | None = None
    args: Sequence[Any] | Mapping[str, Any] = ()
    dynamic_lds: Quantity = 0
    repeat: Quantity = 1  # `iteration` counts the repeats, in sizes, arguments and the keys below
    with_next: int = 0  # how many of the following launches are repeated with it, as one loop
    queue: Quantity = 0
    barrier: Quantity = True  # whether it waits for those before it in its queue to end
    indirect: str | None = None  # the buffer that holds its three group counts
    indirect_offset: Quantity = 0  # bytes
    guessed: frozenset[str] = frozenset()  # such as `global_size`, `args.n` and `buffers.x`; never saved


@dataclass(frozen=True)
class ExpectedOutput:
    """What a buffer should hold after the run. Exactly one of the first four says what."""

    file: Path | None = None
    values: Any = None
    expression: Quantity | None = None  # of the index, the parameters and the buffers' first contents
    reference: Path | None = None  # a kernel file to run in place of the source
    rtol: float | None = None
    atol: float | None = None


@dataclass(frozen=True)
class Bounds:
    """The range that a counter should lie in, ends included."""

    min: Quantity | None = None
    max: Quantity | None = None


@dataclass(frozen=True)
class Bookmark:
    """A view of the run that the window can go back to."""

    name: str
    gpu: str | None = None
    cycle: int = 0
    place: str = ""  # the diagram's zoom, such as `cu5/simd2`
    tabs: tuple[str, ...] = ()  # the titles of the panes in front


@dataclass(frozen=True)
class Variant:
    """Changes to an experiment. Tables are merged with its own, options added, and the rest replaced."""

    name: str
    description: str = ""
    gpus: tuple[str, ...] = ()  # by default, the lesson's
    source: Source | None = None
    options: Sequence[str] = ()
    parameters: Mapping[str, Quantity] = field(default_factory=dict)
    overrides: Mapping[str, object] = field(default_factory=dict)
    buffers: Mapping[str, Buffer] = field(default_factory=dict)
    dispatches: tuple[Launch, ...] = ()
    expect: Mapping[str, ExpectedOutput | Bounds] = field(default_factory=dict)


@dataclass(frozen=True)
class Measure:
    """A figure that a lesson points at."""

    value: str  # an expression of a run's figures, its parameters and its buffers after the run
    label: str = ""
    unit: str = ""
    dispatch: int | None = None  # from 1; by default, the whole run


@dataclass(frozen=True)
class Lesson:
    """What makes an experiment a lesson: its words, its place in the gallery, and what to show."""

    text: str = ""  # Markdown
    order: float | None = None
    gpus: tuple[str, ...] = ()  # each variant is run on each; by default, on the experiment's
    measures: tuple[Measure, ...] = ()
    stages: bool = False  # whether to show figures for each kernel too
    plot: Mapping[str, Sequence[Quantity]] = field(default_factory=dict)  # a parameter, and its values
    tabs: tuple[str, ...] = ()
    place: str = ""
    dispatch: int = 1  # the one whose listing and launch are shown
    image: str = ""  # the buffer to show as a picture


@dataclass(frozen=True)
class Experiment:
    source: Source
    dispatches: tuple[Launch, ...] = ()
    buffers: Mapping[str, Buffer] = field(default_factory=dict)
    parameters: Mapping[str, Quantity] = field(default_factory=dict)
    options: Sequence[str] = ()  # `${tile}` stands for an expression's value, here and in a kernel's name
    symbols: Mapping[str, Buffer] = field(default_factory=dict)
    overrides: Mapping[str, object] = field(default_factory=dict)
    expect: Mapping[str, ExpectedOutput | Bounds] = field(default_factory=dict)
    bookmarks: tuple[Bookmark, ...] = ()
    lesson: Lesson | None = None
    variants: tuple[Variant, ...] = ()
    title: str = ""
    description: str = ""
    gpu: str | None = None  # used when the user names none
    path: Path | None = None  # the file that it was read from

    @property
    def origin(self) -> str:
        """What messages about the experiment start with."""
        return self.path.name if self.path else ""
