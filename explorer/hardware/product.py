"""Facts about the card for the diagram and the spec table. The simulation uses only its watts."""

from typing import Annotated

from pydantic import Field

from explorer.hardware.units import Rate, Section, Size

Blocks = Annotated[int, Field(ge=0, le=64)]


class Product(Section):
    """A block that the chip lacks has a count of 0 or an empty name. An unknown figure is None."""

    released: Annotated[str, Field(pattern=r"^\d{4}-(0[1-9]|1[0-2])$")] | None = None
    process_nm: Rate
    die_mm2: Rate
    transistors_millions: Rate
    base_clock_mhz: Rate | None = None  # where `chip.clock_mhz` is a boost clock
    memory_clock_mhz: Rate | None = None
    effective_gigabytes_per_second: Rate | None = None  # the vendor's, which assumes a hit rate

    board_watts: Rate
    typical_watts: Rate | None = None
    idle_watts: Rate | None = None
    display_off_watts: Rate | None = None
    power_management: str = ""

    compute_engines: Blocks = 0  # ACEs
    dma_engines: Blocks = 0
    gds_size: Size | None = None

    geometry_engines: Blocks = 0
    tessellators: Blocks = 0  # those that stand apart from the geometry engines
    rasterisers: Blocks = 0
    primitives_per_cycle: Blocks = 0
    texture_units_per_cu: Blocks = 0
    ray_accelerators_per_cu: Blocks = 0
    render_back_ends: Blocks = 0
    rops_per_back_end: Blocks = 0
    z_stencil_per_back_end: Blocks = 0
    colour_cache: Size | None = None  # of one render back end
    depth_cache: Size | None = None

    host_interface: str = "PCIe"
    fabric_links: Blocks = 0
    multi_gpu: str = ""
    video_decoder: str = ""
    video_encoder: str = ""
    display_engine: str = ""
    displays: Blocks = 0
    max_resolution: str = ""
    ecc: str = ""
    apis: str = ""
