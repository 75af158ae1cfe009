//! Priors over graphs.

/// A prior with one factor for each node, which depends on its number of parents k.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prior {
    /// 1 / C(n - 1, k): each number of parents has the same total weight.
    Fair,
    /// Every DAG has the same weight.
    Uniform,
    /// c^-k, for a positive c.
    EdgePenalty(f64),
}

impl Prior {
    /// The log factor for 0 to `nodes - 1` parents.
    pub(crate) fn log_factors(self, nodes: usize) -> Vec<f64> {
        let ln_factorial = |k: usize| libm::lgamma(k as f64 + 1.0);
        let factor = |k: usize| match self {
            Self::Fair => ln_factorial(k) + ln_factorial(nodes - 1 - k) - ln_factorial(nodes - 1),
            Self::Uniform => 0.0,
            Self::EdgePenalty(penalty) => -(k as f64) * libm::log(penalty),
        };
        (0..nodes).map(factor).collect()
    }
}
