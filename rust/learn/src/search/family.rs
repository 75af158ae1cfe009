//! Greedy search for one node's parents.

use causalith_graph::NodeId;

use crate::scorer::Scorer;

/// A gain below this is rounding.
const LEAST_GAIN: f64 = 1e-6;

#[derive(Clone)]
pub(super) struct Family {
    pub(super) node: NodeId,
    /// Sorted.
    pub(super) parents: Vec<NodeId>,
    pub(super) weight: f64,
}

impl Family {
    pub(super) fn new(node: NodeId, parents: Vec<NodeId>, scorer: &mut Scorer) -> Self {
        Self { node, weight: scorer.weight(node, &parents), parents }
    }

    /// This family with one more parent, at the `weight` that it then has.
    pub(super) fn with(&self, new: NodeId, weight: f64) -> Self {
        let (before, after) =
            self.parents.split_at(self.parents.partition_point(|&parent| parent < new));
        Self { node: self.node, parents: [before, &[new], after].concat(), weight }
    }

    pub(super) fn without(&self, old: NodeId, scorer: &mut Scorer) -> Self {
        Self::new(
            self.node,
            self.parents.iter().copied().filter(|&parent| parent != old).collect(),
            scorer,
        )
    }

    /// This family with `new`, if that is better.
    pub(super) fn improved_by(&self, new: NodeId, scorer: &mut Scorer) -> Option<Self> {
        let weight =
            scorer.weight_with(self.node, &self.parents, scorer.target.set_of(&self.parents), new);
        (weight > self.weight + LEAST_GAIN).then(|| self.with(new, weight))
    }

    /// The best family that has `new` in place of a parent, if that is better.
    pub(super) fn improved_by_trading_in(&self, new: NodeId, scorer: &mut Scorer) -> Option<Self> {
        let (target, mut best) = (scorer.target, (self.weight + LEAST_GAIN, None));
        let set = target.with(target.set_of(&self.parents), new);
        for &old in &self.parents {
            let list = |members: &mut Vec<NodeId>| {
                members.extend(
                    self.parents.iter().map(|&parent| if parent == old { new } else { parent }),
                )
            };
            let weight = scorer.local(self.node, target.without(set, old), list)
                + target.log_prior(self.parents.len());
            if weight > best.0 {
                best = (weight, Some(old));
            }
        }
        best.1.map(|old| self.without(old, scorer).with(new, best.0))
    }

    /// Trades parents for members of `pool` while that pays.
    pub(super) fn traded(mut self, pool: &[NodeId], scorer: &mut Scorer) -> Self {
        loop {
            let before = self.weight;
            for &new in pool {
                if !self.parents.contains(&new) {
                    self = self.improved_by_trading_in(new, scorer).unwrap_or(self);
                }
            }
            if self.weight == before {
                return self;
            }
        }
    }

    /// The members of `pool` whose addition gives a weight above `floor`, with it, the best first.
    pub(super) fn additions(
        &self,
        pool: &[NodeId],
        floor: f64,
        scorer: &mut Scorer,
    ) -> Vec<(f64, NodeId)> {
        let (target, mut found) = (scorer.target, Vec::new());
        let set = target.set_of(&self.parents);
        for stretch in pool.chunks(32) {
            stretch.iter().for_each(|&other| scorer.prefetch(self.node, target.with(set, other)));
            for &other in
                stretch.iter().filter(|&other| *other != self.node && !self.parents.contains(other))
            {
                let weight = scorer.weight_with(self.node, &self.parents, set, other);
                if weight > floor {
                    found.push((weight, other));
                }
            }
        }
        found.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        found
    }

    /// Adds parents from `pool` while that pays.
    pub(super) fn grown(mut self, pool: &[NodeId], scorer: &mut Scorer) -> Self {
        loop {
            let additions = self.additions(pool, self.weight + LEAST_GAIN, scorer);
            if additions.is_empty() {
                return self;
            }
            for (_, other) in additions {
                self = self.improved_by(other, scorer).unwrap_or(self);
            }
        }
    }

    /// Drops parents while that pays.
    pub(super) fn shrunk(mut self, scorer: &mut Scorer) -> Self {
        let mut place = 0;
        while place < self.parents.len() {
            let parent = self.parents.remove(place);
            let weight = scorer.weight(self.node, &self.parents);
            if weight > self.weight {
                (self.weight, place) = (weight, 0);
            } else {
                self.parents.insert(place, parent);
                place += 1;
            }
        }
        self
    }
}
