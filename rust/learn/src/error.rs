//! Why learning cannot start.

use causalith_base::Cancelled;

/// Why a score cannot be built.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum LearnError {
    #[error("{name} must lie between {above} and 1e100, not {value:?}")]
    Hyperparameter { name: &'static str, value: f64, above: f64 },
    #[error(
        "the values of a column are too large or too small to square; rescale or standardize it"
    )]
    Scale { column: usize },
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl LearnError {
    /// `value`, if it lies `above` the bound and is of a usable size.
    pub(crate) fn check(name: &'static str, value: f64, above: f64) -> Result<f64, Self> {
        if value > above && value < 1e100 {
            Ok(value)
        } else {
            Err(Self::Hyperparameter { name, value, above })
        }
    }
}
