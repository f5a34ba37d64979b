"""The best one-to-one pairing of two lists, and the longest run that they share in order."""

from collections import Counter
from collections.abc import Sequence
from math import inf


def best_pairing(worth: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """The (row, column) pairs with the greatest total worth, by the Hungarian method."""
    if not worth or not worth[0]:
        return []
    rows, columns = len(worth), len(worth[0])
    if rows > columns:
        return [(row, column) for column, row in best_pairing(list(zip(*worth, strict=True)))]
    # Each search for a free column starts from a spare one, at the end.
    holder = [-1] * (columns + 1)
    row_price, column_price = [0.0] * rows, [0.0] * (columns + 1)
    for new_row in range(rows):
        column = columns
        holder[column] = new_row
        slack, came_from = [inf] * columns, [columns] * columns
        reached, unreached = [], list(range(columns))
        while (row := holder[column]) != -1:
            reached.append(column)
            for other in unreached:
                cost = -worth[row][other] - row_price[row] - column_price[other]
                if cost < slack[other]:
                    slack[other], came_from[other] = cost, column
            column = min(unreached, key=lambda other: (slack[other], holder[other] != -1))
            step = slack[column]
            for other in reached:
                row_price[holder[other]] += step
                column_price[other] -= step
            for other in unreached:
                slack[other] -= step
            unreached.remove(column)
        while column != columns:
            holder[column] = holder[came_from[column]]
            column = came_from[column]
    return [(row, column) for column, row in enumerate(holder[:columns]) if row != -1]


def longest_in_order(expected: Sequence[str], steps: Sequence[Sequence[str]]) -> int:
    """The longest common subsequence, where the names within a step may come in any order."""
    best = [0] * (len(expected) + 1)
    for step in steps:
        offered, before = Counter(step), list(best)
        for start, first in enumerate(expected):
            if first not in offered:
                continue
            left, taken = dict(offered), 0
            for end in range(start, len(expected)):
                if left.get(expected[end]):
                    left[expected[end]] -= 1
                    taken += 1
                    best[end + 1] = max(best[end + 1], before[start] + taken)
                    if taken == len(step):
                        break
        for end in range(len(expected)):
            best[end + 1] = max(best[end + 1], best[end])
    return best[-1]
