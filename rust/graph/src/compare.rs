//! How far one graph is from another.

use crate::{Edge, Pdag};

/// Counts from which the usual distances and rates follow.
///
/// Each array holds the count for the estimate, for the truth, and for both at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Agreement {
    /// Pairs of nodes that are joined differently: the structural Hamming distance.
    pub differing_pairs: usize,
    /// Joined pairs, whatever their direction.
    pub adjacencies: [usize; 3],
    /// Arrows, an undirected edge counting as one each way.
    pub arrows: [usize; 3],
}

/// Compares two graphs on the same nodes.
pub fn compare(estimate: &Pdag, truth: &Pdag) -> Agreement {
    let (estimate, truth) = (marks(estimate), marks(truth));
    let arrows = |marks: &[(Edge, u8)]| marks.iter().map(|mark| mark.1.count_ones() as usize).sum();
    let (mut joined, mut alike, mut shared_arrows) = (0, 0, 0);
    for &(pair, mark) in &estimate {
        if let Ok(found) = truth.binary_search_by_key(&pair, |mark| mark.0) {
            joined += 1;
            alike += usize::from(mark == truth[found].1);
            shared_arrows += (mark & truth[found].1).count_ones() as usize;
        }
    }
    Agreement {
        differing_pairs: estimate.len() + truth.len() - joined - alike,
        adjacencies: [estimate.len(), truth.len(), joined],
        arrows: [arrows(&estimate), arrows(&truth), shared_arrows],
    }
}

/// Each joined pair, sorted, with one bit for each direction it may be walked in.
fn marks(graph: &Pdag) -> Vec<(Edge, u8)> {
    let directed =
        graph.directed.iter().map(|&(a, b)| if a < b { ((a, b), 1) } else { ((b, a), 2) });
    let mut marks: Vec<_> =
        directed.chain(graph.undirected.iter().map(|&pair| (pair, 3))).collect();
    marks.sort_unstable();
    marks
}
