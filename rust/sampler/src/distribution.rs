//! The noise distributions, each defined by its quantile function.

use causalith_base::math::{Binary, Unary};

use crate::Expression;

/// A family of distributions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the usual names")]
pub enum Distribution {
    Bernoulli,
    Exponential,
    LogNormal,
    Normal,
    Poisson,
    Uniform,
}

/// A parameter of a distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter {
    /// Its name in outlines.
    pub name: &'static str,
    /// The values it may take.
    pub range: Range,
}

/// A closed interval of valid values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The least value.
    pub least: f64,
    /// The greatest value.
    pub most: f64,
    /// The interval in words that complete "it must be".
    pub words: &'static str,
}

impl Range {
    pub(crate) const FINITE: Self = Self { least: f64::MIN, most: f64::MAX, words: "finite" };
    pub(crate) const ERROR: Self =
        Self { least: 5e-324, most: 1f64.next_down(), words: "strictly between 0 and 1" };
    const NOT_NEGATIVE: Self = Self { least: 0.0, most: f64::MAX, words: "finite and 0 or more" };
    const POSITIVE: Self = Self { least: 5e-324, most: f64::MAX, words: "finite and above 0" };
    /// With room for rounding: `0.3 - 0.1A` falls just below 0 at A = 3.
    const PROBABILITY: Self = Self { least: -1e-12, most: 1.0 + 1e-12, words: "between 0 and 1" };

    /// Whether `value` is valid. NaN never is.
    #[inline(always)]
    pub fn contains(self, value: f64) -> bool {
        (value >= self.least) & (value <= self.most)
    }
}

impl Distribution {
    /// Every family.
    pub const ALL: [Self; 6] = [
        Self::Bernoulli,
        Self::Exponential,
        Self::LogNormal,
        Self::Normal,
        Self::Poisson,
        Self::Uniform,
    ];

    /// Its name in outlines.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bernoulli => "bernoulli",
            Self::Exponential => "exponential",
            Self::LogNormal => "lognormal",
            Self::Normal => "normal",
            Self::Poisson => "poisson",
            Self::Uniform => "uniform",
        }
    }

    /// Its parameters.
    pub fn parameters(self) -> &'static [Parameter] {
        const MU: Parameter = Parameter { name: "mu_", range: Range::FINITE };
        match self {
            Self::Bernoulli => &[Parameter { name: "p_", range: Range::PROBABILITY }],
            Self::Exponential => &[Parameter { name: "lambda_", range: Range::POSITIVE }],
            Self::LogNormal | Self::Normal => {
                &[MU, Parameter { name: "sigma_", range: Range::NOT_NEGATIVE }]
            }
            Self::Poisson => &[Parameter { name: "lambda_", range: Range::NOT_NEGATIVE }],
            Self::Uniform => &[MU, Parameter { name: "diff_", range: Range::FINITE }],
        }
    }

    /// The index of the parameter that a correction acts on: the one with a bounded range.
    pub fn corrected_parameter(self) -> Option<usize> {
        self.parameters().iter().position(|parameter| parameter.range != Range::FINITE)
    }

    /// The quantile function. Its inputs are the parameters, and its noise is the uniform error.
    pub(crate) fn quantile(self) -> Expression {
        use Expression::{Input, Noise, Sum};
        let times = |factor: Expression| Input(1).combine(Binary::Multiply, factor);
        match self {
            Self::Bernoulli => Input(0).affine(-1.0, 1.0).combine(Binary::Less, Noise),
            Self::Exponential => {
                Noise.map(Unary::ExponentialQuantile).combine(Binary::Divide, Input(0))
            }
            Self::LogNormal => Self::Normal.quantile().map(Unary::Exp),
            Self::Normal => {
                Sum(vec![(1.0, Input(0)), (1.0, times(Noise.map(Unary::NormalQuantile)))])
            }
            Self::Poisson => Noise.combine(Binary::PoissonQuantile, Input(0)),
            // From the lower end, so that values near an end at 0 keep their digits.
            Self::Uniform => Sum(vec![(1.0, Input(0)), (-0.5, Input(1)), (1.0, times(Noise))]),
        }
    }
}
