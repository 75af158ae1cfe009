//! The two corrections, and the constants that calibration fits for them.

use causalith_base::math::{Binary, Unary};

use crate::Expression;

/// Squashes a parameter η to `lower + (upper - lower) · expit(η - offset)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Correction {
    /// The lower end.
    pub lower: f64,
    /// The upper end, above `lower`.
    pub upper: f64,
    /// The mean that the offset is solved for, strictly between the ends. Without it the offset is 0.
    pub target_mean: Option<f64>,
}

impl Correction {
    pub(crate) fn of(self, raw: Expression, offset: f64) -> Expression {
        raw.affine(1.0, -offset).map(Unary::Expit).affine(self.upper - self.lower, self.lower)
    }
}

/// The observational mean and standard deviation of a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standardization {
    /// The mean.
    pub mean: f64,
    /// The standard deviation, or 1 for a constant.
    pub scale: f64,
}

impl Standardization {
    pub(crate) fn of(self, x: Expression) -> Expression {
        x.affine(1.0, -self.mean).combine(Binary::Multiply, Expression::Number(1.0 / self.scale))
    }
}

/// What calibration found for one node.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fitted {
    /// The offset of its [`Correction`].
    pub offset: f64,
    /// Present if an edge out of the node standardises it.
    pub standardization: Option<Standardization>,
}
