//! Directed acyclic graphs over numbered nodes: order, equivalence classes, comparison and
//! random graphs.
//!
//! ```
//! use causalith_graph::Dag;
//!
//! let dag = Dag::new(3, [(0, 2), (1, 2)])?;
//! assert_eq!(dag.parents(2), [0, 1]);
//! assert!(dag.cpdag().undirected.is_empty());
//! # Ok::<(), causalith_graph::Cycle>(())
//! ```

mod compare;
mod cpdag;
mod dag;
mod random;

pub use compare::{Agreement, compare};
pub use cpdag::Pdag;
pub use dag::{Cycle, Dag, Edge, NodeId};
pub use random::{Density, Kind, RandomDag, RandomDagError};
