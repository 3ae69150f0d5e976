"""What dispatches and copies share: their end, and the time that the front end's engines are at work."""

from explorer.engine.core.schedule import wake
from explorer.engine.native.bindings import routine
from explorer.engine.state.commands import Command, Engine
from explorer.engine.state.system import Chip


@routine
def count_work(chip: Chip, engine: Engine, change: int) -> None:
    """Brings its counter up to date, and then changes the number of commands that it has open."""
    engine.counters.busy += chip.system.cycle - engine.counted_to if engine.open_commands else 0
    engine.counted_to = chip.system.cycle
    engine.open_commands += change


@routine
def end_command(chip: Chip, command: Command) -> None:
    system = chip.system
    if command.queue:
        command.queue.running -= 1
        count_work(chip, command.queue.engine, -1)
    system.ended_commands += 1
    command.end, command.end_order = system.cycle + 1, system.ended_commands
    system.is_finished = system.ended_commands == system.command_count
    system.work = 0  # so that the caller can note the counters
    for number in range(system.chip_count):
        wake(system.chips[number], chip.dispatcher_actor, system.cycle + 1)
