//! Scores of linear Gaussian models. All work from the [`Moments`].

use std::f64::consts::{PI, TAU};

use causalith_graph::NodeId;
use libm::{lgamma, log};

use super::{FamilyFunction, Form, Moments, Score, Scratch, SetFunction};
use crate::LearnError;

/// The least share of its variance that a column keeps, so that collinear ones score finitely.
const LEAST_RESIDUAL: f64 = 1e-13;

impl Score {
    /// BGe with prior mean 0, as corrected by Kuipers, Moffa and Heckerman (2014).
    /// `alpha_w` defaults to the number of nodes plus `alpha_mu` plus 1.
    pub fn bge(moments: Moments, alpha_mu: f64, alpha_w: Option<f64>) -> Result<Self, LearnError> {
        let (nodes, rows) = (moments.means.len(), moments.rows);
        let n = nodes as f64;
        LearnError::check("alpha_mu", alpha_mu, 0.0)?;
        let alpha_w = LearnError::check("alpha_w", alpha_w.unwrap_or(n + alpha_mu + 1.0), n + 1.0)?;
        let ridge = alpha_mu * (alpha_w - n - 1.0) / (alpha_mu + 1.0);
        let matrix = Matrix::new(moments, alpha_mu * rows / (alpha_mu + rows), ridge);
        let mut gammas = 0.0;
        let terms = (0..=nodes).map(|size| {
            let (l, a) = (size as f64, alpha_w - n + size as f64);
            if size > 0 {
                gammas += lgamma((rows + a) / 2.0) - lgamma(a / 2.0);
            }
            let per_node = log(alpha_mu / (alpha_mu + rows)) - rows * log(PI) + a * log(ridge);
            (l / 2.0 * per_node + gammas, (rows + a) / 2.0)
        });
        let by_size = terms.collect();
        Ok(Self::continuous(
            Form::Difference(Box::new(Determinant { matrix, by_size })),
            nodes,
            nodes,
        ))
    }

    /// BIC of a regression with an intercept and the maximum-likelihood variance.
    pub fn gaussian_bic(moments: Moments) -> Self {
        let (nodes, rows) = (moments.means.len(), moments.rows);
        let term = |size: usize| {
            let l = size as f64;
            (
                -l * rows / 2.0 * (log(TAU / rows) + 1.0) - l * (l + 3.0) / 4.0 * log(rows),
                rows / 2.0,
            )
        };
        let function = Determinant {
            matrix: Matrix::new(moments, 0.0, 0.0),
            by_size: (0..=nodes).map(term).collect(),
        };
        // With more parents than this, a regression fits any data perfectly.
        Self::continuous(
            Form::Difference(Box::new(function)),
            nodes,
            (rows as usize).saturating_sub(2),
        )
    }

    /// Zellner's g-prior on a regression without intercept. `g` defaults to the number of rows.
    pub fn g_prior(moments: Moments, g: Option<f64>) -> Result<Self, LearnError> {
        let (nodes, rows) = (moments.means.len(), moments.rows);
        let g = LearnError::check("g", g.unwrap_or(rows), 0.0)?;
        let constant = lgamma(rows / 2.0) - rows / 2.0 * log(PI);
        let function = GPrior { matrix: Matrix::new(moments, rows, 0.0), rows, g, constant };
        Ok(Self::continuous(
            Form::Family(Box::new(function)),
            nodes,
            (rows as usize).saturating_sub(2),
        ))
    }

    fn continuous(form: Form, nodes: usize, max_parents: usize) -> Self {
        Self { form, levels: vec![1.0; nodes], max_parents }
    }
}

/// A positive definite matrix with a row for each node.
struct Matrix {
    nodes: usize,
    entries: Vec<f64>,
}

impl Matrix {
    /// The scatter, plus `mean_weight` times the outer product of the means, plus a ridge.
    fn new(moments: Moments, mean_weight: f64, ridge: f64) -> Self {
        let Moments { means, scatter: mut entries, .. } = moments;
        for (node, row) in entries.chunks_mut(means.len()).enumerate() {
            row.iter_mut()
                .zip(&means)
                .for_each(|(entry, mean)| *entry += mean_weight * (means[node] * mean));
            row[node] += ridge;
        }
        Self { nodes: means.len(), entries }
    }

    fn row(&self, node: NodeId) -> &[f64] {
        &self.entries[node as usize * self.nodes..][..self.nodes]
    }

    /// Factors the submatrix on `set` as L D Lᵀ, and passes each entry of D to `visit`: what is
    /// left of a member's diagonal entry, given the members before it.
    #[inline(always)]
    fn pivots(&self, set: &[NodeId], work: &mut Vec<f64>, mut visit: impl FnMut(f64)) {
        let size = set.len();
        work.resize(work.len().max(size * (size + 1)), 0.0);
        // Each row of `factor` holds a row of L, and 1/D on the diagonal.
        let (scaled, factor) = work.split_at_mut(size);
        for (i, &member) in set.iter().enumerate() {
            let entries = self.row(member);
            let (done, row) = factor.split_at_mut(i * size);
            let mut pivot = entries[member as usize];
            for (j, above) in done.chunks_exact(size).enumerate() {
                let explained: f64 = above[..j].iter().zip(&*scaled).map(|(a, b)| a * b).sum();
                scaled[j] = entries[set[j] as usize] - explained;
                row[j] = scaled[j] * above[j];
                pivot -= row[j] * scaled[j];
            }
            let pivot = pivot.max(LEAST_RESIDUAL * entries[member as usize]);
            row[i] = 1.0 / pivot;
            visit(pivot);
        }
    }
}

/// F(Y) = constant - weight · ln det(Y), both of which depend on the size of Y alone.
struct Determinant {
    matrix: Matrix,
    by_size: Vec<(f64, f64)>,
}

impl SetFunction for Determinant {
    fn of_set(&self, set: &[NodeId], scratch: &mut Scratch) -> f64 {
        let (mut product, mut ln_det) = (1.0, 0.0);
        self.matrix.pivots(set, &mut scratch.matrix, |pivot| {
            product *= pivot;
            if !(1e-100..1e100).contains(&product) {
                ln_det += log(std::mem::replace(&mut product, 1.0));
            }
        });
        let (constant, weight) = self.by_size[set.len()];
        constant - weight * (ln_det + log(product))
    }
}

struct GPrior {
    matrix: Matrix,
    rows: f64,
    g: f64,
    constant: f64,
}

impl FamilyFunction for GPrior {
    fn of_family(&self, node: NodeId, parents: &[NodeId], scratch: &mut Scratch) -> f64 {
        let mut residual = 0.0;
        self.matrix
            .pivots(&[parents, &[node]].concat(), &mut scratch.matrix, |pivot| residual = pivot);
        let shrunk = (self.matrix.row(node)[node as usize] + self.g * residual) / (1.0 + self.g);
        self.constant
            - parents.len() as f64 / 2.0 * libm::log1p(self.g)
            - self.rows / 2.0 * log(shrunk)
    }
}
