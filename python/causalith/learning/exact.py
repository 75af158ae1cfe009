"""The exact posterior of a small problem."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from causalith import _core, scores
from causalith._arguments import resolve_seed, whole_number
from causalith._supervision import Progress, Supervision
from causalith.learning.base import BaseLearner
from causalith.learning.posterior import Posterior


@dataclass(frozen=True, repr=False)
class ExactLearner(BaseLearner):
    """Sums over all DAGs of up to 23 columns. It takes the options of `Learner`."""

    score: str | scores.Score = "auto"
    prior: str | float = "fair"

    def fit(
        self,
        frame: Any,
        *,
        draws: int = 1000,
        threads: int | None = None,
        progress: Progress = "auto",
    ) -> Posterior:
        """Compute the edge probabilities, the evidence and the best graph without sampling.

        Args:
            frame: The data, a column for each variable.
            draws: The number of independent graphs to draw, for `dags` and `ancestor_prob`.
            threads: The most threads; by default all cores.
            progress: Whether to show a bar; `"auto"` does in a terminal or notebook.
        """
        draws = whole_number("draws", draws, least=1, most=10**6)
        with Supervision(threads, progress) as supervision:
            problem = self._problem(frame)
            _core.check_exact_size(len(problem.columns))
            target = self._target(problem, supervision)
            result = target.solve(draws, resolve_seed(self.seed), supervision)
        del result["trace_distance"]
        posterior = self._posterior(result, problem, target)
        self._warn_of_limits(posterior)
        return posterior
