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
use super::chain::{Chain, best_of};
use super::tuning::Jump;
use crate::parents::{Parents, edges_of};
use crate::scorer::Scorer;
use crate::search::{self, Candidates, Rivals};

/// A region this many nats behind the best graph is still worth a jump.
const BEHIND: f64 = 6.0;
/// Wide parent sets compete only on few rows, where the limit on cells is below this.
const FEW_CELLS: f64 = 4000.0;

// The score requests that each kind of search may make, for each step of the epoch before it.
const ORDER_SEARCH_SHARE: f64 = 0.1;
const SINGLES_SHARE: f64 = 0.3;
const PAIRS_SHARE: f64 = 0.15;
const WIDE_PER_PAIR: u64 = 4;
const MOST_ORDER_SEARCHES: u64 = 8;

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Exploration {
    candidates: Candidates,
    /// The score requests of one order search.
    search_cost: u64,
    /// How far down each node's list of first parents the search for pairs has come.
    ranks_searched: usize,
    /// To the modes found so far, the newest last.
    pub(super) jumps: Vec<Jump>,
    /// Edges that some graph would take on, with the highest probability seen.
    pub(super) hints: BTreeMap<Edge, f64>,
}

impl Exploration {
    pub(super) fn new(candidates: Candidates, search_cost: u64) -> Self {
        Self {
            candidates,
            search_cost,
            ranks_searched: 0,
            jumps: Vec::new(),
            hints: BTreeMap::new(),
        }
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
        let mut graphs: Vec<Parents> =
            chains.iter().map(|chain| chain.best.parents.clone()).collect();
        let budget = |share: f64| (share * steps as f64) as u64 * chains.len() as u64;
        let searches =
            (budget(ORDER_SEARCH_SHARE) / self.search_cost.max(1)).min(MOST_ORDER_SEARCHES);
        let rngs = (0..searches).map(|_| Generator::from_rng(rng));
        graphs.extend(context.job.map(rngs, |mut rng| {
            search::search_orders(
                &self.candidates,
                &mut Scorer::new(context.target),
                &mut rng,
                context.must_stop,
            )
        }));
        self.join_modes(&best_of(chains).parents, &graphs, context);

        // What a node could gain depends on where the chain stands, so each is looked around.
        let nodes = context.target.nodes();
        let looks = (budget(SINGLES_SHARE) / (nodes * nodes) as u64).clamp(1, chains.len() as u64);
        let first = rng.random_range(0..chains.len());
        for chain in chains.iter().cycle().skip(first).take(looks as usize) {
            self.look_around(&chain.current.parents, budget(PAIRS_SHARE) / looks, rng, context);
        }
        self.forget_repeats(64 + 8 * nodes);
        graphs
    }

    fn join_modes(&mut self, leader: &Parents, graphs: &[Parents], context: Context) {
        let scorer = &mut Scorer::new(context.target);
        for graph in graphs {
            // Chains pass between equivalent graphs unaided.
            for region in search::regions(leader, graph, scorer)
                .iter()
                .filter(|region| region.gain > -BEHIND && region.gain.abs() > 1e-6)
            {
                let families = region
                    .nodes
                    .iter()
                    .map(|&node| (node, &leader[node as usize][..], &graph[node as usize][..]));
                self.jumps.extend(Jump::between(families).filter(|jump| jump.edges().len() > 2));
            }
        }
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
                let jumps =
                    rivals.best().filter_map(|rival| Jump::between([(node, rivals.own(), rival)]));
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
