//! The search for modes that goes on through warm-up.
//!
//! Chains that have all missed a mode agree perfectly. So a share of each warm-up epoch's work goes
//! to searches that do not move as chains do, and what they find becomes a proposal.

use std::collections::{BTreeMap, BTreeSet};

use causalith_base::Generator;
use causalith_graph::{Dag, Edge, NodeId};
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::Context;
use super::chain::Chain;
use super::tuning::Jump;
use crate::parents::{Parents, edges_of};
use crate::scorer::Scorer;
use crate::search::{self, Candidates, Region, Rivals};

/// A region this many nats behind the best graph is still worth a jump.
const BEHIND: f64 = 6.0;
/// Wide parent sets compete only on few rows, where the limit on cells is below this.
const FEW_CELLS: f64 = 4000.0;

// The score requests that each kind of search may make, for each step of the epoch before it.
const ORDER_SEARCH_SHARE: f64 = 0.1;
const SINGLES_SHARE: f64 = 0.3;
const PAIRS_SHARE: f64 = 0.15;
const WIDE_PER_PAIR: u64 = 24;
const WANDERING_SHARE: f64 = 0.8;

const SEARCHES_AT_A_TIME: usize = 16;
/// Searching pauses once this many searches have reached the best weight.
const CONFIRMATIONS: usize = 16;
const MOST_WALKS: u64 = 64;
const MOST_GRAPHS: usize = 32;

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Exploration {
    candidates: Candidates,
    /// The score requests of one order search.
    search_cost: u64,
    /// The log weight that each independent search reached.
    reached: Vec<f64>,
    /// How far down each node's list of first parents the search for pairs has come.
    ranks_searched: usize,
    /// To the modes found so far, the newest last.
    pub(super) jumps: Vec<Jump>,
    /// Edges that some graph would take on, with the highest probability seen.
    pub(super) hints: BTreeMap<Edge, f64>,
}

impl Exploration {
    /// `starts` are the log weights that the chains' own searches reached, at `search_cost` each.
    pub(super) fn new(candidates: Candidates, starts: Vec<f64>, search_cost: u64) -> Self {
        Self {
            candidates,
            search_cost,
            reached: starts,
            ranks_searched: 0,
            jumps: Vec::new(),
            hints: BTreeMap::new(),
        }
    }

    /// The number of independent searches that came within `margin` of the best one.
    fn confirmations(&self, margin: f64) -> usize {
        let best = self.reached.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        self.reached.iter().filter(|&&weight| weight >= best - margin).count()
    }

    /// Whether most searches end short of the best graph, which is a sign of many modes.
    pub(super) fn is_rugged(&self) -> bool {
        4 * self.confirmations(1.0) < self.reached.len()
    }

    /// Whether one search alone, of many, found a graph far better than the rest. There is then
    /// likely a better one still, and chains that were all moved to this one prove nothing.
    pub(super) fn rests_on_one_search(&self) -> bool {
        let margin = 12.0 + 0.05 * self.candidates.0.len() as f64;
        self.reached.len() >= SEARCHES_AT_A_TIME && self.confirmations(margin) < 2
    }

    /// Searches from random orders, for at most about `budget` requests, until several searches agree
    /// on the best graph. Returns what they found, the best first.
    pub(super) fn search(
        &mut self,
        budget: u64,
        rng: &mut Generator,
        context: Context,
    ) -> Vec<Parents> {
        let Context { target, job, must_stop } = context;
        let (mut left, mut found) = ((budget / self.search_cost.max(1)) as usize, Vec::new());
        while left > 0 && !must_stop() {
            let rngs = (0..left.min(SEARCHES_AT_A_TIME)).map(|_| Generator::from_rng(rng));
            let more = job.map(rngs, |mut rng| {
                search::search_orders(
                    &self.candidates,
                    &mut Scorer::new(target),
                    &mut rng,
                    must_stop,
                )
            });
            self.reached.extend(more.iter().map(|graph| graph.log_weight));
            left = if self.confirmations(1.0) < CONFIRMATIONS { left - more.len() } else { 0 };
            found.extend(more);
        }
        found.sort_by(|a, b| b.log_weight.total_cmp(&a.log_weight));
        // Equal weights mean equivalent graphs.
        found.dedup_by(|a, b| (a.log_weight - b.log_weight).abs() < 1e-6);
        found.into_iter().take(MOST_GRAPHS).map(|graph| graph.parents).collect()
    }

    /// Searches on, in proportion to an epoch of `steps`. Returns the best graph of each chain and
    /// of each new search.
    pub(super) fn resume(
        &mut self,
        chains: &[Chain],
        steps: u64,
        rng: &mut Generator,
        context: Context,
    ) -> Vec<Parents> {
        let Context { target, job, must_stop } = context;
        let budget = |share: f64| (share * steps as f64) as u64 * chains.len() as u64;
        let mut graphs: Vec<Parents> =
            chains.iter().map(|chain| chain.best.parents.clone()).collect();
        graphs.extend(self.search(budget(ORDER_SEARCH_SHARE), rng, context));

        let walks = (budget(WANDERING_SHARE) / self.search_cost.max(1)).min(MOST_WALKS);
        let starts = chains
            .iter()
            .cycle()
            .take(walks as usize)
            .map(|chain| (chain, Generator::from_rng(rng)));
        for (best, steps) in job.map(starts, |(chain, mut rng)| {
            search::wander(
                &chain.current.parents,
                &self.candidates,
                &mut Scorer::new(target),
                &mut rng,
                must_stop,
            )
        }) {
            graphs.push(best.parents);
            for changes in steps {
                self.remember(
                    changes.iter().map(|(node, before, after)| (*node, &before[..], &after[..])),
                );
            }
        }
        chains.iter().for_each(|chain| self.join_modes(&chain.best.parents, &graphs, context));

        // What a node could gain depends on where the chain stands, so each is looked around.
        let nodes = context.target.nodes();
        let looks = (budget(SINGLES_SHARE) / (nodes * nodes) as u64).clamp(1, chains.len() as u64);
        let first = rng.random_range(0..chains.len());
        for chain in chains.iter().cycle().skip(first).take(looks as usize) {
            self.look_around(&chain.current.parents, budget(PAIRS_SHARE) / looks, rng, context);
        }
        self.forget_repeats(1024 + 16 * nodes);
        graphs
    }

    pub(super) fn join_modes(&mut self, leader: &Parents, graphs: &[Parents], context: Context) {
        let scorer = &mut Scorer::new(context.target);
        for graph in graphs {
            let mut regions = search::regions(leader, graph, scorer);
            // A region may close a cycle unless the others come with it.
            let nodes = regions.iter().flat_map(|region| &region.nodes).copied().collect();
            regions.push(Region { gain: regions.iter().map(|region| region.gain).sum(), nodes });
            // Chains pass between equivalent graphs unaided.
            for region in
                regions.iter().filter(|region| region.gain > -BEHIND && region.gain.abs() > 1e-6)
            {
                self.remember(
                    region
                        .nodes
                        .iter()
                        .map(|&node| (node, &leader[node as usize][..], &graph[node as usize][..])),
                );
            }
        }
    }

    /// Keeps the jump between these families, unless it is a change that local moves make.
    fn remember<'a>(
        &mut self,
        families: impl IntoIterator<Item = (NodeId, &'a [NodeId], &'a [NodeId])>,
    ) {
        self.jumps.extend(Jump::between(families).filter(|jump| jump.edges().len() > 2));
    }

    fn look_around(&mut self, graph: &Parents, budget: u64, rng: &mut Generator, context: Context) {
        let Context { target, job, must_stop } = context;
        let nodes = target.nodes();
        let dag = Dag::new(nodes, edges_of(graph)).expect("a chain's graph is acyclic");
        let cost_of_rank = ((dag.edges().len() + 2 * nodes) * nodes) as u64;
        let first = self.ranks_searched % nodes;
        let ranks = first..nodes.min(first + (budget / cost_of_rank).saturating_sub(1) as usize);
        self.ranks_searched += ranks.len();
        let wide_budget =
            if target.max_cells() < FEW_CELLS { WIDE_PER_PAIR * budget / nodes as u64 } else { 0 };
        let found = job.map(
            (0..nodes as NodeId).map(|node| (node, Generator::from_rng(rng))),
            |(node, mut rng)| {
                if must_stop() {
                    return (Vec::new(), Vec::new());
                }
                let scorer = &mut Scorer::new(target);
                let mut rivals = Rivals::new(node, &dag, scorer);
                rivals.try_pairs(ranks.clone(), scorer, must_stop);
                rivals.try_wide_sets(wide_budget, &mut rng, scorer, must_stop);
                let jump = |rival: &[NodeId]| {
                    let turned = rival.iter().filter(|&&parent| dag.has_edge(node, parent));
                    let released =
                        turned.map(|&child| (child, std::slice::from_ref(&node), &[][..]));
                    Jump::between(released.chain([(node, rivals.own(), rival)]))
                };
                let jumps = rivals.best().filter_map(jump);
                (
                    jumps.collect(),
                    rivals
                        .single_additions(scorer)
                        .map(|(parent, p)| ((parent, node), p))
                        .collect(),
                )
            },
        );
        for (jumps, hints) in found {
            self.jumps.extend(jumps);
            for (edge, probability) in hints {
                let highest = self.hints.entry(edge).or_default();
                *highest = highest.max(probability);
            }
        }
    }

    /// Keeps the newest `most` distinct jumps.
    fn forget_repeats(&mut self, most: usize) {
        let mut seen = BTreeSet::new();
        self.jumps.reverse();
        self.jumps.retain(|jump| seen.len() < most && seen.insert(jump.clone()));
        self.jumps.reverse();
    }
}
