//! The moves of a chain. Each leaves the posterior unchanged by itself.

mod pair;
mod single;

use causalith_base::Generator;
use causalith_graph::NodeId;
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::state::State;
use super::tuning::Tuning;
use crate::target::Scorer;

/// How often each move is tried, in proportion to the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MoveMix {
    /// Add a parent, or drop one.
    pub birth_death: u8,
    /// Trade one parent for another.
    pub swap: u8,
    /// Redraw the direction of an edge together with the parents of both its ends.
    pub pair: u8,
}

impl Default for MoveMix {
    fn default() -> Self {
        Self { birth_death: 10, swap: 4, pair: 2 }
    }
}

/// The powers that the likelihood and the prior are raised to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Heat {
    pub(super) likelihood: f64,
    pub(super) prior: f64,
}

impl Heat {
    pub(super) const POSTERIOR: Self = Self { likelihood: 1.0, prior: 1.0 };
}

/// A chain at work.
pub(super) struct Mover<'a> {
    pub(super) state: State,
    pub(super) rng: Generator,
    scorer: Scorer<'a>,
    tuning: &'a Tuning,
    heat: Heat,
    mix: MoveMix,
    /// ln k, for k up to the number of nodes.
    ln_count: Vec<f64>,
    pair: pair::Scratch,
}

impl<'a> Mover<'a> {
    pub(super) fn new(
        state: State,
        rng: Generator,
        scorer: Scorer<'a>,
        tuning: &'a Tuning,
        heat: Heat,
        mix: MoveMix,
    ) -> Self {
        let ln_count = (0..=state.parents.len()).map(|count| libm::log(count as f64)).collect();
        Self { state, rng, scorer, tuning, heat, mix, ln_count, pair: pair::Scratch::default() }
    }

    #[inline(always)]
    pub(super) fn step(&mut self) {
        let MoveMix { birth_death, swap, pair } = self.mix;
        let (birth_death, swap, pair) = (u64::from(birth_death), u64::from(swap), u64::from(pair));
        let bits = self.rng.next_u64();
        let node = (((bits >> 32) * self.state.parents.len() as u64) >> 32) as NodeId;
        let choice = ((bits & 0xffff) * (birth_death + swap + pair)) >> 16;
        if choice < birth_death && bits >> 16 & 1 == 0 {
            self.birth(node);
        } else if let Some(parent) = self.any_parent(node) {
            if choice < birth_death {
                self.death(parent, node);
            } else if choice < birth_death + swap {
                self.swap(parent, node);
            } else {
                self.redraw_pair(parent, node);
            }
        }
        self.state.clock += 1;
    }

    #[inline(always)]
    fn any_parent(&mut self, node: NodeId) -> Option<NodeId> {
        let parents = &self.state.parents[node as usize];
        parents
            .get(((u128::from(self.rng.next_u64()) * parents.len() as u128) >> 64) as usize)
            .copied()
    }

    /// The log weight of a family at this chain's heat.
    #[inline(always)]
    fn heated(&self, log_likelihood: f64, parents: usize) -> f64 {
        self.heat.likelihood * log_likelihood
            + self.heat.prior * self.scorer.target.log_prior(parents)
    }

    #[inline(always)]
    fn accepts(&mut self, log_ratio: f64) -> bool {
        log_ratio + self.rng.sample::<f64, _>(Exp1) > 0.0
    }
}
