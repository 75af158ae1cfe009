//! MCMC over all DAGs.
//!
//! A run is a series of epochs, each longer than the last. Proposals are tuned between epochs and
//! frozen within one, and only the last epoch is kept: all before it are warm-up. Chains advance in
//! synchronised rounds of counted steps, so the result does not depend on the threads.

mod chain;
mod moves;
mod order;
mod run;
mod state;
mod tuning;
mod window;

use std::time::Duration;

use causalith_base::Job;

use crate::{Posterior, Target};

pub use moves::MoveMix;
pub(crate) use order::Order;

/// How to run the chains.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Decides everything random.
    pub seed: u64,
    /// The number of independent chains, at least 1.
    pub chains: usize,
    /// The error that edge probabilities should stay within.
    pub tolerance: f64,
    /// The steps of each chain, warm-up included. Without it the run ends when it has converged.
    pub steps: Option<u64>,
    /// Ends the run early.
    pub time_limit: Option<Duration>,
    /// The number of graphs to keep.
    pub draws: usize,
    /// How often each move is tried.
    pub moves: MoveMix,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 0,
            chains: 4,
            tolerance: 0.05,
            steps: None,
            time_limit: None,
            draws: 1000,
            moves: MoveMix::default(),
        }
    }
}

/// Samples `target`. A job that is cancelled returns what was sampled until then.
pub fn sample(target: &mut Target, settings: &Settings, job: &Job) -> Posterior {
    run::Run::new(target, settings, job).complete()
}
