//! Edge lines.

use causalith_graph::NodeId;
use causalith_sampler::{EdgeFunction, Input};

use super::clause::{Settings, clauses, position_among};
use super::lexer::Tokens;
use crate::error::Fault;

const FUNCTIONS: [&str; 4] = ["identity", "sigmoid", "gaussian_rbf", "arctan"];
const HIGHEST_TAU: f64 = 1024.0;

pub(crate) fn edge(text: &str, parent: NodeId) -> Result<Input, Fault> {
    let mut tokens = Tokens::new(text)?;
    let word = tokens.word("an edge function, such as identity()")?;
    let name = FUNCTIONS[position_among(word, &FUNCTIONS)?];
    let settings = Settings::parse(&mut tokens, word, ["(", ")"])?;
    let function = function(name, &settings)?;
    let correction = clauses(&mut tokens)?.correction;
    if let Some(settings) = &correction {
        settings.values([])?;
    }
    Ok(Input { parent, standardize: correction.is_some(), function })
}

fn function(name: &str, settings: &Settings) -> Result<EdgeFunction, Fault> {
    const ALL_FOUR: [&str; 4] = ["alpha", "beta", "gamma", "tau"];
    let flipped = |gamma: f64| match gamma {
        0.0 | 1.0 => Ok(gamma == 1.0),
        _ => Fault::at(settings.offset, format!("gamma must be 0 or 1, not {gamma}")),
    };
    let power = |tau: f64, remainder: f64, parity: &str| {
        if (1.0..=HIGHEST_TAU).contains(&tau) && tau % 2.0 == remainder {
            return Ok(tau as u32);
        }
        Fault::at(
            settings.offset,
            format!("tau must be an {parity} number from 1 to {HIGHEST_TAU}, not {tau}"),
        )
    };
    Ok(match name {
        "sigmoid" => {
            let [alpha, beta, gamma, tau] = all_or_none(settings, ALL_FOUR, [2.0, 0.0, 0.0, 1.0])?;
            EdgeFunction::Sigmoid {
                alpha,
                beta,
                flipped: flipped(gamma)?,
                tau: power(tau, 1.0, "odd")?,
            }
        }
        "gaussian_rbf" => {
            let [alpha, beta, gamma, tau] = all_or_none(settings, ALL_FOUR, [1.0, 0.0, 0.0, 2.0])?;
            EdgeFunction::GaussianRbf {
                alpha,
                beta,
                flipped: flipped(gamma)?,
                tau: power(tau, 0.0, "even")?,
            }
        }
        "arctan" => {
            let [alpha, beta, gamma] =
                all_or_none(settings, ["alpha", "beta", "gamma"], [2.0, 0.0, 0.0])?;
            EdgeFunction::Arctan { alpha, beta, flipped: flipped(gamma)? }
        }
        _ => settings.values([]).map(|[]| EdgeFunction::Identity)?,
    })
}

fn all_or_none<const N: usize>(
    settings: &Settings,
    names: [&str; N],
    defaults: [f64; N],
) -> Result<[f64; N], Fault> {
    let values = settings.values(names)?;
    match values.iter().position(Option::is_none) {
        None => Ok(values.map(Option::unwrap_or_default)),
        Some(_) if settings.given.is_empty() => Ok(defaults),
        Some(missing) => Fault::at(
            settings.offset,
            format!("{} is missing; give every parameter or none", names[missing]),
        ),
    }
}
