//! Scores, from columns of data.

use causalith_base::counting::{Code, DiscreteTable};
use causalith_graph::NodeId;
use causalith_learn::LearnError;
use causalith_learn::score::{self, Moments, Scratch};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::errors::{DataError, invalid};
use crate::supervision::Supervision;

/// A score, until a target takes it over.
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

impl Score {
    pub(super) fn take(&mut self) -> PyResult<score::Score> {
        self.inner.take().ok_or_else(used_up)
    }
}

fn used_up() -> PyErr {
    invalid("this score belongs to a target now")
}
