"""Facts about the card that the simulation does not use: they feed the diagram and the spec table."""

from explorer.hardware.units import Rate, Section


class Product(Section):
    process_nm: Rate
    die_mm2: Rate
    transistors_millions: Rate
    board_watts: Rate
