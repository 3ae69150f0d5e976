"""An experiment as data. Each field is a key of the file, and its annotation says how that key is read."""

import keyword
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, StrictBool, ValidationInfo

from explorer.analysis.counters import COUNTERS
from explorer.errors import InputError, located, require_known
from explorer.experiment import schema
from explorer.experiment.schema import LIST, NUMBER, TABLE, Quantity, Series, Table, written_as
from explorer.hardware.gpu import DATA_LEVELS
from explorer.limits import MAX_CAPTION_LENGTH, MAX_STEPS, MAX_TITLE_LENGTH
from explorer.runtime.images import Image

DEFAULT_GPU = "hd7970"


@dataclass(frozen=True)
class ImageSettings(Table):
    """How a buffer lies when a kernel takes it as an image. See `explorer.Image`."""

    kind: str | None = None
    order: str | None = None
    tiled: StrictBool = True
    mipmaps: StrictBool = False
    sampler: Annotated[Any, written_as(str | dict, "a table, or words in quotes")] = None
    fractions: StrictBool | None = None

    @classmethod
    def of(cls, image: Image) -> "ImageSettings":
        return cls(**{key: value for key, value in vars(image).items() if key != "array"})


@dataclass(frozen=True)
class Placed(Table):
    """A mesh in a scene, `count` times; `i` counts them. It is scaled, then rotated, then moved."""

    mesh: str | None = None  # a buffer of triangles
    file: schema.FilePath | None = None  # or an OBJ file
    count: Quantity = 1
    scale: schema.Sizes = 1
    rotate: schema.Sizes = 0  # degrees about x, then y, then z
    translate: schema.Sizes = 0
    opaque: schema.Condition = True
    built_from: str | None = None  # the buffer whose tree is refitted to this mesh

    def check(self) -> None:
        if (self.mesh is None) == (self.file is None):
            raise InputError("give a mesh, which names a buffer of triangles, or the file of an OBJ model.")


@dataclass(frozen=True)
class Buffer(Table):
    """An array's first contents: a `file`, `values`, or else `count` (or `shape`) elements of a `fill`."""

    type: str | None = None  # by default, the type that the kernel points to
    count: Quantity | None = None  # a str is an expression of the parameters
    shape: Annotated[Sequence[Quantity] | None, LIST] = None
    fill: Quantity | None = None  # "zeros" (the default), "random", "iota", or an expression of the index
    range: Annotated[Sequence[Quantity] | None, LIST] = None  # of a random fill, without the upper end
    seed: Quantity | None = None
    file: schema.FilePath | None = None
    values: Annotated[Any, LIST] = None  # from Python, also an array
    placement: str | None = None  # "local" (the default), "host", "peer" or "spread"
    surface: StrictBool = False  # a picture of 4-byte pixels, whose stores are counted by compression block
    address: Annotated[int | None, schema.FROM_1] = None  # where captured pointers expect it
    image: ImageSettings | None = None
    instances: Series[Placed] = ()  # it holds their acceleration structure
    gpu: Quantity = 0  # of a hive, if it is local
    compressed: schema.Condition = False  # a surface with delta colour compression
    part: str | None = None  # of an OBJ file: "vertices" (the default) or "indices"

    @classmethod
    def expand(cls, written: Any) -> Any:
        written = [written] if isinstance(written, int | float) else written
        return {"values": written} if isinstance(written, list) else written


@dataclass(frozen=True)
class Transfer(Table):
    """A copy by a DMA engine. Each end is a buffer's name, or a place in it: `x + 64 bytes`."""

    from_: str
    to: str
    bytes: Quantity | None = None  # by default, the rest of the source
    queue: Quantity | None = None  # by default, its dispatch's


@dataclass(frozen=True)
class Drawing(Table):
    """A draw's triangles and state."""

    vertices: Quantity | None = None  # by default, all of the indices
    indices: str | None = None
    first: Quantity = 0
    base_vertex: Quantity = 0
    instances: Quantity = 1
    indirect: str | None = None  # a buffer with a row of those five numbers for each part
    count: str | None = None  # a buffer that holds how many parts are drawn
    rebinds: StrictBool = False  # a sixth number moves the vertex shader's first pointer, in bytes
    colour: str | None = None
    depth: str | None = None
    cull: str = "none"
    depth_test: str = "less"
    depth_write: schema.Condition = True
    blend: str = "none"
    clear_colour: schema.Sizes | None = None
    clear_depth: Quantity | None = None
    clears: schema.Condition = "iteration == 0"

    def check(self) -> None:
        if not (self.colour or self.depth):
            raise InputError("give a colour or a depth target: the name of a buffer.")
        needs = {"count": "indirect", "rebinds": "indirect", "clear_colour": "colour", "clear_depth": "depth"}
        for key, needed in needs.items():
            if key in self.written() and not getattr(self, needed):
                raise InputError(f"{key} goes with {needed}, which names a buffer.")
        if self.indirect and self.written().keys() & {"vertices", "first", "base_vertex", "instances"}:
            raise InputError("an indirect draw takes its vertices and instances from its buffer.")


@dataclass(frozen=True)
class Launch(Table):
    """One dispatch, as the user wrote it."""

    kernel: str | None = None
    global_size: schema.Sizes | None = None
    local_size: schema.Sizes | None = None
    args: Annotated[Sequence[Any] | Mapping[str, Any], written_as(list | dict, "a list or a table")] = ()
    dynamic_lds: Quantity = 0
    global_offset: schema.Sizes | None = None
    repeat: Quantity = 1  # `iteration` counts the repeats, in sizes, arguments and the keys below
    with_next: Annotated[int, NUMBER] = 0  # how many of the following launches repeat with it, as one loop
    queue: Quantity = 0
    barrier: schema.Condition = True  # whether it waits for those before it in its queue to end
    indirect: str | None = None  # the buffer that holds its three group counts
    indirect_offset: Quantity = 0  # bytes
    guessed: frozenset[str] = frozenset()  # such as `global_size`, `args.n` and `buffers.x`; never saved
    name: str = ""
    gpu: Quantity = 0  # of a hive
    priority: Quantity = 0
    wait_for: schema.Sizes = ()  # earlier dispatches: by name, or by how many back
    copy_before: Series[Transfer] = ()
    copy_after: Series[Transfer] = ()
    draw: Drawing | None = None  # its kernel is this draw's vertex shader
    is_pixel_shader: StrictBool = False  # of the draw before it

    @property
    def stage(self) -> str:
        return "vertex" if self.draw else "pixel" * self.is_pixel_shader

    def for_kernel(self, name: str) -> "Launch":
        """Another kernel in this one's place among the commands, with no grid or arguments yet."""
        places = ("repeat", "with_next", "name", "gpu", "queue", "barrier", "priority", "wait_for")
        return Launch(name, **{key: getattr(self, key) for key in (*places, "copy_before", "copy_after")})


@dataclass(frozen=True)
class ExpectedOutput(Table):
    """What a buffer should hold after the run. Exactly one of the first four fields is set."""

    file: schema.FilePath | None = None
    values: Annotated[Any, LIST] = None
    expression: Quantity | None = None  # of the index, the parameters and the buffers' first contents
    reference: schema.FilePath | None = None  # a kernel file to run in place of the source
    rtol: Annotated[float | None, NUMBER] = None
    atol: Annotated[float | None, NUMBER] = None

    @classmethod
    def file_keys(cls) -> list[str]:
        return [*super().file_keys(), *Bounds.file_keys()]  # so that a mistyped `max` gets a hint


@dataclass(frozen=True)
class Bounds(Table):
    """The range that a counter should lie in, ends included."""

    min: Quantity | None = None
    max: Quantity | None = None


def bounded_figures(levels: Iterable[str], counters: Iterable[str]) -> list[str]:
    """What `[expect]` may give a min and a max, on a chip with these cache levels and counters."""
    rates = (f"{level}_hit_rate" for level in levels)
    return ["cycles", "seconds", "instructions", "waves_per_cu", *rates, *counters]


def _expectations(tables: dict[str, Any], info: "ValidationInfo[Path]") -> dict[str, ExpectedOutput | Bounds]:
    found: dict[str, ExpectedOutput | Bounds] = {}
    origins, bounds = ExpectedOutput.file_keys()[:4], set(Bounds.file_keys())
    for name, table in tables.items():
        with located(f"expect.{name}"):
            if isinstance(table, dict) and table and table.keys() <= bounds:
                found[name] = Bounds.read(table, info.context)
                require_known([name], bounded_figures(DATA_LEVELS, COUNTERS), "counter")
                continue
            found[name] = ExpectedOutput.read(table, info.context)
            if table.keys() & bounds or len(table.keys() & origins) != 1:
                raise InputError(
                    f"give one of {', '.join(origins)} for a buffer, or min and max for a counter."
                )
    return found


Expectations = Annotated[Mapping[str, ExpectedOutput | Bounds], TABLE, AfterValidator(_expectations)]


@dataclass(frozen=True)
class Bookmark(Table):
    """A view of the run that the window can go back to."""

    name: str
    gpu: str | None = None
    cycle: Annotated[int, schema.FROM_0] = 0
    place: str = ""  # the diagram's zoom, such as `cu5/simd2`
    tabs: tuple[str, ...] = ()  # the titles of the panes in front


@dataclass(frozen=True)
class Variant(Table):
    """Changes to an experiment. Tables are merged with its own, options added, and the rest replaced."""

    name: schema.Name
    description: str = ""
    gpus: tuple[schema.GpuName, ...] = ()  # by default, the lesson's
    source: schema.SourceOrFile | None = None
    options: schema.Options = ()
    parameters: Annotated[Mapping[str, Quantity], TABLE] = field(default_factory=dict)
    overrides: schema.Overrides = field(default_factory=dict)
    buffers: Mapping[str, Buffer] = field(default_factory=dict)
    dispatches: Series[Launch] = ()
    expect: Expectations = field(default_factory=dict)


def variant_key(name: str) -> str:
    """How a variant is named in a command: `Two queues` is `two-queues`."""
    return "-".join(re.findall(r"\w+", name.lower())) or name


@dataclass(frozen=True)
class Measure(Table):
    """A figure that a lesson shows for each run."""

    value: str  # an expression of a run's figures, its parameters and its buffers after the run
    label: str = ""
    unit: str = ""
    dispatch: Annotated[int | None, schema.FROM_1] = None  # by default, the whole run

    @classmethod
    def expand(cls, written: Any) -> Any:
        return {"value": written} if isinstance(written, str) else written


@dataclass(frozen=True)
class Step(Table):
    """A spot in a run and the words that go with it, in a lesson or a lecture."""

    title: schema.Name
    caption: str = ""  # `${seconds}` stands for a measure of the run
    variant: str = ""  # by default, the first
    gpu: schema.GpuName | None = None  # by default, the variant's first
    panes: Annotated[tuple[str, ...], schema.PANES] = ("Chip",)  # `Compare/Charts` names a pane's page
    place: str = ""  # the diagram's zoom
    highlight: tuple[str, ...] = ()  # the kinds of block that stay lit, by their keys in blocks.toml
    dispatch: Annotated[int | None, schema.FROM_1] = None  # counting repeats
    cycle: Annotated[int | None, schema.FROM_0] = None  # by default, a typical busy moment
    instruction: str = ""  # or else a typical issue of an instruction that holds this text
    line: Annotated[int | None, schema.FROM_1] = None  # of the source: it is marked, and its access is drawn
    wave: Annotated[int | None, schema.FROM_0] = None  # whose access; by default, the line's worst
    nth: Annotated[int, schema.FROM_0] = 0  # which of that wave's accesses on the line
    span: Annotated[int | None, schema.FROM_1] = None  # the cycles that Waves shows; by default, all
    image: str = ""  # the buffer that Buffers shows as a picture

    def check(self) -> None:
        if self.cycle is not None and self.instruction:
            raise InputError("give a cycle or an instruction, not both.")
        if not self.line and (self.wave is not None or self.nth):
            raise InputError("wave and nth choose among the accesses of a line, so give the line too.")
        for key, most in (("title", MAX_TITLE_LENGTH), ("caption", MAX_CAPTION_LENGTH)):
            if len(getattr(self, key)) > most:
                raise InputError(f"its {key} is longer than the limit of {most:,} characters.")


def check_step_count(steps: Sequence[Step]) -> None:
    if len(steps) > MAX_STEPS:
        raise InputError(f"it has {len(steps):,} steps, more than the limit of {MAX_STEPS}.")


@dataclass(frozen=True)
class Lesson(Table):
    """What makes an experiment a lesson: its text, its place in the gallery, and what to show."""

    text: str = ""  # Markdown
    order: Annotated[float | None, schema.FINITE] = None
    gpus: tuple[schema.GpuName, ...] = ()  # each variant is run on each; by default, on the experiment's
    measures: tuple[Measure, ...] = ()
    stages: StrictBool = False  # whether to show figures for each kernel too
    plot: Annotated[Mapping[str, Sequence[Quantity]], schema.PLOT] = field(default_factory=dict)
    tabs: tuple[str, ...] = ()
    place: str = ""
    dispatch: Annotated[int, schema.FROM_1] = 1  # the one whose listing and launch are shown
    image: str = ""  # the buffer to show as a picture
    steps: Series[Step] = ()
    theme: str = ""  # the heading that it is listed under
    beginner: Annotated[int | None, schema.FROM_1] = None  # its place among those to start with

    def check(self) -> None:
        check_step_count(self.steps)


@dataclass(frozen=True)
class Experiment(Table):
    source: schema.SourceOrFile
    dispatches: Series[Launch] = ()
    buffers: Mapping[str, Buffer] = field(default_factory=dict)
    parameters: Annotated[Mapping[str, Quantity], TABLE] = field(default_factory=dict)
    options: schema.Options = ()  # `${tile}` stands for an expression's value, here and in a kernel's name
    symbols: Mapping[str, Buffer] = field(default_factory=dict)
    overrides: schema.Overrides = field(default_factory=dict)
    expect: Expectations = field(default_factory=dict)
    bookmarks: Series[Bookmark] = ()
    lesson: Lesson | None = None
    variants: Series[Variant] = ()
    title: str = ""
    description: str = ""
    gpu: schema.GpuName | None = None  # used when the user names none
    path: Path | None = None  # the file that it was read from
    hive: Quantity = 1  # so many of the GPU
    shown_gpu: Quantity = 0  # the one that counters and the window describe

    @property
    def origin(self) -> str:
        """The prefix of messages about the experiment."""
        return self.path.name if self.path else ""

    @property
    def data_files(self) -> list[Path]:
        tables = (*self.buffers.values(), *self.symbols.values(), *self.expect.values())
        placed = (each for buffer in self.buffers.values() for each in buffer.instances)
        return [each.file for each in (*tables, *placed) if not isinstance(each, Bounds) and each.file]

    def merged(self, **tables: Mapping[str, Any] | None) -> Self:
        """A copy with entries added or replaced in these tables, such as `parameters`."""
        changes: dict[str, Any] = {key: {**getattr(self, key), **new} for key, new in tables.items() if new}
        return replace(self, **changes)

    @classmethod
    def file_keys(cls) -> list[str]:
        return ["format", *super().file_keys()]

    @classmethod
    def expand(cls, written: Any) -> Any:
        """Variants without a `[lesson]` make a lesson with no text."""
        return {"lesson": {}, **written} if written.get("variant") else written

    def check(self) -> None:
        """Checks the names by which one table refers to another."""
        for name in self.parameters:
            if not name.isidentifier() or keyword.iskeyword(name):
                raise InputError(f"parameters: '{name}' cannot be used as a name in an expression.")
        keys = [variant_key(each.name) for each in self.variants]
        for index, variant in enumerate(self.variants):
            with located(f"variant {index + 1}"):
                require_known(variant.parameters, self.parameters, "parameter")
                if keys[index] in keys[:index]:
                    raise InputError(f"another variant is called '{variant.name}'.")
        if self.lesson:
            buffers = [*self.buffers, *(name for each in self.variants for name in each.buffers)]
            with located("lesson"):
                require_known(filter(None, [self.lesson.image]), buffers, "buffer")
            with located("lesson: plot"):
                require_known(self.lesson.plot, self.parameters, "parameter")
            numbers = [str(number + 1) for number in range(len(keys))]
            for number, step in enumerate(self.lesson.steps, 1):
                with located(f"lesson: step {number}"):
                    require_known({variant_key(step.variant)} - {"", *numbers}, keys, "variant")
