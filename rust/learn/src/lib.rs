//! The posterior over DAGs: scores, priors and MCMC.
//!
//! ```
//! use causalith_base::Job;
//! use causalith_base::counting::DiscreteTable;
//! use causalith_learn::score::Score;
//! use causalith_learn::{Limits, Prior, Target, mcmc};
//!
//! // Three binary columns, of which the first two are equal.
//! let codes = [2, 2, 4].iter().flat_map(|period| (0..80).map(move |row| row % period * 2 / period));
//! let score = Score::bdeu(DiscreteTable::new(codes.collect(), vec![2; 3]), 1.0)?;
//! let mut target = Target::new(score, Prior::Fair, Limits::default());
//! let posterior = mcmc::sample(&mut target, &mcmc::Settings::default(), &Job::new(None))?;
//! let joined = posterior.probability((0, 1)) + posterior.probability((1, 0));
//! assert!(posterior.converged && joined > 0.99);
//! # Ok::<(), causalith_learn::LearnError>(())
//! ```

mod cache;
mod error;
pub mod exact;
pub mod mcmc;
mod parents;
mod posterior;
mod prior;
pub mod score;
mod scorer;
mod search;
mod target;

pub use error::LearnError;
pub use posterior::{EdgeEstimate, Posterior, TracePoint, acyclic_subset, ancestor_shares};
pub use prior::Prior;
pub use target::{Limits, Target};

pub(crate) fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}

/// An index in proportion to `weights`, which add up to `total` in this order.
pub(crate) fn pick(
    rng: &mut causalith_base::Generator,
    total: f64,
    weights: impl Iterator<Item = f64>,
) -> usize {
    let threshold = (rand::RngExt::random::<f64>(rng) * total).min(total.next_down());
    let mut sum = 0.0;
    let passed = weights.take_while(|weight| {
        sum += weight;
        sum <= threshold
    });
    passed.count()
}
