"""The Markov equivalence class of a DAG."""

from __future__ import annotations

from typing import Any

import pandas as pd

from causalith._arguments import listing
from causalith._labels import Edge, Labels


class Cpdag:
    """The DAGs that imply the same independencies, as one graph. `Dag.cpdag` makes it."""

    def __init__(
        self, labels: Labels, directed: list[tuple[int, int]], undirected: list[tuple[int, int]]
    ) -> None:
        self._labels, self._directed, self._undirected = labels, directed, undirected

    @property
    def nodes(self) -> list[Any]:
        """The labels."""
        return list(self._labels.values)

    @property
    def directed(self) -> list[Edge]:
        """The edges that point the same way in every member."""
        return self._labels.of_edges(self._directed)

    @property
    def undirected(self) -> list[Edge]:
        """The other edges, each once, with its ends in the order of `nodes`."""
        return self._labels.of_edges(self._undirected)

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, Cpdag) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[frozenset[Any], ...]:
        pairs = frozenset(map(frozenset, self.undirected))
        return frozenset(self.nodes), frozenset(self.directed), pairs

    def _marked(self) -> list[str]:
        arrows = [f"{a} -> {b}" for a, b in self.directed]
        return arrows + [f"{a} -- {b}" for a, b in self.undirected]

    def __repr__(self) -> str:
        return f"Cpdag({len(self._labels)} nodes: {listing(self._marked(), 12) or 'no edges'})"

    def _repr_html_(self) -> str:
        return pd.DataFrame({"edge": self._marked()}).to_html(max_rows=60, index=False)
