"""What a draw is, besides its two shaders."""

from dataclasses import dataclass

from explorer.engine.state.graphics import Blend, Cull, DepthTest


@dataclass(frozen=True)
class State:
    """What a context holds. The targets are buffers of rows, of one size."""

    colour: str | None = None
    depth: str | None = None
    cull: Cull = Cull.NONE
    depth_test: DepthTest = DepthTest.LESS
    writes_depth: bool = True
    blend: Blend = Blend.NONE


@dataclass(frozen=True)
class Draw:
    """It goes with its vertex shader's dispatch. That of the pixel shader, if it has one, is the next."""

    state: State
    vertices: int = 0  # three for each triangle, taken from `indices` if there are any
    instances: int = 1
    first: int = 0
    base_vertex: int = 0
    indices: str | None = None
    clear_colour: tuple[float, ...] | None = None
    clear_depth: float | None = None
    records: str | None = None  # an indirect draw's parts, in place of the four numbers above
    count: str | None = None  # holds how many of them are drawn
    is_generated: bool = False  # the records are the commands that our generator wrote
    followed: tuple[int, int] | None = None  # the pixel whose triangles are noted
