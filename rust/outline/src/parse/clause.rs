//! What may follow a definition, and lists of `name=number`.

use causalith_base::did_you_mean;
use causalith_sampler::Correction;

use super::lexer::{Kind, Token, Tokens};
use crate::error::{Fault, shortened};

#[derive(Default)]
pub(super) struct Clauses<'a> {
    pub(super) correction: Option<Settings<'a>>,
    pub(super) tags: Vec<&'a str>,
}

/// A list of `name=number`, and the offset of the word it belongs to.
pub(super) struct Settings<'a> {
    pub(super) offset: usize,
    pub(super) given: Vec<(Token<'a>, f64)>,
}

impl<'a> Settings<'a> {
    /// Parses the list that follows `owner`, with its brackets.
    pub(super) fn parse(
        tokens: &mut Tokens<'a>,
        owner: Token,
        [open, close]: [&str; 2],
    ) -> Result<Self, Fault> {
        tokens.expect(open)?;
        let mut given = Vec::new();
        while !tokens.eat(close) {
            if !given.is_empty() && !tokens.eat(",") {
                return tokens.unexpected(&format!("',' or '{close}'"));
            }
            let name = tokens.word("name=number")?;
            tokens.expect("=")?;
            given.push((name, tokens.signed_number()?));
        }
        Ok(Self { offset: owner.offset, given })
    }

    /// The value given for each of `names`.
    pub(super) fn values<const N: usize>(
        &self,
        names: [&str; N],
    ) -> Result<[Option<f64>; N], Fault> {
        let mut values = [None; N];
        for &(name, value) in &self.given {
            if values[position_among(name, &names)?].replace(value).is_some() {
                return Fault::at(name.offset, format!("{} is given twice", name.text));
            }
        }
        Ok(values)
    }
}

/// Which of `valid` the word is.
pub(super) fn position_among(word: Token, valid: &[&str]) -> Result<usize, Fault> {
    valid.iter().position(|&name| name == word.text).ok_or_else(|| {
        let wanted = if valid.is_empty() { "nothing here".into() } else { valid.join(" or ") };
        let hint = did_you_mean(word.text, valid.iter().copied());
        Fault {
            offset: word.offset,
            reason: format!("expected {wanted}, found '{}'{hint}", shortened(word.text)),
        }
    })
}

/// Parses the rest of the line.
pub(super) fn clauses<'a>(tokens: &mut Tokens<'a>) -> Result<Clauses<'a>, Fault> {
    let mut clauses = Clauses::default();
    while tokens.peek().kind != Kind::End {
        if !tokens.eat(",") {
            return tokens.unexpected("an operator, ',' or the end of the line");
        }
        let word = tokens.word("correction[...] or tags[...]")?;
        let repeated = if position_among(word, &["correction", "tags"])? == 0 {
            clauses.correction.replace(Settings::parse(tokens, word, ["[", "]"])?).is_some()
        } else {
            !std::mem::replace(&mut clauses.tags, tags(tokens)?).is_empty()
        };
        if repeated {
            return Fault::at(word.offset, format!("{} is given twice", word.text));
        }
    }
    Ok(clauses)
}

fn tags<'a>(tokens: &mut Tokens<'a>) -> Result<Vec<&'a str>, Fault> {
    tokens.expect("[")?;
    let mut tags = vec![tokens.word("a tag")?.text];
    while tokens.eat(",") {
        tags.push(tokens.word("a tag")?.text);
    }
    tokens.expect("]")?;
    Ok(tags)
}

pub(super) fn node_correction(settings: &Settings) -> Result<Correction, Fault> {
    let [lower, upper, target_mean] = settings.values(["lower", "upper", "target_mean"])?;
    let (lower, upper) = (lower.unwrap_or(0.0), upper.unwrap_or(1.0));
    if lower >= upper || (upper - lower).is_infinite() {
        return Fault::at(
            settings.offset,
            format!("lower={lower:?} must be below upper={upper:?}, by a finite amount"),
        );
    }
    if let Some(target) = target_mean.filter(|&target| target <= lower || target >= upper) {
        let reason = format!(
            "target_mean={target:?} must lie strictly between lower={lower:?} and upper={upper:?}"
        );
        return Fault::at(settings.offset, reason);
    }
    Ok(Correction { lower, upper, target_mean })
}
