"""Queues, the commands in them, and the engines that run those."""

from explorer.engine.native.records import U32, Record, Span
from explorer.engine.state.counters import EngineCounters

CHUNK = 256  # bytes that a DMA engine asks for at once


class Engine(Record):
    """An ACE, the command processor of a chip with none, or a DMA engine."""

    open_commands: int
    counted_to: int
    counters: EngineCounters
    copy: "Command"  # the rest is a DMA engine's
    free_at: int  # in ticks


class Queue(Record):
    current: "Command"  # the first that has not wholly started
    running: int
    ready_at: int
    engine: Engine


class Command(Record):
    """A dispatch, whose record has the same number, or a copy."""

    number: int
    queue: Queue  # null for a pixel shader, which goes with its draw
    following: "Command"
    has_barrier: int
    priority: int
    draw: int  # 1 + its number in its chip's pipeline; 0: it is none
    awaited: Span[int]  # the numbers of commands that must have ended
    awaited_count: int

    is_open: int
    start: int  # the cycle in which it was opened
    ready: int  # its overhead was over
    began: int  # it got a CU or a DMA engine
    issued: int  # a dispatch's last group started; of a copy, the bytes that it has asked for
    end: int
    end_order: int  # 1 for the first to end

    size: int  # of a copy, in bytes; 0: it is a dispatch
    source: int  # physical addresses
    to: int
    done: int
    engine: int


class Patch(Record):
    """A dword that grows with one of an indirect dispatch's group counts."""

    place: Span[U32]
    axis: int
    scale: int
