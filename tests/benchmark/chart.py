#!/usr/bin/env python3
"""Draws the README's chart, docs/speed.svg, from the table of real projects in docs/performance.md."""

from __future__ import annotations

import html
import math
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
COLOURS = ["#2563eb", "#d97706", "#059669"]
WIDTH, LEFT, RIGHT, BAR, GAP = 760, 300, 60, 13, 9
TICKS = [1, 2, 5, 10, 20]


def read_table(page: str) -> list[list[str]]:
    """Its first row has the headings, and its last three columns the ratios."""
    table = page.partition("## Real projects")[2].split("\n\n|")[1].split("\n\n")[0]
    rows = [[cell.strip().replace("`", "") for cell in line.strip("|").split("|")] for line in table.splitlines()]
    return [rows[0], *rows[2:]]


def x_of(ratio: float) -> float:
    """The scale is logarithmic, so that the weak cases can be read too."""
    return round(LEFT + (WIDTH - LEFT - RIGHT) * math.log(ratio / 0.8) / math.log(25 / 0.8), 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{html.escape(words)}</text>'


def draw(page: str) -> str:
    headings, *rows = read_table(page)
    parts = [text(12, 20, "Times as fast as nvcc, on two cores")]
    for index, (heading, colour) in enumerate(zip(headings[-3:], COLOURS)):
        x = LEFT + 135 * index
        parts += [f'<rect x="{x}" y="10" width="11" height="11" fill="{colour}"/>', text(x + 16, 20, heading)]
    y = 36
    for row in rows:
        parts.append(text(LEFT - 8, y + BAR - 2, row[0], "end"))
        for cell, colour in zip(row[-3:], COLOURS):
            if cell:
                end = x_of(float(cell))
                parts.append(f'<rect x="{LEFT}" y="{y}" width="{end - LEFT:.1f}" height="{BAR - 1}" fill="{colour}"/>')
                parts.append(text(end + 4, y + BAR - 2, cell))
                y += BAR
        y += GAP
    parts.append(f'<path d="M{x_of(1)} 32V{y}" stroke="#111" stroke-dasharray="3"/>')
    parts += [text(x_of(tick), y + 14, "nvcc" if tick == 1 else str(tick), "middle") for tick in TICKS]
    size = f'width="{WIDTH}" height="{y + 24}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([start, f'<rect {size} fill="white"/>', *parts, "</svg>", ""])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(draw((DOCS / "performance.md").read_text()))
