//! Split R-hat and effective sample size of one quantity.

/// Both, from chains of equal length, if these are long enough to be split.
pub(super) fn r_hat_and_effective_size(chains: &[Vec<f64>]) -> Option<(f64, f64)> {
    let length = chains[0].len() / 2;
    if length < 4 {
        return None;
    }
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let halves = chains.iter().flat_map(|chain| [&chain[..length], &chain[chain.len() - length..]]);
    let means: Vec<f64> = halves.clone().map(mean).collect();
    let centred: Vec<Vec<f64>> =
        halves.zip(&means).map(|(half, mean)| half.iter().map(|x| x - mean).collect()).collect();
    let (n, m) = (length as f64, means.len() as f64);
    let covariance = |lag: usize| {
        let products =
            |half: &Vec<f64>| half.iter().zip(&half[lag..]).map(|(a, b)| a * b).sum::<f64>();
        centred.iter().map(products).sum::<f64>() / (n * m)
    };
    let grand = mean(&means);
    let between = means.iter().map(|mean| (mean - grand) * (mean - grand)).sum::<f64>() / (m - 1.0);
    let (within, pooled) = (covariance(0) * n / (n - 1.0), covariance(0) + between);
    // Equivalent graphs differ by rounding alone, which says nothing about mixing.
    if pooled < 1e-8 {
        return Some((1.0, n * m));
    }

    // Geyer's rule: sum pairs of autocorrelations while they stay positive, never letting them rise.
    let correlation =
        |lag: usize| if lag == 0 { 1.0 } else { 1.0 - (within - covariance(lag)) / pooled };
    let (mut time, mut ceiling) = (-1.0, f64::INFINITY);
    for lag in (0..length.min(2000) - 1).step_by(2) {
        ceiling = ceiling.min(correlation(lag) + correlation(lag + 1));
        if ceiling <= 0.0 {
            break;
        }
        time += 2.0 * ceiling;
    }
    Some(((pooled / within.max(1e-12)).sqrt(), n * m / time.max(1.0)))
}

#[cfg(test)]
mod tests {
    use causalith_base::Stream;
    use rand::RngExt;

    use super::*;

    fn autoregressive(correlation: f64, shift: f64) -> Vec<Vec<f64>> {
        let chain = |index: u64| {
            let mut rng = Stream::new(1, "test", "").generator(index);
            let step = |x: &f64| Some(correlation * x + rng.random::<f64>() - 0.5);
            std::iter::successors(Some(0.0), step)
                .take(20_000)
                .map(|x| x + shift * index as f64)
                .collect()
        };
        (0..4).map(chain).collect()
    }

    #[test]
    fn the_effective_size_of_an_autoregression_is_known() {
        for correlation in [0.0, 0.5, 0.9] {
            let (r_hat, size) =
                r_hat_and_effective_size(&autoregressive(correlation, 0.0)).unwrap();
            let expected = 80_000.0 * (1.0 - correlation) / (1.0 + correlation);
            assert!(r_hat < 1.005 && (size / expected - 1.0).abs() < 0.1, "{r_hat} {size}");
        }
    }

    #[test]
    fn chains_that_sit_apart_are_caught() {
        // Variance 1/12 within halves, and 0.04 · 10/7 between them.
        let (r_hat, size) = r_hat_and_effective_size(&autoregressive(0.0, 0.2)).unwrap();
        assert!((r_hat - (1.0 + 12.0 * 0.04 * 10.0 / 7.0f64).sqrt()).abs() < 0.01 && size < 100.0);
    }
}
