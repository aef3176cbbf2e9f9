//! Prints each case as it is measured, and then the summaries. A ratio is taken within a round, and is the peer's cost
//! over Maxon's: above 1, Maxon is ahead.

use std::collections::BTreeMap;

use crate::build::Contender;
use crate::measure::Sample;
use crate::workload::{Case, Measure, Workload};

#[derive(Default)]
pub struct Report {
    /// By group and contender, Maxon's median ratios to that contender.
    groups: BTreeMap<(&'static str, &'static str), Vec<f64>>,
    /// By case, Maxon's median time on one processor.
    alone: BTreeMap<String, f64>,
}

impl Report {
    pub fn case(&mut self, workload: &Workload, case: &Case, contenders: &[Contender], samples: &[Vec<Sample>]) {
        let cost = Spread::of(samples[0].iter().map(|sample| sample.cost)).median;
        let scaling = match self.alone.get(&case.label) {
            Some(alone) if workload.measure == Measure::Time => {
                format!(", {:.2}x as fast as on 1", alone / cost)
            }
            _ => String::new(),
        };
        if case.processors == 1 {
            self.alone.insert(case.label.clone(), cost);
        }
        println!("{} on {} processor(s){scaling}", case.label, case.processors);
        let ours = contenders.iter().zip(samples).filter(|(it, _)| it.is_maxon);
        let ours: Vec<_> = ours.take(if workload.is_kernel() { 1 } else { usize::MAX }).collect();
        for (contender, theirs) in contenders.iter().zip(samples) {
            let mut line = format!("  {:<13}{}", contender.name, figures(case, contender, theirs));
            if case.measure != Measure::Idle && ours.iter().all(|(it, _)| it.name != contender.name) {
                for (maxon, own) in &ours {
                    let ratio = Spread::of(theirs.iter().zip(*own).map(|(theirs, own)| theirs.cost / own.cost));
                    line +=
                        &format!("   {} {:5.2}x ({:.2} to {:.2})", maxon.name, ratio.median, ratio.least, ratio.most);
                    if let Some(group) = workload.group() {
                        self.groups.entry((group, contender.name)).or_default().push(ratio.median);
                    }
                }
            }
            println!("{line}");
        }
    }

    pub fn summary(&self) {
        for ((group, name), ratios) in &self.groups {
            let (mean, worst) = (geometric_mean(ratios), Spread::of(ratios.iter().copied()).least);
            println!(
                "{group}, {} cases, against {name}: Maxon {mean:.2}x by geometric mean, {worst:.2}x at least",
                ratios.len()
            );
        }
    }
}

fn figures(case: &Case, contender: &Contender, samples: &[Sample]) -> String {
    let cost = Spread::of(samples.iter().map(|sample| sample.cost)).median;
    match case.measure {
        Measure::Time | Measure::Reported => format!("{:9.1} ms", cost * 1e3),
        Measure::Memory => {
            format!("{cost:9.0} bytes each, {:6.1} MB in all", cost * case.argument.unwrap_or(1) as f64 / 1e6)
        }
        Measure::Idle => format!("{:9.3}% of a processor", cost * 100.0),
        Measure::Startup => {
            let size = contender.program.metadata().map_or(0, |file| file.len());
            format!("{:9.0} us {:6} KB", cost * 1e6, size / 1000)
        }
        Measure::Echo | Measure::Http | Measure::LightHttp | Measure::Https => {
            let tail = Spread::of(samples.iter().filter_map(|sample| sample.tail)).median;
            format!("{:9.0} a second, p99 {:6.0} us", 1.0 / cost, tail * 1e6)
        }
    }
}

pub struct Spread {
    pub least: f64,
    pub median: f64,
    pub most: f64,
}

impl Spread {
    /// Of at least one value.
    pub fn of(values: impl Iterator<Item = f64>) -> Spread {
        let mut values: Vec<f64> = values.collect();
        values.sort_by(f64::total_cmp);
        let last = values.len() - 1;
        Spread { least: values[0], median: values[last / 2].midpoint(values[last.div_ceil(2)]), most: values[last] }
    }
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_are_those_of_the_values() {
        let Spread { least, median, most } = Spread::of([4.0, 1.0, 9.0, 2.0].into_iter());
        assert_eq!((least, median, most), (1.0, 3.0, 9.0));
        assert_eq!(Spread::of([5.0, 1.0, 2.0].into_iter()).median, 2.0);
        assert!((geometric_mean(&[0.5, 8.0]) - 2.0).abs() < 1e-12);
    }
}
