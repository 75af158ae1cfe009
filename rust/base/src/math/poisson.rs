//! The Poisson quantile, at a cost that is bounded whatever the rate.
//!
//! Small rates add up the distribution function, many rows at a time. Large ones invert its
//! continuous extension by an expansion around the normal quantile. The few rows that neither
//! can settle are searched for with exact tail sums.

use super::exponential::exp;
use super::gamma::{HALF_LN_TAU, stirling_rest};
use super::{normal, polynomial, redo_nans};

const LARGE_RATE: f64 = 20.0;
/// From here on, a count that is off by one is off by less than 1e-10 of itself.
const HUGE_RATE: f64 = 1e10;
/// Beyond this, a distribution function summed from the left has too few digits to spare.
const FAR_RIGHT: f64 = 1.0 - 1e-7;
const GROUP: usize = 32;

/// Writes the least count whose distribution function reaches the error. Rates are not negative.
#[inline(always)]
pub(super) fn quantiles(errors: &[f64], rates: &[f64], out: &mut [f64]) {
    if rates.iter().fold(false, |found, &rate| found | (rate >= LARGE_RATE)) {
        normal::quantiles(errors, out);
        for (value, &rate) in out.iter_mut().zip(rates) {
            *value = expansion(*value, rate);
        }
    }
    for ((out, errors), rates) in
        out.chunks_mut(GROUP).zip(errors.chunks(GROUP)).zip(rates.chunks(GROUP))
    {
        if rates.iter().fold(false, |found, &rate| found | (rate < LARGE_RATE)) {
            sum_from_zero(errors, rates, out);
        }
    }
    redo_nans(out, |row| search(errors[row], rates[row]));
}

/// The count at normal quantile `z`, or NaN if it lies too near a step to be sure.
#[inline(always)]
fn expansion(z: f64, rate: f64) -> f64 {
    let (root, square) = (rate.sqrt(), z * z);
    let small = 1.0 / root;
    let terms = [
        polynomial(square, &[1.0 / 3.0, 1.0 / 6.0]),
        z * polynomial(square, &[-1.0 / 36.0, -1.0 / 72.0]),
        polynomial(square, &[-8.0 / 405.0, 7.0 / 810.0, 1.0 / 270.0]),
    ];
    let whole = rate.floor();
    let rest = root.mul_add(z, polynomial(small, &terms)) + (rate - whole);
    // Several times the first omitted term, and the rounding of `z`.
    let omitted =
        (1.0 + z.abs()) * polynomial(square, &[0.03, 0.01, 0.005]) * small * small * small;
    let doubt = omitted + 2e-12 * root * (1.0 + z.abs());
    let settled = ((rest - doubt).floor() == (rest + doubt).floor()) & (z.abs() < root);
    if settled | (rate >= HUGE_RATE) { whole + rest.floor() } else { f64::NAN }
}

/// Overwrites the rows of one group that have a small rate.
#[inline(always)]
fn sum_from_zero(errors: &[f64], rates: &[f64], out: &mut [f64]) {
    let (mut rate, mut left, mut mass) = ([0.0; GROUP], [0.0; GROUP], [0.0; GROUP]);
    for (((rate, left), &given), &u) in rate.iter_mut().zip(&mut left).zip(rates).zip(errors) {
        (*rate, *left) =
            if (given < LARGE_RATE) & (u < FAR_RIGHT) { (given, u) } else { (0.0, 0.0) };
    }
    for lane in 0..GROUP {
        mass[lane] = exp(-rate[lane]);
    }
    let mut count = [0.0; GROUP];
    let mut next = 1.0;
    while left.iter().fold(false, |open, &left| open | (left > 0.0)) {
        let inverses = [1.0 / next, 1.0 / (next + 1.0), 1.0 / (next + 2.0), 1.0 / (next + 3.0)];
        for lane in 0..GROUP {
            for inverse in inverses {
                left[lane] -= mass[lane];
                count[lane] += if left[lane] > 0.0 { 1.0 } else { 0.0 };
                mass[lane] *= rate[lane] * inverse;
            }
        }
        next += 4.0;
    }
    for (((value, count), &rate), &u) in out.iter_mut().zip(count).zip(rates).zip(errors) {
        let summed = if u < FAR_RIGHT { count } else { f64::NAN };
        *value = if rate < LARGE_RATE { summed } else { *value };
    }
}

/// The quantile by bisection, with each tail summed on its small side.
#[cold]
pub(super) fn search(u: f64, rate: f64) -> f64 {
    if rate == 0.0 || rate.is_nan() {
        return rate;
    }
    let reaches = |count: f64| {
        if count < rate.floor() {
            ln_tail(count, rate, -1.0) >= libm::log(u)
        } else {
            ln_tail(count + 1.0, rate, 1.0) <= libm::log1p(-u)
        }
    };
    let mut z = [0.0];
    normal::quantiles(&[u], &mut z);
    let guess = (rate + rate.sqrt() * z[0] + (z[0] * z[0] + 2.0) / 6.0).floor().max(0.0);
    // Widen until the answer lies in (low, high].
    let (mut low, mut high, mut width) = (guess - 1.0, guess, 1.0);
    while low >= 0.0 && reaches(low) {
        (low, high, width) = ((low - width).max(-1.0), low, 2.0 * width);
    }
    while high >= guess && !reaches(high) {
        (low, high, width) = (high, high + width, 2.0 * width);
    }
    while high - low > 1.0 {
        let middle = ((low + high) / 2.0).floor();
        *(if reaches(middle) { &mut high } else { &mut low }) = middle;
    }
    high
}

/// The log probability of `first` and all counts beyond it in `direction`.
fn ln_tail(first: f64, rate: f64, direction: f64) -> f64 {
    let (mut count, mut term, mut total) = (first, 1.0, 1.0);
    while term > total * 1e-17 {
        term *= if direction > 0.0 { rate / (count + 1.0) } else { count / rate };
        total += term;
        count += direction;
    }
    ln_mass(first, rate) + libm::log(total)
}

fn ln_mass(count: f64, rate: f64) -> f64 {
    if count < 9.0 || rate < 1.0 {
        return count * libm::log(rate) - rate - libm::lgamma(count + 1.0);
    }
    // Written around the mode, where the plain formula cancels its own digits.
    let excess = count - rate;
    let deviance = count * libm::log1p(excess / rate) - excess;
    -deviance - 0.5 * libm::log(count) - HALF_LN_TAU - stirling_rest(count)
}
