//! What every engine shares: seeded streams, vector maths, counting, threads and cancellation.

pub mod counting;
mod job;
pub mod math;
pub mod simd;
mod spelling;
mod stream;

pub use job::{Cancelled, Job, Progress};
pub use spelling::did_you_mean;
pub use stream::{Generator, Stream};
