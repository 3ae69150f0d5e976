"""Runs the stages, last first, in every cycle in which a draw is under way, and ends draws in order."""

from explorer.engine.core.commands import end_command
from explorer.engine.core.graphics.back_end import retire_packets
from explorer.engine.core.graphics.geometry import fetch, launch_vertices
from explorer.engine.core.graphics.pacing import is_free
from explorer.engine.core.graphics.packing import close_packet, launch_pixels
from explorer.engine.core.graphics.raster import rasterise
from explorer.engine.core.graphics.setup import set_up, slowest_cursor
from explorer.engine.core.schedule import wake
from explorer.engine.native.bindings import apart, routine
from explorer.engine.native.primitives import null_like
from explorer.engine.state.graphics import DrawRecord, Pipeline
from explorer.engine.state.system import Chip


@routine
@apart
def run_pipeline(chip: Chip, pipeline: Pipeline) -> None:
    for number in range(pipeline.rasteriser_count):
        own = pipeline.rasterisers[number]
        retire_packets(chip, pipeline, own)
        rasterise(chip, pipeline, own)
        packet = own.packets[own.filled % pipeline.packet_count]
        if (
            packet.quad_count
            and _is_set_up(pipeline, packet.draw)
            and own.triangle >= packet.draw.triangles_end
        ):
            close_packet(pipeline, own, null_like(packet.draw))
        launch_pixels(chip, pipeline, own)
    set_up(chip, pipeline)
    slowest = slowest_cursor(pipeline)
    while (
        pipeline.freed < pipeline.set_up
        and pipeline.batches[pipeline.freed % pipeline.batch_count].triangles_end <= slowest
    ):
        pipeline.freed += 1
    fetch(chip, pipeline)
    launch_vertices(chip, pipeline)
    while pipeline.retired < pipeline.opened and _is_done(chip, pipeline, slowest):
        _end_draw(chip, pipeline.draws[pipeline.retired])
        pipeline.retired += 1
    wake(chip, chip.dispatcher_actor, chip.system.cycle + 1)


@routine
def _is_set_up(pipeline: Pipeline, draw: DrawRecord) -> bool:
    return draw.is_fetched != 0 and pipeline.set_up >= draw.batches_end


@routine
def _is_done(chip: Chip, pipeline: Pipeline, slowest: int) -> bool:
    """The last draw also waits for the back ends' own work."""
    draw = pipeline.draws[pipeline.retired]
    if not _is_set_up(pipeline, draw) or slowest < draw.triangles_end or draw.packets:
        return False
    for number in range(pipeline.rasteriser_count if pipeline.retired + 1 == pipeline.opened else 0):
        own = pipeline.rasterisers[number]
        if (
            own.colours.pending[0]
            or own.depths.pending[0]
            or not is_free(chip, max(own.free_at, own.back_end_free_at))
        ):
            return False
    return True


@routine
def _end_draw(chip: Chip, draw: DrawRecord) -> None:
    """The pixel shader's command ends first, and so gets the draw's counters."""
    chip.running_launches -= 1
    draw.vertex.groups = draw.vertex.started_groups
    if draw.pixel:
        draw.pixel.groups = draw.pixel.started_groups
        end_command(chip, draw.command + 1)
    end_command(chip, draw.command)
