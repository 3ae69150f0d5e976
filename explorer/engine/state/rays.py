"""AMD's nodes and ray flags, and what the core notes of the ray accelerator's work."""

from enum import IntEnum
from typing import Annotated

from explorer.engine.native.records import I32, U32, Inline, Record, Span

NO_NODE = 0xFFFF_FFFF
FLAGS_SHIFT = 54  # of a 64-bit node pointer
MAX_VISITS = 1024
MAX_COUNTED_RAYS = 1 << 22  # work-items of a run


class Node(IntEnum):
    """The three low bits of a pointer. The rest is the node's byte offset, over 8."""

    TRIANGLE = 0  # to 3
    BOX16 = 4
    BOX32 = 5
    INSTANCE = 6


class RayFlag(IntEnum):
    FORCE_OPAQUE = 1
    FORCE_NON_OPAQUE = 2
    FLIP_FACES = 8
    CULL_BACK = 16
    CULL_FRONT = 32


class BoxFlag(IntEnum):
    """Everything below the box is of this sort."""

    OPAQUE = 1
    NON_OPAQUE = 2
    TRIANGLES = 4


class SortOrder(IntEnum):
    NEAREST = 0
    LONGEST = 1
    MIDPOINT = 2


class RayTests(Record):
    boxes: I32
    triangles: I32


class Visit(Record):
    """One work-item's test of one node."""

    address: int  # physical
    kind: int
    ray: Annotated[Span[U32], Inline(10)]  # extent, origin, direction and its inverse
    answer: Annotated[Span[U32], Inline(4)]
