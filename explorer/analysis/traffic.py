"""The bytes that crossed each step of the memory hierarchy, from the waves down to DRAM and the links."""

from typing import NamedTuple

from explorer.engine.activity import Activity

WAVES = "waves"  # what lies above the first level
BACK_ENDS = "back_end"  # their colour and depth caches together


class Flow(NamedTuple):
    upper: str  # a level, or `WAVES`
    lower: str
    read: int  # bytes
    written: int  # atomics count as writes


def peak_of(activity: Activity, level: str) -> float:
    """Bytes per second. A link's is in one direction, and in a hive that of all the links of its kind."""
    gpu = activity.layout.gpu
    return gpu.peak_bandwidth(level) * (activity.layout.blocks[level][1] if level in gpu.links else 1)


def flows(activity: Activity) -> list[Flow]:
    gpu = activity.layout.gpu

    def total(level: str, counter: str) -> int:
        return int(activity.count(level, counter).sum())

    def into(upper: str, level: str) -> Flow:
        is_passed_by = level in gpu.caches and gpu.caches[level].writes == "bypass"
        written = total(level, "bytes_written_below" if is_passed_by else "write_bytes")
        return Flow(upper, level, total(level, "read_bytes"), written)

    def out_of(level: str, lower: str) -> Flow:
        read = total(level, "fetches") * gpu.caches[level].line
        return Flow(level, lower, read, total(level, "bytes_written_below"))

    levels = gpu.data_levels
    fronts = [levels[0], *(level for level in gpu.caches if level not in levels)]
    found = [into(WAVES, level) for level in ("lds", "gds", *fronts)]
    found += [out_of(level, levels[1]) for level in fronts]
    for upper, lower in zip(levels[1:], (*levels[2:], "memory"), strict=True):
        # From L2 down, each level has one source, but some of what leaves L2 takes a link.
        found.append(into(upper, lower))
    if activity.has_draws:
        used, written, fetches, written_below = (
            total("colour_cache", counter) + total("depth_cache", counter)
            for counter in ("read_bytes", "write_bytes", "fetches", "bytes_written_below")
        )
        lower = "l2" if gpu.graphics.back_ends_use_l2 else "memory"
        below = Flow(BACK_ENDS, lower, fetches * gpu.l2.line, written_below)
        for number, each in enumerate(found):
            if each.lower == lower:  # its total includes theirs
                read, stored = max(each.read - below.read, 0), max(each.written - below.written, 0)
                found[number] = each._replace(read=read, written=stored)
        found = [Flow(WAVES, BACK_ENDS, used, written), below, *found]
    return found + [into("l2", link) for link in gpu.links]
