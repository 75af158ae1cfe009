//! One blocked step against its exact conditional.

use causalith_base::{Job, Stream};

use super::*;
use crate::mcmc::state::Tally;
use crate::score::Score;
use crate::testing::{reference_json, reference_score};
use crate::{Limits, Prior, Target};

fn node(name: &str) -> NodeId {
    NodeId::from(name.as_bytes()[0] - b'A')
}

fn nodes(names: &serde_json::Value) -> Vec<NodeId> {
    names.as_array().unwrap().iter().map(|name| node(name.as_str().unwrap())).collect()
}

#[test]
fn a_step_matches_the_reference_conditionals() {
    const STEPS: usize = 20_000;
    let Some(reference) = reference_json("block_conditionals.json") else { return };
    let current = ["A", "B", "C", "D", "E"].map(|name| nodes(&reference["current_parents"][name]));
    let [scored, flat] = [reference_score("gaussian"), Score::flat(5)].map(|score| {
        let target = Target::new(score, Prior::Uniform, Limits::default());
        (Tables::new(&target, &Job::new(Some(1)), &|| false).unwrap().unwrap(), target)
    });
    for case in reference["cases"].as_array().unwrap() {
        let [(mut moves, log_total), (_, log_count)] = [&scored, &flat].map(|(tables, target)| {
            let (mut scorer, block) = (Scorer::new(target), nodes(&case["block"]));
            let state = State::new(current.to_vec(), Tally::default(), &mut scorer);
            let mut moves = BlockMoves::new(
                state,
                Stream::new(1, "test", "").generator(0),
                scorer,
                tables,
                block.len(),
            );
            moves.block = block;
            let log_total = moves.weigh_shapes() + moves.weights.iter().sum::<f64>().ln();
            (moves, log_total)
        });
        assert!((log_total - case["log_normaliser"].as_f64().unwrap()).abs() < 1e-8);
        assert!((log_count.exp() - case["n_completions"].as_f64().unwrap()).abs() < 1e-8);

        // The conditional ignores the block's own parents, so successive steps are independent.
        let step = |_| {
            moves.redraw_block();
            moves.state.parents.clone()
        };
        let draws: Vec<_> = (0..STEPS).map(step).collect();
        for (edge, expected) in case["edge_prob"].as_object().unwrap() {
            let ((parent, child), p) = (edge.split_once("->").unwrap(), expected.as_f64().unwrap());
            let count = draws
                .iter()
                .filter(|parents| parents[node(child) as usize].contains(&node(parent)))
                .count();
            let allowed = 4.5 * (STEPS as f64 * p * (1.0 - p)).sqrt() + 1.0;
            assert!(
                (count as f64 - STEPS as f64 * p).abs() < allowed,
                "{edge} in {}",
                case["block"]
            );
        }
    }
}

#[test]
fn all_dags_on_a_block_are_listed() {
    assert_eq!([1, 2, 3, 4].map(|size| shapes(size).len()), [1, 3, 25, 543]);
}
