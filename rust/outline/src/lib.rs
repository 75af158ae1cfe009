//! The outline language: one line of text for each node and edge of a causal model.
//!
//! ```
//! use causalith_base::Job;
//! use causalith_outline::{Description, Line};
//! use causalith_sampler::{Errors, Sampler};
//!
//! let lines = Line::numbered([("A", "normal(mu_=2, sigma_=1)"), ("B", "A^2 - 0.5A")]);
//! let job = Job::new(None);
//! let sampler = Sampler::new(Description::parse(&lines, true)?.model().clone(), &job)?;
//! let mut columns = [0.0; 2 * 100];
//! sampler.simulate(Errors::Seeded { seed: 1, first_row: 0 }, 100, &mut columns, &job)?;
//! assert_eq!(columns[100], columns[0] * columns[0] - 0.5 * columns[0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod description;
mod error;
mod names;
mod parse;

pub use description::{Description, Line};
pub use error::OutlineError;
