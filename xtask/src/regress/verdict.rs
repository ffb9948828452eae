//! Which changes fail the gate, and the two forms in which they are reported.

use serde_json::{Value, json};

use super::measure::Measurement;

const MOST_INSTRUCTIONS: f64 = 1.03;
const MOST_MEMORY: f64 = 1.10;
const MOST_TIME: f64 = 1.5;
/// A difference below this is the scheduler's.
const LEAST_SECONDS: f64 = 0.02;
/// The serial share is found by the clock, so only a stage that has lost its threads shows.
const MOST_SERIAL_POINTS: f64 = 15.0;
/// Error rates may rise by this many points, and squared errors by this factor: rounding moves them too.
const MOST_POINTS: f64 = 0.5;
const MOST_SQUARED_ERROR: f64 = 1.005;

/// One figure of one job, on both revisions. Less is better.
pub struct Comparison {
    job: &'static str,
    figure: &'static str,
    unit: &'static str,
    values: [f64; 2],
    is_worse: bool,
    is_accepted: bool,
}

impl Comparison {
    pub fn name(&self) -> String {
        format!("{}/{}", self.job, self.figure)
    }

    pub fn fails(&self) -> bool {
        self.is_worse && !self.is_accepted
    }
}

/// The names on the lines of `now` that `earlier` lacks. So a line accepts one change, and no later one.
pub fn newly_accepted(earlier: &str, now: &str) -> Vec<String> {
    let is_new = |line: &&str| !line.starts_with('#') && earlier.lines().all(|old| old != *line);
    now.lines()
        .filter(is_new)
        .filter_map(|line| Some(line.split_once(':')?.0.trim().to_owned()))
        .collect()
}

/// `accepted` names whole jobs, or single figures as `job/figure`.
pub fn compare(
    job: &'static str,
    [base, head]: &[Measurement; 2],
    accepted: &[String],
) -> Vec<Comparison> {
    let mut comparisons = Vec::new();
    let mut add = |figure, unit, values: [f64; 2], is_fine: bool| {
        let is_accepted =
            accepted.iter().any(|name| name == job || *name == format!("{job}/{figure}"));
        comparisons.push(Comparison { job, figure, unit, values, is_worse: !is_fine, is_accepted });
    };
    for figure in
        ["error", "validation_error", "reconstruction_error", "descriptor_quantisation_error"]
    {
        let Some(before) = base.quality[figure].as_f64() else { continue };
        // A figure that is no longer reported compares as NaN, and fails.
        let after = head.quality[figure].as_f64().unwrap_or(f64::NAN);
        match figure {
            "error" | "validation_error" => add(
                figure,
                "%",
                [100.0 * before, 100.0 * after],
                100.0 * (after - before) <= MOST_POINTS,
            ),
            _ => add(figure, "", [before, after], after <= before * MOST_SQUARED_ERROR),
        }
    }
    add(
        "instructions",
        "million",
        [base.instructions / 1e6, head.instructions / 1e6],
        head.instructions <= base.instructions * MOST_INSTRUCTIONS,
    );
    add(
        "memory",
        "MB",
        [base.peak_megabytes, head.peak_megabytes],
        head.peak_megabytes <= base.peak_megabytes * MOST_MEMORY,
    );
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
    comparisons
}

pub fn markdown(comparisons: &[Comparison], base: &str) -> String {
    let row = |comparison: &Comparison| {
        let Comparison { job, figure, unit, values: [before, after], is_worse, .. } = comparison;
        let change = if *unit == "%" {
            format!("{:+.2} points", after - before)
        } else {
            format!("{:+.1}%", 100.0 * (after / before - 1.0))
        };
        let verdict = if comparison.fails() {
            "**fails**"
        } else if *is_worse {
            "accepted"
        } else {
            "ok"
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
        compare("job", &[base, head], accepted)
            .iter()
            .filter(|comparison| comparison.fails())
            .map(Comparison::name)
            .collect()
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
