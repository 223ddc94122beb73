"""Draws the panels of a result's report with Matplotlib."""

import functools
import importlib
import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hemera._arguments import Reals

Panel = Mapping[str, Any]

PANEL_INCHES = (5.5, 4.2)
POINTS = {"color": "black", "marker": "o", "markersize": 2.5, "linestyle": "none"}


def numbers(values: Sequence[float | None]) -> Reals:
    """JSON has null for a number that is not finite, which becomes NaN."""
    return np.array(values, np.float64)


def plain(label: str) -> str:
    """Keeps Matplotlib from reading a user's text as mathematics."""
    return label.replace("$", r"\$")


def draw_curves(axes: Any, panel: Panel) -> None:
    """With data, the first curve is the model, and the others are its parts."""
    has_data = bool(panel["data"]["x"])
    drawn = []
    if has_data:
        x, y = numbers(panel["data"]["x"]), numbers(panel["data"]["y"])
        drawn.append((axes.errorbar(x, y, numbers(panel["errors"]), elinewidth=0.8, **POINTS), panel["data"]["name"]))
    for index, curve in enumerate(panel["curves"]):
        x, y = numbers(curve["x"]), numbers(curve["y"])
        style = {"color": f"C{index}", "linewidth": 1.5, "linestyle": "--" if has_data and index > 0 else "-"}
        drawn.append((axes.plot(x, y, **style)[0], curve["name"]))
    axes.legend([line for line, _ in drawn], [plain(name) for _, name in drawn], frameon=False, fontsize="small")
    if panel.get("from_zero", True):
        axes.margins(x=0)
        axes.set_ylim(bottom=0 if axes.dataLim.y0 >= 0 else None)


def draw_histogram(axes: Any, panel: Panel) -> None:
    for curve in panel["curves"]:
        x, y = numbers(curve["x"]), numbers(curve["y"])
        if curve["style"] == "band":
            axes.stairs(numbers(curve["y_upper"]), x, baseline=y, fill=True, color="C0", alpha=0.25, linewidth=0)
        elif curve["style"] == "steps":
            axes.stairs(y, x, baseline=None, color="C0", linewidth=1.5)
        else:
            axes.errorbar(x, y, numbers(curve["errors"]), color="C0", linestyle="none", elinewidth=0.8)
    axes.set(xscale="log" if panel["log_x"] else "linear", yscale="log" if panel["log_y"] else "linear")
    axes.margins(x=0)


def draw_pulls(axes: Any, panel: Panel) -> None:
    pulls = numbers(panel["pulls"])
    axes.axhspan(-2, 2, color="0.92", linewidth=0)
    axes.axhline(0, color="C0", linewidth=1)
    axes.plot(numbers(panel["data"]["x"]), pulls, **POINTS)
    reach = 1.15 * np.max(np.abs(pulls[np.isfinite(pulls)]), initial=3)
    axes.set(ylabel="pull", ylim=(-reach, reach))
    axes.margins(x=0)


def draw_panel(figure: Any, cell: Any, panel: Panel) -> None:
    rows = cell.subgridspec(2, 1, height_ratios=(4, 1), hspace=0) if panel["pulls"] else [cell]
    axes = lowest = figure.add_subplot(rows[0])
    (draw_histogram if "log_y" in panel else draw_curves)(axes, panel)
    axes.set(title=plain(panel["title"]), ylabel=plain(panel["y_label"]))
    if panel["pulls"]:
        lowest = figure.add_subplot(rows[1], sharex=axes)
        draw_pulls(lowest, panel)
        axes.tick_params(labelbottom=False)
    lowest.set_xlabel(plain(panel["x_label"]))


def png_of(figure: Any) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png")
    return content.getvalue()


def figure_of(panels: Sequence[Panel], figure: Any = None) -> Any:
    """Draws the panels in a grid. A new figure is unknown to pyplot, so it opens no window and needs no closing."""
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    if figure is None:
        size = (PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows)
        figure = importlib.import_module("matplotlib.figure").Figure(figsize=size, layout="constrained")
        # Until pyplot has been used, a notebook does not know by itself how to show a figure.
        figure._repr_png_ = functools.partial(png_of, figure)
    grid = figure.add_gridspec(rows, columns)
    for index, panel in enumerate(panels):
        draw_panel(figure, grid[index], panel)
    return figure
