//! Independent graphs from the exact posterior, layer by layer.
//!
//! A DAG is its roots, then the nodes whose parents are all roots, and so on. Draws that agree so
//! far share the work of weighing their next layer.

use std::collections::BTreeMap;
use std::f64::consts::{LN_2, LOG2_E};

use causalith_base::math::exp;
use causalith_base::{Cancelled, Generator, Job, Stream, vectorized};
use causalith_graph::{Edge, NodeId};
use rand::RngExt;

use super::passes::Completions;
use super::table::Table;
use super::{Set, members};

struct Draw {
    index: usize,
    rng: Generator,
    edges: Vec<Edge>,
}

pub(super) fn draw_graphs(
    completions: &Completions,
    count: usize,
    seed: u64,
    job: &Job,
) -> Result<Vec<Vec<Edge>>, Cancelled> {
    let (table, stream) = (completions.table, Stream::new(seed, "exact draws", ""));
    let all: Set = (1 << table.nodes()) - 1;
    let mut graphs = vec![Vec::new(); count];
    job.report(|progress| progress.begin("drawing graphs", "layers", None));
    // By the nodes placed, and the last layer of them.
    let start =
        |index: usize| Draw { index, rng: stream.generator(index as u64), edges: Vec::new() };
    let mut groups: BTreeMap<(Set, Set), Vec<Draw>> =
        BTreeMap::from([((0, 0), (0..count).map(start).collect())]);
    while !groups.is_empty() {
        let advanced = job.map(std::mem::take(&mut groups), |((placed, last), draws)| {
            job.check()?;
            let (layers, cumulative) = vectorized!(weigh_layers(completions, placed, last));
            let total = cumulative[cumulative.len() - 1];
            let advance = |mut draw: Draw| {
                let threshold = (draw.rng.random::<f64>() * total).min(total.next_down());
                let layer = layers[cumulative.partition_point(|&sum| sum <= threshold)] ^ placed;
                for node in members(layer) {
                    let parents = draw_parents(table, node, placed, last, &mut draw.rng);
                    draw.edges
                        .extend(members(parents).map(|parent| (parent as NodeId, node as NodeId)));
                }
                ((placed | layer, layer), draw)
            };
            Ok(draws.into_iter().map(advance).collect::<Vec<_>>())
        });
        for (state, draw) in
            advanced.into_iter().collect::<Result<Vec<_>, Cancelled>>()?.into_iter().flatten()
        {
            if state.0 == all {
                graphs[draw.index] = draw.edges;
            } else {
                groups.entry(state).or_default().push(draw);
            }
        }
        job.report(|progress| progress.done += 1);
    }
    Ok(graphs)
}

/// Each superset of `placed`, and the running total of the weight that it is the next one.
#[inline(always)]
fn weigh_layers(completions: &Completions, placed: Set, last: Set) -> (Vec<Set>, Vec<f64>) {
    let table = completions.table;
    let free = ((1 << table.nodes()) - 1) ^ placed;
    let (mut sets, mut weights, mut meets_last) = (vec![placed], vec![0.0], vec![1.0]);
    for node in members(free) {
        let log = table.get(node, placed);
        let share = if last == 0 { 1.0 } else { 1.0 - exp(table.get(node, placed ^ last) - log) };
        let half = sets.len();
        sets.extend_from_within(..);
        weights.extend_from_within(..);
        meets_last.extend_from_within(..);
        sets[half..].iter_mut().for_each(|set| *set |= 1 << node);
        weights[half..].iter_mut().for_each(|weight| *weight += log * LOG2_E);
        meets_last[half..].iter_mut().for_each(|product| *product *= share);
    }
    // First the weight that at least these nodes have all their parents placed, then that just they do.
    let size = completions.parts(placed).1;
    let mut fractions = vec![0.0; sets.len()];
    for ((weight, fraction), &set) in weights.iter_mut().zip(&mut fractions).zip(&sets) {
        let parts = completions.parts(set);
        (*fraction, *weight) = (parts.0, *weight + (parts.1 - size));
    }
    for (weight, fraction) in weights.iter_mut().zip(&fractions) {
        *weight = fraction * exp(weight.max(-900.0) * LN_2);
    }
    for bit in 0..free.count_ones() {
        for pair in weights.chunks_exact_mut(2 << bit) {
            let (without, with) = pair.split_at_mut(1 << bit);
            without.iter_mut().zip(with).for_each(|(without, with)| *without -= *with);
        }
    }
    weights[0] = 0.0;
    let mut total = 0.0;
    for (weight, share) in weights.iter_mut().zip(meets_last).skip(1) {
        // The floor leaves a layer to pick even if rounding led to an impossible state.
        total += (*weight * share).max(1e-290);
        *weight = total;
    }
    (sets, weights)
}

/// Parents within `placed`, at least one of them in `last`, decided one candidate at a time.
fn draw_parents(table: &Table, node: usize, placed: Set, last: Set, rng: &mut Generator) -> Set {
    let scale = table.get(node, placed);
    let total = |set: Set| libm::exp(table.get(node, set) - scale);
    // The weight of the sets that hold all of `chosen`, may hold any of `open`, and meet `last`.
    let weight = |chosen: Set, open: Set| {
        let subsets = std::iter::successors(Some(chosen), |&subset| {
            (subset > 0).then(|| (subset - 1) & chosen)
        });
        let signed = |subset: Set| {
            let missing_last = if subset & last == 0 && chosen & last == 0 {
                total(subset | open & !last)
            } else {
                0.0
            };
            [1.0, -1.0][(chosen ^ subset).count_ones() as usize % 2]
                * (total(subset | open) - missing_last)
        };
        subsets.map(signed).sum::<f64>()
    };
    let (mut chosen, mut open) = (0, placed);
    let mut remaining = weight(chosen, open);
    for candidate in members(placed) {
        open ^= 1 << candidate;
        let without = weight(chosen, open);
        if rng.random::<f64>() * remaining < without {
            remaining = without;
        } else {
            (chosen, remaining) = (chosen | 1 << candidate, remaining - without);
        }
    }
    chosen
}
