//! Solves the corrections of a model, in causal order, on a fixed observational sample.
//!
//! Each correction takes as many rows as its own accuracy needs. So its constants depend on the
//! node's ancestors alone, and adding another node to the model leaves them as they were.

mod columns;
mod estimate;

use causalith_base::Job;
use causalith_graph::NodeId;

use crate::program::Output;
use crate::{Correction, Fitted, Model, SampleError};
use columns::Columns;
use estimate::Estimate;

const FEWEST_ROWS: usize = 1 << 14;
const MOST_ROWS: usize = 1 << 23;

pub(crate) fn fit(model: &Model, job: &Job) -> Result<Vec<Fitted>, SampleError> {
    let mut standardized = vec![false; model.nodes().len()];
    for input in model.nodes().iter().flat_map(|node| &node.inputs) {
        standardized[input.parent as usize] |= input.standardize;
    }
    let mut calibrator = Calibrator {
        model,
        fitted: vec![Fitted::default(); model.nodes().len()],
        columns: Columns::new(model, job),
    };
    for &node in model.dag().topological_order() {
        calibrator.fit_node(node, standardized[node as usize]).map_err(|error| match error {
            SampleError::Cancelled(_) | SampleError::UnreachableMean { .. } => error,
            _ => SampleError::Calibration(Box::new(error)),
        })?;
    }
    Ok(calibrator.fitted)
}

struct Calibrator<'a> {
    model: &'a Model,
    fitted: Vec<Fitted>,
    columns: Columns<'a>,
}

impl Calibrator<'_> {
    fn fit_node(&mut self, id: NodeId, standardized: bool) -> Result<(), SampleError> {
        let node = self.model.node(id);
        let correction = node.noise().and_then(|noise| noise.correction);
        if let Some(Correction { lower, upper, target_mean: Some(target) }) = correction {
            let share = (target - lower) / (upper - lower);
            let solve = |raw: &[f64]| estimate::offset(raw, share, upper - lower);
            let offset = self.grow(Output::RawParameter(id), solve)?;
            let unreachable = || SampleError::UnreachableMean { node: node.name.clone(), target };
            self.fitted[id as usize].offset = offset.ok_or_else(unreachable)?;
        }
        if standardized {
            let standardization = self.grow(Output::Value(id), estimate::standardization)?;
            self.fitted[id as usize].standardization = Some(standardization);
        }
        Ok(())
    }

    /// Estimates from ever more rows of `output`, until the estimate asks for no more.
    fn grow<T>(
        &mut self,
        output: Output,
        estimate: impl Fn(&[f64]) -> Estimate<T>,
    ) -> Result<T, SampleError> {
        let mut rows = FEWEST_ROWS;
        loop {
            let Estimate { value, rows_needed } =
                self.columns.read(output, rows, &self.fitted, &estimate)?;
            if rows_needed <= rows as f64 || rows == MOST_ROWS {
                return Ok(value);
            }
            rows =
                (rows_needed.min(MOST_ROWS as f64) as usize + 1).next_power_of_two().min(MOST_ROWS);
        }
    }
}
