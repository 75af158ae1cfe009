"""The exact and Gibbs learners, and finding one best graph beside pyAgrum."""

from __future__ import annotations

from argparse import Namespace
from functools import partial

import pandas as pd

import causalith as cl

from . import problems
from .measure import largest_gap, report, side_by_side, timed


def exact(options: Namespace) -> None:
    rows = []
    for name in ("gaussian20", "child"):
        frame = problems.shared(options.data, name)
        posterior, seconds = timed(
            partial(cl.ExactLearner(max_cells=None).fit, frame, progress=False)
        )
        error = largest_gap(posterior.edge_prob, problems.exact(options.data, name))
        rows.append({"problem": name, "s": seconds, "error": error})
    report("ExactLearner on 20 nodes (targets: 10 s, 1e-7)", rows)


def gibbs(options: Namespace) -> None:
    continuous = problems.gaussian(10, 5000, options.seed, mean_degree=1.8)[0]
    binary = problems.discrete(12, 10_000, options.seed, mean_degree=1.5)[0] % 2
    fits = [
        partial(cl.GibbsLearner(nstep=5000).fit, continuous, progress=False),
        partial(cl.GibbsLearner(nstep=20_000, score="k2").fit, binary, progress=False),
    ]
    names = ["Gaussian 10 x 5,000; 5,000 steps", "binary 12 x 10,000; 20,000 steps"]
    rows = [{"problem": name, "s": s} for name, s in zip(names, side_by_side(fits), strict=True)]
    report("GibbsLearner, four chains, scoring included (target: 0.25 s)", rows)


def search(options: Namespace) -> None:
    rows = []
    for name in ("alarm", "hepar2", "andes"):
        frame, learner = problems.shared(options.data, name), cl.Learner(prior="uniform", seed=1)
        theirs = partial(_hill_climb, frame)
        ours = partial(learner.fit, frame, steps=1, progress=False)
        seconds = side_by_side([ours, theirs], rounds=3)
        scores = [
            sum(learner.local_score(frame, node, dag.parents(node)) for node in frame)
            for dag in (ours().map_dag, theirs())
        ]
        rows.append(
            {
                "problem": name,
                "causalith s": seconds[0],
                "pyAgrum s": seconds[1],
                "ratio": seconds[1] / seconds[0],
                "our lead in log score": round(scores[0] - scores[1]),
            }
        )
    report("One good graph under BDeu", rows)


def _hill_climb(frame: pd.DataFrame) -> cl.Dag:
    import pyagrum

    # Chaining these calls would free the learner while it is in use.
    climber = pyagrum.BNLearner(frame)
    climber.useScoreBDeu()
    climber.useGreedyHillClimbing()
    arcs = climber.learnDAG().arcs()
    return cl.Dag([tuple(map(climber.nameFromId, arc)) for arc in arcs], frame.columns)
