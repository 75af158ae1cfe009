//! Weighted draws in one look-up.

use serde::{Deserialize, Serialize};

/// Items, each repeated about in proportion to its weight.
#[derive(Clone, Deserialize, Serialize)]
pub(in crate::mcmc) struct Urn<T>(pub(super) Vec<T>);

impl<T: Copy> Urn<T> {
    /// `size` slots, shared out by running sum, so that no rounding error builds up.
    pub(super) fn new(weighted: &[(T, f64)], size: usize) -> Self {
        let scale = size as f64 / weighted.iter().map(|entry| entry.1).sum::<f64>();
        let (mut slots, mut filled) = (Vec::with_capacity(size), 0.5);
        for &(item, weight) in weighted {
            filled += weight * scale;
            slots.resize(filled as usize, item);
        }
        Self(slots)
    }

    /// `None` if the urn is empty.
    #[inline(always)]
    pub(in crate::mcmc) fn draw(&self, bits: u32) -> Option<T> {
        self.0.get(((u64::from(bits) * self.0.len() as u64) >> 32) as usize).copied()
    }
}
