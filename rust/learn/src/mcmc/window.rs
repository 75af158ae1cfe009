//! The samples of one epoch: batches of equal length from every chain.

use causalith_graph::Edge;
use rustc_hash::FxHashMap;

use super::chain::Chain;
use crate::EdgeEstimate;

pub(super) struct Window {
    chains: usize,
    pub(super) batch_steps: u64,
    /// Batches from each chain.
    pub(super) batches: usize,
    row_of: FxHashMap<Edge, usize>,
    /// For each edge: each chain's sum of batch means, then the sum of all their squares.
    rows: Vec<f64>,
    pub(super) draws: Vec<Vec<Edge>>,
}

impl Window {
    pub(super) fn new(chains: usize, batch_steps: u64) -> Self {
        Self {
            chains,
            batch_steps,
            batches: 0,
            row_of: FxHashMap::default(),
            rows: Vec::new(),
            draws: Vec::new(),
        }
    }

    /// The steps of each chain that it holds.
    pub(super) fn steps(&self) -> u64 {
        self.batch_steps * self.batches as u64
    }

    /// Takes over the batch that the chains have just completed.
    pub(super) fn add_batch(&mut self, chains: &mut [Chain]) {
        let width = self.chains + 1;
        for (index, chain) in chains.iter_mut().enumerate() {
            for (edge, steps) in chain.tally.drain().filter(|&(_, steps)| steps > 0) {
                let start = *self.row_of.entry(edge).or_insert(self.rows.len());
                self.rows.resize(self.rows.len().max(start + width), 0.0);
                let mean = steps as f64 / self.batch_steps as f64;
                self.rows[start + index] += mean;
                self.rows[start + self.chains] += mean * mean;
            }
            self.draws.append(&mut chain.draws);
        }
        self.batches += 1;
    }

    /// Every edge seen, in no particular order.
    pub(super) fn estimates(&self) -> impl Iterator<Item = EdgeEstimate> {
        let (chains, batches) = (self.chains as f64, self.batches as f64);
        let count = chains * batches;
        self.row_of.iter().map(move |(&edge, &start)| {
            let means = self.rows[start..][..self.chains].iter().map(|sum| sum / batches);
            let probability = means.clone().sum::<f64>() / chains;
            // Batches measure the error precisely but miss what is slower than a batch. Whole
            // chains miss less and measure roughly. The larger of the two is reported.
            let mean_square = self.rows[start + self.chains] / count;
            let by_batches = if count > 1.0 {
                (mean_square - probability * probability) / (count - 1.0)
            } else {
                0.25
            };
            let squares: f64 =
                means.clone().map(|mean| (mean - probability) * (mean - probability)).sum();
            let by_chains = squares / (chains * (chains - 1.0).max(1.0));
            let chain_gap = means.clone().fold(0.0, f64::max) - means.fold(1.0, f64::min);
            EdgeEstimate {
                edge,
                probability,
                mc_error: by_batches.max(by_chains).sqrt(),
                chain_gap,
            }
        })
    }

    pub(super) fn sorted_estimates(&self) -> Vec<EdgeEstimate> {
        let mut estimates: Vec<EdgeEstimate> = self.estimates().collect();
        estimates.sort_unstable_by_key(|estimate| estimate.edge);
        estimates
    }
}
