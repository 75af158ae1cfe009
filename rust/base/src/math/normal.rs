//! The standard normal quantile, as rational functions of w = -ln(4u(1 - u)).
//!
//! The coefficients come from `tools/fit_coefficients.py`. The relative error is below 1e-14 in
//! the centre, which holds all but 0.05% of uniform numbers, and below 1e-12 in the tails.

use super::exponential::{ln, ln_of_normal};
use super::{polynomial, redo_nans};

const CENTRE_END: f64 = 7.0;
const CENTRE_TOP: [f64; 9] = [
    2.5066282746310034,
    1.1276125620997497,
    0.31593835460865755,
    0.06601506242244479,
    0.01025876400783709,
    0.0012135803812495227,
    0.00010765047037276002,
    6.600576537358867e-06,
    2.2065357732461732e-07,
];
const CENTRE_BOTTOM: [f64; 9] = [
    1.0,
    0.18805293913435794,
    0.0637769863626293,
    0.009823590769141998,
    0.0013296788765566746,
    0.00015063762437506046,
    9.109414337171208e-06,
    5.678876971203951e-07,
    4.4410703699255195e-09,
];
const TAIL_TOP: [f64; 11] = [
    -0.3016608899150995,
    2.18505215644379,
    -2.931135751637553,
    2.4257082572922477,
    -0.9381963814545831,
    0.03381729698078611,
    0.10859931353084534,
    -0.03132298166553301,
    0.0014408235770673225,
    0.0004560196218983818,
    8.26155380852662e-06,
];
const TAIL_BOTTOM: [f64; 10] = [
    1.0,
    -1.3796772701179791,
    1.283572879023262,
    -0.5275109232716935,
    0.008995163226587622,
    0.07495869760299817,
    -0.021693098047820998,
    0.0010334964408842398,
    0.0003224728311965408,
    5.841764242959342e-06,
];

/// Writes the quantile at each of `errors`, which lie strictly between 0 and 1.
#[inline(always)]
pub(super) fn quantiles(errors: &[f64], out: &mut [f64]) {
    // Two short loops overlap more rows in the processor than one long loop does.
    for (w, &u) in out.iter_mut().zip(errors) {
        *w = -ln_of_normal(4.0 * u * (1.0 - u));
    }
    for (value, &u) in out.iter_mut().zip(errors) {
        let w = *value;
        let centre = (u - 0.5) * polynomial(w, &CENTRE_TOP) / polynomial(w, &CENTRE_BOTTOM);
        *value = if w < CENTRE_END { centre } else { f64::NAN };
    }
    redo_nans(
        out,
        #[inline(always)]
        |row| tail(errors[row]),
    );
}

#[inline(always)]
fn tail(u: f64) -> f64 {
    let root = (-ln(4.0 * u * (1.0 - u))).sqrt();
    (polynomial(root, &TAIL_TOP) / polynomial(root, &TAIL_BOTTOM)).copysign(u - 0.5)
}
