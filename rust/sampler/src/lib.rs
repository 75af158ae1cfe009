//! Structural causal models and the one ancestral sampler.
//!
//! A [`Model`] holds a [`Node`] per variable. [`Sampler::new`] solves its corrections and compiles
//! it to a flat program of vector operations, which runs over blocks of rows on all threads.

mod calibration;
mod correction;
mod distribution;
mod edge_function;
mod error;
mod expression;
mod model;
mod program;
mod sampler;

pub use correction::{Correction, Fitted, Standardization};
pub use distribution::{Distribution, Parameter, Range};
pub use edge_function::EdgeFunction;
pub use error::SampleError;
pub use expression::Expression;
pub use model::{Input, Kernel, Mechanism, Model, Node, Noise};
pub use sampler::{Errors, Sampler};
