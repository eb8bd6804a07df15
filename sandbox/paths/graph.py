"""Searches over a graph given as `links`, (nodes, 8): each node's neighbours, or the node itself for none.

Links go both ways, and the way back from slot k is slot (k + 4) % 8.
"""

import numpy as np


def components(links: np.ndarray) -> np.ndarray:
    """For each node, the lowest node that it is connected to."""
    labels = np.arange(len(links))
    while ((lowest := labels[links].min(axis=1)) < labels).any():
        np.minimum.at(labels, labels.copy(), lowest)
        while ((roots := labels[labels]) != labels).any():
            labels = roots
    return labels


def distances(links: np.ndarray, costs: np.ndarray, sources: np.ndarray | int) -> np.ndarray:
    """The least cost from any source, or inf. Whole wavefronts are relaxed at once, which suits NumPy."""
    best = np.full(len(links), np.inf)
    waiting = np.atleast_1d(sources)
    best[waiting] = 0
    stride = 4 * np.median(costs[:, 0])
    while len(waiting):
        # Holding back the dearest nodes spares most of the work of correcting them later.
        near = best[waiting] <= best[waiting].min() + stride
        front = waiting[near]
        targets, offers = links[front], best[front, None] + costs[front]
        better = offers < best[targets]
        np.minimum.at(best, targets[better], offers[better])
        waiting = np.union1d(waiting[~near], targets[better])
    return best


def descend(links: np.ndarray, costs: np.ndarray, field: np.ndarray, node: int) -> np.ndarray:
    """The cheapest way from a node to the source of `field`. Costs are above 0, and the same both ways."""
    nodes = [node]
    while field[node] > 0:
        offers = np.where(links[node] == node, np.inf, field[links[node]] + costs[node])
        node = links[node, offers.argmin()]
        nodes.append(node)
    return np.array(nodes)


def cut(links: np.ndarray, nodes: np.ndarray, slots: np.ndarray) -> None:
    """Removes links, in both directions."""
    others = links[nodes, slots]
    real = others != nodes
    links[others[real], (slots[real] + 4) % 8] = others[real]
    links[nodes, slots] = nodes
