"""A tree of four children to a node over some boxes, split by the surface area heuristic."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

EMPTY = np.iinfo(np.int64).min
_DEEPEST = 48  # of the binary splits; below that they halve, so that no input makes a chain
Boxes = NDArray[np.float64]  # ... x 2 x 3: the lowest and the highest corner
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Tree:
    """Node 0 is the root, and each level follows the one above."""

    children: Indices  # nodes x 4: a node's number, the complement of a leaf's, or EMPTY
    level_starts: list[int]

    def fit(self, leaves: Boxes) -> Boxes:
        """Each child's box. With other leaves than it was built for, this is a refit."""
        nothing = np.array([[np.inf] * 3, [-np.inf] * 3])
        boxes = np.broadcast_to(nothing, (*self.children.shape, 2, 3)).copy()
        is_leaf = (self.children < 0) & (self.children != EMPTY)
        boxes[is_leaf] = leaves[~self.children[is_leaf]]
        for start, end in reversed(list(zip(self.level_starts, self.level_starts[1:], strict=False))):
            children = self.children[start:end]
            boxes[start:end][children >= 0] = enclosing(boxes[children[children >= 0]])
        return boxes


def enclosing(boxes: Boxes) -> Boxes:
    """Of the boxes along the last axis but two."""
    return np.stack([boxes[..., 0, :].min(axis=-2), boxes[..., 1, :].max(axis=-2)], axis=-2)


def build_tree(leaves: Boxes) -> Tree:
    order, splits = _binary_splits(leaves)
    rows, level_starts, level = [], [0], [(0, len(leaves))]
    while level:
        below: list[tuple[int, int]] = []
        first_below = level_starts[-1] + len(level)
        for span in level:
            parts, row = [span], []
            while len(parts) < 4 and (wide := [each for each in parts if each in splits]):
                start, end = largest = max(wide, key=lambda each: splits[each][1])
                place, middle = parts.index(largest), splits[largest][0]
                parts[place : place + 1] = (start, middle), (middle, end)
            for part in parts:
                row.append(first_below + len(below) if part in splits else ~order[part[0]])
                below += [part] * (part in splits)
            rows.append(row + [EMPTY] * (4 - len(row)))
        level_starts.append(first_below)
        level = below
    return Tree(np.array(rows, np.int64), level_starts)


def _running_areas(boxes: Boxes, spans: Indices) -> NDArray[np.float64]:
    """Of each box together with those before it in its span. An offset keeps the spans apart."""
    apart = 2.0 * spans[:, None]
    sides = (
        np.maximum.accumulate(boxes[:, 1] + apart) + np.maximum.accumulate(apart - boxes[:, 0]) - 2 * apart
    )
    areas: NDArray[np.float64] = (sides * np.roll(sides, 1, axis=1)).sum(axis=1) + 1e-18
    return areas


def _binary_splits(leaves: Boxes) -> tuple[list[int], dict[tuple[int, int], tuple[int, float]]]:
    """The leaves in order; and for each span of them, where it is split and its area. A level at a time."""
    low = leaves[:, 0].min(axis=0)
    boxes = (leaves - low) / max(float((leaves[:, 1] - low).max()), 1e-300)
    centres, order = boxes.sum(axis=1), np.arange(len(boxes))
    splits: dict[tuple[int, int], tuple[int, float]] = {}
    starts, sizes, depth = np.array([0]), np.array([len(boxes)]), 0
    while (is_wide := sizes > 1).any():
        starts, sizes = starts[is_wide], sizes[is_wide]
        spans, firsts = np.repeat(np.arange(len(sizes)), sizes), sizes.cumsum() - sizes
        ranks = np.arange(len(spans)) - firsts[spans]
        places, on_right = starts[spans] + ranks, sizes[spans] - ranks - 1
        orders = np.array(
            [order[places][np.lexsort((centres[order[places], axis], spans))] for axis in range(3)]
        )
        lefts = np.array([_running_areas(boxes[each], spans) for each in orders])
        rights = np.array(
            [_running_areas(boxes[each][::-1], spans[-1] - spans[::-1])[::-1] for each in orders]
        )
        costs = (
            lefts * (ranks + 1) + np.roll(rights, -1, axis=1) * on_right
            if depth < _DEEPEST
            else np.ones_like(lefts)
        )
        # Among equal costs, the most even split.
        costs = np.where(on_right, costs * (1 + 1e-4 * np.abs(ranks + 1 - on_right) / sizes[spans]), np.inf)
        best = np.lexsort((costs.min(axis=0), spans))[firsts]
        order[places] = orders[costs.argmin(axis=0)[best][spans], np.arange(len(spans))]
        counts = ranks[best] + 1
        keys = zip(starts.tolist(), (starts + sizes).tolist(), strict=True)
        splits.update(
            zip(keys, zip((starts + counts).tolist(), rights[0, firsts].tolist(), strict=True), strict=True)
        )
        starts, sizes, depth = (
            np.append(starts, starts + counts),
            np.append(counts, sizes - counts),
            depth + 1,
        )
    return order.tolist(), splits
