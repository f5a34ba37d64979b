"""Figures as people read them."""

NO_FIGURE = "–"


def percent(share: float | None, decimals: int = 1) -> str:
    """Only all is shown as 100%, and only none as 0%."""
    if share is None:
        return NO_FIGURE
    step = 10.0**-decimals
    figure = round(share * 100, 9)
    if 0 < figure < 100:
        figure = min(max(figure, step), 100 - step)
    return f"{figure:.{decimals}f}%"


def span(low: float | None, high: float | None, joint: str = " to ") -> str:
    return NO_FIGURE if low is None else f"{percent(low)}{joint}{percent(high)}"


def points(change: float | None) -> str:
    """A change in percentage points."""
    return NO_FIGURE if change is None else f"{change * 100:+z.1f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
