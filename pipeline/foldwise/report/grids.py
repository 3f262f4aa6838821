"""A model over a grid of hyperparameters: its score along one or across two, and its operating points."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from foldwise.comparison.schema import Comparison
from foldwise.document.blocks import Block, Figure, file_name
from foldwise.document.view import View
from foldwise.formatting import NO_VALUE, format_confidence, format_parameter, format_parameters
from foldwise.plot.axes import Axis
from foldwise.plot.charts import Series, labelled_point, xy_chart
from foldwise.plot.matrices import Tile, heat_map
from foldwise.plot.style import MUTED, PAPER, Style, shade
from foldwise.results.records import ModelRecord
from foldwise.scoring.aggregate import Score

MAX_LABELLED = 12
_PATH = Style(MUTED)


@dataclass(frozen=True)
class Grid:
    """The models of a study that are one estimator at different values of its hyperparameters."""

    base: str
    points: dict[str, Mapping[str, Any]]  # by model
    values: dict[str, list[Any]]  # of each parameter that varies: numbers ascending, others as given

    def position(self, model: str, parameter: str) -> int:
        """Return where the model's value stands among the values of `parameter`."""
        return list(map(repr, self.values[parameter])).index(repr(self.points[model].get(parameter)))


def find_grids(models: Iterable[ModelRecord]) -> list[Grid]:
    """Group `models` into grids, by the name that they have without their values."""
    by_base: dict[str, dict[str, Mapping[str, Any]]] = defaultdict(dict)
    for model in models:
        if model.point:
            by_base[model.base][model.name] = model.point
    grids = []
    for base, points in by_base.items():
        parameters = dict.fromkeys(parameter for point in points.values() for parameter in point)
        values = {name: _distinct([point.get(name) for point in points.values()]) for name in parameters}
        if varying := {name: found for name, found in values.items() if len(found) > 1}:
            grids.append(Grid(base, points, varying))
    return grids


def _distinct(values: list[Any]) -> list[Any]:
    distinct = list({repr(value): value for value in values}.values())
    return sorted(distinct) if _all_numbers(distinct) else distinct


def _all_numbers(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) and math.isfinite(value) for value in values)


def grid_figures(
    view: View, comparison: Comparison, dataset: str, models: Iterable[ModelRecord]
) -> list[Block]:
    """Return a heat map for each grid over two hyperparameters, and otherwise a curve for each one."""
    ranked = {
        name: view.score(dataset, name, comparison["metric"]) for name in view.ranked(comparison, dataset)
    }
    figures: list[Block] = []
    for grid in find_grids(models):
        scores = {name: score for name, score in ranked.items() if name in grid.points}
        if len(scores) > 1 and len(grid.values) == 2:
            figures.append(_heat_map_figure(view, comparison, dataset, grid, scores))
        elif len(scores) > 1:
            figures += [_curve_figure(view, comparison, dataset, grid, scores, name) for name in grid.values]
    return figures


def _curve_figure(
    view: View, comparison: Comparison, dataset: str, grid: Grid, scores: Mapping[str, Score], parameter: str
) -> Figure:
    """Plot the score at each value of `parameter`. `scores` has the best first; each value shows its best."""
    metric, values = comparison["metric"], grid.values[parameter]
    best_at = {grid.position(model, parameter): model for model in reversed(list(scores))}
    axis, factor = _parameter_axis(parameter, values), 100 if view.in_percent(metric) else 1
    points, bars = [], []
    for position, model in sorted(best_at.items()):
        x, score, style = axis.ticks[position][0], scores[model], replace(view.styles[model], dash=())
        points.append(labelled_point(model, x, factor * score.value, style))
        if not math.isnan(score.low):
            bars.append(
                Series(model, [x, x], [factor * score.low, factor * score.high], style, in_legend=False)
            )
    caption = f"The {metric} of {grid.base} on {dataset} over {parameter}"
    name = file_name("grid", dataset, grid.base)
    if len(grid.values) > 1:
        caption += ", at the best of its other hyperparameters"
        name = file_name("grid", dataset, grid.base, parameter)
    caption += f", with {format_confidence(comparison['alpha'])} intervals." if bars else "."
    caption = " ".join([caption, *view.score_notes([dataset], metric)])
    series = points + bars + ([_path_through(points)] if _all_numbers(values) else [])
    drawing = xy_chart(series, axis, Axis(view.label(metric)), height=280)
    return Figure(name, caption, drawing)


def _parameter_axis(parameter: str, values: Sequence[Any]) -> Axis:
    if not _all_numbers(values):
        return Axis(
            parameter, limits=(-0.5, len(values) - 0.5), ticks=list(enumerate(map(format_parameter, values)))
        )
    spread_out = values[0] > 0 and values[-1] / values[0] >= 30
    return Axis(parameter, log=spread_out, ticks=[(value, format_parameter(value)) for value in values])


def _path_through(points: Sequence[Series]) -> Series:
    return Series(
        "", [point.x[0] for point in points], [point.y[0] for point in points], _PATH, in_legend=False
    )


def _heat_map_figure(
    view: View, comparison: Comparison, dataset: str, grid: Grid, scores: Mapping[str, Score]
) -> Figure:
    metric, (down, across) = comparison["metric"], grid.values
    values = [score.value for score in scores.values()]
    form = view.score_format(values, metric)
    tiles = {
        (grid.position(model, down), grid.position(model, across)): Tile(PAPER, NO_VALUE, tooltip=model)
        for model in grid.points
    }
    for model, score in scores.items():
        # By rank: a few hopeless settings would otherwise leave all the good ones the same shade.
        fill, text_colour = shade(1 - values.index(score.value) / (len(values) - 1))
        text = form(score.value)
        tile = Tile(fill, text, text_colour, score.value == values[0], f"{model}: {text}")
        tiles[grid.position(model, down), grid.position(model, across)] = tile
    rows, columns = ([format_parameter(value) for value in grid.values[name]] for name in (down, across))
    caption = f"The {view.label(metric)} of {grid.base} on {dataset}; darker is better, by rank."
    caption = " ".join([caption, *view.score_notes([dataset], metric)])
    drawing = heat_map(tiles, rows, columns, row_title=down, column_title=across)
    return Figure(file_name("grid", dataset, grid.base), caption, drawing)


def operating_points(
    view: View, dataset: str, grid: Grid, metrics: Sequence[str], best_first: Sequence[str]
) -> list[Series]:
    """Return each of the grid's models as a point whose x and y are the two `metrics`."""
    parameter, *others = grid.values
    models = [model for model in best_first if model in grid.points]
    labelled = models if len(grid.points) <= MAX_LABELLED else models[:1]
    points = []
    for model in sorted(models, key=lambda model: grid.position(model, parameter)):
        x, y = (view.score(dataset, model, metric).value for metric in metrics)
        if not math.isnan(x + y):
            label = format_parameters({name: grid.points[model].get(name) for name in grid.values})
            points.append(labelled_point(model, x, y, view.styles[model], label if model in labelled else ""))
    joined = len(points) > 1 and not others and _all_numbers(grid.values[parameter])
    return [*points, _path_through(points)] if joined else points
