"""Gibby, a C++ sampler that works directly on DAGs."""

import numpy as np
import pandas as pd

from .process import as_numbers, read_edges, run, scratch

# Each is Gibby's default cycle of 10000 basic moves, 200 reversals and 100 blanket moves.
ITERATIONS = 250


def learn(
    program: str, frame: pd.DataFrame, discrete: bool, effort: int, seed: int
) -> tuple[pd.DataFrame, float]:
    """Edge probabilities (row to column) and the CPU seconds of the whole process.

    The prior and the score (BDeu, whose sample size Gibby fixes at 1) match the target.
    Mismatches: reversals and blanket moves draw from pruned lists of parent sets, and above
    30 variables the number of parents is limited as in `_limits`.
    """
    if not discrete:
        raise ValueError("Gibby scores discrete data only")
    levels = as_numbers(frame, discrete)
    n = levels.shape[1]
    # Prior 1 is the fair one. Seed 0 would mean the clock.
    options = ["-p", 1, "-R", seed + 1, "-iter", ITERATIONS * effort, *_limits(n)]
    with scratch() as folder:
        # Two header lines: names, then numbers of levels.
        table = np.vstack([np.arange(n), levels.max(axis=0) + 1, levels])
        np.savetxt(folder / "data.dat", table, fmt="%d")
        seconds = run(folder, program, "data.dat", *options)
        (result,) = folder.glob("results/*_gibby_p_*")
        return read_edges(result, frame), seconds


def _limits(n: int) -> list[str]:
    """Gibby lists parent sets before it samples, which needs limits to finish as `n` grows."""
    if n <= 30:
        return []
    if n <= 60:
        return ["-d", "4"]
    # At most 6 parents. The lists hold sets within 12 candidates, and any set of 2; cutting
    # that to 1 is faster but visibly biases the result.
    return ["-d", "6", "2", "-K", "12"]
