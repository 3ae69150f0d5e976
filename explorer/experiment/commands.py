"""Launches as the user counts them: a draw is one command, though each of its shaders is a launch."""

from collections.abc import Sequence

from explorer.experiment.model import Launch


def command_of(launches: Sequence[Launch], index: int) -> range:
    """The launches of the draw that this one is part of, or else only itself."""
    first = index - (index > 0 and launches[index].is_pixel_shader)
    has_pixel = launches[first].draw and any(each.is_pixel_shader for each in launches[first + 1 :][:1])
    return range(first, first + 1 + bool(has_pixel))


def commands_with(launches: Sequence[Launch], index: int) -> int:
    """A launch's `with_next`, in commands."""
    count = launches[index].with_next
    return count - sum(each.is_pixel_shader for each in launches[index + 1 :][:count])


def launches_with(launches: Sequence[Launch], index: int, commands: int) -> int:
    """The `with_next` that repeats this launch with so many more commands."""
    if not commands and launches[index].repeat == 1:
        return 0
    count = 0
    for each in launches[index + 1 :]:
        if not (commands or each.is_pixel_shader):
            break
        count, commands = count + 1, commands - (not each.is_pixel_shader)
    return count + commands
