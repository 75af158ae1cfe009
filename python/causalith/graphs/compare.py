"""How far an estimated graph is from the truth."""

from __future__ import annotations

import pandas as pd

from causalith import _core
from causalith._arguments import listing
from causalith._labels import Labels
from causalith.errors import CausalithError
from causalith.graphs.cpdag import Cpdag
from causalith.graphs.dag import Dag

_EdgeLists = tuple[list[tuple[int, int]], list[tuple[int, int]]]


def compare(estimate: Dag | Cpdag, truth: Dag | Cpdag) -> pd.Series[float]:
    """Compare two graphs on the same nodes.

    Returns:
        `shd`, the pairs joined differently (a reversal counts once); `cpdag_shd`, the same between
        equivalence classes; `skeleton_distance`, the same without directions; `precision`,
        `recall` and `f1` of the arrows, an undirected edge being one each way; and those three
        of the skeleton. A rate with nothing to count is 1.
    """
    for graph in (estimate, truth):
        if not isinstance(graph, Dag | Cpdag):
            raise CausalithError(f"compare takes a Dag or a Cpdag, not a {type(graph).__name__}")
    labels = truth._labels
    unshared = [node for node in estimate.nodes if node not in labels]
    unshared += [node for node in truth.nodes if node not in estimate._labels]
    if unshared:
        raise CausalithError(f"only one of the graphs has {listing(map(repr, unshared))}")

    shd, adjacencies, arrows = _core.compare(_edges(estimate, labels), _edges(truth, labels))
    classes = [graph.cpdag() if isinstance(graph, Dag) else graph for graph in (estimate, truth)]
    figures = {
        "shd": shd,
        "cpdag_shd": _core.compare(_edges(classes[0], labels), _edges(classes[1], labels))[0],
        "skeleton_distance": adjacencies[0] + adjacencies[1] - 2 * adjacencies[2],
        **_rates("", *arrows),
        **_rates("skeleton_", *adjacencies),
    }
    return pd.Series(figures, dtype=float)


def _edges(graph: Dag | Cpdag, labels: Labels) -> _EdgeLists:
    if isinstance(graph, Dag):
        return labels.number_edges(graph.edges), []
    return labels.number_edges(graph.directed), labels.number_edges(graph.undirected)


def _rates(prefix: str, claimed: int, true: int, both: int) -> dict[str, float]:
    return {
        f"{prefix}precision": both / claimed if claimed else 1.0,
        f"{prefix}recall": both / true if true else 1.0,
        f"{prefix}f1": 2 * both / (claimed + true) if claimed + true else 1.0,
    }
