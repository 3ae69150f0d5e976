"""Where the waves' cycles went, which instructions they issued, and how busy each unit was."""

from explorer.analysis.findings.bound import limiting_shares, unit_title
from explorer.drawing.reading import percent
from explorer.engine.activity import Activity
from explorer.engine.causes import Cause
from explorer.gui import theme
from explorer.gui.quantities import compact
from explorer.gui.state.session import Session
from explorer.gui.view import Area, View
from explorer.gui.widgets.bars import Bar, Bars
from explorer.gui.widgets.parts import STRETCH, column, label, row
from explorer.hardware import LEVEL_TITLES
from explorer.isa.kinds import Kind

# The kind of instruction that lends a unit its colour.
_KINDS = {"vector": Kind.VECTOR, "matrix": Kind.MATRIX, "scalar": Kind.SCALAR, "address": Kind.LOAD}


class StallsView(View):
    title = "Stalls"
    purpose = "What the waves waited for, what they issued and how busy each unit was, up to the cursor."
    area = Area.BOTTOM
    order = 63
    is_plot = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.causes, self.kinds, self.units = Bars("100%"), Bars("999M · 100%"), Bars("100%")
        self._whose = label(role="caption")
        cards = [
            column(
                row(label(title, "strong"), label(unit, "muted"), STRETCH, spacing=8), (bars, 1), spacing=2
            )
            for title, unit, bars in (
                ("Waves' time", "wave-cycles so far", self.causes),
                ("Instruction mix", "wave-instructions so far", self.kinds),
                ("Busy", "of the cycles so far", self.units),
            )
        ]
        columns = row(*((card, 1) for card in cards), spacing=32)
        self.setLayout(column((columns, 1), self._whose, margins=(12, 6, 14, 6), spacing=0))
        self.follow(
            self._show,
            session.run_changed,
            session.waiting_changed,
            session.replay.frame_changed,
            themed=True,
        )

    def _show(self) -> None:
        run, frame = self.timed_run(), self.session.replay.frame
        self._whose.setText(run.seat.words("These are of {}.") if run else "")
        self._whose.setVisible(bool(self._whose.text()))
        if run and frame and run.latest.totals:
            # The whole run decides which rows there are and their order, so that they hold still.
            self._show_causes(frame.totals, run.latest.totals)
            self._show_kinds(frame.totals, run.latest.totals)
            self._show_units(frame.totals, run.latest.totals)
            columns = (self.causes, self.kinds, self.units)
            for bars in columns:
                bars.least_rows = max(1, *(len(each.bars) for each in columns))
        else:
            for bars in (self.causes, self.kinds, self.units):
                bars.set_bars([])

    def _show_causes(self, so_far: Activity, whole: Activity) -> None:
        cycles, final = (each.count("cause", "wave_cycles") for each in (so_far, whole))
        shares = cycles / max(cycles.sum(), 1)
        self.causes.set_bars(
            [
                Bar(
                    cause.label,
                    shares[cause],
                    percent(shares[cause]),
                    theme.current().causes[cause],
                    f"{cycles[cause]:,} wave-cycles. {cause.meaning}",
                )
                for cause in sorted(Cause, key=lambda cause: -final[cause])
                if final[cause]
            ]
        )

    def _show_kinds(self, so_far: Activity, whole: Activity) -> None:
        counts, final = (each.count("kind", "instructions") for each in (so_far, whole))
        shares = counts / max(counts.sum(), 1)
        self.kinds.set_bars(
            [
                Bar(
                    kind.label,
                    shares[kind],
                    f"{compact(counts[kind])} · {percent(shares[kind])}",
                    theme.current().kinds[kind],
                    f"{counts[kind]:,} {kind.label} instructions, each for a whole wave.",
                )
                for kind in sorted(Kind, key=lambda kind: -final[kind])
                if final[kind]
            ]
        )

    def _show_units(self, so_far: Activity, whole: Activity) -> None:
        palette, shares, final, bars = theme.current(), limiting_shares(so_far), limiting_shares(whole), []
        for unit in sorted((unit for unit in final if final[unit]), key=lambda unit: -final[unit]):
            name = (
                LEVEL_TITLES[unit].replace("Memory", "memory") if unit in LEVEL_TITLES else unit_title(unit)
            )
            colour = (
                palette.kinds[_KINDS[unit]] if unit in _KINDS else palette.levels.get(unit, palette.accent)
            )
            share = shares.get(unit, 0.0)  # the first draw may be yet to come
            tip = f"{name}: the share of cycles with work, averaged over the whole chip."
            bars.append(Bar(name, share, percent(share), colour, tip))
        self.units.set_bars(bars)
