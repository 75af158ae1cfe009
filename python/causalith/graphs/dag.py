"""The one graph type."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

import pandas as pd

from causalith import _core
from causalith._arguments import choice, listing, number, resolve_seed, whole_number
from causalith._labels import Edge, Labels
from causalith.errors import CausalithError
from causalith.graphs.cpdag import Cpdag


class Dag:
    """An immutable directed acyclic graph whose nodes have any hashable labels.

    Args:
        edges: Pairs of parent and child. A cycle is refused.
        nodes: All the nodes, in the order to keep. By default, those of `edges` as they appear.
        latent: The nodes that are not observed.
    """

    __slots__ = ("_core", "_labels", "_latent")

    def __init__(
        self,
        edges: Iterable[Edge] = (),
        nodes: Iterable[Hashable] | None = None,
        latent: Any = (),
    ) -> None:
        pairs = [_pair(edge) for edge in edges]
        self._labels = Labels(
            dict.fromkeys(chain.from_iterable(pairs)) if nodes is None else _each(nodes)
        )
        self._core = _core.Dag(self._labels.values, self._labels.number_edges(pairs))
        self._latent = sorted(set(self._labels.numbers(latent)))

    @classmethod
    def _of(cls, core: _core.Dag, labels: Labels, latent: Iterable[int] = ()) -> Dag:
        dag = cls.__new__(cls)
        dag._core, dag._labels, dag._latent = core, labels, list(latent)
        return dag

    @classmethod
    def _of_numbers(cls, labels: Labels, edges: Iterable[Iterable[int]]) -> Dag:
        return cls._of(_core.Dag(labels.values, [(a, b) for a, b in edges]), labels)

    @classmethod
    def random(
        cls,
        nodes: int | Iterable[Hashable],
        mean_degree: float | None = None,
        max_parents: int | None = None,
        kind: str = "erdos_renyi",
        seed: int | None = None,
        *,
        p: float | None = None,
        layers: int | None = None,
    ) -> Dag:
        """Draw a graph. Its causal order is shuffled, so the order of the nodes does not reveal it.

        Args:
            nodes: Labels, or a count of nodes to call `X0`, `X1`, ...
            mean_degree: Twice the edges over the nodes, met as nearly as whole edges allow.
                Without it or `p`, it is 2.
            max_parents: The most parents of any node.
            kind: `"erdos_renyi"`, `"scale_free"` (a few nodes have many children) or `"layered"`.
            seed: Decides the graph.
            p: The probability of each possible edge, in place of `mean_degree`.
            layers: The number of layers of a layered graph; by default the root of `nodes`.
        """
        if isinstance(nodes, Iterable):
            labels = Labels(_each(nodes))
        else:
            labels = Labels(f"X{i}" for i in range(whole_number("nodes", nodes, most=10**7)))
        if mean_degree is not None and p is not None:
            raise CausalithError("give mean_degree or p, not both")
        if layers is not None and kind != "layered":
            raise CausalithError("layers applies only to kind='layered'")
        usual_layers = max(2, round(math.sqrt(len(labels))))
        core = _core.Dag.random(
            len(labels),
            choice("kind", kind, ["erdos_renyi", "scale_free", "layered"]),
            usual_layers if layers is None else whole_number("layers", layers, least=1),
            None if mean_degree is None else number("mean_degree", mean_degree),
            None if p is None else number("p", p),
            None if max_parents is None else whole_number("max_parents", max_parents),
            resolve_seed(seed),
        )
        return cls._of(core, labels)

    @property
    def nodes(self) -> list[Any]:
        """The labels, in the order given."""
        return list(self._labels.values)

    @property
    def edges(self) -> list[Edge]:
        """The pairs of parent and child, in the order given."""
        return self._labels.of_edges(self._core.edges())

    @property
    def latent(self) -> list[Any]:
        """The nodes that are not observed."""
        return self._labels.of(self._latent)

    def has_edge(self, parent: Hashable, child: Hashable) -> bool:
        """Whether the graph has the edge from `parent` to `child`."""
        return self._core.has_edge(self._labels.number(parent), self._labels.number(child))

    def parents(self, node: Hashable) -> list[Any]:
        """The parents of `node`, in the order of `nodes`."""
        return self._labels.of(self._core.parents(self._labels.number(node)))

    def children(self, node: Hashable) -> list[Any]:
        """The children of `node`, in the order of `nodes`."""
        return self._labels.of(self._core.children(self._labels.number(node)))

    def ancestors(self, nodes: Any) -> list[Any]:
        """The nodes with a directed path to the given node, or to one of several."""
        return self._labels.of(self._core.ancestors(self._labels.numbers(nodes)))

    def descendants(self, nodes: Any) -> list[Any]:
        """The nodes with a directed path from the given node, or from one of several."""
        return self._labels.of(self._core.descendants(self._labels.numbers(nodes)))

    def topological_order(self) -> list[Any]:
        """Every node after its parents: the roots, then what they alone feed, and so on."""
        return self._labels.of(self._core.topological_order())

    def cpdag(self) -> Cpdag:
        """The Markov equivalence class: an edge keeps its direction if all members share it."""
        return Cpdag(self._labels, *self._core.cpdag())

    def __contains__(self, node: object) -> bool:
        return node in self._labels

    def __eq__(self, other: object) -> bool:
        return self._identity() == other._identity() if isinstance(other, Dag) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[frozenset[Any], ...]:
        return frozenset(self.nodes), frozenset(self.edges), frozenset(self.latent)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.edges, self.nodes, self.latent)

    def __repr__(self) -> str:
        arrows = [f"{parent} -> {child}" for parent, child in self.edges]
        shown = f": {listing(arrows, 12)}" if arrows else ""
        return f"Dag({len(self._labels)} nodes, {len(arrows)} edges{shown})"

    def _repr_html_(self) -> str:
        parents = [listing(self.parents(node), 20) for node in self.nodes]
        table = pd.DataFrame({"parents": parents}, index=self._labels.index())
        return table.to_html(max_rows=60)


def _pair(edge: Any) -> Edge:
    if not isinstance(edge, str | bytes | set | frozenset):
        with suppress(TypeError, ValueError):
            parent, child = edge
            hash((parent, child))
            return parent, child
    raise CausalithError(f"an edge is a pair of hashable labels, not {edge!r}")


def _each(nodes: Any) -> Iterable[Hashable]:
    return nodes if isinstance(nodes, Iterable) and not isinstance(nodes, str | bytes) else [nodes]
