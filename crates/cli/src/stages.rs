//! A log line for each stage that ends: where a job's time goes, and how well threads share it.

use std::time::Instant;

use cpu_time::ProcessTime;
use tracing::Subscriber;
use tracing::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

/// Times each span by the wall clock, and by the CPU time of the whole process.
pub struct StageTimes;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for StageTimes {
    fn on_new_span(&self, _: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if let Some((span, cpu)) = context.span(id).zip(ProcessTime::try_now().ok()) {
            span.extensions_mut().insert((Instant::now(), cpu));
        }
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        let Some(span) = context.span(&id) else { return };
        let Some((start, cpu)) = span.extensions_mut().remove::<(Instant, ProcessTime)>() else {
            return;
        };
        let seconds = start.elapsed().as_secs_f64();
        let cpu_seconds = cpu.try_elapsed().unwrap_or_default().as_secs_f64();
        let names = Vec::from_iter(span.scope().from_root().map(|span| span.name()));
        let stage = names.join(" / ");
        tracing::debug!(
            stage,
            seconds,
            cpu_seconds,
            "{stage}: {seconds:.3} s, CPU {cpu_seconds:.3} s"
        );
    }
}
