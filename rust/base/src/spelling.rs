//! Hints for misspelt names.

/// The end of an error message that offers the nearest valid name, or nothing if none is near.
pub fn did_you_mean<'a>(typed: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    const LONGEST: usize = 200;
    if typed.len() > LONGEST {
        return String::new();
    }
    let typed = typed.to_lowercase();
    let allowed = typed.chars().count().div_ceil(3);
    valid
        .into_iter()
        .filter(|name| name.len() <= LONGEST)
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
        .filter(|&(distance, name)| distance <= allowed && distance < name.chars().count())
        .min_by_key(|&(distance, _)| distance)
        .map_or_else(String::new, |(_, name)| format!("; did you mean '{name}'?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offers_only_a_near_name() {
        assert_eq!(did_you_mean("nromal", ["poisson", "normal"]), "; did you mean 'normal'?");
        assert_eq!(did_you_mean("a", ["B", "A"]), "; did you mean 'A'?");
        assert_eq!(did_you_mean("C", ["A", "B"]), "");
        assert_eq!(did_you_mean("weibull", ["poisson", "normal"]), "");
    }
}
