"""The look of every figure, shared by the report and the games' own charts."""

from typing import Any

from dicesim.core.text import printable

INK = "#222222"
MUTED = "#888888"
# Okabe and Ito's palette, which stays distinct under colour blindness; without its faint yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_DASHES = ("solid", (0, (5, 2)), (0, (1, 1.5)))
_LONGEST_LABEL = 40
_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Zen Hei"),
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "Microsoft YaHei", "Yu Gothic"),
)

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # `$5 or $6` is a label, not a formula.
    "figure.constrained_layout.use": True,
    # A generic family stands for the first installed font of its list, with no complaint about the rest.
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.sans-serif": [*_CJK_FONTS, "DejaVu Sans"],
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "image.cmap": "viridis",
    "savefig.dpi": 130,
}


def series_style(index: int) -> dict[str, Any]:
    """A colour and dash for a line: 21 before any repeats."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": _DASHES[index // len(COLOURS) % len(_DASHES)],
    }


def label_text(label: object) -> str:
    """Make a label short enough for a tick or a legend."""
    text = str(label).lower() if isinstance(label, bool) else printable(label).replace("\n", " ")
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
