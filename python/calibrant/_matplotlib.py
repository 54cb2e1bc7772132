"""Draws a diagram's data on a matplotlib axis."""

from collections.abc import Iterator
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.offsetbox import AnchoredText
from numpy.typing import NDArray

OBSERVED, ALERT, FILL, BAND, IDEAL = "#0072b2", "#d55e00", "#8fbfdf", "#c4c4c4", "#555555"
LINES = (OBSERVED, ALERT, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
RANGE = "95% if calibrated"
#: As in the library's pictures, no line joins bins of fewer rows.
FEWEST_JOINED = 5
Fields = dict[str, Any]


def _columns(points: list[Fields], across: str) -> NDArray[np.float64]:
    spans = [point["calibrated_range"] for point in points]
    return np.array([[p[across], p["frequency"], s["low"], s["high"]] for p, s in zip(points, spans, strict=True)]).T


def _joined(bins: list[Fields], heights: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where([entry["count"] >= FEWEST_JOINED for entry in bins], heights, np.nan)


def _against_ideal(ax: Axes, points: list[Fields], across: str, deviation: bool) -> None:
    x, *heights = _columns(points, across)
    observed, low, high = (height - deviation * x for height in heights)
    is_binned = across == "mean_prediction"
    if is_binned:
        ax.vlines(x, low, high, color=BAND, linewidth=4, label=RANGE)
    else:
        ax.fill_between(x, low, high, color=BAND, label=RANGE)
    ends = (1e-12, 1.0)
    ax.plot(ends, np.multiply(ends, not deviation), color=IDEAL, linestyle="--", linewidth=1, label="ideal")
    if is_binned:
        ax.plot(x, _joined(points, observed), color=OBSERVED)
    ax.plot(x, observed, "o" if is_binned else "-", color=OBSERVED, label="observed")
    if is_binned and not deviation and len(x) > 2 and 0 < 10 * x[0] < x[-1] and x[len(x) // 2] < 0.05:
        ends = (x[0] / 3, min(1, 2 * max(*high, *observed)))
        ax.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
    ax.set_xlabel("Predicted probability" if is_binned else "Level of the predicted quantile")
    ax.set_ylabel("Observed − predicted" if deviation else "Observed frequency")


def _histogram(ax: Axes, bins: list[Fields]) -> None:
    edges, *shares = _columns(bins, "level")
    density, low, high = (share * len(bins) for share in shares)
    ax.stairs(density, [0, *edges], fill=True, color=FILL, label="observed")
    ax.stairs(high, [0, *edges], baseline=low, fill=True, color=IDEAL, alpha=0.25, linewidth=0, label=RANGE)
    ax.axhline(1, color=IDEAL, linestyle="--", linewidth=1, label="ideal")
    ax.set(xlabel="PIT value", ylabel="Density", xlim=(0, 1))


def _simplex(ax: Axes, fields: Fields) -> None:
    corners = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])
    most = max(entry["count"] for entry in fields["bins"])
    for entry in fields["bins"]:
        weight = (entry["count"] / most) ** 0.5
        if "corners" in entry:
            ax.fill(*(entry["corners"] @ corners).T, color=FILL, alpha=weight, linewidth=0)
        start, end = entry["mean_prediction"] @ corners, entry["frequency"] @ corners
        arrow = {"arrowstyle": "->", "color": ALERT, "linewidth": 0.5 + 2 * weight, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tuple(end), tuple(start), arrowprops=arrow)
        ax.plot(*start, "k.")
    ax.fill(*corners.T, fill=False, edgecolor=IDEAL)
    for name, (x, y) in zip(fields["classes"], corners, strict=True):
        ax.text(x, y + (0.02 if y else -0.06), name, horizontalalignment="center", parse_math=False)
    ax.set(aspect="equal", ylim=(-0.08, 0.95))
    ax.set_axis_off()


def _series(ax: Axes, series: Fields, x: NDArray[Any], lines: Iterator[str]) -> None:
    y, name = series["y"], _plain(series["name"])
    own = LINES[series["colour"] % len(LINES)] if "colour" in series else None
    match series["mark"]:
        case "band":
            ax.fill_between(x, series["low"], y, color=own or IDEAL, alpha=0.24, linewidth=0, label=name)
        case "ranges":
            ax.vlines(x, series["low"], y, color=own or BAND, linewidth=1 if own else 4, label=name)
        case "bars":
            ax.bar(x, y, 0.88 * np.gradient(x) if len(x) > 1 else 0.8, color=own or FILL, label=name)
        case "ideal":
            ax.plot(x, y, color=IDEAL, linestyle="--", linewidth=1, label=name)
        case "points":
            ax.plot(x, y, "o", color=own or OBSERVED, markersize=2 if len(x) > 60 else 5, label=name)
        case "alerts":
            ax.plot(x, y, "D", color=ALERT, markersize=5, label=name)
        case mark:
            colour = own or (next(lines) if mark == "line" else ALERT)
            ax.plot(x, y, color=colour, marker="o" * (len(x) == 1), label=name)


def _panel(ax: Axes, panel: Fields, across: Fields) -> None:
    lines = cycle(LINES)
    for series in panel["series"]:
        x = np.array(series["x"])
        _series(ax, series, x.astype("datetime64[s]") if across["scale"] == "dates" else x, lines)
    if across["scale"] == "logarithmic":
        ax.set_xscale("log")
    if names := across.get("names"):
        ax.set_xticks(range(len(names)), list(map(_plain, names)), rotation=30, horizontalalignment="right")
    if panel["y"]["scale"] == "logarithmic":
        ax.set_yscale("log")
    elif panel["y"]["scale"] == "root":
        ax.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))


def _grid(ax: Axes, fields: Fields) -> Axes:
    """Divide the axis among the panels, and return the first."""
    columns = int(np.ceil(np.sqrt(len(fields["panels"]))))
    rows = int(np.ceil(len(fields["panels"]) / columns))
    parts: list[Axes] = []
    for k, panel in enumerate(fields["panels"]):
        place = (k % columns / columns, 1 - (k // columns + 1) / rows, 0.9 / columns, 0.74 / rows)
        parts.append(ax.inset_axes(place, sharex=parts[0] if parts else None, sharey=parts[0] if parts else None))
        _panel(parts[-1], panel, fields["x"])
        parts[-1].set_title(panel["title"], fontsize="medium", parse_math=False)
        parts[-1].tick_params(labelleft=k % columns == 0, labelsize="small")
    ax.set(frame_on=False, xticks=[], yticks=[])
    ax.xaxis.labelpad, ax.yaxis.labelpad = 20, 34
    return parts[0]


def _chart(ax: Axes, fields: Fields) -> Axes:
    """Draw the main panel, or all that are equals, and return the axis that has the legend's keys."""
    main = fields["panels"][0]
    ax.set(xlabel=_plain(fields["x"]["label"]), ylabel=_plain(main["y"]["label"]))
    if "title" in main:
        return _grid(ax, fields)
    _panel(ax, main, fields["x"])
    if rows := fields.get("table"):
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        text = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        box = AnchoredText(text, "lower right", prop={"family": "monospace", "size": "small", "parse_math": False})
        box.patch.set(edgecolor=BAND, alpha=0.9)
        ax.add_artist(box)
    return ax


def _overlay(ax: Axes, fields: Fields, deviation: bool, label: str) -> None:
    if fields["kind"] in ("reliability", "pit"):
        is_binned = fields["kind"] == "reliability"
        x, y = _columns(*((fields["bins"], "mean_prediction") if is_binned else (fields["curve"], "level")))[:2]
        across = "Predicted probability" if is_binned else "Level of the predicted quantile"
    elif fields.get("key") in ("spline", "smooth", "coverage"):
        marks = ("points", "alerts") if fields["key"] == "coverage" else ("line",)
        seen = [each for each in fields["panels"][0]["series"] if each["mark"] in marks]
        x, y = np.array(sorted(point for each in seen for point in zip(each["x"], each["y"], strict=True))).T
        y, across = y + x * (fields["key"] == "coverage"), fields["x"]["label"]
    else:
        raise ValueError("only calibration curves can be overlaid with label=")
    if all(line.get_label() != "ideal" for line in ax.get_lines()):
        ax.plot([0, 1], [0, not deviation], color=IDEAL, linestyle="--", linewidth=1, label="ideal")
    y = y - deviation * x
    joined = _joined(fields["bins"], y) if fields["kind"] == "reliability" else y
    (line,) = ax.plot(x, joined, marker="o" * (len(x) < 30), label=_plain(label))
    ax.scatter(x[np.isnan(joined)], y[np.isnan(joined)], color=line.get_color())
    ax.set(xlabel=across, ylabel="Observed − predicted" if deviation else "Observed frequency")


def _plain(text: str) -> str:
    """Keep users' text from being read as mathematics, or hidden from the legend."""
    return text.replace("$", r"\$").replace("_", "\u200b_", text.startswith("_"))


def draw(fields: Fields, ax: Axes | None, *, deviation: bool, curve: bool, label: str | None = None) -> Axes:
    """Draw whichever kind of diagram these fields describe."""
    ax = plt.gca() if ax is None else ax
    ax.set_title(fields["title"], parse_math=False)
    keyed = ax
    match fields["kind"]:
        case _ if label is not None:
            _overlay(ax, fields, deviation, label)
        case "chart":
            keyed = _chart(ax, fields)
        case "simplex":
            _simplex(ax, fields)
            return ax
        case "reliability":
            _against_ideal(ax, fields["bins"], "mean_prediction", deviation)
        case "pit" if curve or deviation:
            _against_ideal(ax, fields["curve"], "level", deviation)
        case "pit":
            _histogram(ax, fields["bins"])
        case _:
            ax.stairs(fields["counts"], fields["edges"], fill=True, color=FILL, label="if calibrated")
            ax.axvline(fields["statistic"], color=ALERT, label=f"observed (p = {fields['p_value']:.3g})")
            ax.set(xlabel="Test statistic", ylabel="Resamples")
    handles, names = keyed.get_legend_handles_labels()
    keys = {name: handles[names.index(name)] for name in names}
    style: Fields = {"loc": "upper left" if "table" in fields else "best"}
    if keyed is not ax:
        style = {"loc": "upper center", "ncols": len(keys), "fontsize": "x-small", "borderaxespad": 0, "borderpad": 0}
    ax.legend(keys.values(), keys.keys(), framealpha=0.9, edgecolor="none", **style)
    return ax
