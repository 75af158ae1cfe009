//! What a learner found.

use causalith_graph::{Edge, NodeId};

use crate::mcmc::Order;

/// What is known of one directed edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EdgeEstimate {
    /// The parent and the child.
    pub edge: Edge,
    /// Its posterior probability.
    pub probability: f64,
    /// The Monte Carlo standard error of that.
    pub mc_error: f64,
    /// The largest difference between two chains' estimates.
    pub chain_gap: f64,
}

/// A summary of the posterior over DAGs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Posterior {
    /// Every edge that was ever sampled, sorted.
    pub edges: Vec<EdgeEstimate>,
    /// Graphs drawn from the posterior, evenly spaced over the run.
    pub draws: Vec<Vec<Edge>>,
    /// The graph of highest posterior weight that was found.
    pub best: Vec<Edge>,
    /// Its log likelihood plus its log prior factors.
    pub best_log_weight: f64,
    /// Whether the chains agree well enough for the tolerance.
    pub converged: bool,
    /// The steps of each chain, warm-up included.
    pub steps: u64,
}

impl Posterior {
    /// A run has converged when this many Monte Carlo errors of each edge fit within the tolerance.
    pub const ERRORS_PER_TOLERANCE: f64 = 4.0;

    /// The probability of `edge`.
    pub fn probability(&self, edge: Edge) -> f64 {
        let found = self.edges.binary_search_by_key(&edge, |estimate| estimate.edge);
        found.map_or(0.0, |index| self.edges[index].probability)
    }
}

/// Takes `edges` in turn into an acyclic graph. One that would close a cycle is turned round if it
/// is marked as reversible, and left out otherwise.
pub fn acyclic_subset(nodes: usize, edges: impl IntoIterator<Item = (Edge, bool)>) -> Vec<Edge> {
    let mut parents: Vec<Vec<NodeId>> = vec![Vec::new(); nodes];
    let mut order = Order::new(nodes);
    let mut kept = Vec::new();
    for ((from, to), reversible) in edges {
        let closes_cycle = order.reaches(to, &[from], &parents);
        if reversible || !closes_cycle {
            let (from, to) = if closes_cycle { (to, from) } else { (from, to) };
            parents[to as usize].push(from);
            order.repair(to, &parents);
            kept.push((from, to));
        }
    }
    kept
}
