//! Sine, cosine and arctangent, free of branches.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::{ROUNDER, polynomial, taylor};

/// sin(x + quarter_turns · π/2), or NaN where `x` is too large for this reduction.
#[inline(always)]
pub(super) fn shifted_sine(x: f64, quarter_turns: u64) -> f64 {
    const HALF_PI: [f64; 3] = [FRAC_PI_2, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];
    let rounded = x.mul_add(FRAC_2_PI, ROUNDER);
    let k = ROUNDER - rounded;
    let r = k.mul_add(HALF_PI[2], k.mul_add(HALF_PI[1], k.mul_add(HALF_PI[0], x)));
    let sine = r * polynomial(r * r, &const { taylor::<9>(1, 2, -1.0) });
    let cosine = polynomial(r * r, &const { taylor::<9>(0, 2, -1.0) });
    let quadrant = rounded.to_bits().wrapping_add(quarter_turns);
    let size = if quadrant & 1 == 0 { sine } else { cosine };
    let value = f64::from_bits(size.to_bits() ^ (quadrant & 2) << 62);
    if x.abs() < 1e9 { value } else { f64::NAN }
}

#[inline(always)]
pub(super) fn atan(x: f64) -> f64 {
    // From tools/fit_coefficients.py.
    const TOP: [f64; 8] = [
        1.0,
        2.7025162449199733,
        2.719936761895704,
        1.2574707653691422,
        0.2649079048215932,
        0.021356552187691703,
        0.00034286944895860254,
        -2.246904924953888e-06,
    ];
    const BOTTOM: [f64; 7] = [
        1.0,
        3.0358495782533064,
        3.5318866213134887,
        1.9704535330129043,
        0.5379301106889008,
        0.06472358508646206,
        0.0024561399515432474,
    ];
    let large = x.abs() > 1.0;
    let t = if large { 1.0 / x.abs() } else { x.abs() };
    let angle = t * polynomial(t * t, &TOP) / polynomial(t * t, &BOTTOM);
    (if large { FRAC_PI_2 - angle } else { angle }).copysign(x)
}
