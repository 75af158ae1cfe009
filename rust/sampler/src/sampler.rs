//! A model made ready for sampling.

use std::sync::Arc;

use causalith_base::{Cancelled, Job, Stream};

use crate::program::{Output, Program, Sources, compile};
use crate::{Fitted, Model, SampleError, calibration};

const PURPOSE: &str = "errors";

/// Where the uniform errors of a sample come from.
#[derive(Clone, Copy, Debug)]
pub enum Errors<'a> {
    /// Each node's own stream, from `first_row` on.
    #[allow(missing_docs, reason = "said above")]
    Seeded { seed: u64, first_row: u64 },
    /// A column for every node of the model. Those of nodes without noise are not read.
    Given(&'a [&'a [f64]]),
}

impl Errors<'_> {
    pub(crate) fn first_row(self) -> u64 {
        match self {
            Self::Seeded { first_row, .. } => first_row,
            Self::Given(_) => 0,
        }
    }
}

/// A calibrated and compiled model.
#[derive(Clone, Debug)]
pub struct Sampler {
    model: Arc<Model>,
    fitted: Vec<Fitted>,
    program: Program,
}

impl Sampler {
    /// Solves the corrections of `model`, which depend on nothing else, and compiles it.
    pub fn new(model: Arc<Model>, job: &Job) -> Result<Self, SampleError> {
        if let Some(node) = model.nodes().iter().find(|node| node.is_open()) {
            return Err(SampleError::Open { node: node.name.clone() });
        }
        let fitted = calibration::fit(&model, job)?;
        let outputs: Vec<Output> = model.visible().map(Output::Value).collect();
        let program = compile(&model, &fitted, &outputs, |_| false)?;
        Ok(Self { model, fitted, program })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The constants of the corrections, by node.
    pub fn fitted(&self) -> &[Fitted] {
        &self.fitted
    }

    /// About how many operations on single values a sample of `rows` takes.
    pub fn cost(&self, rows: usize) -> f64 {
        self.program.len() as f64 * rows as f64
    }

    /// Writes `rows` values of each visible node to `out`, one column after another.
    pub fn simulate(
        &self,
        errors: Errors,
        rows: usize,
        out: &mut [f64],
        job: &Job,
    ) -> Result<(), SampleError> {
        assert_eq!(out.len(), rows * self.model.visible().count());
        job.report(|progress| progress.begin("simulating", "rows", Some(rows as u64)));
        let sources = Sources { model: &self.model, errors, purpose: PURPOSE, loaded: Vec::new() };
        self.program.run(&sources, rows, out.chunks_mut(rows.max(1)).collect(), job)
    }

    /// Writes the errors that [`Errors::Seeded`] stands for: a column for every node.
    pub fn errors(
        &self,
        seed: u64,
        first_row: u64,
        out: &mut [f64],
        job: &Job,
    ) -> Result<(), Cancelled> {
        const TASK_ROWS: usize = 1 << 18;
        let rows = out.len() / self.model.nodes().len();
        let tasks = self.model.nodes().iter().zip(out.chunks_mut(rows.max(1))).flat_map(
            |(node, column)| {
                let stream = Stream::new(seed, PURPOSE, &node.name);
                (first_row..)
                    .step_by(TASK_ROWS)
                    .zip(column.chunks_mut(TASK_ROWS))
                    .map(move |task| (stream, task))
            },
        );
        job.map(tasks, |(stream, (row, out))| job.check().map(|()| stream.fill(row, out)))
            .into_iter()
            .collect()
    }
}
