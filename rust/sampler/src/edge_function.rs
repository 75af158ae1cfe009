//! What an edge does to the parent's value.

use causalith_base::math::{Binary, Unary};

use crate::Expression;

/// A function on an edge. `flipped` is an outline's `gamma=1`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the formulas name the fields")]
pub enum EdgeFunction {
    /// x.
    Identity,
    /// expit(±alpha (x - beta)^tau), for an odd tau.
    Sigmoid { alpha: f64, beta: f64, flipped: bool, tau: u32 },
    /// exp(-alpha (x - beta)^tau) for an even tau, or 1 minus that.
    GaussianRbf { alpha: f64, beta: f64, flipped: bool, tau: u32 },
    /// ±atan(alpha (x - beta)).
    Arctan { alpha: f64, beta: f64, flipped: bool },
}

impl EdgeFunction {
    /// The function applied to `x`.
    pub(crate) fn of(self, x: Expression) -> Expression {
        let scaled_power = |x: Expression, scale: f64, beta: f64, tau: u32| {
            let power = x.affine(1.0, -beta).combine(Binary::Power, Expression::Number(tau.into()));
            power.affine(scale, 0.0)
        };
        let signed = |alpha: f64, flipped: bool| if flipped { -alpha } else { alpha };
        match self {
            Self::Identity => x,
            Self::Sigmoid { alpha, beta, flipped, tau } => {
                scaled_power(x, signed(alpha, flipped), beta, tau).map(Unary::Expit)
            }
            Self::GaussianRbf { alpha, beta, flipped, tau } => {
                let bump = scaled_power(x, -alpha, beta, tau).map(Unary::Exp);
                if flipped { bump.affine(-1.0, 1.0) } else { bump }
            }
            Self::Arctan { alpha, beta, flipped } => {
                scaled_power(x, signed(alpha, flipped), beta, 1).map(Unary::Atan)
            }
        }
    }
}
