//! The schedule of a run, and the rule that ends it.

use std::time::Instant;

use causalith_base::{Job, Stream};

use super::Settings;
use super::chain::{Chain, Round};
use super::moves::Heat;
use super::state::edges_of;
use super::tuning::Tuning;
use super::window::Window;
use crate::{Posterior, Target};

/// An epoch is judged from this many batches on, and ends at the latest after twice as many.
const FEWEST_BATCHES: usize = 8;
const LONGEST_ROUND: u64 = 1 << 21;
const HEAT_STAGES: u64 = 12;

pub(super) struct Run<'a> {
    target: &'a mut Target,
    settings: &'a Settings,
    job: &'a Job,
    deadline: Option<Instant>,
    chains: Vec<Chain>,
    tuning: Tuning,
    /// Of each chain.
    steps: u64,
    /// The longest window so far.
    kept: Option<Window>,
    converged: bool,
}

/// The job was cancelled, or the time is up.
struct Stopped;

impl<'a> Run<'a> {
    pub(super) fn new(target: &'a mut Target, settings: &'a Settings, job: &'a Job) -> Self {
        let deadline = settings.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let (nodes, stream) = (target.nodes(), Stream::new(settings.seed, "chains", ""));
        let chain = |index| Chain::new(vec![Vec::new(); nodes], stream.generator(index));
        let chains = (0..settings.chains as u64).map(chain).collect();
        let tuning = Tuning::new(nodes, &[], job);
        Self {
            target,
            settings,
            job,
            deadline,
            chains,
            tuning,
            steps: 0,
            kept: None,
            converged: false,
        }
    }

    pub(super) fn complete(mut self) -> Posterior {
        let finished = self.anneal().and_then(|()| self.sample()).is_ok();
        let window = self.kept.take().unwrap_or_else(|| self.current_graphs());
        let steps = self.steps;
        if finished {
            let _ = self.cool();
        }
        let best = self.chains.iter().map(|chain| &chain.best);
        let best =
            best.max_by(|a, b| a.log_weight.total_cmp(&b.log_weight)).expect("there is a chain");
        Posterior {
            edges: window.sorted_estimates(),
            draws: thinned(window.draws, self.settings.draws),
            best: edges_of(&best.parents).collect(),
            best_log_weight: best.log_weight,
            converged: self.converged,
            steps,
        }
    }

    fn nodes(&self) -> u64 {
        self.target.nodes() as u64
    }

    /// Lets the likelihood in by degrees, from the empty graph.
    fn anneal(&mut self) -> Result<(), Stopped> {
        let usual = self.nodes() * (500 + 20 * self.nodes());
        let steps = self.settings.steps.map_or(usual, |steps| usual.min(steps / 12));
        (0..HEAT_STAGES).try_for_each(|stage| {
            let likelihood = libm::pow(0.1, 1.0 - stage as f64 / HEAT_STAGES as f64);
            self.advance(steps / HEAT_STAGES, Heat { likelihood, prior: 1.0 }, 0)
        })?;
        self.chains.iter_mut().for_each(|chain| chain.tally.clear());
        Ok(())
    }

    fn sample(&mut self) -> Result<(), Stopped> {
        let budget = 100_000_000 + 500_000 * self.nodes();
        let mut batch_steps = 100 * self.nodes();
        for epoch in 0.. {
            let after = self.steps + batch_steps * FEWEST_BATCHES as u64;
            match self.settings.steps {
                Some(steps) if after > steps / 5 => return self.last_epoch(steps - self.steps),
                None if after > budget / 2 => {
                    return self.last_epoch(budget.saturating_sub(self.steps).max(budget / 2));
                }
                fixed => self.epoch(batch_steps, FEWEST_BATCHES, fixed.is_none() && epoch >= 2)?,
            }
            if self.converged {
                break;
            }
            let window = self.kept.as_ref().expect("an epoch has ended");
            self.tuning = Tuning::new(self.target.nodes(), &window.sorted_estimates(), self.job);
            batch_steps *= 2;
        }
        Ok(())
    }

    fn last_epoch(&mut self, steps: u64) -> Result<(), Stopped> {
        let batches = steps.min(2 * FEWEST_BATCHES as u64);
        self.advance(steps % batches, Heat::POSTERIOR, 0)?;
        self.chains.iter_mut().for_each(|chain| chain.tally.clear());
        self.epoch(steps / batches, batches as usize, false)?;
        self.converged = self.kept.as_ref().is_some_and(|window| self.shortfall(window) <= 1.0);
        Ok(())
    }

    /// Runs `batches` batches. If the epoch `may_end` the run, it goes on while that is in reach.
    fn epoch(&mut self, batch_steps: u64, batches: usize, may_end: bool) -> Result<(), Stopped> {
        let mut window = Window::new(self.chains.len(), batch_steps);
        let draws = self.settings.draws.div_ceil(self.chains.len() * batches) as u64;
        let outcome = loop {
            if let Err(stopped) = self.advance(batch_steps, Heat::POSTERIOR, draws) {
                break Err(stopped);
            }
            window.add_batch(&mut self.chains);
            if window.batches >= batches {
                let shortfall = self.shortfall(&window);
                self.converged = may_end && shortfall <= 1.0;
                let in_reach =
                    shortfall * shortfall * window.batches as f64 <= 3.0 * batches as f64;
                if self.converged || !may_end || !in_reach {
                    break Ok(());
                }
            }
        };
        if window.batches > 0
            && (outcome.is_ok() || window.steps() >= self.kept.as_ref().map_or(0, Window::steps))
        {
            self.kept = Some(window);
        }
        outcome
    }

    /// By what factor the worst edge's error exceeds what the tolerance allows.
    fn shortfall(&self, window: &Window) -> f64 {
        let error = window.estimates().map(|estimate| estimate.mc_error).fold(0.0, f64::max);
        self.job.report(|progress| progress.note = format!("largest error {error:.3}"));
        let too_short = window.batches < FEWEST_BATCHES || window.steps() < 1000 * self.nodes();
        if too_short {
            f64::INFINITY
        } else {
            error * Posterior::ERRORS_PER_TOLERANCE / self.settings.tolerance
        }
    }

    /// Searches on from each chain's best graph, ever more greedily.
    fn cool(&mut self) -> Result<(), Stopped> {
        let steps = self.steps / 50 / HEAT_STAGES;
        self.chains.iter_mut().for_each(|chain| chain.parents.clone_from(&chain.best.parents));
        (1..=HEAT_STAGES).try_for_each(|stage| {
            let power =
                libm::pow(30.0, (stage * stage) as f64 / (HEAT_STAGES * HEAT_STAGES) as f64);
            self.advance(steps, Heat { likelihood: power, prior: power }, 0)
        })
    }

    fn advance(&mut self, steps: u64, heat: Heat, draws: u64) -> Result<(), Stopped> {
        let (job, deadline) = (self.job, self.deadline);
        let must_stop =
            || job.check().is_err() || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let rounds = steps.div_ceil(LONGEST_ROUND);
        let share = |total: u64, round: u64| total / rounds + u64::from(round < total % rounds);
        for index in 0..rounds {
            self.target.cache.grow_if_crowded();
            let round = Round {
                target: self.target,
                tuning: &self.tuning,
                moves: self.settings.moves,
                heat,
                steps: share(steps, index),
                draws: share(draws, index),
                must_stop: &must_stop,
            };
            if job.map(&mut self.chains, |chain| chain.advance(&round)).contains(&false) {
                return Err(Stopped);
            }
            self.steps += round.steps;
            job.report(|progress| progress.done = self.steps);
        }
        Ok(())
    }

    /// All there is to show of a run that was stopped before its first batch.
    fn current_graphs(&mut self) -> Window {
        for chain in &mut self.chains {
            chain.tally = edges_of(&chain.parents).map(|edge| (edge, 1)).collect();
            chain.draws = vec![edges_of(&chain.parents).collect()];
        }
        let mut window = Window::new(self.chains.len(), 1);
        window.add_batch(&mut self.chains);
        window
    }
}

/// At most `count` of `items`, evenly spaced.
fn thinned<T>(items: Vec<T>, count: usize) -> Vec<T> {
    let total = items.len();
    let kept = items
        .into_iter()
        .enumerate()
        .filter(|(index, _)| (index + 1) * count / total > index * count / total);
    kept.map(|(_, item)| item).collect()
}
