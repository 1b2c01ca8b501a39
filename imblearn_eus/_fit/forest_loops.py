"""The compiled loops that grow a randomised tree. Importing this module needs numba.

As in extremely randomised trees, a node takes the best of a few random splits. Here
each cut falls between a minority row and a majority row of the node, as in the perfect
random trees of Cutler and Zhao (2001). Such a cut needs no scaling and no pass to find
a column's range, and no try is spent on a column that hardly varies.

``rows`` lists the minority's rows and then the majority's. A node owns a stretch of
each part, and its *span* holds the starts and stops of the two.
"""

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._base.compilation import compiled, entry_point

_PASSES = 4  # over the columns, before a node's rows are taken to be alike
_LIGHT = 0.5  # of a mean row's weight; less of a class earns no leaf of its own


@entry_point
def grow_tree(
    columns: Array,
    weights: Floats,
    rows: Array,
    n_rare: int,
    n_candidates: int,
    min_split: int,
    rng: np.random.Generator,
    nodes: tuple[Array, Floats, Array, Floats, Array],
    order: Array,
    gains: Floats,
) -> int:
    """Write each node's feature, threshold, children, value and span; count the nodes.

    ``order`` lists the columns. Each split's gain is added to its column's ``gains``.
    Empty ``weights`` stand for ones, which are quicker to count than to add up. The
    caller makes the arrays, since code that does so is slow to compile.
    """
    feature, threshold, children, value, spans = nodes
    _set_span(spans[0], np.intp(0), n_rare, n_rare, len(rows))
    node, n_nodes = -1, 1
    while (node := node + 1) < n_nodes:
        a, b, c, d = spans[node, 0], spans[node, 1], spans[node, 2], spans[node, 3]
        feature[node] = children[node, 0] = children[node, 1] = -1
        threshold[node] = 0
        if a == b or c == d:
            value[node] = a < b
            continue
        rare, common = rows[a:b], rows[c:d]
        totals = _weigh(columns[0], weights, rare, common, np.float32(np.inf))
        value[node] = totals[0] / (totals[0] + totals[1])
        if len(rare) + len(common) < min_split or min(totals[0], totals[1]) < _LIGHT:
            continue
        column, cut, gain = _choose_split(
            columns, weights, rare, common, totals, n_candidates, order, rng
        )
        if column < 0:
            continue
        feature[node], threshold[node] = column, cut
        gains[column] += gain
        b_left = a + _partition(columns[column], rare, cut)
        d_left = c + _partition(columns[column], common, cut)
        _set_span(spans[n_nodes], a, b_left, c, d_left)
        _set_span(spans[n_nodes + 1], b_left, b, d_left, d)
        children[node, 0], children[node, 1] = n_nodes, n_nodes + 1
        n_nodes += 2
    return n_nodes


@compiled
def _set_span(span: Array, a: int | np.intp, b: int, c: int, d: int) -> None:
    span[0], span[1], span[2], span[3] = a, b, c, d


@compiled
def _choose_split(
    columns: Array,
    weights: Floats,
    rare: Array,
    common: Array,
    totals: tuple[float, float],
    n_candidates: int,
    order: Array,
    rng: np.random.Generator,
) -> tuple[int, np.float32, float]:
    """Return the best column, its cut and its Gini gain; column -1 if there is none."""
    best, n_tried = (-1, np.float32(0), -1.0), 0
    for attempt in range(_PASSES * len(order)):
        place = attempt % len(order)
        if n_tried == n_candidates or (n_tried and not place):
            break
        other = place + int(rng.random() * (len(order) - place))
        order[place], order[other] = order[other], order[place]
        cells = columns[order[place]]
        first = cells[rare[int(rng.random() * len(rare))]]
        second = cells[common[int(rng.random() * len(common))]]
        if first == second:
            continue
        low, high = min(first, second), max(first, second)
        cut = np.float32(low + rng.random() * (high - low))
        cut = cut if cut < high else low
        rare_left, common_left = _weigh(cells, weights, rare, common, cut)
        left, total = rare_left + common_left, totals[0] + totals[1]
        excess = rare_left - left * totals[0] / total
        gain = excess**2 * total / max(left * (total - left), 1e-9 * total**2)
        if gain > best[2]:
            best = order[place], cut, gain
        n_tried += 1
    return best


@compiled
def _weigh(
    cells: Array, weights: Floats, rare: Array, common: Array, cut: np.float32
) -> tuple[float, float]:
    """Return the weight of each class's rows at or below a cut."""
    of_rare = _weigh_rows(cells, weights, rare, cut)
    return of_rare, _weigh_rows(cells, weights, common, cut)


@compiled
def _weigh_rows(cells: Array, weights: Floats, rows: Array, cut: np.float32) -> float:
    count, weight = 0, 0.0
    if len(weights):
        for place in range(len(rows)):
            weight += weights[rows[place]] * (cells[rows[place]] <= cut)
    else:
        for place in range(len(rows)):
            count += cells[rows[place]] <= cut
    return count + weight


@compiled
def _partition(cells: Array, rows: Array, cut: np.float32) -> int:
    """Move the rows at or below a cut to the front, and count them."""
    count = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[place], rows[count] = rows[count], row
        count += cells[row] <= cut
    return count
