//! Calls of functions and distributions.

use causalith_base::did_you_mean;
use causalith_base::math::{Binary, Unary};
use causalith_sampler::{Distribution, Expression, Noise};

use super::clause::position_among;
use super::expression::Parser;
use super::lexer::Token;
use crate::error::{Fault, shortened};

#[derive(Clone, Copy)]
enum Callee {
    Unary(Unary),
    /// `min` or `max`.
    Extreme(Binary),
    Constant,
    Distribution(Distribution),
}

fn callees() -> impl Iterator<Item = (&'static str, Callee)> {
    const FUNCTIONS: [(&str, Callee); 13] = [
        ("abs", Callee::Unary(Unary::Abs)),
        ("arctan", Callee::Unary(Unary::Atan)),
        ("cos", Callee::Unary(Unary::Cos)),
        ("exp", Callee::Unary(Unary::Exp)),
        ("expit", Callee::Unary(Unary::Expit)),
        ("log", Callee::Unary(Unary::Ln)),
        ("sin", Callee::Unary(Unary::Sin)),
        ("softplus", Callee::Unary(Unary::Softplus)),
        ("sqrt", Callee::Unary(Unary::Sqrt)),
        ("tanh", Callee::Unary(Unary::Tanh)),
        ("max", Callee::Extreme(Binary::Max)),
        ("min", Callee::Extreme(Binary::Min)),
        ("constant", Callee::Constant),
    ];
    let distributions =
        Distribution::ALL.map(|family| (family.name(), Callee::Distribution(family)));
    distributions.into_iter().chain(FUNCTIONS)
}

impl Parser<'_> {
    /// Parses what follows `word`, if that is a call.
    pub(super) fn call(&mut self, word: Token) -> Result<Option<Expression>, Fault> {
        let callee = callees().find(|&(name, _)| name == word.text);
        let Some((_, callee)) = callee.filter(|_| self.tokens.eat("(")) else { return Ok(None) };
        let value = match callee {
            Callee::Unary(function) => self.comparison()?.map(function),
            Callee::Extreme(function) => {
                let mut operands = vec![self.comparison()?];
                while operands.len() < 2 || self.tokens.peek().text == "," {
                    self.tokens.expect(",")?;
                    operands.push(self.comparison()?);
                }
                balanced(function, operands)
            }
            Callee::Constant => Expression::Number(self.tokens.signed_number()?),
            Callee::Distribution(distribution) => self.distribution(distribution, word.offset)?,
        };
        self.tokens.expect(")")?;
        Ok(Some(value))
    }

    /// A better reason than `unknown`, if the word that is no node looks like something else.
    pub(super) fn explain(&self, word: Token, unknown: String) -> String {
        let names = || callees().map(|(name, _)| name);
        let text = shortened(word.text);
        if names().any(|name| name == text) {
            format!("'{text}' needs its arguments in brackets")
        } else if self.tokens.peek().text == "(" {
            match did_you_mean(&text, names()).as_str() {
                "" => format!(
                    "unknown function or distribution '{text}'; there are {}",
                    names().collect::<Vec<_>>().join(", ")
                ),
                hint => format!("unknown function or distribution '{text}'{hint}"),
            }
        } else if self.tokens.peek().text == "=" {
            format!("expected ',' before '{text}'")
        } else {
            unknown
        }
    }

    fn distribution(
        &mut self,
        distribution: Distribution,
        offset: usize,
    ) -> Result<Expression, Fault> {
        if self
            .noise
            .replace(Noise { distribution, parameters: Vec::new(), correction: None })
            .is_some()
        {
            return Fault::at(
                offset,
                "a node has one distribution; give this one a node of its own",
            );
        }
        let names: Vec<&str> =
            distribution.parameters().iter().map(|parameter| parameter.name).collect();
        let mut given = vec![None; names.len()];
        if self.tokens.peek_ahead(1).text == ")" && self.tokens.eat("?") {
            given.fill(Some(Expression::Open));
        }
        while let Some(missing) = given.iter().position(Option::is_none) {
            if self.tokens.peek().text == ")" {
                return Fault::at(
                    self.tokens.peek().offset,
                    format!("{} needs {}", distribution.name(), names[missing]),
                );
            }
            if given.iter().any(Option::is_some) {
                self.tokens.expect(",")?;
            }
            if self.tokens.peek_ahead(1).text != "=" {
                return self
                    .tokens
                    .unexpected(&format!("a named parameter, as in {}=1", names[missing]));
            }
            let name = self.tokens.advance();
            self.tokens.advance();
            let place = &mut given[position_among(name, &names)?];
            if place.replace(self.comparison()?).is_some() {
                return Fault::at(name.offset, format!("{} is given twice", name.text));
            }
        }
        let parameters = given.into_iter().flatten().collect();
        self.noise = Some(Noise { distribution, parameters, correction: None });
        Ok(Expression::Noise)
    }
}

/// A tree of logarithmic depth, so that any number of operands is safe.
fn balanced(function: Binary, mut operands: Vec<Expression>) -> Expression {
    if operands.len() == 1 {
        return operands.remove(0);
    }
    let second_half = operands.split_off(operands.len() / 2);
    balanced(function, operands).combine(function, balanced(function, second_half))
}
