//! How long each epoch is, and which ones count.

use serde::{Deserialize, Serialize};

use super::{Method, Settings};

/// An epoch is judged from this many batches on.
pub(super) const FEWEST_BATCHES: u64 = 8;
/// Rounds are short enough for progress, callbacks and checkpoints to come often.
const LONGEST_LOCAL_ROUND: u64 = 1 << 20;
const LONGEST_GIBBS_ROUND: u64 = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(super) enum Role {
    /// It samples a flattened posterior, to see modes that the true one is slow to visit.
    Hot,
    /// Its samples only tune the next epoch.
    WarmUp,
    /// It ends the run if it converges, and is warm-up otherwise.
    Trial,
    /// It ends the run either way.
    Last,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) struct Epoch {
    pub(super) index: u32,
    pub(super) role: Role,
    /// Of each chain, in its first `batches`. A trial may add more of the same length.
    pub(super) steps: u64,
    pub(super) batches: u64,
}

impl Epoch {
    /// The epoch numbered `index`, after `done` steps of each chain.
    pub(super) fn plan(index: u32, done: u64, nodes: u64, settings: &Settings) -> Self {
        let epoch = |role, steps: u64, batches: u64| Self {
            index,
            role,
            steps,
            batches: batches.min(steps),
        };
        let last = |steps: u64| epoch(Role::Last, steps.max(1), 2 * FEWEST_BATCHES);
        if let Method::Gibbs { burn_in, steps, .. } = settings.method {
            return if done < burn_in {
                epoch(Role::WarmUp, burn_in, FEWEST_BATCHES)
            } else {
                last(steps - done)
            };
        }
        let steps = (crate::knob("B0", 800.0) as u64 * nodes) << index;
        match settings.steps {
            Some(total) if done + steps > total / 4 => last(total - done),
            _ if (index as f64) < crate::knob("HE", 2.0) => epoch(Role::Hot, steps, FEWEST_BATCHES),
            Some(_) => epoch(Role::WarmUp, steps, FEWEST_BATCHES),
            None if done + steps > Self::budget(nodes, settings.tolerance) / 2 => last(steps),
            None => epoch(
                if (index as f64) < crate::knob("HE", 2.0) + 1.0
                    || steps < Self::fewest_steps(nodes, settings)
                {
                    Role::WarmUp
                } else {
                    Role::Trial
                },
                steps,
                FEWEST_BATCHES,
            ),
        }
    }

    /// A shorter epoch can show no error just because no chain has met a rare mode yet.
    pub(super) fn fewest_steps(nodes: u64, settings: &Settings) -> u64 {
        let usual = match settings.method {
            Method::Local(_) => (crate::knob("FS", 12000.0) as u64 * nodes)
                .min(crate::knob("FC", 400000.0) as u64)
                .max(1000 * nodes),
            Method::Gibbs { .. } => 20 * nodes,
        };
        (usual as f64 * (0.05 / settings.tolerance).min(1.0)) as u64
    }

    /// About how many steps a chain takes before the run gives up.
    fn budget(nodes: u64, tolerance: f64) -> u64 {
        let strictness = (0.05 / tolerance).clamp(1.0, 10.0);
        ((500_000_000 + 2_000_000 * nodes) as f64 * strictness * strictness) as u64
    }

    /// The steps of the batch numbered `batch`.
    pub(super) fn batch_steps(&self, batch: u64) -> u64 {
        share(self.steps, self.batches, batch)
    }

    /// The rounds that a batch of `steps` is split into.
    pub(super) fn rounds(steps: u64, settings: &Settings) -> u64 {
        steps.div_ceil(match settings.method {
            Method::Local(_) => LONGEST_LOCAL_ROUND,
            Method::Gibbs { .. } => LONGEST_GIBBS_ROUND,
        })
    }
}

/// The size of part `index` when `total` is split into `parts` as evenly as can be.
pub(super) fn share(total: u64, parts: u64, index: u64) -> u64 {
    let before = |index: u64| u128::from(total) * u128::from(index) / u128::from(parts);
    (before(index + 1) - before(index)) as u64
}
