//! Searches for graphs of high weight. They show chains where to start and where to jump to, and
//! never limit where a chain may go.

mod candidates;
mod family;
mod graft;
mod order;
mod rivals;

pub(crate) use candidates::Candidates;
pub(crate) use graft::{Region, graft, regions};
pub(crate) use order::{search_orders, wander};
pub(crate) use rivals::Rivals;

/// Says whether long work must end now.
pub(crate) type MustStop<'a> = &'a (dyn Fn() -> bool + Sync);
