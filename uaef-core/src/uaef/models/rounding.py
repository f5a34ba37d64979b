"""Percentages as people read them."""

from collections.abc import Sequence

NO_FIGURE = "–"
_MOST_DECIMALS = 10


def percent(share: float | None, decimals: int = 1, marks: Sequence[float] = ()) -> str:
    """Only all is shown as 100%, and only none as 0%. `marks` are thresholds to stay true to."""
    if share is None:
        return NO_FIGURE
    if marks:
        decimals = decimals_beside(share, [0, *marks, 1], decimals)
    step = 10.0**-decimals
    figure = round(share * 100, _MOST_DECIMALS)
    if 0 < figure < 100:
        figure = min(max(figure, step), 100 - step)
    return f"{figure:.{decimals}f}%"


def decimals_beside(share: float, marks: Sequence[float], fewest: int = 1) -> int:
    """How many decimals a percentage needs so as not to be rounded onto a mark, or across it."""
    figure = round(share * 100, _MOST_DECIMALS)
    levels = [round(mark * 100, _MOST_DECIMALS) for mark in marks]
    for decimals in range(fewest, _MOST_DECIMALS):
        shown = round(figure, decimals)
        if all((shown < at, shown > at) == (figure < at, figure > at) for at in levels):
            return decimals
    return _MOST_DECIMALS
