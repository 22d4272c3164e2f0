"""Draws speed-ups as bars, each with the range of its rounds and with its target."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.sax.saxutils import escape

from race import Spread

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 200, 660, 56, 22
COLOURS = {"fp32": "#0072b2", "bf16": "#e69f00"}


class Bar(NamedTuple):
    label: str
    dtype: str
    speed_up: Spread
    target: float | None


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(title: str, bars: Sequence[Bar]) -> str:
    last_tick = int(max(max(bar.speed_up.most, bar.target or 0) for bar in bars)) + 1
    bottom = TOP + ROW * len(bars)

    def place(value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * value / last_tick, 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 28}" font-family="sans-serif" '
        'font-size="13"><rect width="100%" height="100%" fill="white"/>',
        text(8, 20, title),
        text(8, 40, "A line spans the rounds, and a diamond marks the target."),
    ]
    for tick in range(last_tick + 1):
        parts.append(f'<path d="M{place(tick)} {TOP}V{bottom}" stroke="{"#555" if tick == 1 else "#ddd"}"/>')
        parts.append(text(place(tick), bottom + 18, f"{tick}x", "middle"))
    for row, (label, dtype, speed_up, target) in enumerate(bars):
        y = TOP + ROW * row + ROW // 2
        parts += [
            text(LEFT - 8, y + 4, f"{label}, {dtype}", "end"),
            f'<path d="M{LEFT} {y}H{place(speed_up.median)}" stroke="{COLOURS[dtype]}" stroke-width="{ROW - 6}"/>',
            f'<path d="M{place(speed_up.least)} {y}H{place(speed_up.most)}" stroke="black"/>',
            text(WIDTH - 8, y + 4, f"{speed_up.median:.1f}x", "end"),
        ]
        if target:
            parts.append(f'<path d="M{place(target)} {y - 5}l5 5-5 5-5-5z" fill="white" stroke="black"/>')
    return "\n".join([*parts, "</svg>\n"])
