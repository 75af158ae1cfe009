"""What a learner found."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from causalith import _core
from causalith._arguments import choice, listing, probability, whole_number
from causalith._labels import Edge
from causalith.errors import CausalithError
from causalith.graphs.dag import Dag
from causalith.learning.problem import Problem

# A direction is decided once it holds this share of its pair's probability.
_DECIDED = 0.9


class Posterior:
    """The posterior over DAGs, as `Learner.fit` returns it.

    Attributes:
        converged: Whether the chains agree well enough for the tolerance.
        chain_gap: The largest difference between two chains in the probability of one edge.
        steps: The length of each chain, warm-up included.
        map_score: The log score of `map_dag`, plus its log prior factors.
        column_types: How each column was read.
        score: The score that was used.
        prior: The prior that was used.
        limits: The `max_parents` and `max_cells` in force; None where there was none.
        seed: The seed that repeats this fit.
    """

    def __init__(
        self,
        sampled: _core.Posterior,
        problem: Problem,
        prior: str | float,
        limits: dict[str, int | None],
        seed: int,
    ) -> None:
        self._labels = problem.labels
        # The core never sees constant columns, so its node numbers differ from the labels'.
        self._node_of = np.flatnonzero(problem.column_types.to_numpy() != "constant")
        self._sources, self._targets = self._ends(sampled.edges()).T
        self._probabilities, self._mc_errors, gaps = sampled.estimates()
        self._draws = sampled.draws()
        self._best, self.map_score = sampled.best()
        self.converged = sampled.converged()
        self.chain_gap = float(gaps.max(initial=0))
        self.steps = sampled.steps()
        self.column_types = problem.column_types
        self.score, self.prior, self.limits, self.seed = problem.score, prior, limits, seed

    @property
    def edge_prob(self) -> pd.DataFrame:
        """The probability of each edge, from row to column."""
        matrix = np.zeros((len(self._labels), len(self._labels)))
        matrix[self._sources, self._targets] = self._probabilities
        index = self._labels.index()
        return pd.DataFrame(matrix, index=index, columns=index.view(), copy=False)

    def edges(self, cutoff: float = 0.05) -> pd.DataFrame:
        """The edges of probability `cutoff` or more, the best supported pairs first.

        Returns:
            `source`, `target`, `probability`, `adjacency` (the probability of an edge between the
            two either way) and `mc_error` (the Monte Carlo standard error of `probability`).
        """
        adjacency, index = self._adjacency(), self._labels.index()
        rows = self._ranked(self._probabilities >= probability("cutoff", cutoff), adjacency)
        return pd.DataFrame(
            {
                "source": index[self._sources[rows]],
                "target": index[self._targets[rows]],
                "probability": self._probabilities[rows],
                "adjacency": adjacency[rows],
                "mc_error": self._mc_errors[rows],
            }
        )

    def summary(self, cutoff: float = 0.05) -> pd.DataFrame:
        """`edges`, with a column `undecided` that marks pairs whose direction is left open."""
        table = self.edges(cutoff)
        return table.assign(undecided=_is_undecided(table["probability"], table["adjacency"]))

    def undecided(self, cutoff: float = 0.5) -> list[Edge]:
        """The pairs joined with probability above `cutoff`, of which neither direction has 90%."""
        adjacency = self._adjacency()
        joined = (adjacency > probability("cutoff", cutoff)) & self._leads()
        rows = self._ranked(joined & _is_undecided(self._probabilities, adjacency), adjacency)
        return self._labels.of_edges(np.column_stack([self._sources[rows], self._targets[rows]]))

    def consensus(self, cutoff: float = 0.5, rule: str = "adjacency") -> Dag:
        """The graph of the well supported edges. It is always acyclic.

        Args:
            cutoff: The probability that an edge must pass.
            rule: With `"adjacency"`, both directions count together, and a pair takes its likelier
                direction unless likelier edges make that a cycle. With `"directed"`, one direction
                must pass alone, and an edge that would close a cycle is left out.
        """
        either_way = choice("rule", rule, ["adjacency", "directed"]) == "adjacency"
        support = self._adjacency() if either_way else self._probabilities
        passes = (support > probability("cutoff", cutoff)) & self._leads()
        rows = self._ranked(passes, self._probabilities)
        pairs = zip(self._sources[rows].tolist(), self._targets[rows].tolist(), strict=True)
        edges = [(source, target, either_way) for source, target in pairs]
        return self._dag(sorted(_core.acyclic_subset(len(self._labels), edges)))

    @property
    def map_dag(self) -> Dag:
        """The graph of highest posterior probability that was found."""
        return self._dag(self._ends(self._best).tolist())

    @property
    def dag(self) -> Dag:
        """The last graph drawn."""
        return self.dags(1)[0]

    def dags(self, count: int | None = None) -> list[Dag]:
        """`count` graphs drawn from the posterior, spread over the run; by default all kept."""
        kept = len(self._draws)
        count = kept if count is None else whole_number("count", count)
        if count > kept:
            raise CausalithError(
                f"{count:,} graphs were asked for, and {kept:,} were kept; fit with draws={count}"
            )
        picks = [(place + 1) * kept // count - 1 for place in range(count)]
        return [self._dag(self._ends(self._draws[pick]).tolist()) for pick in picks]

    def _ends(self, flat: NDArray[np.uint32]) -> NDArray[np.intp]:
        return self._node_of[flat].reshape(-1, 2)

    def _dag(self, edges: Iterable[Any]) -> Dag:
        return Dag._of(_core.Dag(self._labels.values, list(map(tuple, edges))), self._labels)

    def _reverse(self) -> NDArray[np.float64]:
        """For each edge, the probability of the opposite one."""
        keys = self._sources * len(self._labels) + self._targets
        wanted = self._targets * len(self._labels) + self._sources
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where(keys[places] == wanted, self._probabilities[places], 0.0)

    def _adjacency(self) -> NDArray[np.float64]:
        return np.minimum(self._probabilities + self._reverse(), 1.0)

    def _leads(self) -> NDArray[np.bool_]:
        """Whether each edge is the likelier direction of its pair."""
        lead = self._probabilities - self._reverse()
        return np.where(lead == 0, self._sources < self._targets, lead > 0)

    def _ranked(self, chosen: NDArray[np.bool_], by: NDArray[np.float64]) -> NDArray[np.intp]:
        """The chosen edges in falling order, with the two directions of a pair side by side."""
        rows = np.flatnonzero(chosen)
        ends = np.sort([self._sources[rows], self._targets[rows]], axis=0)
        return rows[np.lexsort((-self._probabilities[rows], ends[1], ends[0], -by[rows].round(6)))]

    def _doubts(self, tolerance: float) -> str:
        unsure = self._mc_errors * _core.ERRORS_PER_TOLERANCE > tolerance
        names = self._labels.values
        edges = [
            f"{names[self._sources[row]]} -> {names[self._targets[row]]} "
            f"({self._probabilities[row]:.2f} +/- {self._mc_errors[row]:.2f})"
            for row in self._ranked(unsure, self._mc_errors)
        ]
        doubt = f"edges in doubt: {listing(edges)}" if edges else "the run was too short to judge"
        return f"the chains have not converged after {self.steps:,} steps each; {doubt}"

    def _nodes_at_parent_limit(self) -> list[Any]:
        limit, nodes = self.limits["max_parents"], len(self._node_of)
        if not limit:
            return []
        full = [np.bincount(draw[1::2], minlength=nodes) == limit for draw in self._draws]
        return self._labels.of(self._node_of[np.mean(full, axis=0) > 0.5])

    def _headline(self) -> str:
        state = "converged" if self.converged else "NOT converged"
        limits = "".join(f", {name}={at}" for name, at in self.limits.items() if at is not None)
        return (
            f"Posterior over {len(self._labels):,} nodes: {state} after {self.steps:,} steps, "
            f"chain gap {self.chain_gap:.3f} ({self.score.name}, prior={self.prior}{limits})"
        )

    def __repr__(self) -> str:
        table = self.summary()
        shown = table.round(3).to_string(index=False, max_rows=20) if len(table) else "no edges"
        return f"{self._headline()}\n{shown}"

    def _repr_html_(self) -> str:
        return f"<p>{self._headline()}</p>{self.summary().round(3).to_html(max_rows=60)}"


def _is_undecided(one_way: Any, adjacency: Any) -> Any:
    return (one_way < _DECIDED * adjacency) & (one_way > (1 - _DECIDED) * adjacency)
