"""Simulate causal models, and learn the posterior over DAGs by large-scale MCMC."""

from causalith import _core, scores
from causalith.errors import (
    CausalithError,
    CausalithWarning,
    ConvergenceWarning,
    CycleError,
    DataError,
    DescriptionError,
    DistributionError,
    FitInterrupted,
    GraphError,
)
from causalith.files.tables import read_table
from causalith.graphs.compare import compare
from causalith.graphs.cpdag import Cpdag
from causalith.graphs.dag import Dag
from causalith.learning.exact import ExactLearner
from causalith.learning.mcmc import GibbsLearner, Learner, RunState
from causalith.learning.posterior import Posterior
from causalith.simulation.description import Description
from causalith.simulation.graph import Graph

__version__: str = _core.VERSION

__all__ = [
    "CausalithError",
    "CausalithWarning",
    "ConvergenceWarning",
    "Cpdag",
    "CycleError",
    "Dag",
    "DataError",
    "Description",
    "DescriptionError",
    "DistributionError",
    "ExactLearner",
    "FitInterrupted",
    "GibbsLearner",
    "Graph",
    "GraphError",
    "Learner",
    "Posterior",
    "RunState",
    "compare",
    "read_table",
    "scores",
]
