//! One chain, between rounds.

use std::mem::take;

use causalith_base::Generator;
use causalith_graph::Edge;
use causalith_graph::NodeId;

use super::MoveMix;
use super::moves::{Heat, Mover};
use super::state::{Scored, State, Tally, edges_of};
use super::tuning::Tuning;
use crate::Target;
use crate::target::Scorer;

/// Steps between two looks at the clock.
const UNCHECKED_STEPS: u64 = 32;

#[derive(Clone)]
pub(super) struct Chain {
    pub(super) parents: Vec<Vec<NodeId>>,
    pub(super) rng: Generator,
    pub(super) best: Scored,
    /// Of the batch under way.
    pub(super) tally: Tally,
    /// Of the batch under way.
    pub(super) draws: Vec<Vec<Edge>>,
}

/// What all chains do in one round.
pub(super) struct Round<'a> {
    pub(super) target: &'a Target,
    pub(super) tuning: &'a Tuning,
    pub(super) moves: MoveMix,
    pub(super) heat: Heat,
    pub(super) steps: u64,
    /// How many graphs to keep, at even intervals.
    pub(super) draws: u64,
    pub(super) must_stop: &'a (dyn Fn() -> bool + Sync),
}

impl Chain {
    pub(super) fn new(parents: Vec<Vec<NodeId>>, rng: Generator) -> Self {
        let best = Scored { parents: parents.clone(), log_weight: f64::NEG_INFINITY };
        Self { parents, rng, best, tally: Tally::default(), draws: Vec::new() }
    }

    /// Runs the round, and says whether it got to the end.
    pub(super) fn advance(&mut self, round: &Round) -> bool {
        let mut scorer = Scorer::new(round.target);
        let mut state = State::new(take(&mut self.parents), take(&mut self.tally), &mut scorer);
        state.improve(&mut self.best);
        let mut mover =
            Mover::new(state, self.rng.clone(), scorer, round.tuning, round.heat, round.moves);
        let stretches = round.draws.clamp(1, round.steps.max(1));
        let finished = (1..=stretches).all(|stretch| {
            let end = round.steps * stretch / stretches;
            while mover.state.clock < end {
                if (round.must_stop)() {
                    return false;
                }
                for _ in 0..UNCHECKED_STEPS.min(end - mover.state.clock) {
                    mover.step();
                    mover.state.improve(&mut self.best);
                }
            }
            if round.draws > 0 {
                self.draws.push(edges_of(&mover.state.parents).collect());
            }
            true
        });
        self.rng = mover.rng;
        (self.parents, self.tally) = mover.state.finish();
        finished
    }
}
