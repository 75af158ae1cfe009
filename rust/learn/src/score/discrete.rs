//! Scores of discrete data. All work from the cells that occur.

use causalith_base::counting::DiscreteTable;
use causalith_base::math::{ln, ln_gamma, sum_by};
use causalith_base::vectorized;
use causalith_graph::NodeId;

use super::{FamilyFunction, Form, Score, Scratch, SetFunction};
use crate::LearnError;

impl Score {
    /// BDeu with the equivalent sample size `ess`.
    pub fn bdeu(table: DiscreteTable, ess: f64) -> Result<Self, LearnError> {
        let ln_ess = libm::log(LearnError::check("ess", ess, 0.0)?);
        let ln_levels = table.levels().iter().map(|&levels| libm::log(levels as f64)).collect();
        Ok(Self::discrete(table, |table| {
            Form::Difference(Box::new(BDeu { table, ln_ess, ln_levels }))
        }))
    }

    /// K2: every cell has a pseudo-count of 1.
    pub fn k2(table: DiscreteTable) -> Self {
        Self::discrete(table, |table| Form::Family(Box::new(K2(table))))
    }

    /// BIC of a full table, whose unseen configurations count as parameters too.
    pub fn discrete_bic(table: DiscreteTable) -> Self {
        Self::discrete(table, |table| Form::Difference(Box::new(Bic(table))))
    }

    fn discrete(table: DiscreteTable, form: impl FnOnce(DiscreteTable) -> Form) -> Self {
        let levels: Vec<f64> = table.levels().iter().map(|&levels| levels as f64).collect();
        Self { max_parents: levels.len(), levels, form: form(table) }
    }
}

/// The sum of ln Γ(α + count) - ln Γ(α) over positive counts. It takes ln α, since α may underflow.
fn dirichlet_sum(counts: &[u32], ln_alpha: f64) -> f64 {
    vectorized!({
        let alpha = causalith_base::math::exp(ln_alpha);
        let per_cell = ln_alpha - ln_gamma(alpha + 1.0);
        sum_by(
            counts,
            #[inline(always)]
            |count| ln_gamma(alpha + f64::from(count)),
        ) + counts.len() as f64 * per_cell
    })
}

struct BDeu {
    table: DiscreteTable,
    ln_ess: f64,
    ln_levels: Vec<f64>,
}

impl SetFunction for BDeu {
    fn of_set(&self, set: &[NodeId], scratch: &mut Scratch) -> f64 {
        let ln_cells: f64 = set.iter().map(|&node| self.ln_levels[node as usize]).sum();
        dirichlet_sum(self.table.count(set, &mut scratch.counter), self.ln_ess - ln_cells)
    }
}

struct K2(DiscreteTable);

impl FamilyFunction for K2 {
    fn of_family(&self, node: NodeId, parents: &[NodeId], scratch: &mut Scratch) -> f64 {
        let ln_levels = libm::log(self.0.cells(&[node]));
        let family = [parents, &[node]].concat();
        dirichlet_sum(self.0.count(&family, &mut scratch.counter), 0.0)
            - dirichlet_sum(self.0.count(parents, &mut scratch.counter), ln_levels)
    }
}

struct Bic(DiscreteTable);

impl SetFunction for Bic {
    fn of_set(&self, set: &[NodeId], scratch: &mut Scratch) -> f64 {
        let counts = self.0.count(set, &mut scratch.counter);
        vectorized!(
            sum_by(
                counts,
                #[inline(always)]
                |count| f64::from(count) * ln(count.into())
            ) - self.0.cells(set) * ln(self.0.rows() as f64) / 2.0
        )
    }
}
