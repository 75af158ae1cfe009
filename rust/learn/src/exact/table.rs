//! A log weight for every node and set of other nodes.

use causalith_base::math::{exp, ln};
use causalith_base::{Cancelled, Job, vectorized};
use causalith_graph::NodeId;

use super::{Set, members};
use crate::Target;
use crate::score::{Form, Scratch};

/// The log of a weight of 0. It is finite, so that no difference is NaN.
const IMPOSSIBLE: f64 = -1e200;
const SETS_PER_TASK: usize = 1 << 10;

#[derive(Clone)]
pub(super) struct Table {
    /// For each node, by set. The node's own bit is squeezed out of the index.
    logs: Vec<Vec<f64>>,
    /// What was taken off the log weight of every graph, to keep the numbers small.
    pub(super) offset: f64,
}

impl Table {
    /// The weight of each family.
    pub(super) fn of_weights(target: &Target, job: &Job) -> Result<Self, Cancelled> {
        let nodes = target.nodes();
        let set_of = |set: Set| {
            members(set)
                .fold(target.set_of(&[]), |parents, member| target.with(parents, member as NodeId))
        };
        let tasks = |sets: usize| sets.div_ceil(SETS_PER_TASK) as u64;
        let of_sets = match &target.score().form {
            Form::Family(_) => Vec::new(),
            Form::Difference(function) => {
                job.report(|progress| {
                    progress.begin("scoring sets", "blocks", Some(tasks(1 << nodes)))
                });
                // A set is needed as a family, or as the parents of one, which is smaller.
                let is_needed = |set: Set| {
                    members(set)
                        .next()
                        .is_none_or(|node| target.allows(node as NodeId, set_of(set ^ 1 << node)))
                };
                tabulate(1 << nodes, job, |set, list, scratch| {
                    if is_needed(set) {
                        function.of_set(listed(set, list), scratch)
                    } else {
                        f64::NAN
                    }
                })?
            }
        };
        job.report(|progress| {
            progress.begin(
                "scoring families",
                "blocks",
                Some(nodes as u64 * tasks(1 << (nodes - 1))),
            )
        });
        let mut table = Self { logs: Vec::new(), offset: 0.0 };
        for node in 0..nodes {
            let mut logs = tabulate(1 << (nodes - 1), job, |index, list, scratch| {
                let set = widened(index, node);
                let local = match &target.score().form {
                    Form::Difference(_) => of_sets[set | 1 << node] - of_sets[set],
                    Form::Family(function) if target.allows(node as NodeId, set_of(set)) => {
                        function.of_family(node as NodeId, listed(set, list), scratch)
                    }
                    Form::Family(_) => f64::NAN,
                };
                if local.is_nan() {
                    IMPOSSIBLE
                } else {
                    local + target.log_prior(set.count_ones() as usize)
                }
            })?;
            let peak = logs.iter().copied().fold(IMPOSSIBLE, f64::max);
            logs.iter_mut().for_each(|log| *log -= peak);
            table.offset += peak;
            table.logs.push(logs);
        }
        Ok(table)
    }

    pub(super) fn nodes(&self) -> usize {
        self.logs.len()
    }

    /// The entry of `node` for `set` less the node itself.
    #[inline(always)]
    pub(super) fn get(&self, node: usize, set: Set) -> f64 {
        let below = (1 << node) - 1;
        self.logs[node][set & below | set >> 1 & !below]
    }

    /// Turns each weight into the total of its subsets' weights.
    pub(super) fn sum_over_subsets(&mut self, job: &Job) -> Result<(), Cancelled> {
        self.over_subsets(
            job,
            #[inline(always)]
            |a, b| a.max(b) + ln(1.0 + exp(-(a - b).abs())),
        )
    }

    /// Turns each weight into the largest among its subsets.
    pub(super) fn max_over_subsets(&mut self, job: &Job) -> Result<(), Cancelled> {
        self.over_subsets(
            job,
            #[inline(always)]
            |a, b| if a > b { a } else { b },
        )
    }

    fn over_subsets(
        &mut self,
        job: &Job,
        combine: impl Fn(f64, f64) -> f64 + Sync,
    ) -> Result<(), Cancelled> {
        let transform = |logs: &mut Vec<f64>| {
            // Each round combines along the lowest bit and moves it to the top, so every loop is
            // over whole vectors, and the index is back in order at the end.
            let mut next = vec![0.0; logs.len()];
            for _ in 0..logs.len().ilog2() {
                job.check()?;
                let (without, with) = next.split_at_mut(logs.len() / 2);
                vectorized!(for ((&[a, b], without), with) in
                    logs.as_chunks::<2>().0.iter().zip(without).zip(with)
                {
                    (*without, *with) = (a, combine(a, b));
                });
                std::mem::swap(logs, &mut next);
            }
            Ok(())
        };
        job.map(&mut self.logs, transform).into_iter().collect()
    }
}

/// The set whose index in the table of `node` is `index`.
fn widened(index: usize, node: usize) -> Set {
    let below = (1 << node) - 1;
    index & below | (index & !below) << 1
}

fn listed(set: Set, list: &mut Vec<NodeId>) -> &[NodeId] {
    list.clear();
    list.extend(members(set).map(|member| member as NodeId));
    list
}

fn tabulate(
    count: usize,
    job: &Job,
    value: impl Fn(usize, &mut Vec<NodeId>, &mut Scratch) -> f64 + Sync,
) -> Result<Vec<f64>, Cancelled> {
    let mut values = vec![0.0; count];
    let done = job.map(values.chunks_mut(SETS_PER_TASK).enumerate(), |(task, values)| {
        let (mut list, mut scratch) = (Vec::new(), Scratch::default());
        for (index, slot) in (task * SETS_PER_TASK..).zip(values) {
            job.check()?;
            *slot = value(index, &mut list, &mut scratch);
        }
        job.report(|progress| progress.done += 1);
        Ok(())
    });
    done.into_iter().collect::<Result<(), Cancelled>>().map(|()| values)
}
