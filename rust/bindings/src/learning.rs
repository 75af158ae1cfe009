//! Scores and the MCMC learner.

use std::time::Duration;

use causalith_base::counting::{Code, DiscreteTable};
use causalith_graph::{Edge, NodeId};
use causalith_learn::score::{self, Moments, Scratch};
use causalith_learn::{self as learn, EdgeEstimate, LearnError, Limits, Prior, mcmc};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::errors::{DataError, invalid};
use crate::supervision::Supervision;

/// A score, until a [`Target`] takes it over.
#[pyclass(module = "causalith._core")]
pub(crate) struct Score {
    inner: Option<score::Score>,
    #[pyo3(get)]
    collinear_pairs: Vec<(usize, usize)>,
}

#[pymethods]
impl Score {
    /// `parameters` are those of the Rust constructor that `kind` names, and `names` are for errors.
    #[staticmethod]
    fn continuous(
        py: Python,
        kind: &str,
        parameters: [Option<f64>; 2],
        columns: Vec<PyReadonlyArray1<f64>>,
        names: Vec<String>,
        standardize: bool,
        supervision: Supervision,
    ) -> PyResult<Self> {
        let columns: Vec<&[f64]> =
            columns.iter().map(|column| column.as_slice()).collect::<Result<_, _>>()?;
        let cost = (columns.len() * columns[0].len()) as f64 * (1.0 + columns.len() as f64 / 16.0);
        let built = supervision.run(py, cost, |job| {
            let moments = Moments::new(&columns, standardize, job)?;
            let collinear_pairs = moments.collinear_pairs();
            let score = match kind {
                "bge" => score::Score::bge(moments, parameters[0].unwrap_or(1.0), parameters[1])?,
                "gprior" => score::Score::g_prior(moments, parameters[0])?,
                _ => score::Score::gaussian_bic(moments),
            };
            Ok(Self { inner: Some(score), collinear_pairs })
        })?;
        built.map_err(|error| match error {
            LearnError::Scale { column } => {
                DataError::new_err(format!("column {}: {error}", names[column]))
            }
            _ => invalid(error),
        })
    }

    #[staticmethod]
    fn discrete(
        py: Python,
        kind: &str,
        parameters: [Option<f64>; 2],
        columns: Vec<PyReadonlyArray1<Code>>,
        levels: Vec<usize>,
    ) -> PyResult<Self> {
        let columns: Vec<&[Code]> =
            columns.iter().map(|column| column.as_slice()).collect::<Result<_, _>>()?;
        let table = py.detach(|| DiscreteTable::new(columns.concat(), levels));
        let score = match kind {
            "bdeu" => score::Score::bdeu(table, parameters[0].unwrap_or(1.0)).map_err(invalid)?,
            "k2" => score::Score::k2(table),
            _ => score::Score::discrete_bic(table),
        };
        Ok(Self { inner: Some(score), collinear_pairs: Vec::new() })
    }

    #[staticmethod]
    fn flat(nodes: usize) -> Self {
        Self { inner: Some(score::Score::flat(nodes)), collinear_pairs: Vec::new() }
    }

    fn local(&self, node: NodeId, parents: Vec<NodeId>) -> PyResult<f64> {
        Ok(self.inner.as_ref().ok_or_else(used_up)?.local(node, &parents, &mut Scratch::default()))
    }
}

fn used_up() -> PyErr {
    invalid("this score belongs to a target now")
}

#[pyclass(module = "causalith._core")]
pub(crate) struct Target(learn::Target);

#[pymethods]
impl Target {
    /// Without an `edge_penalty` the prior is the fair one.
    #[new]
    fn new(
        score: &mut Score,
        edge_penalty: Option<f64>,
        max_parents: Option<usize>,
        max_cells: Option<f64>,
        cache_bytes: usize,
    ) -> PyResult<Self> {
        let limits = Limits {
            max_parents: max_parents.unwrap_or(usize::MAX),
            max_cells: max_cells.unwrap_or(f64::INFINITY),
            cache_bytes,
        };
        let prior = edge_penalty.map_or(Prior::Fair, Prior::EdgePenalty);
        Ok(Self(learn::Target::new(score.inner.take().ok_or_else(used_up)?, prior, limits)))
    }

    fn max_parents(&self) -> usize {
        self.0.max_parents()
    }

    /// The posterior, and whether Ctrl-C cut it short.
    fn sample(
        &mut self,
        py: Python,
        settings: Settings,
        supervision: Supervision,
    ) -> PyResult<(Posterior, bool)> {
        let Settings { seed, chains, tolerance, steps, max_seconds, draws } = settings;
        let time_limit = max_seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let settings = mcmc::Settings {
            seed,
            chains,
            tolerance,
            steps,
            time_limit,
            draws,
            ..Default::default()
        };
        match supervision
            .run_until_stopped(py, f64::INFINITY, |job| mcmc::sample(&mut self.0, &settings, job))
        {
            (_, Some(stop)) if !stop.is_instance_of::<PyKeyboardInterrupt>(py) => Err(stop),
            (posterior, stop) => Ok((Posterior(posterior), stop.is_some())),
        }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    seed: u64,
    chains: usize,
    tolerance: f64,
    steps: Option<u64>,
    max_seconds: Option<f64>,
    draws: usize,
}

#[pyclass(frozen, module = "causalith._core")]
pub(crate) struct Posterior(learn::Posterior);

type Column<'py, T> = Bound<'py, PyArray1<T>>;

#[pymethods]
impl Posterior {
    /// The ends of the edges seen, flattened.
    fn edges<'py>(&self, py: Python<'py>) -> Column<'py, NodeId> {
        flattened(py, self.0.edges.iter().map(|estimate| &estimate.edge))
    }

    /// The probability, Monte Carlo error and chain gap of each of those edges.
    fn estimates<'py>(&self, py: Python<'py>) -> [Column<'py, f64>; 3] {
        let fields: [fn(&EdgeEstimate) -> f64; 3] =
            [|e| e.probability, |e| e.mc_error, |e| e.chain_gap];
        fields.map(|field| PyArray1::from_iter(py, self.0.edges.iter().map(field)))
    }

    fn draws<'py>(&self, py: Python<'py>) -> Vec<Column<'py, NodeId>> {
        self.0.draws.iter().map(|edges| flattened(py, edges)).collect()
    }

    fn best<'py>(&self, py: Python<'py>) -> (Column<'py, NodeId>, f64) {
        (flattened(py, &self.0.best), self.0.best_log_weight)
    }

    fn converged(&self) -> bool {
        self.0.converged
    }

    fn steps(&self) -> u64 {
        self.0.steps
    }
}

fn flattened<'py, 'a>(
    py: Python<'py>,
    edges: impl IntoIterator<Item = &'a Edge>,
) -> Column<'py, NodeId> {
    edges
        .into_iter()
        .flat_map(|&(parent, child)| [parent, child])
        .collect::<Vec<_>>()
        .into_pyarray(py)
}

/// Each edge comes with whether it may be turned round to avoid a cycle.
#[pyfunction]
pub(crate) fn acyclic_subset(nodes: usize, edges: Vec<(NodeId, NodeId, bool)>) -> Vec<Edge> {
    learn::acyclic_subset(
        nodes,
        edges.into_iter().map(|(from, to, reversible)| ((from, to), reversible)),
    )
}
