//! Committed figures, against which small changes add up.

use std::fs;

use serde_json::{Map, Value, json};

use super::jobs::Job;
use super::measure::Measurement;
use super::verdict::{Comparison, Limits, QUALITY, steady};
use crate::shell::{self, Outcome, command};

pub const FILE: &str = ".ci/baseline.json";
pub const REWRITE: &str = "cargo xtask regress --write-baseline";

/// What the figures depend on besides the sources.
#[derive(Clone, PartialEq)]
pub struct Platform {
    /// All depend on these.
    tools: String,
    /// Instructions do not, since valgrind shows every program the same processor.
    processor: String,
}

impl Platform {
    pub fn here() -> Outcome<Self> {
        let says = |program: &str, argument: &str| {
            let said = shell::output(command(program).arg(argument)).unwrap_or_default();
            String::from_utf8_lossy(&said).trim().to_owned()
        };
        let cpu = fs::read_to_string("/proc/cpuinfo")?;
        let entry = |key: &str| {
            let line = cpu.lines().find(|line| line.starts_with(key));
            line.and_then(|line| line.split_once(':')).map_or("", |(_, value)| value.trim())
        };
        let has = |flags: &[&str]| {
            let own = entry("flags").split(' ').filter(|flag| flags.contains(flag));
            Vec::from_iter(own).join(" ")
        };
        let listed = |parts: &[String]| {
            Vec::from_iter(parts.iter().map(String::as_str).filter(|part| !part.is_empty()))
                .join(", ")
        };
        Ok(Self {
            tools: listed(&[
                says("rustc", "--version"),
                std::env::var("RUSTFLAGS").unwrap_or_default(),
                says("getconf", "GNU_LIBC_VERSION"),
                says("valgrind", "--version"),
                std::env::consts::ARCH.into(),
                has(&["fma", "avx2"]),
            ]),
            processor: listed(&[
                entry("model name").into(),
                has(&["avx512f", "avx512_vnni"]),
                format!("{} threads", std::thread::available_parallelism()?),
            ]),
        })
    }
}

pub struct Baseline {
    platform: Platform,
    jobs: Map<String, Value>,
}

impl Baseline {
    pub fn new(platform: Platform) -> Self {
        Self { platform, jobs: Map::new() }
    }

    pub fn read() -> Outcome<Self> {
        let text = fs::read_to_string(shell::root().join(FILE)).ok();
        let refusal = || format!("{FILE} is missing or damaged; `{REWRITE}` writes it").into();
        text.as_deref().and_then(Self::parse).ok_or_else(refusal)
    }

    fn parse(text: &str) -> Option<Self> {
        let file: Value = serde_json::from_str(text).ok()?;
        let [tools, processor] = ["tools", "processor"].map(|key| file[key].as_str());
        let platform = Platform { tools: tools?.into(), processor: processor?.into() };
        Some(Self { platform, jobs: file["jobs"].as_object()?.clone() })
    }

    pub fn text(&self) -> String {
        let Platform { tools, processor } = &self.platform;
        format!("{:#}\n", json!({ "tools": tools, "processor": processor, "jobs": self.jobs }))
    }

    pub fn add(&mut self, job: &Job, measured: &Measurement) {
        let mut entry = json!({
            "commands": job.commands(),
            "instructions": measured.instructions as u64,
            "megabytes": (measured.peak_megabytes * 100.0).round() / 100.0,
        });
        for figure in QUALITY.into_iter().filter(|figure| measured.quality[figure].is_number()) {
            entry[figure] = measured.quality[figure].clone();
        }
        self.jobs.insert(job.name.into(), entry);
    }

    /// Fails unless it has the figures of `job` as that is now.
    pub fn figures(&self, job: &Job) -> Outcome<Measurement> {
        let entry =
            self.jobs.get(job.name).filter(|entry| entry["commands"] == json!(job.commands()));
        let figures = entry.and_then(|entry| {
            Some(Measurement {
                instructions: entry["instructions"].as_f64()?,
                peak_megabytes: entry["megabytes"].as_f64()?,
                quality: entry.clone(),
                ..Measurement::default()
            })
        });
        figures.ok_or_else(|| {
            format!("{FILE} lacks {} as it is now; run `{REWRITE}`", job.name).into()
        })
    }

    /// Figures that the platform has a part in are shown, but only a great loss of quality fails.
    pub fn compare(
        &self,
        job: &Job,
        head: &Measurement,
        here: &Platform,
    ) -> Outcome<Vec<Comparison>> {
        let mut limits = if *here == self.platform { Limits::USUAL } else { Limits::ELSEWHERE };
        if here.tools == self.platform.tools {
            limits.instructions = Limits::USUAL.instructions;
        }
        Ok(steady(job.name, [&self.figures(job)?, head], limits))
    }

    /// What cannot be checked `here`, and what to do about it.
    pub fn warning(&self, here: &Platform) -> Option<String> {
        let (unchecked, theirs, ours) = match &self.platform {
            own if own.tools != here.tools => {
                ("instructions and memory are", &own.tools, &here.tools)
            }
            own if own != here => ("memory is", &own.processor, &here.processor),
            _ => return None,
        };
        Some(format!(
            "warning: against {FILE}, {unchecked} not checked, and quality only loosely: it was measured with {theirs}, and this is {ours}.\n\
             `cargo xtask regress --base $(git log -1 --format=%H -- {FILE})` makes the full comparison here, and `{REWRITE}` then adopts this platform."
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const JOB: Job = Job { name: "job", run: "cluster", idle: None, score: &[] };

    fn platform(tools: &str, processor: &str) -> Platform {
        Platform { tools: tools.into(), processor: processor.into() }
    }

    fn measured(factor: f64, error: f64) -> Measurement {
        let (instructions, peak_megabytes) = (1e6 * factor, 10.0 * factor);
        Measurement {
            instructions,
            peak_megabytes,
            quality: json!({ "error": error }),
            ..Default::default()
        }
    }

    fn stored() -> Baseline {
        let mut baseline = Baseline::new(platform("old", "narrow"));
        baseline.add(&JOB, &measured(1.0, 0.1));
        Baseline::parse(&baseline.text()).unwrap()
    }

    fn failures(comparisons: Vec<Comparison>) -> Vec<String> {
        crate::regress::verdict::failures(&comparisons)
    }

    #[test]
    fn steps_that_each_pass_fail_together() {
        let step = |number: i32| measured(1.02_f64.powi(number), 0.1 + 0.004 * f64::from(number));
        let here = platform("old", "narrow");
        let since = |number| failures(stored().compare(&JOB, &step(number), &here).unwrap());
        assert!(
            (0..5).all(
                |n| failures(steady("job", [&step(n), &step(n + 1)], Limits::USUAL)).is_empty()
            )
        );
        assert!(since(1).is_empty() && stored().warning(&here).is_none());
        assert_eq!(since(5), ["job/error", "job/instructions", "job/memory"]);
    }

    #[test]
    fn another_platform_fails_only_what_it_cannot_explain_and_says_so() {
        let on = |here: &Platform, error| {
            failures(stored().compare(&JOB, &measured(1.5, error), here).unwrap())
        };
        let (compiler, processor) = (platform("new", "narrow"), platform("old", "wide"));
        assert!(on(&compiler, 0.12).is_empty());
        assert_eq!(on(&compiler, 0.16), ["job/error"]);
        assert_eq!(on(&processor, 0.12), ["job/instructions"]);
        assert!(stored().warning(&compiler).unwrap().contains("with old, and this is new"));
        assert!(stored().warning(&processor).unwrap().contains("with narrow, and this is wide"));
    }

    #[test]
    fn a_new_or_changed_job_and_a_damaged_file_are_refused() {
        assert!(stored().figures(&JOB).is_ok());
        assert!(stored().figures(&Job { name: "other", ..JOB }).is_err());
        assert!(stored().figures(&Job { run: "cluster less", ..JOB }).is_err());
        assert!(Baseline::parse("{}").is_none());
    }
}
