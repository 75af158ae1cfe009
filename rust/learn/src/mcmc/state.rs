//! The graph that a chain is at, and the time that each edge has been in it.

use causalith_graph::{Edge, NodeId};
use rustc_hash::FxHashMap;

use crate::parents::{Order, Parents, Scored, edges_of};
use crate::scorer::Scorer;
use crate::target::ParentSet;

/// The steps for which each edge was present.
pub(super) type Tally = FxHashMap<Edge, u64>;

/// What is kept of a node's family besides its list of parents.
#[derive(Clone, Copy, Debug)]
pub(super) struct Family {
    pub(super) set: ParentSet,
    pub(super) log_likelihood: f64,
}

pub(super) struct State {
    pub(super) parents: Parents,
    /// The same graph as one bit for each child and parent, to test an edge without a branch.
    adjacency: Vec<u64>,
    pub(super) families: Vec<Family>,
    pub(super) order: Order,
    /// The log likelihood plus the log prior factors.
    pub(super) log_weight: f64,
    /// Steps taken since the state was made.
    pub(super) clock: u64,
    /// An edge adds the clock when it goes and subtracts it when it comes, so a step that changes
    /// nothing costs nothing, and still counts.
    tally: Tally,
    /// Nodes whose parents changed since the best graph was last noted.
    changed: Vec<NodeId>,
    is_changed: Vec<bool>,
}

impl State {
    /// Takes up a graph, and a tally to add to.
    pub(super) fn new(parents: Parents, tally: Tally, scorer: &mut Scorer) -> Self {
        let nodes = parents.len();
        let mut state = Self {
            adjacency: vec![0; (nodes * nodes).div_ceil(64)],
            families: Vec::with_capacity(nodes),
            order: Order::new(nodes),
            log_weight: 0.0,
            clock: 0,
            tally,
            changed: (0..nodes as NodeId).collect(),
            is_changed: vec![true; nodes],
            parents,
        };
        for (parent, child) in edges_of(&state.parents) {
            let (word, bit) = state.place_of(parent, child);
            state.adjacency[word] |= bit;
        }
        for (node, parents) in (0..).zip(&state.parents) {
            let log_likelihood = scorer.local_of(node, parents);
            state.families.push(Family { set: scorer.target.set_of(parents), log_likelihood });
            state.log_weight += log_likelihood + scorer.target.log_prior(parents.len());
            state.order.repair(node, &state.parents);
        }
        state
    }

    #[inline(always)]
    pub(super) fn has_edge(&self, parent: NodeId, child: NodeId) -> bool {
        let (word, bit) = self.place_of(parent, child);
        self.adjacency[word] & bit != 0
    }

    #[inline(always)]
    fn place_of(&self, parent: NodeId, child: NodeId) -> (usize, u64) {
        let index = child as usize * self.parents.len() + parent as usize;
        (index / 64, 1 << (index % 64))
    }

    /// Adds the edge if it is absent, and removes it otherwise. [`settle`](Self::settle) must follow.
    pub(super) fn toggle(&mut self, parent: NodeId, child: NodeId) {
        let (word, bit) = self.place_of(parent, child);
        self.adjacency[word] ^= bit;
        let parents = &mut self.parents[child as usize];
        let time = self.tally.entry((parent, child)).or_default();
        match parents.binary_search(&parent) {
            Ok(place) => {
                parents.remove(place);
                *time = time.wrapping_add(self.clock);
            }
            Err(place) => {
                parents.insert(place, parent);
                *time = time.wrapping_sub(self.clock);
            }
        }
    }

    /// Adds an absent edge unless it closes a cycle, and says whether it did.
    pub(super) fn add_if_acyclic(&mut self, parent: NodeId, child: NodeId) -> bool {
        let acyclic = !self.order.reaches(child, &[parent], &self.parents);
        if acyclic {
            self.toggle(parent, child);
            self.order.repair(child, &self.parents);
        }
        acyclic
    }

    /// Brings the records of `node` up to date, once the graph is acyclic again.
    pub(super) fn settle(&mut self, node: NodeId, scorer: &mut Scorer) {
        let (target, parents) = (scorer.target, &self.parents[node as usize]);
        let set = target.set_of(parents);
        let new = Family {
            set,
            log_likelihood: scorer.local(node, set, |members| members.extend(parents)),
        };
        let old = std::mem::replace(&mut self.families[node as usize], new);
        self.log_weight += new.log_likelihood - old.log_likelihood
            + (target.log_prior(set.size) - target.log_prior(old.set.size));
        self.order.repair(node, &self.parents);
        if !std::mem::replace(&mut self.is_changed[node as usize], true) {
            self.changed.push(node);
        }
    }

    /// Makes `best` this graph if this one is better. Always pass the same `best`.
    #[inline]
    pub(super) fn improve(&mut self, best: &mut Scored) {
        // The margin keeps rounding from trading equivalent graphs for each other.
        if self.log_weight > best.log_weight + 1e-7 {
            best.log_weight = self.log_weight;
            for node in self.changed.drain(..) {
                best.parents[node as usize].clone_from(&self.parents[node as usize]);
                self.is_changed[node as usize] = false;
            }
        }
    }

    /// The parent lists, and the tally up to now.
    pub(super) fn finish(mut self) -> (Parents, Tally) {
        for edge in edges_of(&self.parents) {
            let time = self.tally.entry(edge).or_default();
            *time = time.wrapping_add(self.clock);
        }
        (self.parents, self.tally)
    }
}
