//! Which changes fail the gate, and the two forms in which they are reported.

use serde_json::{Value, json};

use super::measure::Measurement;

/// The keys of a report that give a job's quality.
pub const QUALITY: [&str; 4] =
    ["error", "validation_error", "reconstruction_error", "descriptor_quantisation_error"];
const MOST_TIME: f64 = 1.5;
/// A difference below this is the scheduler's.
const LEAST_SECONDS: f64 = 0.02;
/// The serial share is found by the clock, so only a stage that has lost its threads shows.
const MOST_SERIAL_POINTS: f64 = 15.0;

/// How far the figures that no clock measures may rise. One without a limit is only shown.
#[derive(Clone, Copy)]
pub struct Limits {
    pub instructions: Option<f64>,
    memory: Option<f64>,
    /// Error rates may rise by this many points, and squared errors by this factor: rounding moves them too.
    points: f64,
    squared_error: f64,
}

impl Limits {
    pub const USUAL: Self =
        Self { instructions: Some(1.03), memory: Some(1.10), points: 0.5, squared_error: 1.005 };
    /// Between platforms, whose rounding can lead a small job to another local optimum.
    pub const ELSEWHERE: Self =
        Self { instructions: None, memory: None, points: 5.0, squared_error: 1.05 };
}

/// One figure of one job, on both revisions. Less is better.
pub struct Comparison {
    job: &'static str,
    figure: &'static str,
    unit: &'static str,
    values: [f64; 2],
    /// `None` if it has no limit.
    is_fine: Option<bool>,
    is_accepted: bool,
}

impl Comparison {
    fn new(
        job: &'static str,
        (figure, unit): (&'static str, &'static str),
        values: [f64; 2],
        is_fine: Option<bool>,
    ) -> Self {
        Self { job, figure, unit, values, is_fine, is_accepted: false }
    }

    pub fn name(&self) -> String {
        format!("{}/{}", self.job, self.figure)
    }

    pub fn fails(&self) -> bool {
        self.is_fine == Some(false) && !self.is_accepted
    }
}

/// The names of those that fail.
pub fn failures(comparisons: &[Comparison]) -> Vec<String> {
    comparisons.iter().filter(|comparison| comparison.fails()).map(Comparison::name).collect()
}

/// The names on the lines of `now` that `earlier` lacks. So a line accepts one change, and no later one.
pub fn newly_accepted(earlier: &str, now: &str) -> Vec<String> {
    let is_new = |line: &&str| !line.starts_with('#') && earlier.lines().all(|old| old != *line);
    now.lines()
        .filter(is_new)
        .filter_map(|line| Some(line.split_once(':')?.0.trim().to_owned()))
        .collect()
}

/// Quality, instructions and memory.
pub fn steady(job: &'static str, sides: [&Measurement; 2], limits: Limits) -> Vec<Comparison> {
    let mut comparisons = Vec::new();
    let by_factor = |figure, [before, after]: [f64; 2], most: Option<f64>| {
        Comparison::new(job, figure, [before, after], most.map(|most| after <= before * most))
    };
    for figure in QUALITY.into_iter().filter(|figure| sides[0].quality[figure].is_number()) {
        // A figure that is no longer reported compares as NaN, and fails.
        let values = sides.map(|side| side.quality[figure].as_f64().unwrap_or(f64::NAN));
        comparisons.push(match figure {
            "error" | "validation_error" => {
                let points = values.map(|rate| 100.0 * rate);
                Comparison::new(
                    job,
                    (figure, "%"),
                    points,
                    Some(points[1] - points[0] <= limits.points),
                )
            }
            _ => by_factor((figure, ""), values, Some(limits.squared_error)),
        });
    }
    let millions = sides.map(|side| side.instructions / 1e6);
    comparisons.push(by_factor(("instructions", "million"), millions, limits.instructions));
    comparisons.push(by_factor(
        ("memory", "MB"),
        sides.map(|side| side.peak_megabytes),
        limits.memory,
    ));
    comparisons
}

/// All figures. `accepted` names whole jobs, or single figures as `job/figure`.
pub fn compare(
    job: &'static str,
    [base, head]: &[Measurement; 2],
    accepted: &[String],
) -> Vec<Comparison> {
    let mut comparisons = steady(job, [base, head], Limits::USUAL);
    let mut add = |figure, unit, values, is_fine| {
        comparisons.push(Comparison::new(job, (figure, unit), values, Some(is_fine)))
    };
    let least = |measurement: &Measurement| {
        1e3 * measurement.seconds.iter().copied().fold(f64::INFINITY, f64::min)
    };
    let is_ever_close = base
        .seconds
        .iter()
        .zip(&head.seconds)
        .any(|(base, head)| *head <= (base * MOST_TIME).max(base + LEAST_SECONDS));
    add("time", "ms", [least(base), least(head)], is_ever_close);
    if !base.serial_shares.is_empty() {
        let least = [base, head]
            .map(|side| side.serial_shares.iter().copied().fold(f64::INFINITY, f64::min));
        let mut pairs = base.serial_shares.iter().zip(&head.serial_shares);
        add(
            "serial_share",
            "%",
            least,
            pairs.any(|(base, head)| head - base <= MOST_SERIAL_POINTS),
        );
    }
    for comparison in &mut comparisons {
        comparison.is_accepted =
            accepted.iter().any(|name| name == job || *name == comparison.name());
    }
    comparisons
}

pub fn markdown(comparisons: &[Comparison], base: &str) -> String {
    let row = |comparison: &Comparison| {
        let Comparison { job, figure, unit, values: [before, after], is_fine, .. } = comparison;
        let change = if *unit == "%" {
            format!("{:+.2} points", after - before)
        } else {
            format!("{:+.1}%", 100.0 * (after / before - 1.0))
        };
        let verdict = match is_fine {
            _ if comparison.fails() => "**fails**",
            Some(false) => "accepted",
            Some(true) => "ok",
            None => "**not checked**",
        };
        let digits = if unit.is_empty() { 4 } else { 1 };
        format!(
            "| {job} | {figure} | {before:.digits$} | {after:.digits$} | {unit} | {change} | {verdict} |\n"
        )
    };
    format!(
        "| Job | Figure | {base} | Working tree | Unit | Change | Verdict |\n|---|---|--:|--:|---|--:|---|\n"
    ) + &comparisons.iter().map(row).collect::<String>()
}

/// The working tree's figures, as github-action-benchmark's `customSmallerIsBetter`.
pub fn json(comparisons: &[Comparison]) -> Value {
    let entry = |comparison: &Comparison| {
        let Comparison { unit, values: [before, after], .. } = comparison;
        json!({ "name": comparison.name(), "unit": if unit.is_empty() { "error" } else { unit }, "value": after, "extra": format!("base: {before}") })
    };
    comparisons.iter().filter(|comparison| comparison.values[1].is_finite()).map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failures(change: impl Fn(&mut Measurement), accepted: &[String]) -> Vec<String> {
        let base = Measurement {
            instructions: 100.0,
            peak_megabytes: 10.0,
            seconds: vec![1.0; 3],
            serial_shares: vec![2.0; 2],
            quality: json!({ "error": 0.1 }),
        };
        let mut head = base.clone();
        change(&mut head);
        super::failures(&compare("job", &[base, head], accepted))
    }

    #[test]
    fn each_figure_fails_just_past_its_limit() {
        let within = |head: &mut Measurement| {
            *head = Measurement {
                instructions: 102.9,
                peak_megabytes: 10.9,
                seconds: vec![9.0, 1.4, 9.0],
                serial_shares: vec![60.0, 16.0],
                quality: json!({ "error": 0.104 }),
            }
        };
        assert!(failures(within, &[]).is_empty());
        assert_eq!(failures(|head| head.instructions = 103.1, &[]), ["job/instructions"]);
        assert_eq!(failures(|head| head.peak_megabytes = 11.1, &[]), ["job/memory"]);
        assert_eq!(failures(|head| head.seconds = vec![1.6; 3], &[]), ["job/time"]);
        assert_eq!(failures(|head| head.serial_shares = vec![18.0; 2], &[]), ["job/serial_share"]);
        assert_eq!(failures(|head| head.quality = json!({ "error": 0.106 }), &[]), ["job/error"]);
        assert_eq!(failures(|head| head.quality = json!({}), &[]), ["job/error"]);
    }

    #[test]
    fn a_line_accepts_only_the_change_that_it_comes_with() {
        let accepted = newly_accepted(
            "job/memory: old\n",
            "# NAME: why\njob/memory: old\njob/instructions: new\n",
        );
        let worse =
            |head: &mut Measurement| (head.instructions, head.peak_megabytes) = (200.0, 20.0);
        assert_eq!(failures(worse, &accepted), ["job/memory"]);
    }
}
