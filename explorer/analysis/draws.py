"""What a run's draws did, in a few lines."""

from explorer.analysis.counters import COUNTERS, Tallies


def _counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (count != 1)}"


def draw_lines(tallies: Tallies) -> list[str]:
    """Of the shown GPU. None if it drew nothing."""

    def count(name: str) -> float:
        return COUNTERS[name].value(tallies)

    if not (draws := count("Draws")):
        return []
    rolls = f"{_counted(draws, 'draw')}, {_counted(count('DrawContextRolls'), 'context roll')}"
    if stalls := count("DrawContextStalls") * tallies.run.timed:
        rolls += f"; the queue waited {_counted(stalls, 'cycle')} for a free context"
    pixels = (
        f"{_counted(count('PixelsCovered'), 'pixel')} covered, {count('PixelsShaded'):,} shaded, "
        f"{count('PixelsWritten'):,} written"
    )
    if count("PixelQuads"):
        pixels += f"; {count('PixelQuadUse'):.0f}% of the quads' lanes used"
    triangles = _counted(count("DrawTriangles"), "triangle")
    return [rolls, f"{triangles}, {count('DrawCulled'):,} culled, {count('DrawClipped'):,} clipped", pixels]
