//! Long calls: without the interpreter lock, with progress, and open to Ctrl-C.

use causalith_base::{Job, Progress};
use pyo3::prelude::*;

/// Below this many operations on single values, starting threads costs more than it gains.
const BRIEF: f64 = 3e5;

/// How Python wants a long call to run.
#[derive(FromPyObject)]
pub(crate) struct Supervision {
    threads: Option<usize>,
    /// Called now and then with the fields of a [`Progress`].
    report: Option<Py<PyAny>>,
}

impl Supervision {
    /// Runs `work`, of about `cost` operations. Returns its result, and what stopped it, if anything.
    pub(crate) fn run_until_stopped<R: Send>(
        &self,
        py: Python,
        cost: f64,
        work: impl FnOnce(&Job) -> R + Send,
    ) -> (R, Option<PyErr>) {
        if cost < BRIEF {
            return (py.detach(|| work(&Job::new(Some(1)))), None);
        }
        let job = Job::new(self.threads);
        let mut stop = None;
        let watch = |progress: Progress| {
            if stop.is_none() {
                stop = Python::attach(|py| self.pass_on(py, progress))
                    .inspect_err(|_| job.cancel())
                    .err();
            }
        };
        let result = py.detach(|| job.supervise(|| work(&job), watch));
        (result, stop)
    }

    /// The same, for work whose partial result is of no use.
    pub(crate) fn run<R: Send>(
        &self,
        py: Python,
        cost: f64,
        work: impl FnOnce(&Job) -> R + Send,
    ) -> PyResult<R> {
        let (result, stop) = self.run_until_stopped(py, cost, work);
        stop.map_or(Ok(result), Err)
    }

    fn pass_on(&self, py: Python, progress: Progress) -> PyResult<()> {
        py.check_signals()?;
        let Progress { stage, unit, done, total, note } = progress;
        self.report
            .iter()
            .try_for_each(|report| report.call1(py, (stage, unit, done, total, &note)).map(drop))
    }
}
