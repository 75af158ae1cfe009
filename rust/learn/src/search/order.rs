//! Search over causal orders, in the manner of BOSS and FLOP, for any score.
//!
//! Each node in turn is taken out of the order and put back at a good place. Its family and those
//! of the nodes it passes are regrown from what they were, among their candidates.

use causalith_base::Generator;
use causalith_graph::{Dag, NodeId};
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::Exp1;

use super::family::Family;
use super::{Candidates, MustStop};
use crate::parents::{Parents, Scored, edges_of};
use crate::scorer::Scorer;

/// The search ends after this many sweeps in a row that gain less than one nat.
const PATIENCE: usize = 3;
const MOST_SWEEPS: usize = 100;
/// The mean of the random bonus of a place, in nats. It makes the search wander through ties.
const NOISE: f64 = 0.5;
const WANDERING_NOISE: f64 = 2.5;
const WANDERING_SWEEPS: usize = 6;

struct Search<'a, 'b> {
    scorer: &'a mut Scorer<'b>,
    rng: &'a mut Generator,
    must_stop: MustStop<'a>,
    /// A node's place in the order. There is always room for another between two.
    places: Vec<f64>,
    families: Vec<Family>,
    neighbours: Vec<Vec<NodeId>>,
    pool: Vec<NodeId>,
}

/// A node, its parents before a step of the search, and its parents after.
pub(crate) type Change = (NodeId, Vec<NodeId>, Vec<NodeId>);

/// The best graph on the way from a random order.
pub(crate) fn search_orders(
    candidates: &Candidates,
    scorer: &mut Scorer,
    rng: &mut Generator,
    must_stop: MustStop,
) -> Scored {
    let nodes = scorer.target.nodes();
    let places = (0..nodes).map(|_| rng.random()).collect();
    let mut search = Search::new(vec![Vec::new(); nodes], places, scorer, rng, must_stop);
    let (mut best, mut idle) = (search.scored(), 0);
    for sweep in 0..MOST_SWEEPS {
        // Looking at all pairs is the costly part, so it grows rarer until the search stalls.
        if sweep == 0 || sweep.is_power_of_two() && sweep > 1 || idle + 1 == PATIENCE {
            search.refresh(candidates);
        }
        search.sweep(NOISE, drop);
        let reached = search.scored();
        idle = if reached.log_weight > best.log_weight + 1.0 { 0 } else { idle + 1 };
        best = best.or_better(reached);
        if idle == PATIENCE || must_stop() {
            break;
        }
    }
    best
}

/// Wanders among the orders about as good as one of `graph`. Returns the best graph on the way, and
/// what each step changed: ways from mode to mode that no local move takes.
pub(crate) fn wander(
    graph: &Parents,
    candidates: &Candidates,
    scorer: &mut Scorer,
    rng: &mut Generator,
    must_stop: MustStop,
) -> (Scored, Vec<Vec<Change>>) {
    let dag = Dag::new(graph.len(), edges_of(graph)).expect("a chain's graph is acyclic");
    let places = dag.ranks().into_iter().map(f64::from).collect();
    let mut search = Search::new(graph.clone(), places, scorer, rng, must_stop);
    search.refresh(candidates);
    let (mut best, mut steps) = (search.scored(), Vec::new());
    // Half of the walks first get a kick of any strength, and so land in another mode.
    if search.rng.random_bool(0.5) {
        let mut noise = libm::exp(search.rng.random_range(1.0..6.0));
        while noise > NOISE {
            search.sweep(noise, drop);
            noise /= 3.0;
        }
        search.sweep(NOISE, drop);
        best = search.scored();
    }
    for _ in 0..WANDERING_SWEEPS {
        search.sweep(WANDERING_NOISE, |changes| steps.push(changes));
        best = best.or_better(search.scored());
    }
    (best, steps)
}

impl<'a, 'b> Search<'a, 'b> {
    fn new(
        graph: Parents,
        places: Vec<f64>,
        scorer: &'a mut Scorer<'b>,
        rng: &'a mut Generator,
        must_stop: MustStop<'a>,
    ) -> Self {
        let families =
            (0..).zip(graph).map(|(node, parents)| Family::new(node, parents, scorer)).collect();
        Self { scorer, rng, must_stop, places, families, neighbours: Vec::new(), pool: Vec::new() }
    }

    fn scored(&self) -> Scored {
        Scored {
            parents: self.parents(),
            log_weight: self.families.iter().map(|family| family.weight).sum(),
        }
    }

    /// Picks each node's neighbours anew, and refits its family to them.
    fn refresh(&mut self, candidates: &Candidates) {
        let must_stop = self.must_stop;
        self.neighbours = candidates.around(&self.parents(), self.scorer, must_stop);
        (0..self.places.len() as NodeId)
            .take_while(|_| !must_stop())
            .for_each(|node| self.refit(node));
    }

    /// Reinserts every node once, and passes on what each changed.
    fn sweep(&mut self, noise: f64, mut changed: impl FnMut(Vec<Change>)) {
        let (mut turns, must_stop) =
            (Vec::from_iter(0..self.places.len() as NodeId), self.must_stop);
        turns.shuffle(self.rng);
        turns
            .into_iter()
            .take_while(|_| !must_stop())
            .for_each(|node| changed(self.reinsert(node, noise)));
        self.respace();
    }

    fn parents(&self) -> Parents {
        self.families.iter().map(|family| family.parents.clone()).collect()
    }

    fn refit(&mut self, node: NodeId) {
        let (family, place) = (self.families[node as usize].clone(), self.places[node as usize]);
        self.families[node as usize] = self.regrow(family, |_, at| at < place);
    }

    fn respace(&mut self) {
        let mut order: Vec<usize> = (0..self.places.len()).collect();
        order.sort_by(|&a, &b| self.places[a].total_cmp(&self.places[b]));
        (0u32..).zip(order).for_each(|(place, node)| self.places[node] = place.into());
    }

    /// Moves `node` to the best gap between its neighbours.
    fn reinsert(&mut self, node: NodeId, noise: f64) -> Vec<Change> {
        let mut line: Vec<(f64, NodeId)> = self.neighbours[node as usize]
            .iter()
            .map(|&other| (self.places[other as usize], other))
            .collect();
        line.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let home = line.partition_point(|&(place, _)| place < self.places[node as usize]);
        // The families that the neighbours would have once `node` is on their other side.
        let mut passed: Vec<Option<Family>> = vec![None; line.len()];
        let start = self.families[node as usize].clone();
        let mut best = (noise * self.rng.sample::<f64, _>(Exp1), home, start.clone());
        for later in [false, true] {
            let (mut own, mut others_gain, mut gap) = (start.clone(), 0.0, home);
            while let Some(&(place, other)) =
                line.get(if later { gap } else { gap.wrapping_sub(1) })
            {
                let theirs = &self.families[other as usize].clone();
                let (new_own, new_theirs) = if later {
                    (
                        self.offered(&own, other, |_, at| at <= place),
                        self.deprived(theirs, node, |who, at| who != node && at < place),
                    )
                } else {
                    (
                        self.deprived(&own, other, |_, at| at < place),
                        self.offered(theirs, node, |who, at| who == node || at < place),
                    )
                };
                own = new_own.unwrap_or(own);
                others_gain +=
                    new_theirs.as_ref().map_or(0.0, |family| family.weight - theirs.weight);
                passed[if later { gap } else { gap - 1 }] = new_theirs;
                gap = if later { gap + 1 } else { gap - 1 };
                let merit = own.weight - start.weight
                    + others_gain
                    + noise * self.rng.sample::<f64, _>(Exp1);
                if merit > best.0 {
                    best = (merit, gap, own.clone());
                }
            }
        }

        let (_, gap, own) = best;
        let after = line.get(gap.wrapping_sub(1)).map_or(-1.0, |neighbour| neighbour.0);
        let before = line.get(gap).map_or(self.places.len() as f64, |neighbour| neighbour.0);
        let place = after + (before - after) * self.rng.random_range(0.1..0.9);
        if !(after < place && place < before) {
            return Vec::new();
        }
        self.places[node as usize] = place;
        let adopt = |family: Family| {
            let (node, new) = (family.node, family.parents.clone());
            (node, std::mem::replace(&mut self.families[node as usize], family).parents, new)
        };
        passed.drain(gap.min(home)..gap.max(home)).flatten().chain([own]).map(adopt).collect()
    }

    /// The family once `new` may be a parent too, if that changes it.
    fn offered(
        &mut self,
        family: &Family,
        new: NodeId,
        allowed: impl Fn(NodeId, f64) -> bool,
    ) -> Option<Family> {
        let better = family.improved_by(new, self.scorer).or_else(|| {
            self.is_full(family).then(|| family.improved_by_trading_in(new, self.scorer))?
        });
        better.map(|family| self.regrow(family, allowed))
    }

    /// The family once `old` may no longer be a parent, if that changes it.
    fn deprived(
        &mut self,
        family: &Family,
        old: NodeId,
        allowed: impl Fn(NodeId, f64) -> bool,
    ) -> Option<Family> {
        let smaller = family.parents.contains(&old).then(|| family.without(old, self.scorer));
        smaller.map(|family| self.regrow(family, allowed))
    }

    /// `allowed` takes a neighbour and its place.
    fn regrow(&mut self, family: Family, allowed: impl Fn(NodeId, f64) -> bool) -> Family {
        let neighbours = self.neighbours[family.node as usize].iter();
        self.pool.clear();
        self.pool.extend(neighbours.filter(|&&other| allowed(other, self.places[other as usize])));
        let family = family.grown(&self.pool, self.scorer).shrunk(self.scorer);
        if self.is_full(&family) { family.traded(&self.pool, self.scorer) } else { family }
    }

    /// Whether the limits may keep a better parent out, so that it can only come by a trade.
    fn is_full(&self, family: &Family) -> bool {
        let target = self.scorer.target;
        !target.allows(family.node, target.with(target.set_of(&family.parents), family.node))
    }
}
