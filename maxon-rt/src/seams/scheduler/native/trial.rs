//! Finds out whether fewer workers get as much done, by trying both ways in turn and keeping the better for a spell.
//!
//! The work is *spread* while all workers share it, and *gathered* while some stand aside. A [`Trial`] only decides:
//! it is given readings, and knows nothing of threads.

/// The fewer workers are preferred unless they get less than this share of the rate, since they leave processors free.
const MARGIN: f64 = 0.9;
/// The first window after gathering is spent on moving data between caches, so this share is enough to get a second.
const SETTLING_MARGIN: f64 = 0.25;

/// The scale on which a trial is held. Times are in nanoseconds.
pub struct Terms {
    /// The least time over which a rate is taken.
    pub window: u64,
    /// With less work in a microsecond, it is never gathered.
    pub least_rate: f64,
    /// How long the better way is kept before the other is tried again. It doubles while the answer stays the same.
    pub shortest_spell: u64,
    pub longest_spell: u64,
}

impl Terms {
    fn spell(&self, streak: u32) -> u64 {
        (self.shortest_spell << streak.min(16)).min(self.longest_spell)
    }
}

/// How much the whole program had done at some time.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub nanos: u64,
    pub work: u64,
}

/// When to gather and when to spread.
#[derive(Default)]
pub struct Trial {
    /// Where the present window began.
    start: Option<Reading>,
    spread_rate: f64,
    /// When the present way is next compared with the other.
    until: u64,
    /// Whether the present window is the first of a gathered spell.
    is_settling: bool,
    /// Whether the fewer workers have kept up for a window of the present spell.
    has_kept_up: bool,
    /// How many comparisons in a row gathering has won, and lost.
    wins: u32,
    losses: u32,
}

impl Trial {
    /// The work a microsecond in the window that `now` ends, which also begins the next. `None` if it is too soon.
    fn rate(&mut self, terms: &Terms, now: Reading) -> Option<f64> {
        let start = *self.start.get_or_insert(now);
        let nanos = Some(now.nanos.saturating_sub(start.nanos)).filter(|&nanos| nanos >= terms.window)?;
        self.start = Some(now);
        Some(now.work.saturating_sub(start.work) as f64 * 1e3 / nanos as f64)
    }

    /// Whether a reading at this time would be of any use.
    pub fn is_due(&self, terms: &Terms, nanos: u64) -> bool {
        self.start.is_none_or(|start| nanos.saturating_sub(start.nanos) >= terms.window)
    }

    /// To be asked while the work is spread. `is_worth_trying` has the last word.
    pub fn should_gather(&mut self, terms: &Terms, now: Reading, is_worth_trying: impl FnOnce() -> bool) -> bool {
        let rate = self.rate(terms, now);
        let is_open = |&rate: &f64| rate >= terms.least_rate && now.nanos >= self.until;
        let Some(rate) = rate.filter(|rate| is_open(rate) && is_worth_trying()) else { return false };
        (self.spread_rate, self.until, self.has_kept_up) = (rate, now.nanos + terms.spell(self.wins + 1), false);
        self.is_settling = true;
        true
    }

    /// To be asked while it is gathered.
    pub fn should_spread(&mut self, terms: &Terms, now: Reading) -> bool {
        let Some(rate) = self.rate(terms, now) else { return false };
        let keeps_up = rate >= self.spread_rate * MARGIN;
        self.has_kept_up |= keeps_up;
        let may_settle = std::mem::take(&mut self.is_settling) && rate >= self.spread_rate * SETTLING_MARGIN;
        let is_over = !(keeps_up || may_settle) || now.nanos >= self.until;
        if is_over {
            self.spread(terms, now);
        }
        is_over
    }

    /// Ends a gathered spell, whatever the rate.
    pub fn spread(&mut self, terms: &Terms, now: Reading) {
        (self.wins, self.losses, self.until) = match self.has_kept_up {
            true => (self.wins.saturating_add(1).min(16), 0, 0),
            false => (0, self.losses.saturating_add(1), now.nanos + terms.spell(self.losses) / 2),
        };
        self.start = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TERMS: Terms =
        Terms { window: 500_000, least_rate: 2.0, shortest_spell: 4_000_000, longest_spell: 64_000_000 };

    /// The share of a second for which a program is gathered, if it handles so many messages a microsecond each way.
    fn share_gathered(spread: impl Fn(u64) -> u64, gathered: impl Fn(u64) -> u64) -> f64 {
        let (mut trial, mut now, mut is_on, mut steps) = (Trial::default(), Reading::default(), false, 0);
        for step in 0..10_000 {
            now.nanos += 100_000;
            now.work += 100 * if is_on { gathered(step) } else { spread(step) };
            steps += u32::from(is_on);
            is_on = if is_on { !trial.should_spread(&TERMS, now) } else { trial.should_gather(&TERMS, now, || true) };
        }
        f64::from(steps) / 10_000.0
    }

    #[test]
    fn the_faster_way_gets_nearly_all_of_the_time() {
        assert!(share_gathered(|_| 15, |_| 40) > 0.97);
        assert!(share_gathered(|_| 75, |_| 40) < 0.04);
    }

    /// For how many windows one worker is kept, if it handles so many messages a microsecond in each, and two had 8.
    fn windows_kept(rates: &[u64]) -> usize {
        let (mut trial, mut now) = (Trial::default(), Reading::default());
        let mut after = |rate: u64| {
            now = Reading { nanos: now.nanos + TERMS.window, work: now.work + rate * TERMS.window / 1000 };
            now
        };
        assert!(!trial.should_gather(&TERMS, after(8), || true) && trial.should_gather(&TERMS, after(8), || true));
        rates.iter().take_while(|&&rate| !trial.should_spread(&TERMS, after(rate))).count()
    }

    #[test]
    fn one_worker_may_start_slowly_but_must_then_keep_up() {
        assert_eq!(windows_kept(&[3, 15, 15]), 3);
        assert_eq!(windows_kept(&[3, 3, 15]), 1);
        assert_eq!(windows_kept(&[15, 3, 15]), 1);
        assert_eq!(windows_kept(&[0, 15, 15]), 0);
    }

    #[test]
    fn a_program_with_few_messages_is_never_gathered() {
        assert_eq!(share_gathered(|_| 1, |_| 1), 0.0);
    }

    #[test]
    fn a_change_in_the_program_is_followed() {
        let share = share_gathered(|_| 15, |step| if step < 5000 { 40 } else { 0 });
        assert!((0.47..0.53).contains(&share), "{share}");
    }
}
