//! The grammar of a line's text.
//!
//! ```text
//! node       = comparison clause*
//! edge       = word "(" settings ")" clause*
//! clause     = "," ("correction" "[" settings "]" | "tags" "[" word ("," word)* "]")
//! comparison = sum (("<" | "<=" | ">" | ">=" | "==" | "!=") sum)?
//! sum        = product (("+" | "-") product)*
//! product    = signed (("*" | "/") signed | power)*
//! signed     = ("+" | "-")* power
//! power      = atom (("^" | "**") signed)?
//! atom       = number | "?" | names | word "(" arguments ")" | "(" comparison ")"
//! ```

mod call;
mod clause;
mod edge;
mod expression;
mod lexer;
mod scope;

use causalith_sampler::{Mechanism, Node};

use crate::error::Fault;
use expression::Parser;
use lexer::Tokens;

pub(crate) use edge::edge;
pub(crate) use scope::Scope;

pub(crate) fn node(text: &str, scope: Scope) -> Result<Node, Fault> {
    let mut parser = Parser::new(Tokens::new(text)?, scope);
    let value = parser.comparison()?;
    let Parser { mut tokens, scope, mut noise, .. } = parser;
    let clauses = clause::clauses(&mut tokens)?;
    if let Some(settings) = clauses.correction {
        let Some(noise) =
            noise.as_mut().filter(|noise| noise.distribution.corrected_parameter().is_some())
        else {
            return Fault::at(
                settings.offset,
                "a correction needs a distribution with a bounded parameter, and this line has none",
            );
        };
        noise.correction = Some(clause::node_correction(&settings)?);
    }
    Ok(Node {
        name: scope.name().to_owned(),
        inputs: scope.into_inputs(),
        mechanism: Mechanism::Formula { value, noise },
        hidden: clauses.tags.contains(&"D"),
    })
}
