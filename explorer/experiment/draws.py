"""From a draw's keys to the `Draw` that the engine runs, with its checks and barriers."""

from dataclasses import replace
from typing import Any

import numpy as np

from explorer.compiler import Source
from explorer.engine.draws import Draw, State
from explorer.engine.setup.graphics import writes_memory
from explorer.engine.state.graphics import GENERATED_DWORDS, RECORD_DWORDS, Blend, Cull, DepthTest
from explorer.engine.workload import Dispatch, Pointer
from explorer.errors import InputError, located, require_known
from explorer.experiment.expressions import substitute
from explorer.experiment.memory import Memory
from explorer.experiment.model import Drawing
from explorer.hardware import Gpu
from explorer.limits import MAX_TARGET_SIDE
from explorer.paths import RESOURCES
from explorer.runtime.elements import FLOAT, UINT, ElementType
from explorer.runtime.kernels import Kernels

_COLOUR = ElementType(np.dtype(np.uint8), 4)
_MOST = (1 << 31) - 1


def declare_targets(drawing: Drawing, memory: Memory) -> None:
    """Makes the targets and indices first, or a shader's argument could give them another type."""
    for key, element in (("colour", _COLOUR), ("depth", FLOAT), ("indices", UINT)):
        if name := getattr(drawing, key):
            with located(key):
                memory.buffer_for(name, name, element)


def read_draw(drawing: Drawing, memory: Memory) -> Draw:
    with located("depth_write"):
        writes_depth = bool(memory.number(drawing.depth_write))
    state = State(
        drawing.colour,
        drawing.depth,
        _named(Cull, "cull", drawing.cull, memory),
        _named(DepthTest, "depth_test", drawing.depth_test, memory),
        writes_depth,
        _named(Blend, "blend", drawing.blend, memory),
    )
    _check_targets(state, memory)
    indices = memory.arrays[drawing.indices] if drawing.indices else None
    if indices is not None and indices.dtype not in (np.uint16, np.uint32, np.int32):
        raise InputError(f"indices: they are uint or ushort, not {ElementType(indices.dtype).name}.")
    numbers: dict[str, Any] = {}
    for key in ("instances", "first", "base_vertex", "vertices"):
        with located(key):
            if (given := getattr(drawing, key)) is None and indices is None and not drawing.indirect:
                raise InputError("give how many there are, or indices.")
            rest = (
                0 if indices is None or drawing.indirect else max(indices.size - numbers.get("first", 0), 0)
            )
            numbers[key] = rest if given is None else memory.integer(given)
            if numbers[key] > _MOST:
                raise InputError(f"the limit is {_MOST:,}.")
    if numbers["vertices"] % 3:
        raise InputError(
            f"a triangle has three vertices, and {numbers['vertices']:,} is no multiple of that."
        )
    for key in ("indirect", "count"):
        with located(key):
            _check_records(
                getattr(drawing, key), memory, 1 if key == "count" else RECORD_DWORDS + drawing.rebinds
            )
    draw = Draw(state, indices=drawing.indices, records=drawing.indirect, count=drawing.count)
    return replace(draw, **numbers, **_clears(drawing, memory))


def _named(choices: Any, key: str, text: str, memory: Memory) -> Any:
    with located(key):
        name = substitute(text, memory.parameters)
        name = choices(int(name)).name.lower() if name in [str(each.value) for each in choices] else name
        require_known([name], [each.name.lower() for each in choices], "choice")
    return choices[name.upper()]


def _check_targets(state: State, memory: Memory) -> None:
    colour, depth = (memory.arrays[name] if name else None for name in (state.colour, state.depth))
    if colour is not None and (colour.shape[2:] != (4,) or colour.dtype not in (np.uint8, np.float32)):
        raise InputError("colour: its buffer needs shape = [rows, columns], and the type uchar4 or float4.")
    if depth is not None and (depth.ndim != 2 or depth.dtype != np.float32):
        raise InputError("depth: its buffer needs shape = [rows, columns], and the type float.")
    sizes = {each.shape[:2] for each in (colour, depth) if each is not None}
    if len(sizes) > 1:
        raise InputError(f"its targets {state.colour} and {state.depth} differ in size.")
    if max(*sizes.pop()) > MAX_TARGET_SIDE:
        raise InputError(f"a target is at most {MAX_TARGET_SIDE:,} pixels on a side.")


def _check_records(name: str | None, memory: Memory, dwords: int) -> None:
    array = memory.arrays[memory.buffer_for(name, name, UINT)] if name else None
    if array is not None and (
        array.dtype not in (np.uint32, np.int32) or not array.size or array.size % dwords
    ):
        raise InputError(f"{name} should hold {f'rows of {dwords} uints' if dwords > 1 else 'a uint'}.")


def _clears(drawing: Drawing, memory: Memory) -> dict[str, Any]:
    found: dict[str, Any] = {}
    with located("clears"):
        if not memory.number(drawing.clears):
            return found
    if drawing.clear_colour is not None:
        with located("clear_colour"):
            found["clear_colour"] = tuple(
                memory.number(each, False) for each in memory.items(drawing.clear_colour)
            )
            if len(found["clear_colour"]) != 4:
                raise InputError("give red, green, blue and alpha, each from 0 to 1.")
    if drawing.clear_depth is not None:
        with located("clear_depth"):
            found["clear_depth"] = memory.number(drawing.clear_depth, False)
    return found


def check_draws(dispatches: list[Dispatch], memory: Memory) -> None:
    """Also adds the barriers that draws need: after a kernel, before a clear, and before a target is read."""
    written: dict[int, set[str | None]] = {}  # by GPU: its last draw's targets, until a kernel follows
    draws = 0
    for number, vertex in enumerate(dispatches):
        if not vertex.draw:
            if not (vertex.stage or vertex.queue):
                written.pop(vertex.gpu, None)
            continue
        draw = vertex.draw
        draws += 1
        shaders = [vertex, *(each for each in dispatches[number + 1 : number + 2] if each.stage == "pixel")]
        with located(f"draw {draws}"):
            _check_shaders(draw, shaders, memory)
        targets, earlier = {draw.state.colour, draw.state.depth} - {None}, written.get(vertex.gpu)
        reads = {each.buffer for shader in shaders for each in shader.arguments if isinstance(each, Pointer)}
        clears = draw.clear_colour is not None or draw.clear_depth is not None
        if earlier is None or clears or vertex.barrier or earlier & reads or (earlier and earlier != targets):
            dispatches[number] = replace(vertex, barrier=True)
        written[vertex.gpu] = targets


def _check_shaders(draw: Draw, shaders: list[Dispatch], memory: Memory) -> None:
    vertex, *pixel = (each.program.signature for each in shaders)
    if draw.state.colour and not pixel:
        raise InputError("a colour target needs a pixel shader.")
    if pixel and pixel[0].varyings > vertex.varyings:
        raise InputError(
            f"{pixel[0].name} gets varying {pixel[0].varyings - 1}, which {vertex.name} does not set."
        )
    if pixel and shaders[1].program.address_bits == 32 and writes_memory(shaders[1]):
        raise InputError(
            "on this chip a pixel shader cannot write to memory, since its helper lanes would too."
        )
    for name in (draw.state.colour, draw.state.depth):
        if (layout := memory.images.get(name or "")) and (layout.tiling != "linear" or layout.levels > 1):
            raise InputError(f"{name} is a target and an image, so give it image = {{ tiled = false }}.")


def check_compressed(name: str, gpu: Gpu, memory: Memory) -> None:
    if not gpu.graphics.compresses:
        raise InputError(f"the {gpu.short_name} has no delta colour compression.")
    if name in memory.images or any(side % 8 for side in memory.arrays[name].shape[:2]):
        raise InputError(
            "it is for a surface whose sides are multiples of 8, and that is not read as an image."
        )


def with_generator(vertex: Dispatch, gpu: Gpu, memory: Memory) -> tuple[Dispatch, Dispatch]:
    """The slow way of an indirect draw: a kernel that writes its packets, and the draw that reads them."""
    draw, signature = vertex.draw, vertex.program.signature
    assert draw and draw.records
    if gpu.is_vliw:
        raise InputError(f"rebinds: the {gpu.short_name} cannot change a draw's vertex buffer from the GPU.")
    if not signature.vertex_buffer:
        raise InputError("rebinds: it moves the vertex shader's first pointer, and that has none.")
    parts, name = memory.arrays[draw.records].size // (RECORD_DWORDS + 1), f"packets for {draw.records}"
    memory.arrays.setdefault(name, np.zeros((parts, GENERATED_DWORDS), np.uint32))
    kernels = Kernels(Source.from_file(RESOURCES / "graphics" / "generate.cl"), gpu, ())
    generator = kernels.dispatch(memory, None, -(-parts // 64) * 64, 64, None, [None, None, parts, None], 0)
    vertices = vertex.arguments[signature.arguments.index(signature.vertex_buffer)]
    # Drop the generator's line numbers, or its costs would show on the user's source.
    instructions = tuple(replace(each, source_line=0) for each in generator.program.instructions)
    generator = replace(
        generator,
        program=replace(generator.program, instructions=instructions),
        arguments=(Pointer(name), Pointer(draw.records), generator.arguments[2], vertices),
    )
    return generator, replace(vertex, draw=replace(draw, records=name, is_generated=True))
