"""The critical-difference diagram, which joins exactly the models that are not significantly different."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence

from foldwise.plot.axes import TICK_SIZE, Axis, Scale, draw_x_axis, make_scale
from foldwise.plot.drawing import MAX_NAME_WIDTH, Box, Drawing, Label, Line, Markers, max_text_width, shorten
from foldwise.plot.style import FAINT, GRID, INK, MUTED, Style

MAX_MODELS_WITH_BARS = 14
MAX_BARS = 10
MAX_COLUMNS = 30
SHADE = "#e3f0e1"  # behind the models that may be the best
_AXIS_LENGTH = 440.0
_DOT_RADIUS = 3.2


def rank_diagram(
    ranks: Mapping[str, float],
    groups: Sequence[Sequence[str]],
    styles: Mapping[str, Style],
    cd: float | None = None,
    contenders: Collection[str] = (),
    among: int | None = None,
) -> tuple[Drawing, str]:
    """Return the diagram, with `contenders` shaded, and a sentence on how to read it. `ranks` is in order.

    Demšar's bars say that everything under them belongs together. Where that would be false, or too
    crowded to read, each model gets a row and each group a column of dots. `among` is the number of
    models that were ranked, if only some are drawn.
    """
    groups = sorted(
        (group for group in groups if len(group) > 1), key=lambda group: sorted(ranks[name] for name in group)
    )
    if (
        among in (None, len(ranks))
        and len(ranks) <= MAX_MODELS_WITH_BARS
        and len(groups) <= MAX_BARS
        and _bars_cover_members_only(ranks, groups)
    ):
        drawing = _draw_with_bars(ranks, groups, styles, cd, contenders)
        reading = "A bar joins models that are not significantly different."
    else:
        drawing = _draw_with_dots(ranks, groups[:MAX_COLUMNS], styles, cd, contenders, among or len(ranks))
        reading = "Each column of dots on the right marks models that are not significantly different."
    if contenders:
        y = drawing.height + 10
        drawing.height += 22
        drawing.add(
            Box(8, y - 6, 22, 12, SHADE), Label(36, y, "may be the best", size=TICK_SIZE, colour=MUTED)
        )
    if len(groups) > MAX_COLUMNS:
        reading += f" Only the first {MAX_COLUMNS} of {len(groups):,} groups are drawn."
    return drawing, reading if groups else "Every pair differs significantly."


def _bars_cover_members_only(ranks: Mapping[str, float], groups: Sequence[Sequence[str]]) -> bool:
    """Return whether a bar from each group's best to its worst member would touch no other model's line."""
    reach = (_DOT_RADIUS + 1) * (len(ranks) - 1) / _AXIS_LENGTH
    for group in groups:
        low, high = min(ranks[name] for name in group), max(ranks[name] for name in group)
        if any(low - reach <= rank <= high + reach for name, rank in ranks.items() if name not in group):
            return False
    return True


def groups_within(ranks: Mapping[str, float], cd: float) -> list[list[str]]:
    """Return the longest runs of models whose mean ranks lie within the critical difference `cd`."""
    names = sorted(ranks, key=ranks.__getitem__)
    groups: list[list[str]] = []
    for position, first in enumerate(names):
        run = [name for name in names[position:] if ranks[name] - ranks[first] <= cd]
        if not groups or run[-1] != groups[-1][-1]:
            groups.append(run)
    return groups


def _rank_scale(models: int, start: float, end: float) -> Scale:
    step = 1 if models <= 20 else 5 if models <= 60 else 10
    ticks = [(float(rank), str(rank)) for rank in range(1, models + 1) if rank == 1 or rank % step == 0]
    return make_scale(Axis(limits=(1, models), ticks=ticks), [], start, end)


def _draw_critical_difference(drawing: Drawing, x: Scale, cd: float) -> None:
    end, text = float(x(1 + cd)), f"critical difference {cd:.2f}"
    drawing.add(Line([(x.start, 18), (x.start, 26)]), Line([(x.start, 22), (end, 22)]))
    if 1 + cd <= x.high:
        drawing.add(Line([(end, 18), (end, 26)]))
    else:
        text += ", longer than the axis"
    drawing.add(Label(x.start, 9, text, size=TICK_SIZE))


def _draw_with_bars(
    ranks: Mapping[str, float],
    groups: Sequence[Sequence[str]],
    styles: Mapping[str, Style],
    cd: float | None,
    contenders: Collection[str],
) -> Drawing:
    names = list(ranks)
    half = math.ceil(len(names) / 2)
    left, right = (max_text_width(side, MAX_NAME_WIDTH, 13) + 64 for side in (names[:half], names[half:]))
    axis = 40 if cd is None else 56
    first_row = axis + 24 + 11 * len(groups)
    drawing = Drawing(left + _AXIS_LENGTH + right, first_row + 21 * half - 6)
    x = _rank_scale(len(names), left, left + _AXIS_LENGTH)
    drawing.add(Line([(x.start, axis), (x.end, axis)]))
    if cd is None:
        drawing.add(Label(left + _AXIS_LENGTH / 2, 8, "Mean rank (1 is best)", "middle", TICK_SIZE, MUTED))
    else:
        _draw_critical_difference(drawing, x, cd)
    for rank, text in x.ticks:
        at = float(x(rank))
        drawing.add(Line([(at, axis - 5), (at, axis)]), Label(at, axis - 14, text, "middle", TICK_SIZE))
    for position, name in enumerate(names):
        row, edge, sign = (
            (position, x.start, -1) if position < half else (len(names) - 1 - position, x.end, 1)
        )
        at, y, style = float(x(ranks[name])), first_row + 21 * row, styles[name]
        text = shorten(name, MAX_NAME_WIDTH, 13)
        if name in contenders:
            start, width = (0.0, left - 37) if sign < 0 else (x.end + 37, right - 37)
            drawing.add(Box(start, y - 9.5, width, 19, SHADE))
        drawing.add(
            Line([(at, axis), (at, y), (edge + sign * 42, y)], style.colour, 1.3, model=style.model),
            Markers([(edge + sign * 46, y)], style.colour, style.marker, 4, model=style.model),
            Label(edge + sign * 22, y - 8, f"{ranks[name]:.2f}", "middle", 10.5, MUTED),
            Label(
                edge + sign * 57, y, text, "end" if sign < 0 else "start", 13, model=style.model, tooltip=name
            ),
        )
    for position, group in enumerate(groups):
        points = sorted((float(x(ranks[name])), axis + 13.0 + 11 * position) for name in group)
        drawing.add(
            Line([points[0], points[-1]], INK, 3, tooltip=", ".join(group)),
            Markers(points, radius=_DOT_RADIUS),
        )
    return drawing


def _draw_with_dots(
    ranks: Mapping[str, float],
    groups: Sequence[Sequence[str]],
    styles: Mapping[str, Style],
    cd: float | None,
    contenders: Collection[str],
    among: int,
) -> Drawing:
    left, top = max_text_width(list(ranks), MAX_NAME_WIDTH) + 18, 6 if cd is None else 32
    step = 21 if len(ranks) <= 12 else 17
    bottom = top + step * len(ranks)
    x = _rank_scale(among, left, left + _AXIS_LENGTH)
    drawing = Drawing(x.end + 60 + max(12 * len(groups), 44), bottom + 42)
    draw_x_axis(drawing, x, top, bottom, "Mean rank (1 is best)")
    if cd is not None:
        _draw_critical_difference(drawing, x, cd)
    rows = {name: top + step * (position + 0.5) for position, name in enumerate(ranks)}
    for name, y in rows.items():
        style = styles[name]
        if name in contenders:
            drawing.add(Box(0, y - step / 2, left - 6, step, SHADE))
        drawing.add(
            Line([(x.start, y), (x.end, y)], GRID),
            Label(left - 12, y, shorten(name, MAX_NAME_WIDTH), "end", model=style.model, tooltip=name),
            Markers([(float(x(ranks[name])), y)], style.colour, style.marker, 4, model=style.model),
            Label(x.end + 40, y, f"{ranks[name]:.2f}", "end", TICK_SIZE, MUTED),
        )
    for position, group in enumerate(groups):
        points = sorted((x.end + 60 + 12.0 * position, rows[name]) for name in group)
        drawing.add(
            Line([points[0], points[-1]], FAINT),
            Markers(points, radius=_DOT_RADIUS, tooltip=", ".join(group)),
        )
    if groups:
        drawing.add(Label(x.end + 56, bottom + 11, "Groups", size=TICK_SIZE, colour=MUTED))
    return drawing
