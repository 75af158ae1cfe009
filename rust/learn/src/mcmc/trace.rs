//! The course of the chains.

use causalith_graph::Edge;
use rustc_hash::FxHashSet;

use super::Settings;
use super::chain::Draw;
use super::window::Window;
use crate::TracePoint;

/// The points that a warm-up epoch leaves, for each chain.
const TRACE_POINTS: usize = 16;

/// The draws of a window as points; of a warm-up window, only a few.
pub(super) fn trace_of(window: &Window, warm_up: bool, settings: &Settings) -> Vec<TracePoint> {
    let pair = |&(a, b): &Edge| (a.min(b), a.max(b));
    let reference: Option<FxHashSet<Edge>> =
        settings.reference.as_ref().map(|edges| edges.iter().map(pair).collect());
    let point = |(draw, index): (&Draw, usize)| {
        let distance = reference.as_ref().map_or(0, |reference| {
            let shared = draw.edges.iter().filter(|edge| reference.contains(&pair(edge))).count();
            draw.edges.len() + reference.len() - 2 * shared
        });
        let (chain, edges) = ((index % settings.chains) as u32, draw.edges.len() as u32);
        TracePoint {
            step: draw.step,
            chain,
            log_weight: draw.log_weight,
            edges,
            distance: distance as u32,
            warm_up,
        }
    };
    let each = if warm_up { TRACE_POINTS } else { window.draws[0].len() };
    window.thinned_draws(each * settings.chains).zip(0..).map(point).collect()
}
