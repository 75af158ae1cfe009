//! Threads, progress and cancellation of one long call.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, mpsc};
use std::time::Duration;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The job was told to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the computation was cancelled")]
pub struct Cancelled;

/// How far a job has come.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// What is being done.
    pub stage: &'static str,
    /// What the work is counted in.
    pub unit: &'static str,
    /// Units of work done.
    pub done: u64,
    /// Units of work in this stage, if known.
    pub total: Option<u64>,
    /// A few words on the state of the work.
    pub note: String,
}

impl Progress {
    /// Starts to count another stage of the work.
    pub fn begin(&mut self, stage: &'static str, unit: &'static str, total: Option<u64>) {
        *self = Self { stage, unit, total, ..Self::default() };
    }
}

/// The context of one long call.
///
/// Each job starts its own threads when it first needs them. No pool outlives a call, so a process
/// may fork between calls, and calls from different threads never wait for each other.
pub struct Job {
    threads: usize,
    pool: OnceLock<Option<ThreadPool>>,
    cancelled: AtomicBool,
    progress: Mutex<Progress>,
}

impl Job {
    /// A job on at most `threads` threads, and on no more than there are cores.
    pub fn new(threads: Option<usize>) -> Self {
        let threads = match threads {
            Some(0 | 1) => 1,
            _ => {
                let cores = std::thread::available_parallelism().map_or(1, usize::from);
                threads.map_or(cores, |threads| threads.min(cores))
            }
        };
        Self {
            threads,
            pool: OnceLock::new(),
            cancelled: AtomicBool::new(false),
            progress: Mutex::default(),
        }
    }

    /// The number of threads that [`map`](Self::map) spreads work over.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Asks the work to stop at its next [`check`](Self::check).
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Fails once the job is cancelled.
    #[inline]
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    /// Gives access to the progress that [`supervise`](Self::supervise) passes on.
    pub fn report<R>(&self, update: impl FnOnce(&mut Progress) -> R) -> R {
        update(&mut self.progress.lock().unwrap_or_else(|poisoned| poisoned.into_inner()))
    }

    /// Applies `work` to every item, in parallel, and returns the results in order.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let items: Vec<T> = items.into_iter().collect();
        match (self.threads > 1 && items.len() > 1).then(|| self.pool()).flatten() {
            Some(pool) => {
                pool.install(|| items.into_par_iter().with_max_len(1).map(&work).collect())
            }
            None => items.into_iter().map(work).collect(),
        }
    }

    /// Runs `work` on the job's threads while this thread calls `watch` twenty times a second.
    pub fn supervise<R: Send>(
        &self,
        work: impl FnOnce() -> R + Send,
        mut watch: impl FnMut(Progress),
    ) -> R {
        let Some(pool) = self.pool() else { return work() };
        let mut result = None;
        pool.in_place_scope(|scope| {
            // The channel closes when the work ends, even by a panic.
            let (running, ended) = mpsc::channel::<()>();
            scope.spawn(|_| {
                let _running = running;
                result = Some(work());
            });
            let period = Duration::from_millis(50);
            while ended.recv_timeout(period) == Err(mpsc::RecvTimeoutError::Timeout) {
                watch(self.report(|progress| progress.clone()));
            }
        });
        result.expect("the scope waits for its work")
    }

    /// `None` where the system refuses threads; the work then runs on the caller's.
    fn pool(&self) -> Option<&ThreadPool> {
        self.pool
            .get_or_init(|| ThreadPoolBuilder::new().num_threads(self.threads).build().ok())
            .as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        for threads in [1, 2] {
            let squares = Job::new(Some(threads)).map(0..100, |x| x * x);
            assert_eq!(squares, (0..100).map(|x| x * x).collect::<Vec<_>>());
        }
    }

    #[test]
    fn the_watcher_sees_progress_and_can_cancel() {
        let job = Job::new(Some(1));
        let work = || -> Result<(), Cancelled> {
            job.report(|progress| progress.done = 3);
            loop {
                job.check()?;
                std::thread::yield_now();
            }
        };
        let stop_at_three = |progress: Progress| {
            if progress.done == 3 {
                job.cancel();
            }
        };
        assert_eq!(job.supervise(work, stop_at_three), Err(Cancelled));
    }
}
