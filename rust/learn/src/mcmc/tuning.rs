//! Proposal distributions, learned from one epoch and frozen for the next.
//!
//! They give every edge a positive probability, so they shape speed and never the posterior.

use causalith_base::{Generator, Job};
use causalith_graph::NodeId;
use rand_distr::Distribution;
use rand_distr::weighted::WeightedAliasIndex;

use crate::EdgeEstimate;

pub(super) struct Tuning {
    candidates: Vec<Candidates>,
}

/// Where one node's new parents come from.
struct Candidates {
    table: WeightedAliasIndex<f64>,
    ln_probabilities: Vec<f32>,
}

impl Tuning {
    /// Favours the edges whose presence `edges` leaves in doubt.
    pub(super) fn new(nodes: usize, edges: &[EdgeEstimate], job: &Job) -> Self {
        let mut seen = vec![Vec::new(); nodes];
        for estimate in edges {
            let ((parent, child), p) = (estimate.edge, estimate.probability);
            seen[child as usize].push((parent, (p * (1.0 - p)).max(0.0).sqrt() + 0.05 * p));
            seen[parent as usize].push((child, 0.05 * p));
        }
        let candidates = job.map(seen.into_iter().enumerate(), |(node, seen)| {
            let mut weights = vec![0.5 / nodes as f64; nodes];
            seen.into_iter().for_each(|(parent, weight)| weights[parent as usize] += weight);
            weights[node] = if nodes > 1 { 0.0 } else { 1.0 };
            let total: f64 = weights.iter().sum();
            let ln_probabilities =
                weights.iter().map(|weight| libm::logf((weight / total) as f32)).collect();
            Candidates {
                table: WeightedAliasIndex::new(weights).expect("the weights are positive"),
                ln_probabilities,
            }
        });
        Self { candidates }
    }

    #[inline(always)]
    pub(super) fn draw_parent(&self, child: NodeId, rng: &mut Generator) -> NodeId {
        self.candidates[child as usize].table.sample(rng) as NodeId
    }

    /// The log probability that [`draw_parent`](Self::draw_parent) gives `parent`.
    #[inline(always)]
    pub(super) fn ln_probability(&self, parent: NodeId, child: NodeId) -> f64 {
        self.candidates[child as usize].ln_probabilities[parent as usize].into()
    }
}
