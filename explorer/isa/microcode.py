"""The small set of micro-ops that every instruction set is lowered to."""

from dataclasses import dataclass
from enum import IntEnum, auto

from explorer.isa.formula import F32
from explorer.isa.operations import Operation


class Space(IntEnum):
    VECTOR = 0  # the wave's vector registers; an index is a row of lanes
    SCALAR = 1  # the wave's scalar registers; an index is a dword
    TEMPORARY = 2  # rows that last for one instruction; a row can also hold one scalar
    CONSTANT = 3  # the program's rows; a 64-bit scalar is the first two dwords of one


@dataclass(frozen=True, slots=True)
class Place:
    space: Space
    index: int

    def __add__(self, registers: int) -> "Place":
        return Place(self.space, self.index + registers) if registers else self


# The scalar file starts with the registers that nearly every instruction touches.
EXEC, VCC, NULL, FLAT_SCRATCH = (Place(Space.SCALAR, index) for index in (0, 2, 4, 6))
SCC, M0, MODE = (Place(Space.SCALAR, index) for index in (8, 9, 10))
S0 = Place(Space.SCALAR, 12)
NUMBERED_SGPRS = 106
SCALAR_DWORDS = S0.index + NUMBERED_SGPRS + 2
TEMPORARY_ROWS = 128
MAX_OPERANDS = 8
# What an image or a sampler points to: see `engine/setup/descriptors.py`.
HEADER_BYTES, HEADER_SAMPLER, HEADER_INTEGER_VIEW = 128, 48, 64

# Bits of MODE that keep denormals, in results and sources alike.
KEEP_F32_DENORMALS, KEEP_F16_F64_DENORMALS = 0x30, 0xC0
DX10_CLAMP, IEEE_MODE = 0x100, 0x200
# Two bits for f32, then two for f16 and f64: to nearest, up, down or towards zero.
ROUNDING_BITS = 0xF
# The high dwords that send a flat address to LDS or to private memory.
SHARED_APERTURE, PRIVATE_APERTURE = 0x1_0000, 0x2_0000


def denormal_bits(operation: Operation) -> int:
    """Those of MODE that it follows."""
    return KEEP_F32_DENORMALS if operation.float_type == F32 else KEEP_F16_F64_DENORMALS


class Special(IntEnum):
    """Micro-ops that are more than a formula in each lane. The comments list the operands."""

    SPLAT = auto()  # row, scalar
    GATHER = auto()  # row, mask of lanes that found a source; source row, row of lane numbers, readable mask
    SCATTER = auto()  # row; source row, row of lane numbers
    READ_LANE = auto()  # scalar; row, lane number
    READ_FIRST_LANE = auto()  # scalar; row
    READ_INDEXED = auto()  # value; first register, index. Reads register `index * stride`, if below `limit`
    WRITE_INDEXED = auto()  # first register; value, index
    MATRIX = auto()  # first row of D; first rows of A, B and C, and of the layout's tables
    SCALAR_LOAD = auto()  # first scalar; base address, offset
    LDS = auto()  # first row loaded; first rows of the data and of the data to compare, address row
    MEMORY = auto()  # as LDS, then the address's second row, a scalar base and a scalar offset
    CLOCK = auto()  # 64-bit scalar
    CHECK = auto()  # row of LDS offsets; first rows of a pointer and of data. `limit` is the sanitiser's site
    # Four rows each of the result, of the data and of x, y, z and the level; the image's and the sampler's
    # descriptors. `limit` is an `ImageMode`, and `offset` how many coordinates are given. With `has_index`
    # they count texels, whatever the sampler says
    IMAGE = auto()
    RAY = auto()  # four rows of the result; twelve of the node pointer and the ray, and the descriptor
    EXPORT = auto()  # four rows. `limit` is a varying's number, or an `Export`
    PARAMETER = (
        auto()
    )  # row. `offset` is 4 x the varying + its channel; `limit` chooses P0, P10, P20 or `BY_LANE`


class Export(IntEnum):
    POSITION = 8
    COLOUR = 9
    KILL = 10  # it only takes its lanes out


BY_LANE = 3  # the three parameters go to a quad's first three lanes
VERTEX_BUFFER, RING = S0 + 2, S0 + 4  # where a vertex shader finds its first pointer, and its varyings' place


class ImageMode(IntEnum):
    LOAD = 0
    STORE = 1
    SIZE = 2
    SAMPLE = 3
    SAMPLE_BY_QUAD = 4  # the level follows from the neighbouring lanes' coordinates


class Addressing(IntEnum):
    GLOBAL = 0  # the two address rows, the base and the offsets add up
    FLAT = 1  # likewise, but the high dword may choose LDS or private memory
    PRIVATE = 2  # an offset into the work-item's scratch
    BUFFER = 3  # the base is a descriptor; the rows are an offset and an index
    BUFFER_64 = 4  # the base is a descriptor; the rows are an address
    GDS = 5  # an LDS micro-op that goes to the global data share

    @property
    def has_descriptor(self) -> bool:
        return self in (Addressing.BUFFER, Addressing.BUFFER_64)


class Access(IntEnum):
    LOAD = 0
    LOAD_SIGNED = auto()
    STORE = auto()
    SWAP = auto()
    COMPARE_SWAP = auto()
    ADD = auto()
    SUBTRACT = auto()
    SUBTRACT_FROM = auto()
    MIN_SIGNED = auto()
    MIN_UNSIGNED = auto()
    MAX_SIGNED = auto()
    MAX_UNSIGNED = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    INCREMENT = auto()
    DECREMENT = auto()
    MASKED_OR = auto()
    ADD_FLOAT = auto()
    MIN_FLOAT = auto()
    MAX_FLOAT = auto()
    COMPARE_SWAP_FLOAT = auto()
    SUBTRACT_SATURATING = auto()
    WRAP = auto()  # subtracts the data to compare if it can, and otherwise adds the data
    ADD_HALVES = auto()

    @property
    def is_load(self) -> bool:
        return self in (Access.LOAD, Access.LOAD_SIGNED)

    @property
    def is_atomic(self) -> bool:
        return not self.is_load and self != Access.STORE


@dataclass(frozen=True, slots=True)
class MicroOp:
    operation: Operation | Special
    operands: tuple[Place, ...]  # results, then sources
    mask: Place = EXEC
    access: Access = Access.LOAD
    addressing: Addressing = Addressing.GLOBAL
    size: int = 0  # bytes per lane; for indexed moves, the lanes moved; for MATRIX, the rows of D
    offset: int = 0  # bytes added to an address; for indexed moves, the stride; for MATRIX, the depth
    limit: int = (
        0  # for indexed moves; for MATRIX, 1 if it works on integers; for MEMORY, caches that it skips
    )
    generation: int = 0  # as `Target.generation`, for buffers and matrices, whose rules differ by chip
    has_index: bool = False  # of a buffer access
    stops_at_m0: bool = False  # it takes M0 as the size of LDS
