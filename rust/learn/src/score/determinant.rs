//! Scores that are a function of determinants: BGe and the Gaussian BIC.

use causalith_base::math::Unary;
use causalith_graph::NodeId;
use libm::log;

use super::matrix::Matrix;
use super::{Scratch, SetFunction};

/// F(Y) = constant - weight · ln det(Y), both of which depend on the size of Y alone.
pub(crate) struct Determinant {
    pub(super) matrix: Matrix,
    pub(super) by_size: Vec<(f64, f64)>,
}

impl SetFunction for Determinant {
    fn of_set(&self, set: &[NodeId], scratch: &mut Scratch) -> f64 {
        if set.is_empty() {
            return 0.0;
        }
        let (ln_det, pivot) = self.matrix.factor(set, &mut scratch.matrix);
        self.value(set.len(), ln_det + log(pivot))
    }

    fn as_determinant(&self) -> Option<&Determinant> {
        // Elsewhere the order of elimination would show, and a set must have one score.
        self.matrix.is_well_conditioned.then_some(self)
    }
}

impl Determinant {
    #[inline(always)]
    fn value(&self, size: usize, ln_det: f64) -> f64 {
        let (constant, weight) = self.by_size[size];
        constant - weight * ln_det
    }

    #[inline(always)]
    fn local(&self, parents: usize, ln_det: f64, ln_residual: f64) -> f64 {
        self.value(parents + 1, ln_det + ln_residual) - self.value(parents, ln_det)
    }

    /// The local score of the last of `family` given the others.
    pub(crate) fn of_family(&self, family: &[NodeId], scratch: &mut Scratch) -> f64 {
        let (ln_det, pivot) = self.matrix.factor(family, &mut scratch.matrix);
        self.local(family.len() - 1, ln_det, log(pivot))
    }

    /// `members` are `fixed` parents, some free ones, one more parent, and a node. For each subset
    /// of the free ones, this appends the node's local score without and with that one more.
    ///
    /// Each subset takes one step of elimination from a smaller one.
    pub(crate) fn of_subsets(
        &self,
        members: &[NodeId],
        fixed: usize,
        scratch: &mut Scratch,
        out: &mut Vec<[f64; 2]>,
    ) {
        let (size, work) = (members.len(), &mut scratch.matrix);
        let subsets = 1 << (size - fixed - 2);
        // A lower triangle is packed from its last row and column backwards, so that eliminating the
        // first member leaves a prefix.
        let triangle = |size: usize| size * (size + 1) / 2;
        let stride = triangle(size - fixed);
        work.resize(work.len().max(triangle(size) + subsets * (stride + 8)), 0.0);
        let (arguments, work) = work.split_at_mut(8 * subsets);
        for (i, &member) in members.iter().rev().enumerate() {
            let entries = self.matrix.row(member);
            let row = work[triangle(i)..][..=i].iter_mut().zip(members.iter().rev());
            row.for_each(|(entry, &other)| *entry = entries[other as usize]);
        }

        let (mut ln_fixed, mut product) = (0.0, 1.0);
        for left in (size - fixed..size).rev() {
            let (rest, row) = work.split_at_mut(triangle(left));
            eliminate(rest, &row[..=left]);
            product *= row[left];
            if left % 8 == 0 {
                ln_fixed += log(std::mem::replace(&mut product, 1.0));
            }
        }
        let (arguments, logs) = arguments.split_at_mut(4 * subsets);
        arguments[0] = product;
        for (bit, left) in (2..size - fixed).rev().enumerate() {
            let (smaller, larger) = work.split_at_mut(stride << bit);
            for (subset, (smaller, larger)) in
                smaller.chunks(stride).zip(larger.chunks_mut(stride)).enumerate()
            {
                let (rest, row) = smaller.split_at(triangle(left));
                larger[..rest.len()].copy_from_slice(rest);
                eliminate(larger, &row[..=left]);
                arguments[4 * (subset + (1 << bit))] = arguments[4 * subset] * row[left];
            }
        }

        for (arguments, left) in arguments.chunks_mut(4).zip(work.chunks(stride)) {
            let [node, both, more] = [left[0], left[1], left[2]];
            arguments[1..].copy_from_slice(&[node, more, node - both * both / more]);
        }
        Unary::Ln.apply(arguments, logs);
        out.extend(logs.as_chunks().0.iter().enumerate().map(
            |(subset, &[ln_det, without, more, with])| {
                let (parents, ln_det) = (fixed + subset.count_ones() as usize, ln_fixed + ln_det);
                [self.local(parents, ln_det, without), self.local(parents + 1, ln_det + more, with)]
            },
        ));
    }
}

/// Takes out of a packed triangle what is explained by the member whose `row` ends in its pivot.
#[inline(always)]
fn eliminate(mut triangle: &mut [f64], row: &[f64]) {
    let (pivot, row) = row.split_last().expect("a row holds its pivot");
    let inverse = 1.0 / pivot;
    for (i, entry) in row.iter().enumerate() {
        let (line, rest) = triangle.split_at_mut(i + 1);
        let factor = entry * inverse;
        line.iter_mut().zip(row).for_each(|(entry, other)| *entry -= factor * other);
        triangle = rest;
    }
}
