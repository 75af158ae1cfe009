//! The distribution that a learner samples: a score, a prior and limits, behind a cache.

use causalith_base::Stream;
use causalith_graph::NodeId;
use rand::RngExt;

use crate::Prior;
use crate::cache::{Cache, Key};
use crate::score::{Form, Score, Scratch};

/// Bounds on the graphs, and on memory.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most parents of a node.
    pub max_parents: usize,
    /// The most cells in the table of a discrete node that has parents.
    pub max_cells: f64,
    /// The cap of the score cache. It affects speed, never results.
    pub cache_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_parents: usize::MAX, max_cells: f64::INFINITY, cache_bytes: 256 << 20 }
    }
}

/// A posterior over DAGs, up to its normalising constant.
pub struct Target {
    score: Score,
    max_parents: usize,
    max_cells: f64,
    /// By number of parents, with one entry to spare.
    log_prior: Vec<f64>,
    marks: Vec<Marks>,
    pub(crate) cache: Cache,
}

/// What a node adds to the [`ParentSet`]s and families it is in.
#[derive(Clone, Copy)]
struct Marks {
    as_member: Key,
    as_child: Key,
    levels: f64,
}

/// All that is needed of a set of parents until its score is missing from the cache.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ParentSet {
    /// The xor of its members' random marks.
    key: Key,
    /// The number of its configurations.
    cells: f64,
    pub(crate) size: usize,
}

impl Target {
    /// The posterior of `score` under `prior`, within `limits`.
    pub fn new(score: Score, prior: Prior, limits: Limits) -> Self {
        let nodes = score.levels.len();
        let mut rng = Stream::new(0, "score cache", "").generator(0);
        let mark = |&levels| Marks { as_member: rng.random(), as_child: rng.random(), levels };
        let mut log_prior = prior.log_factors(nodes);
        log_prior.push(0.0);
        Self {
            marks: score.levels.iter().map(mark).collect(),
            max_parents: limits.max_parents.min(score.max_parents).min(nodes - 1),
            max_cells: limits.max_cells,
            log_prior,
            score,
            cache: Cache::new(limits.cache_bytes),
        }
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.marks.len()
    }

    /// The most parents that the limits, the score and the number of nodes allow.
    pub fn max_parents(&self) -> usize {
        self.max_parents
    }

    /// The score, without prior or limits.
    pub fn score(&self) -> &Score {
        &self.score
    }

    #[inline(always)]
    pub(crate) fn log_prior(&self, parents: usize) -> f64 {
        self.log_prior[parents]
    }

    pub(crate) fn set_of(&self, members: &[NodeId]) -> ParentSet {
        let empty = ParentSet { key: 0, cells: 1.0, size: 0 };
        members.iter().fold(empty, |set, &member| self.with(set, member))
    }

    #[inline(always)]
    pub(crate) fn with(&self, set: ParentSet, member: NodeId) -> ParentSet {
        let marks = &self.marks[member as usize];
        ParentSet {
            key: set.key ^ marks.as_member,
            cells: set.cells * marks.levels,
            size: set.size + 1,
        }
    }

    #[inline(always)]
    pub(crate) fn without(&self, set: ParentSet, member: NodeId) -> ParentSet {
        let marks = &self.marks[member as usize];
        ParentSet {
            key: set.key ^ marks.as_member,
            cells: set.cells / marks.levels,
            size: set.size - 1,
        }
    }

    #[inline(always)]
    fn allows(&self, node: NodeId, parents: ParentSet) -> bool {
        let cells = parents.cells * self.marks[node as usize].levels;
        parents.size <= self.max_parents && (cells <= self.max_cells || parents.size == 0)
    }
}

/// One thread's access to a [`Target`].
pub(crate) struct Scorer<'a> {
    pub(crate) target: &'a Target,
    scratch: Scratch,
    members: Vec<NodeId>,
    misses: usize,
}

impl<'a> Scorer<'a> {
    pub(crate) fn new(target: &'a Target) -> Self {
        Self { target, scratch: Scratch::default(), members: Vec::new(), misses: 0 }
    }

    /// The log likelihood of a family, or minus infinity beyond the limits.
    ///
    /// `list` appends the parents in any order, and is called only if the cache lacks the answer.
    #[inline(always)]
    pub(crate) fn local(
        &mut self,
        node: NodeId,
        parents: ParentSet,
        list: impl Fn(&mut Vec<NodeId>),
    ) -> f64 {
        let target = self.target;
        if !target.allows(node, parents) {
            return f64::NEG_INFINITY;
        }
        let marks = &target.marks[node as usize];
        match &target.score.form {
            Form::Difference(function) => {
                let of_set = |set: &[NodeId], scratch: &mut Scratch| function.of_set(set, scratch);
                let family = |members: &mut Vec<NodeId>| {
                    list(members);
                    members.push(node);
                };
                self.cached(parents.key ^ marks.as_member, family, of_set)
                    - self.cached(parents.key, &list, of_set)
            }
            Form::Family(function) => {
                let of_family =
                    |set: &[NodeId], scratch: &mut Scratch| function.of_family(node, set, scratch);
                self.cached(parents.key ^ marks.as_child, list, of_family)
            }
        }
    }

    pub(crate) fn local_of(&mut self, node: NodeId, parents: &[NodeId]) -> f64 {
        self.local(node, self.target.set_of(parents), |members| members.extend(parents))
    }

    #[inline(always)]
    fn cached(
        &mut self,
        key: Key,
        list: impl Fn(&mut Vec<NodeId>),
        compute: impl Fn(&[NodeId], &mut Scratch) -> f64,
    ) -> f64 {
        self.target.cache.get(key).unwrap_or_else(|| self.miss(key, &list, &compute))
    }

    #[inline(never)]
    fn miss(
        &mut self,
        key: Key,
        list: &dyn Fn(&mut Vec<NodeId>),
        compute: &dyn Fn(&[NodeId], &mut Scratch) -> f64,
    ) -> f64 {
        self.members.clear();
        list(&mut self.members);
        // In one order, so that a cached value depends on its set alone.
        self.members.sort_unstable();
        let value = compute(&self.members, &mut self.scratch);
        self.misses += 1;
        self.target.cache.put(key, value, self.misses);
        value
    }
}

impl Drop for Scorer<'_> {
    fn drop(&mut self) {
        self.target.cache.count_stored(self.misses);
    }
}
