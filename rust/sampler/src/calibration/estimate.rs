//! The constants of a correction from one column, and the rows that their accuracy needs.

use causalith_base::math::{Unary, sum_by};
use causalith_base::vectorized;

use crate::Standardization;

/// The standard error allowed for a mean or a scale, in standard deviations.
const STANDARDIZATION_ERROR: f64 = 0.005;
/// A corrected mean is held to four standard errors within the nearer of these two bounds.
const MEAN_ERROR: f64 = 0.005 / 4.0;
/// This one is a share of the way from the target to the nearer end of the interval.
const RELATIVE_MEAN_ERROR: f64 = 0.1 / 4.0;

pub(super) struct Estimate<T> {
    pub(super) value: T,
    pub(super) rows_needed: f64,
}

pub(super) fn standardization(values: &[f64]) -> Estimate<Standardization> {
    let (least, most) = extremes(values);
    if least == most {
        // It may be a rare event that has not occurred yet.
        return Estimate {
            value: Standardization { mean: least, scale: 1.0 },
            rows_needed: f64::INFINITY,
        };
    }
    // In units of the range, fourth powers neither overflow nor vanish.
    let (rows, unit) = (values.len() as f64, most - least);
    let shrink = 1.0 / unit;
    let centre = vectorized!(sum_by(values, |x| (x - least) * shrink)) / rows;
    let square = |x: f64| ((x - least) * shrink - centre) * ((x - least) * shrink - centre);
    let variance = vectorized!(sum_by(values, square)) / rows;
    let kurtosis =
        vectorized!(sum_by(values, |x| square(x) * square(x))) / rows / (variance * variance);
    Estimate {
        value: Standardization { mean: least + centre * unit, scale: variance.sqrt() * unit },
        rows_needed: ((kurtosis - 1.0) / 4.0).max(1.0)
            / (STANDARDIZATION_ERROR * STANDARDIZATION_ERROR),
    }
}

/// The offset at which `expit(raw - offset)` has mean `share`, if floating point has one.
/// `width` is that of the interval that the result is stretched to.
pub(super) fn offset(raw: &[f64], share: f64, width: f64) -> Estimate<Option<f64>> {
    let nearer_end = share.min(1.0 - share);
    let allowed = (MEAN_ERROR / width).min(RELATIVE_MEAN_ERROR * nearer_end);
    let logit = |p: f64| libm::log(p / (1.0 - p));
    let (least, most) = extremes(raw);
    let (mut low, mut high) = (least - logit(share), most - logit(share));
    let mut offset =
        (vectorized!(sum_by(raw, |x| x)) / raw.len() as f64 - logit(share)).clamp(low, high);
    let mut last_miss = f64::INFINITY;
    loop {
        let (mean, mean_square) = squashed_moments(raw, offset);
        let miss = (mean - share).abs();
        if miss <= (allowed / 1000.0).max(1e-15 * share) {
            let variance = (mean_square - mean * mean).max(0.0);
            return Estimate { value: Some(offset), rows_needed: variance / (allowed * allowed) };
        }
        *(if mean > share { &mut low } else { &mut high }) = offset;
        // Newton's step on the logit of the mean, which is linear in the offset for small spreads.
        let newton =
            offset + (logit(mean) - logit(share)) * mean * (1.0 - mean) / (mean - mean_square);
        let trusted = low < newton && newton < high && miss < last_miss / 2.0;
        offset = if trusted { newton } else { middle(low, high) };
        last_miss = miss;
        if !(low < offset && offset < high) {
            return Estimate { value: None, rows_needed: 0.0 };
        }
    }
}

/// Halves the number of digits while the ends are far apart, as heavy tails make them.
fn middle(low: f64, high: f64) -> f64 {
    let by_size = libm::sinh((libm::asinh(low) + libm::asinh(high)) / 2.0);
    if low < by_size && by_size < high { by_size } else { low / 2.0 + high / 2.0 }
}

/// The mean of `expit(raw - offset)`, and of its square.
fn squashed_moments(raw: &[f64], offset: f64) -> (f64, f64) {
    let (mut shifted, mut squashed) = ([0.0; 1024], [0.0; 1024]);
    let (mut sum, mut sum_of_squares) = (0.0, 0.0);
    for stretch in raw.chunks(shifted.len()) {
        let (shifted, squashed) = (&mut shifted[..stretch.len()], &mut squashed[..stretch.len()]);
        shifted.iter_mut().zip(stretch).for_each(|(shifted, x)| *shifted = x - offset);
        Unary::Expit.apply(shifted, squashed);
        sum += vectorized!(sum_by(squashed, |p| p));
        sum_of_squares += vectorized!(sum_by(squashed, |p| p * p));
    }
    (sum / raw.len() as f64, sum_of_squares / raw.len() as f64)
}

fn extremes(values: &[f64]) -> (f64, f64) {
    let widen = |(least, most): (f64, f64), &x: &f64| (least.min(x), most.max(x));
    vectorized!(values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen))
}
