//! Search over causal orders, in the manner of BOSS and FLOP, for any score.
//!
//! Each node in turn is taken out of the order and put back at a good place. Its family and those
//! of the nodes it passes are regrown from what they were, among their candidates.

use causalith_base::Generator;
use causalith_graph::NodeId;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::Exp1;

use super::family::Family;
use super::{Candidates, MustStop};
use crate::parents::Parents;
use crate::scorer::Scorer;

/// The search ends after this many sweeps in a row that gain less than one nat.
const PATIENCE: usize = 3;
const MOST_SWEEPS: usize = 100;
/// The mean of the random bonus of a place, in nats. It makes the search wander through ties.
const NOISE: f64 = 0.5;

struct Search<'a, 'b> {
    scorer: &'a mut Scorer<'b>,
    rng: &'a mut Generator,
    /// A node's place in the order. There is always room for another between two.
    places: Vec<f64>,
    families: Vec<Family>,
    neighbours: Vec<Vec<NodeId>>,
    pool: Vec<NodeId>,
}

/// A good graph, reached from a random order.
pub(crate) fn search_orders(
    candidates: &Candidates,
    scorer: &mut Scorer,
    rng: &mut Generator,
    must_stop: MustStop,
) -> Parents {
    let nodes = scorer.target.nodes();
    let families = (0..nodes as NodeId).map(|node| Family::new(node, Vec::new(), scorer)).collect();
    let places = (0..nodes).map(|_| rng.random()).collect();
    let mut search =
        Search { scorer, rng, places, families, neighbours: Vec::new(), pool: Vec::new() };
    let mut turns: Vec<NodeId> = (0..nodes as NodeId).collect();
    let (mut best, mut idle) = (f64::NEG_INFINITY, 0);
    for sweep in 0..MOST_SWEEPS {
        // Looking at all pairs is the costly part, so it grows rarer until the search stalls.
        if sweep == 0 || sweep.is_power_of_two() && sweep > 1 || idle + 1 == PATIENCE {
            search.neighbours = candidates.around(&search.parents(), search.scorer, must_stop);
            turns.iter().take_while(|_| !must_stop()).for_each(|&node| search.refit(node));
        }
        turns.shuffle(search.rng);
        turns.iter().take_while(|_| !must_stop()).for_each(|&node| search.reinsert(node));
        search.respace();
        let total: f64 = search.families.iter().map(|family| family.weight).sum();
        idle = if total > best + 1.0 { 0 } else { idle + 1 };
        best = best.max(total);
        if idle == PATIENCE || must_stop() {
            break;
        }
    }
    search.parents()
}

impl Search<'_, '_> {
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
    fn reinsert(&mut self, node: NodeId) {
        let mut line: Vec<(f64, NodeId)> = self.neighbours[node as usize]
            .iter()
            .map(|&other| (self.places[other as usize], other))
            .collect();
        line.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let home = line.partition_point(|&(place, _)| place < self.places[node as usize]);
        // The families that the neighbours would have once `node` is on their other side.
        let mut passed: Vec<Option<Family>> = vec![None; line.len()];
        let start = self.families[node as usize].clone();
        let mut best = (NOISE * self.rng.sample::<f64, _>(Exp1), home, start.clone());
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
                    + NOISE * self.rng.sample::<f64, _>(Exp1);
                if merit > best.0 {
                    best = (merit, gap, own.clone());
                }
            }
        }

        let (_, gap, own) = best;
        let after = line.get(gap.wrapping_sub(1)).map_or(-1.0, |neighbour| neighbour.0);
        let before = line.get(gap).map_or(self.places.len() as f64, |neighbour| neighbour.0);
        let place = after + (before - after) * self.rng.random_range(0.1..0.9);
        if after < place && place < before {
            self.places[node as usize] = place;
            self.families[node as usize] = own;
            for index in gap.min(home)..gap.max(home) {
                if let Some(family) = passed[index].take() {
                    self.families[line[index].1 as usize] = family;
                }
            }
        }
    }

    /// The family once `new` may be a parent too, if that changes it.
    fn offered(
        &mut self,
        family: &Family,
        new: NodeId,
        allowed: impl Fn(NodeId, f64) -> bool,
    ) -> Option<Family> {
        family.improved_by(new, self.scorer).map(|family| self.regrow(family, allowed))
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
        family.grown(&self.pool, self.scorer).shrunk(self.scorer)
    }
}
