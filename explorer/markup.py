"""HTML for notebooks. It takes its text colour from the page, so it suits light and dark themes."""

from collections.abc import Iterable, Sequence

from explorer.escaping import xml_text

ACCENT, GOOD, BAD = "#e4571e", "#0ca27a", "#e0404b"
_RULE = "1px solid rgba(128,128,128,.3)"


class Html(str):
    """Text that is markup already. All other text is escaped."""


def tag(name: str, *content: object, style: str = "") -> Html:
    inner = "".join(each if isinstance(each, Html) else xml_text(each) for each in content)
    return Html(f'<{name} style="{style}">{inner}</{name}>')


def page(*parts: object) -> Html:
    return tag("div", *parts, style="font:14px/1.45 system-ui,sans-serif;max-width:62em")


def paragraph(*content: object, style: str = "") -> Html:
    return tag("div", *content, style=f"margin:3px 0;white-space:pre-wrap;{style}")


def faint(text: str) -> Html:
    return tag("span", text, style="opacity:.65")


def heading(text: str) -> Html:
    return paragraph(text, style="margin-top:12px;font-weight:600")


def bar(share: float) -> Html:
    filled = tag("div", style=f"width:{share:.1%};height:8px;border-radius:4px;background:{ACCENT}")
    return tag("div", filled, style="width:120px;border-radius:4px;background:rgba(128,128,128,.2)")


def table(head: Sequence[object], rows: Iterable[Sequence[object]], names: int = 1) -> Html:
    """The first `names` columns are set left, and the rest, which hold figures, right."""

    def line(name: str, cells: Sequence[object], style: str) -> Html:
        sides = ("left" if column < names else "right" for column in range(len(cells)))
        styles = (f"padding:2px 16px 2px 0;text-align:{side};{style}" for side in sides)
        tags = (tag(name, cell, style=each) for cell, each in zip(cells, styles, strict=True))
        return tag("tr", *tags, style="background:none")

    lines = [line("th", head, f"font-weight:600;border-bottom:{_RULE}")] if head else []
    lines += [line("td", row, "") for row in rows]
    return tag(
        "table", *lines, style="border-collapse:collapse;margin:4px 0;font-variant-numeric:tabular-nums"
    )
