"""The learner on hard and large problems."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from functools import partial

import pandas as pd

import causalith as cl

from . import problems
from .measure import largest_gap, report, timed, with_peak_memory

# The seconds and the gap between two fits that each problem is allowed.
TARGETS = {
    **dict.fromkeys(["gaussian100", "hepar2", "alarm", "hailfinder", "insurance10k"], (5, 0.075)),
    **dict.fromkeys(["gaussian50-dense", "gaussian100-strong"], (20, 0.1)),
    **dict.fromkeys(["andes", "pigs"], (60, 0.1)),
}


def hard(options: Namespace) -> None:
    rows = []
    for name, (seconds, gap) in TARGETS.items():
        row = _two_fits(problems.shared(options.data, name), options)[1]
        rows.append({"problem": name, **row, "target s": seconds, "target gap": gap})
    report("Two fits with different seeds", rows)


def thousand(options: Namespace) -> None:
    import flopsearch

    frame, truth = problems.gaussian(1000, 1000, options.seed)
    posterior, row = _two_fits(frame, options)
    flop_seconds = timed(partial(flopsearch.flop, frame.to_numpy(), 2.0, restarts=0))[1]
    row |= {
        "CPDAG SHD": cl.compare(posterior.consensus(), truth).cpdag_shd,
        "flopsearch s": flop_seconds,
        "ratio": row["slower s"] / flop_seconds,
    }
    report("1000 nodes (targets: gap 0.1, SHD 25, 4 times the time of flopsearch)", [row])


def growth(options: Namespace) -> None:
    sizes = [("gaussian", nodes, 1000) for nodes in (100, 300, 1000, 3000)]
    sizes += [(kind, 50, 10**power) for kind in ("gaussian", "discrete") for power in (3, 4, 5, 6)]
    rows = []
    for kind, nodes, count in [size for size in sizes if size[1] <= options.most_nodes]:
        row, peak = with_peak_memory(_one_fit, kind, nodes, count, options.seed)
        rows.append({"data": kind, "nodes": nodes, "rows": count, **row, "MB": round(peak / 1e6)})
    report("Time and added memory of a default fit", rows)


def _one_fit(kind: str, nodes: int, rows: int, seed: int) -> Callable[[], dict[str, object]]:
    frame, truth = getattr(problems, kind)(nodes, rows, seed)

    def fit() -> dict[str, object]:
        posterior, seconds = timed(partial(cl.Learner(seed=seed).fit, frame, progress=False))
        distance = cl.compare(posterior.consensus(), truth).cpdag_shd
        return {"converged": posterior.converged, "CPDAG SHD": distance, "s": seconds}

    return fit


def _two_fits(frame: pd.DataFrame, options: Namespace) -> tuple[cl.Posterior, dict[str, float]]:
    def fit(seed: int, **length: int) -> tuple[cl.Posterior, float]:
        return timed(partial(cl.Learner(seed=seed).fit, frame, progress=False, **length))

    (first, first_seconds), (second, second_seconds) = fit(options.seed), fit(options.seed + 1)
    row = {
        "converged": first.converged and second.converged,
        "faster s": min(first_seconds, second_seconds),
        "slower s": max(first_seconds, second_seconds),
        "gap": largest_gap(first.edge_prob, second.edge_prob),
    }
    if options.longer:
        long = fit(options.seed + 2, steps=options.longer * max(first.steps, second.steps))[0]
        gaps = [largest_gap(posterior.edge_prob, long.edge_prob) for posterior in (first, second)]
        row[f"gap to {options.longer}x run"] = max(gaps)
    return first, row
