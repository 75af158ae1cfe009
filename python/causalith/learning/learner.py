"""MCMC over all DAGs."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from causalith import _core, scores
from causalith._arguments import choice, listing, number, resolve_seed, whole_number
from causalith._labels import Labels
from causalith._supervision import Progress, Supervision
from causalith.errors import CausalithError, ConvergenceWarning, FitInterrupted
from causalith.learning.columns import TYPES
from causalith.learning.posterior import Posterior
from causalith.learning.problem import Problem, Types, warn

_CELLS_PER_ROW = 10
_FEWEST_CELLS = 256


@dataclass(frozen=True)
class Learner:
    """Samples the posterior over all DAGs within the stated limits.

    Args:
        score: `"auto"` (BGe for continuous columns, BDeu for discrete ones), `"bge"`, `"bdeu"`,
            `"k2"`, `"bic"`, `"gprior"`, `"flat"`, or an object from `causalith.scores`.
        prior: `"fair"`, `"uniform"`, or a number c that divides a graph's weight once per edge.
        max_parents: The most parents of a node.
        max_cells: The most cells in the table of a discrete family. `"auto"` is 10 for each row
            and at least 256; None lifts the limit.
        standardize: Whether continuous columns are first brought to mean 0 and variance 1.
        types: `"continuous"`, `"ordinal"`, `"categorical"` or `"ignore"`, by column or for all.
        missing: `"error"`, or `"drop"` to leave out incomplete rows.
        seed: Decides the result, whatever the threads.
        cache_mb: The cap of the score cache. It affects speed, never the result.
    """

    score: str | scores.Score = "auto"
    prior: str | float = "fair"
    max_parents: int | None = None
    max_cells: int | Literal["auto"] | None = "auto"
    standardize: bool = True
    types: Types = None
    missing: str = "error"
    seed: int | None = None
    cache_mb: float = 256

    def __post_init__(self) -> None:
        scores._resolve(self.score)
        self._edge_penalty()
        self._parent_limit()
        self._cell_limit(rows=0)
        self._cache_bytes()
        choice("missing", self.missing, ["error", "drop"])
        if self.types is not None:
            for kind in self.types.values() if isinstance(self.types, Mapping) else [self.types]:
                choice("a type", kind, TYPES)
        if self.seed is not None:
            resolve_seed(self.seed)

    def fit(
        self,
        frame: Any,
        *,
        tolerance: float = 0.05,
        steps: int | None = None,
        max_seconds: float | None = None,
        chains: int = 4,
        draws: int = 1000,
        threads: int | None = None,
        progress: Progress = "auto",
    ) -> Posterior:
        """Sample until the chains agree. Ctrl-C raises `FitInterrupted`, with the draws so far.

        Args:
            frame: The data, a column for each variable.
            tolerance: The error that every edge probability should stay within.
            steps: Run each chain exactly this long, warm-up included, however soon they agree.
            max_seconds: Stop sampling after this long, converged or not.
            chains: The number of independent chains.
            draws: The number of sampled graphs to keep for `Posterior.dags`.
            threads: The most threads; by default all cores.
            progress: Whether to show a bar; `"auto"` does in a terminal or notebook.
        """
        settings: dict[str, Any] = {
            "tolerance": number("tolerance", tolerance, above=0, below=1),
            "steps": None if steps is None else whole_number("steps", steps, least=1),
            "max_seconds": None if max_seconds is None else number("max_seconds", max_seconds, 0),
            "chains": whole_number("chains", chains, least=1, most=1024),
            "draws": whole_number("draws", draws, least=1, most=10**6),
            "seed": resolve_seed(self.seed),
        }
        with Supervision(threads, progress, "steps", settings["steps"]) as supervision:
            problem = self._problem(frame)
            max_cells = self._cell_limit(problem.rows) if problem.kind == "categorical" else None
            target = _core.Target(
                problem.build_score(bool(self.standardize), supervision),
                self._edge_penalty(),
                self._parent_limit(),
                max_cells,
                self._cache_bytes(),
            )
            sampled, interrupted = target.sample(settings, supervision)
        max_parents = target.max_parents()
        limits = {
            "max_parents": max_parents if max_parents < len(problem.columns) - 1 else None,
            "max_cells": max_cells,
        }
        posterior = Posterior(sampled, problem, self.prior, limits, settings["seed"])
        if interrupted:
            raise FitInterrupted(posterior)
        if not posterior.converged:
            warn(posterior._doubts(tolerance), ConvergenceWarning)
        if full := posterior._nodes_at_parent_limit():
            warn(
                f"max_parents={max_parents} binds, so edges may be missing: these nodes have that "
                f"many parents in most draws: {listing(map(repr, full))}"
            )
        return posterior

    def local_score(self, frame: Any, node: Hashable, parents: Any = ()) -> float:
        """The log score of `node` given one parent or several, without prior or limits."""
        problem = self._problem(frame)
        family = [problem.labels.number(node), *problem.labels.numbers(parents)]
        labels = problem.labels.of(family)
        if len(set(family)) < len(family):
            raise CausalithError(f"a node occurs twice in the family {listing(map(repr, labels))}")
        varying = Labels(column.label for column in problem.columns)
        if constant := [repr(label) for label in labels if label not in varying]:
            raise CausalithError(f"a constant column has no score: {listing(constant)}")
        child, *numbers = map(varying.number, labels)
        return problem.build_score(bool(self.standardize), Supervision()).local(child, numbers)

    def _problem(self, frame: Any) -> Problem:
        return Problem(frame, scores._resolve(self.score), self.types, self.missing)

    def _edge_penalty(self) -> float | None:
        """None stands for the fair prior."""
        if isinstance(self.prior, str):
            return None if choice("prior", self.prior, ["fair", "uniform"]) == "fair" else 1.0
        return number("an edge penalty", self.prior, above=0)

    def _parent_limit(self) -> int | None:
        return None if self.max_parents is None else whole_number("max_parents", self.max_parents)

    def _cell_limit(self, rows: int) -> int | None:
        if self.max_cells == "auto":
            return max(_CELLS_PER_ROW * rows, _FEWEST_CELLS)
        return None if self.max_cells is None else whole_number("max_cells", self.max_cells, 1)

    def _cache_bytes(self) -> int:
        return math.ceil(number("cache_mb", self.cache_mb, above=0, below=2**30) * 2**20)
