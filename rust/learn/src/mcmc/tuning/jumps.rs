//! Jumps: sets of edges that change together, learned from the graphs that were seen.

use causalith_base::Generator;
use causalith_graph::{Edge, NodeId};
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::EdgeEstimate;

const MOST_EDGES: usize = 96;
const JUMPS_PER_EDGE: usize = 8;
/// The difference that one edge must make to another's probability for them to change together.
const DEPENDENCE: f64 = 0.4;

/// Edges, each with a side. A graph that has all of one side and none of the other may trade them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(in crate::mcmc) struct Jump(Vec<(Edge, bool)>);

impl Jump {
    /// `None` if there are no edges, or too many for a chain ever to match.
    pub(in crate::mcmc) fn new(mut edges: Vec<(Edge, bool)>) -> Option<Self> {
        edges.sort_unstable_by_key(|&((parent, child), _)| (child, parent));
        let first_side = edges.first()?.1;
        edges.iter_mut().for_each(|edge| edge.1 ^= first_side);
        (edges.len() <= MOST_EDGES).then_some(Self(edges))
    }

    /// The jump between two choices of parents for each of some nodes.
    pub(in crate::mcmc) fn between<'a>(
        families: impl IntoIterator<Item = (NodeId, &'a [NodeId], &'a [NodeId])>,
    ) -> Option<Self> {
        let mut edges = Vec::new();
        for (child, first, second) in families {
            for (own, other, side) in [(first, second, false), (second, first, true)] {
                edges.extend(
                    own.iter()
                        .filter(|parent| !other.contains(parent))
                        .map(|&parent| ((parent, child), side)),
                );
            }
        }
        Self::new(edges)
    }

    /// Sorted by child. The first is on side `false`.
    #[inline(always)]
    pub(in crate::mcmc) fn edges(&self) -> &[(Edge, bool)] {
        &self.0
    }
}

/// Which draws hold each doubtful edge.
struct Presence {
    edges: Vec<Edge>,
    draws: usize,
    /// A row of bits for each edge.
    bits: Vec<u64>,
    /// For each node, the edges that touch it.
    touching: Vec<Vec<usize>>,
}

impl Presence {
    fn new(nodes: usize, edges: Vec<Edge>, draws: &[&[Edge]]) -> Self {
        let row_of: FxHashMap<Edge, usize> = edges.iter().copied().zip(0..).collect();
        let words = draws.len().div_ceil(64);
        let mut bits = vec![0; edges.len() * words];
        for (draw, edges) in draws.iter().enumerate() {
            edges
                .iter()
                .filter_map(|edge| row_of.get(edge))
                .for_each(|row| bits[row * words + draw / 64] |= 1 << (draw % 64));
        }
        let mut touching = vec![Vec::new(); nodes];
        for (row, &(parent, child)) in edges.iter().enumerate() {
            touching[parent as usize].push(row);
            touching[child as usize].push(row);
        }
        Self { edges, draws: draws.len(), bits, touching }
    }

    fn row(&self, edge: usize) -> &[u64] {
        let words = self.draws.div_ceil(64);
        &self.bits[edge * words..][..words]
    }

    fn holds(&self, edge: usize, draw: usize) -> bool {
        self.row(edge)[draw / 64] >> (draw % 64) & 1 == 1
    }

    fn count_both(&self, first: usize, second: usize) -> f64 {
        self.row(first)
            .iter()
            .zip(self.row(second))
            .map(|(a, b)| (a & b).count_ones())
            .sum::<u32>()
            .into()
    }

    /// The edge, and those connected to it whose probability depends on whether it is present.
    fn companions(&self, edge: usize) -> Vec<usize> {
        let with = self.count_both(edge, edge);
        let depends = |other: usize| {
            let both = self.count_both(edge, other);
            (both / with - (self.count_both(other, other) - both) / (self.draws as f64 - with))
                .abs()
                > DEPENDENCE
        };
        let (mut found, mut visited, mut next) = (vec![edge], Vec::new(), 0);
        while next < found.len() && found.len() < MOST_EDGES {
            let (parent, child) = self.edges[found[next]];
            for node in [parent, child] {
                if !visited.contains(&node) {
                    visited.push(node);
                    for &other in &self.touching[node as usize] {
                        if !found.contains(&other) && depends(other) {
                            found.push(other);
                        }
                    }
                }
            }
            next += 1;
        }
        found
    }
}

/// Jumps that change the edges of largest error, with weights that add up to 1.
///
/// Each is the difference between a draw with such an edge and one without, less what differs by
/// chance. So a mode that one chain found is open to all, at the rate that its weight deserves.
pub(in crate::mcmc) fn observed_jumps(
    nodes: usize,
    estimates: &[EdgeEstimate],
    draws: &[&[Edge]],
    rng: &mut Generator,
) -> Vec<(Jump, f64)> {
    let mut doubtful: Vec<&EdgeEstimate> =
        estimates.iter().filter(|edge| (0.005..0.995).contains(&edge.probability)).collect();
    doubtful.sort_by(|a, b| b.mc_error.total_cmp(&a.mc_error));
    let presence =
        Presence::new(nodes, doubtful.iter().map(|estimate| estimate.edge).collect(), draws);
    let mut jumps = Vec::new();
    for (edge, estimate) in doubtful.iter().enumerate().take(64 + nodes / 2) {
        let (with, without): (Vec<usize>, Vec<usize>) =
            (0..draws.len()).partition(|&draw| presence.holds(edge, draw));
        let companions = presence.companions(edge);
        for _ in 0..JUMPS_PER_EDGE {
            let (Some(&first), Some(&second)) = (with.choose(rng), without.choose(rng)) else {
                break;
            };
            let differing = companions
                .iter()
                .filter(|&&other| presence.holds(other, first) != presence.holds(other, second));
            let jump = Jump::new(
                differing
                    .map(|&other| (presence.edges[other], presence.holds(other, first)))
                    .collect(),
            );
            jumps.extend(jump.map(|jump| (jump, estimate.mc_error * estimate.mc_error + 1e-12)));
        }
    }
    merged(jumps, usize::MAX)
}

/// The `most` heaviest distinct jumps, with weights that add up to 1.
pub(in crate::mcmc) fn merged(mut jumps: Vec<(Jump, f64)>, most: usize) -> Vec<(Jump, f64)> {
    jumps.sort_by(|a, b| a.0.cmp(&b.0));
    jumps.dedup_by(|repeat, first| (repeat.0 == first.0).then(|| first.1 += repeat.1).is_some());
    jumps.sort_by(|a, b| b.1.total_cmp(&a.1));
    jumps.truncate(most);
    let total: f64 = jumps.iter().map(|jump| jump.1).sum();
    jumps.iter_mut().for_each(|jump| jump.1 /= total);
    jumps
}
