"""The trade-off between wrong merges and missed ones, as SVG."""

import io

import leather

from sameplace.evaluation.tuning import ThresholdResult, Tuning

_WIDTH, _HEIGHT = 1040, 440
_TUNING, _HELD_OUT, _LIMIT, _CHOSEN = "#9db8d9", "#1f5fa8", "#c0392b", "#111111"


def trade_off(tuning: Tuning) -> bytes:
    grid, svg = leather.Grid(), io.StringIO()
    merged = _panel(tuning, "Wrongly merged", "wrongly_merged_percent", tuning.limit_percent)
    split = _panel(tuning, "Split off", "split_off_percent", None)
    grid.add_many([merged, split])
    grid.to_svg(svg, _WIDTH, _HEIGHT)
    return svg.getvalue().encode()


def _panel(tuning: Tuning, title: str, measure: str, limit: float | None) -> leather.Chart:
    def curve(points: list[ThresholdResult], part: str) -> list[tuple[float, float]]:
        return [(point.threshold, getattr(getattr(point, part), measure)) for point in points]

    chart, points = leather.Chart(title), tuning.points
    chart.add_line(curve(points, "tuning"), name="tuning half", stroke_color=_TUNING)
    chart.add_line(curve(points, "held_out"), name="held-out half", stroke_color=_HELD_OUT)
    if limit is not None:
        chart.add_line([(points[0].threshold, limit), (1, limit)], name="limit", stroke_color=_LIMIT, width=1)
    if tuning.chosen:
        chart.add_dots(curve([tuning.chosen], "held_out"), name="chosen", fill_color=_CHOSEN, radius=5)
    highest = max(limit or 0, *(share for part in ("tuning", "held_out") for _, share in curve(points, part)))
    chart.add_x_scale(points[0].threshold, 1)
    chart.add_y_scale(0, 1.1 * highest or 1)
    chart.add_x_axis(name="threshold")
    chart.add_y_axis(name="%", tick_formatter=lambda value, *_: f"{float(value):.3g}")
    return chart
