//! The sufficient statistics of continuous data.
//!
//! The products are summed here, not by a linear algebra library, because the order of a library's
//! roundings changes with the instruction set, and one seed must give one result.

use causalith_base::math::sum_by;
use causalith_base::simd::{Aligned, Level};
use causalith_base::{Cancelled, Job, vectorized};

use crate::LearnError;

/// Columns packed side by side, so that one row of them is one vector.
const PANEL: usize = 8;
type Row = [f64; PANEL];
/// Values packed at a time.
const BLOCK_VALUES: usize = 1 << 18;
/// The rows over which products add up before they join the total, which limits rounding.
const STRETCH: usize = 256;

/// Means and centred cross-products.
#[derive(Clone, Debug)]
pub struct Moments {
    pub(super) rows: f64,
    pub(super) means: Vec<f64>,
    /// Symmetric, with a row for each column of the data.
    pub(super) scatter: Vec<f64>,
}

impl Moments {
    /// The moments of finite, non-constant `columns` of one length. `standardize` first brings
    /// each to mean 0 and variance 1, with the number of rows as divisor.
    pub fn new(columns: &[&[f64]], standardize: bool, job: &Job) -> Result<Self, LearnError> {
        let (count, rows) = (columns.len(), columns[0].len() as f64);
        let shifts = job.map(columns, |column| Shift::of(column, standardize));
        let scatter = cross_products(columns, &shifts, job)?;
        let means = shifts.iter().map(|shift| if standardize { 0.0 } else { shift.mean }).collect();
        let mut moments = Self { rows, means, scatter };
        let usable = |column: usize| {
            let (spread, mean) = (moments.scatter[column * (count + 1)], moments.means[column]);
            (1e-140..1e140).contains(&spread) && mean.abs() < 1e70
        };
        if let Some(column) = (0..count).find(|&column| !usable(column)) {
            return Err(LearnError::Scale { column });
        }
        if standardize {
            let scales = moments.inverse_roots();
            for (row, outer) in moments.scatter.chunks_mut(count).zip(&scales) {
                row.iter_mut()
                    .zip(&scales)
                    .for_each(|(entry, inner)| *entry *= rows * (outer * inner));
            }
        }
        Ok(moments)
    }

    /// The pairs of columns of which one is a linear function of the other, each column with its
    /// first such partner.
    pub fn collinear_pairs(&self) -> Vec<(usize, usize)> {
        let (count, scales) = (self.means.len(), self.inverse_roots());
        let collinear = |a: usize, b: usize| {
            (self.scatter[b * count + a] * scales[a] * scales[b]).abs() > 1.0 - 1e-10
        };
        (0..count).filter_map(|b| Some(((0..b).find(|&a| collinear(a, b))?, b))).collect()
    }

    fn inverse_roots(&self) -> Vec<f64> {
        self.scatter
            .iter()
            .step_by(self.means.len() + 1)
            .map(|spread| 1.0 / spread.sqrt())
            .collect()
    }
}

/// A value x enters the products as (x - mean) · scale.
struct Shift {
    mean: f64,
    scale: f64,
}

impl Shift {
    fn of(column: &[f64], standardize: bool) -> Self {
        let (share, first) = (1.0 / column.len() as f64, column[0]);
        let mean = first + vectorized!(sum_by(column, |x| (x - first) * share));
        // Any rough scale keeps the squares within range; the exact one is applied later.
        let spread = || vectorized!(sum_by(column, |x| (x - mean).abs() * share));
        Self { mean, scale: if standardize { 1.0 / spread() } else { 1.0 } }
    }
}

fn cross_products(columns: &[&[f64]], shifts: &[Shift], job: &Job) -> Result<Vec<f64>, Cancelled> {
    let (count, rows) = (columns.len(), columns[0].len());
    let panels = count.div_ceil(PANEL);
    let block_rows = (BLOCK_VALUES / count).max(1).next_multiple_of(STRETCH).min(rows);
    let mut packed = Aligned::<f64>::zeroed(panels * block_rows * PANEL);
    let mut scatter = vec![0.0; count * count];
    for start in (0..rows).step_by(block_rows) {
        job.check()?;
        let rows = block_rows.min(rows - start);
        let packed = packed.as_chunks_mut::<PANEL>().0;
        let sources = columns.chunks(PANEL).zip(shifts.chunks(PANEL));
        job.map(packed.chunks_mut(block_rows).zip(sources), |(panel, (columns, shifts))| {
            for (first, stretch) in
                (start..).step_by(STRETCH).zip(panel[..rows].chunks_mut(STRETCH))
            {
                for (lane, (column, shift)) in columns.iter().zip(shifts).enumerate() {
                    for (row, x) in stretch.iter_mut().zip(&column[first..]) {
                        row[lane % PANEL] = (x - shift.mean) * shift.scale;
                    }
                }
            }
        });
        let panel = |index: usize| &packed[index * block_rows..][..rows];
        job.map(scatter.chunks_mut(PANEL * count).enumerate().rev(), |(outer, band)| {
            for inner in 0..=outer {
                let tile = tile(panel(outer), panel(inner));
                for (row, sums) in band.chunks_mut(count).zip(tile) {
                    row[inner * PANEL..]
                        .iter_mut()
                        .zip(sums)
                        .for_each(|(entry, sum)| *entry += sum);
                }
            }
        });
    }
    for outer in 0..count {
        for inner in 0..outer {
            scatter[inner * count + outer] = scatter[outer * count + inner];
        }
    }
    Ok(scatter)
}

/// The products of each column of `outer` with each of `inner`.
fn tile(outer: &[Row], inner: &[Row]) -> [Row; PANEL] {
    let mut tile = [[0.0; PANEL]; PANEL];
    for (outer, inner) in outer.chunks(STRETCH).zip(inner.chunks(STRETCH)) {
        // As many running sums as there are registers for. Each adds its rows in the same order.
        match Level::active() {
            Level::Avx512 => vectorized!(add_products::<8>(outer, inner, &mut tile)),
            _ => vectorized!(add_products::<4>(outer, inner, &mut tile)),
        }
    }
    tile
}

#[inline(always)]
fn add_products<const HEIGHT: usize>(outer: &[Row], inner: &[Row], tile: &mut [Row; PANEL]) {
    for top in (0..PANEL).step_by(HEIGHT) {
        let mut sums = [[0.0; PANEL]; HEIGHT];
        for (outer, inner) in outer.iter().zip(inner) {
            for (sums, &factor) in sums.iter_mut().zip(&outer[top..top + HEIGHT]) {
                *sums = std::array::from_fn(|lane| factor.mul_add(inner[lane], sums[lane]));
            }
        }
        for (total, sum) in tile[top..].as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *total += sum;
        }
    }
}
