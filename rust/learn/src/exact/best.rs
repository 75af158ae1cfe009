//! The graph of highest weight.

use causalith_base::{Cancelled, Job};
use causalith_graph::{Edge, NodeId};

use super::table::Table;
use super::{Set, members};

/// For each set, the largest sum of entries that placing the other nodes one by one can collect.
pub(super) fn best_orders(table: &Table, job: &Job) -> Result<Vec<f64>, Cancelled> {
    let all: Set = (1 << table.nodes()) - 1;
    let mut best = vec![0.0; all + 1];
    for placed in (0..all).rev() {
        job.check()?;
        let through = |node: usize| table.get(node, placed) + best[placed | 1 << node];
        best[placed] = members(all ^ placed).map(through).fold(f64::NEG_INFINITY, f64::max);
    }
    Ok(best)
}

/// Its edges, and the sum of its entries in `weights`.
pub(super) fn best_graph(weights: &Table, job: &Job) -> Result<(Vec<Edge>, f64), Cancelled> {
    let mut table = weights.clone();
    table.max_over_subsets(job)?;
    let best = best_orders(&table, job)?;
    let (all, mut placed, mut edges) = (best.len() - 1, 0, Vec::new());
    while placed != all {
        let is_next =
            |&node: &usize| table.get(node, placed) + best[placed | 1 << node] == best[placed];
        let node = members(all ^ placed).find(is_next).expect("some node attains the maximum");
        let needed = |parents: Set, member: usize| {
            let fewer = parents ^ 1 << member;
            if table.get(node, fewer) == table.get(node, parents) { fewer } else { parents }
        };
        edges.extend(
            members(members(placed).fold(placed, needed))
                .map(|parent| (parent as NodeId, node as NodeId)),
        );
        placed |= 1 << node;
    }
    Ok((edges, best[0]))
}
