//! Outlines and the sampler.

use causalith_outline::{self as outline, Line};
use causalith_sampler::{self as sampler, Errors, Node};
use numpy::{PyReadonlyArray1, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::errors::{DescriptionError, from_sampling, invalid};
use crate::graph::Dag;
use crate::supervision::Supervision;

#[pyclass(frozen, module = "causalith._core")]
pub(crate) struct Description(outline::Description);

#[pymethods]
impl Description {
    /// Each line is its number, its key and its text.
    #[new]
    fn new(py: Python, lines: Vec<(usize, String, String)>, infer_edges: bool) -> PyResult<Self> {
        let lines: Vec<Line> =
            lines.iter().map(|(number, key, text)| Line { number: *number, key, text }).collect();
        let parsed = py.detach(|| outline::Description::parse(&lines, infer_edges));
        parsed.map(Self).map_err(|error| DescriptionError::new_err(error.to_string()))
    }

    /// For each node: its name, whether it is hidden, and whether it reads its error.
    fn nodes(&self) -> Vec<(&str, bool, bool)> {
        self.0
            .model()
            .nodes()
            .iter()
            .map(|node| (node.name.as_str(), node.hidden, node.is_random()))
            .collect()
    }

    fn is_partial(&self) -> bool {
        self.0.model().nodes().iter().any(Node::is_open)
    }

    fn dag(&self) -> Dag {
        Dag(self.0.model().dag().clone())
    }
}

#[pyclass(frozen, module = "causalith._core")]
pub(crate) struct Sampler(sampler::Sampler);

#[pymethods]
impl Sampler {
    #[new]
    fn new(py: Python, description: &Description, supervision: Supervision) -> PyResult<Self> {
        let model = description.0.model();
        let cost = if model.needs_calibration() { f64::INFINITY } else { 0.0 };
        supervision
            .run(py, cost, |job| sampler::Sampler::new(model.clone(), job))?
            .map(Self)
            .map_err(from_sampling)
    }

    /// For each node: the offset of its correction, and the mean and scale that edges take off it.
    fn fitted(&self) -> Vec<(f64, Option<(f64, f64)>)> {
        let pair = |fitted: sampler::Standardization| (fitted.mean, fitted.scale);
        self.0
            .fitted()
            .iter()
            .map(|fitted| (fitted.offset, fitted.standardization.map(pair)))
            .collect()
    }

    /// Fills `out`, which has a row for each visible node.
    fn simulate(
        &self,
        out: PyReadwriteArray2<f64>,
        seed: u64,
        first_row: u64,
        supervision: Supervision,
    ) -> PyResult<()> {
        self.fill(out, Errors::Seeded { seed, first_row }, &supervision)
    }

    /// The same, from a column of errors for each node.
    fn simulate_from(
        &self,
        out: PyReadwriteArray2<f64>,
        errors: Vec<PyReadonlyArray1<f64>>,
        supervision: Supervision,
    ) -> PyResult<()> {
        let errors: Vec<&[f64]> =
            errors.iter().map(|column| column.as_slice()).collect::<Result<_, _>>()?;
        self.fill(out, Errors::Given(&errors), &supervision)
    }

    /// Fills `out`, which has a row for each node, with the errors of a seed.
    fn errors(
        &self,
        mut out: PyReadwriteArray2<f64>,
        seed: u64,
        first_row: u64,
        supervision: Supervision,
    ) -> PyResult<()> {
        let py = out.py();
        let out = out.as_slice_mut()?;
        supervision
            .run(py, out.len() as f64, |job| self.0.errors(seed, first_row, out, job))?
            .map_err(invalid)
    }
}

impl Sampler {
    fn fill(
        &self,
        mut out: PyReadwriteArray2<f64>,
        errors: Errors,
        supervision: &Supervision,
    ) -> PyResult<()> {
        let (py, rows) = (out.py(), out.shape()[1]);
        let out = out.as_slice_mut()?;
        supervision
            .run(py, self.0.cost(rows), |job| self.0.simulate(errors, rows, out, job))?
            .map_err(from_sampling)
    }
}
