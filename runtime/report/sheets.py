"""A screen as a PDF, with a panel for each curve.

A panel goes straight to Matplotlib's renderer, which is three times as fast as making axes for it.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform

from halfmax.kernel.contract import Array
from halfmax.plots.drawing import graded
from halfmax.plots.pictures import Picture, Trace, replicate_means

PAGE = 595.0, 842.0  # A4, in points
COLUMNS, ROWS = 3, 5
_MARGIN, _HEAD = 30.0, 26.0
_LEFT, _RIGHT, _BELOW, _ABOVE = 34.0, 8.0, 32.0, 34.0  # between a panel's edge and its plot
_ZERO_ROOM, _TICK, _DOT = 18.0, 2.5, 1.7
_TITLE, _TEXT, _SMALL = 8.0, 6.5, 6.0  # sizes of type
_INK, _GREY, _ACCENT, _ALERT = (0.1, 0.1, 0.1), (0.4, 0.4, 0.4), (0.12, 0.4, 0.68), (0.76, 0.25, 0.05)
_TRIANGLE = Path([(-1.3, 0), (1.3, 0), (0, 2.2), (-1.3, 0)], closed=True)
_MOST_TICKS = 5


class Panel(NamedTuple):
    picture: Picture
    title: str
    call: str  # in words
    caution: str
    potency: tuple[float, float, float] | None  # with its limits, if it was measured
    levels: Sequence[float]  # responses that the axis must reach, so that noise does not look like an effect


class Pen:
    """Lines and text in points, from the page's lower left corner. Text is never read as mathematics."""

    def __init__(self, renderer: Any, widths: dict[str, float]) -> None:
        self.renderer, self.widths, self.fonts = renderer, widths, dict[float, FontProperties]()

    def _font(self, size: float) -> FontProperties:
        if size not in self.fonts:
            self.fonts[size] = FontProperties(size=size)
        return self.fonts[size]

    def _style(self, color: Any, width: float = 0.5) -> Any:
        style = self.renderer.new_gc()
        style.set_foreground((*color[:3], 1.0), isRGBA=True)
        style.set_linewidth(width)
        return style

    def width(self, text: str, size: float) -> float:
        """Letter by letter, which is near enough and can be remembered."""
        for letter in set(text) - self.widths.keys():
            pair, bars = (
                self.renderer.get_text_width_height_descent(own, self._font(100), False)[0]
                for own in (f"|{letter}|", "||")
            )
            self.widths[letter] = (pair - bars) / 100
        return size * sum(map(self.widths.__getitem__, text))

    def shortened(self, text: str, size: float, room: float) -> str:
        """Names often differ only at the end, so the middle gives way."""
        kept, shown = min(len(text), int(room)), text
        while self.width(shown, size) > room:
            kept -= 1
            shown = text[: kept - kept // 3] + "…" + text[len(text) - kept // 3 :]
        return shown

    def text(
        self, x: float, y: float, text: str, size: float, color: Any, anchor: float = 0, turn: bool = False
    ) -> None:
        """`anchor` is the share of its length that lies before the place."""
        back = anchor * self.width(text, size)
        x, y = (x, y - back) if turn else (x - back, y)
        self.renderer.draw_text(self._style(color), x, y, text, self._font(size), 90 * turn)

    def line(self, x: Any, y: Any, color: Any, width: float, dotted: bool = False, clip: Bbox | None = None) -> None:
        """NaN lifts the pen."""
        style = self._style(color, width)
        style.set_clip_rectangle(clip)
        if dotted:
            style.set_dashes(0, [width, 2 * width])
        self.renderer.draw_path(style, Path(np.column_stack([x, y])), IdentityTransform())

    def strokes(self, x0: Any, y0: Any, x1: Any, y1: Any, color: Any, width: float = 0.5) -> None:
        x0, y0, x1, y1 = (np.ravel(own) for own in np.broadcast_arrays(x0, y0, x1, y1))
        self.line(np.c_[x0, x1, x0 * np.nan].ravel(), np.c_[y0, y1, y0 * np.nan].ravel(), color, width)

    def points(self, x: Array, y: Array, side: int, color: Any) -> None:
        """Dots, or hollow triangles that point to one side."""
        shape, size = _TRIANGLE if side else Path.unit_circle(), Affine2D().scale(_DOT, _DOT * (side or 1))
        places, fill = Path(np.column_stack([x, y])), None if side else tuple(color[:3])
        self.renderer.draw_markers(self._style(color, 0.5 * abs(side)), shape, size, places, IdentityTransform(), fill)


class _Scale(NamedTuple):
    low: float  # on a log axis, logarithms
    high: float
    start: float
    stop: float
    log: bool

    def __call__(self, values: Any) -> Array:
        with np.errstate(all="ignore"):
            along = np.log10(values) if self.log else np.asarray(values)
            place = self.start + (along - self.low) / (self.high - self.low) * (self.stop - self.start)
        return np.where(np.isneginf(along), self.start - _ZERO_ROOM + 2 * _TICK, np.clip(place, -PAGE[1], 2 * PAGE[1]))

    def ticks(self) -> Array:
        if not self.log:
            found = np.asarray(ticker.MaxNLocator(_MOST_TICKS, steps=[1, 2, 5, 10]).tick_values(self.low, self.high))
            return np.extract((self.low <= found) & (found <= self.high), found)
        stride = math.ceil((self.high - self.low) / _MOST_TICKS)
        powers = 10.0 ** (stride * np.arange(math.floor(self.low / stride), self.high / stride))
        found = np.outer(powers, (1, 2, 5)).ravel() if self.high - self.low < 2 else powers
        return np.extract((self.low <= np.log10(found)) & (np.log10(found) <= self.high), found)


def _scale(values: Array, log: bool, start: float, stop: float) -> _Scale:
    along = np.log10(values[values > 0]) if log else values[np.isfinite(values)]
    low, high = (along.min(), along.max()) if along.size else (0.0, 1.0)
    room = 0.06 * (high - low) or abs(high) / 2 or 1.0
    return _Scale(low - room, high + room, start, stop, log)


def _axes(pen: Pen, picture: Picture, box: Bbox, across: _Scale, up: _Scale) -> None:
    (left, bottom), (right, top) = box.get_points()
    doses, responses, has_zero = across.ticks(), up.ticks(), bool(across.start > left)
    doses = np.r_[[0.0] * has_zero, doses[(not has_zero) | (across(doses) > across.start + 2 * _TICK)]]
    xs, ys, gap = across(doses), up(responses), across.start - _TICK * np.array([2, 1]) * has_zero
    pen.line([left, left, gap[0], np.nan, gap[1], right], [top, *[bottom] * 5], _INK, 0.6)
    pen.strokes(
        np.r_[xs, left + 0 * ys],
        np.r_[bottom + 0 * xs, ys],
        np.r_[xs, left - _TICK + 0 * ys],
        np.r_[bottom - _TICK + 0 * xs, ys],
        _INK,
    )
    if has_zero:
        pen.strokes(gap - 1, bottom - 2, gap + 1, bottom + 2, _INK)
    for x, dose in zip(xs, doses, strict=True):
        pen.text(x, bottom - 9.5, f"{dose:g}".replace("-", "−"), _SMALL, _INK, 0.5)
    for y, response in zip(ys, responses, strict=True):
        pen.text(left - _TICK - 1.5, y - 2, f"{response + 0:g}".replace("-", "−"), _SMALL, _INK, 1)
    pen.text((left + right) / 2, bottom - 19, pen.shortened(picture.x_label, _TEXT, box.width), _TEXT, _INK, 0.5)
    pen.text(left - 25, (bottom + top) / 2, pen.shortened(picture.y_label, _TEXT, box.height), _TEXT, _INK, 0.5, True)


def _summarised(trace: Trace, error_bars: str | None) -> tuple[Array, Array, Array]:
    x, y = trace.x[trace.side == 0], trace.y[trace.side == 0]
    return replicate_means(x, y, error_bars) if error_bars and x.size else (x, y, np.full(x.size, np.nan))


def _draw_panel(pen: Pen, panel: Panel, frame: Bbox, error_bars: str | None) -> None:
    picture, (left, bottom, right, top) = panel.picture, frame.extents
    box = Bbox.from_extents(left + _LEFT, bottom + _BELOW, right - _RIGHT, top - _ABOVE)
    lines = (panel.title, _TITLE, _INK), (panel.call, _TEXT, _GREY), (panel.caution, _SMALL, _ALERT)
    for row, (text, size, color) in enumerate(lines):
        if text:
            pen.text(left + 4, top - 12 - 8.5 * row, pen.shortened(text, size, right - left - 6), size, color)
    traces, dots = picture.traces, [_summarised(trace, error_bars) for trace in picture.traces]
    doses = np.concatenate([trace.x for trace in traces])
    if not doses.size:
        return
    seen = [own.y[own.side != 0] for own in traces] + [
        y + way * np.nan_to_num(e) for _, y, e in dots for way in (-1, 1)
    ]
    zero_room = _ZERO_ROOM * bool(picture.log_dose and (doses == 0).any())
    across = _scale(doses, picture.log_dose, box.x0 + zero_room, box.x1)
    up = _scale(
        np.concatenate([*seen, panel.levels, *(own.line[1][[0, -1]] for own in traces)]),
        picture.log_response,
        box.y0,
        box.y1,
    )
    _axes(pen, picture, box, across, up)
    colors = graded(len(traces)) if traces[1:] else [_ACCENT]
    for row, (trace, (x, y, error), color) in enumerate(zip(traces, dots, colors, strict=True)):
        along, mean = across(trace.line[0]), up(trace.line[1])
        first = int(picture.log_dose and trace.line[0][0] == 0)
        pen.line(along[first:], mean[first:], color, 1.0, clip=box)
        if first:
            pen.line(along[:2], mean[:2], color, 0.8, dotted=True, clip=box)
        ink = color if traces[1:] else _INK
        if not np.isnan(error).all():
            at, low, high = across(x), np.maximum(up(y - error), box.y0), up(y + error)
            pen.strokes(
                [at, at - _DOT, at - _DOT], [low, low, high], [at, at + _DOT, at + _DOT], [high, low, high], ink
            )
        for side in np.unique(trace.side).astype(int).tolist():
            own = (trace.x[trace.side == side], trace.y[trace.side == side]) if side else (x, y)
            pen.points(across(own[0]), up(own[1]), side, ink)
        if trace.name:
            pen.text(box.x0 + 4, box.y1 - 5 - 6 * row, trace.name, _SMALL, color)
    if panel.potency:
        at, low, high = np.clip(across(panel.potency), across.start, box.x1)
        pen.line([at, at], [box.y0, np.interp(at, along, mean)], _GREY, 0.6, dotted=True, clip=box)
        pen.strokes(low, box.y0 + 2, high, box.y0 + 2, _ACCENT, 1.8)


class Sheet(Artist):
    """One page. Its figure must have 72 dots an inch."""

    def __init__(
        self, panels: list[Panel], heading: str, footing: str, error_bars: str | None, widths: dict[str, float]
    ) -> None:
        super().__init__()
        self.panels, self.heading, self.footing, self.error_bars, self.widths = (
            panels,
            heading,
            footing,
            error_bars,
            widths,
        )

    def draw(self, renderer: Any) -> None:
        pen, room = Pen(renderer, self.widths), PAGE[0] - 2 * _MARGIN
        fitting = partial(pen.shortened, room=room)
        pen.text(_MARGIN + 4, PAGE[1] - _MARGIN - 6, fitting(self.heading, 10), 10, _INK)
        pen.text(_MARGIN + 4, _MARGIN - 6, fitting(self.footing, _TEXT), _TEXT, _GREY)
        width, height = room / COLUMNS, (PAGE[1] - 2 * _MARGIN - _HEAD) / ROWS
        for index, panel in enumerate(self.panels):
            row, column = divmod(index, COLUMNS)
            bottom = PAGE[1] - _MARGIN - _HEAD / 2 - (row + 1) * height
            _draw_panel(pen, panel, Bbox.from_bounds(_MARGIN + column * width, bottom, width, height), self.error_bars)
