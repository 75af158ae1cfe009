//! Combining two graphs. The score is a sum over nodes, so each may be better in another region.

use causalith_graph::{Dag, NodeId};
use petgraph::unionfind::UnionFind;

use crate::parents::{Parents, edges_of};
use crate::scorer::Scorer;

/// Nodes whose parents differ between two graphs, joined by the edges that differ.
pub(crate) struct Region {
    pub(crate) nodes: Vec<NodeId>,
    /// What the second graph's families weigh there, beyond those of the first.
    pub(crate) gain: f64,
}

pub(crate) fn regions(first: &Parents, second: &Parents, scorer: &mut Scorer) -> Vec<Region> {
    let differs = |node: NodeId| first[node as usize] != second[node as usize];
    let changed: Vec<NodeId> = (0..first.len() as NodeId).filter(|&node| differs(node)).collect();
    let mut regions = UnionFind::new(first.len());
    for &node in &changed {
        for (own, other) in [(first, second), (second, first)] {
            for &parent in &own[node as usize] {
                if differs(parent) && !other[node as usize].contains(&parent) {
                    regions.union(parent, node);
                }
            }
        }
    }
    let mut members = vec![Vec::new(); first.len()];
    changed.into_iter().for_each(|node| members[regions.find_mut(node) as usize].push(node));
    let region = |nodes: Vec<NodeId>| {
        let gain = |&node: &NodeId| {
            scorer.weight(node, &second[node as usize]) - scorer.weight(node, &first[node as usize])
        };
        Region { gain: nodes.iter().map(gain).sum(), nodes }
    };
    members.into_iter().filter(|nodes| !nodes.is_empty()).map(region).collect()
}

/// Takes over each region in which `donor` is better beyond doubt.
///
/// Two draws from one mode differ by about a nat for each node, so the margin grows with the region.
pub(crate) fn graft(graph: &mut Parents, donor: &Parents, scorer: &mut Scorer) {
    const MARGIN: f64 = 12.0;
    for Region { nodes, gain } in regions(graph, donor, scorer) {
        if gain > MARGIN + crate::knob("GM", 0.5) * nodes.len() as f64 {
            let mut combined = graph.clone();
            nodes
                .iter()
                .for_each(|&node| combined[node as usize].clone_from(&donor[node as usize]));
            let ok = Dag::new(graph.len(), edges_of(&combined)).is_ok();
            if crate::knob("DEBUG", 0.0) > 0.0 {
                eprintln!("graft {} nodes gain {gain:.1} {ok}", nodes.len());
            }
            if ok {
                *graph = combined;
            }
        }
    }
}
