//! Log lines on stderr.

use std::fmt;
use std::io::{self, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use ksub::figures::wording::printable;
use ksub::serde_json;
use tracing::{Event, Level, Subscriber};
use tracing_serde::fields::{AsMap, SerializeFieldMap};
use tracing_subscriber::fmt::format::{Writer, debug_fn};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use crate::failure::Failure;
use crate::global::{Global, LogFormat};
use crate::progress;
use crate::stages::StageTimes;

pub fn start(global: &Global) {
    let level = match (global.quiet, global.verbose) {
        (true, _) => Level::ERROR,
        (_, 0 | 1) => Level::INFO,
        _ => Level::DEBUG,
    };
    start_at(level, global.log_format);
}

pub fn start_at(level: Level, format: LogFormat) {
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(|| AboveBar)
        .event_format(Lines(format))
        .finish()
        .with((level == Level::DEBUG).then_some(StageTimes))
        .init();
}

/// The last line of a job that ends early.
pub fn fail(failure: &Failure) {
    progress::clear();
    match failure {
        Failure::Failed { message, .. } | Failure::Unmet { message, .. } => {
            tracing::error!("{message}")
        }
        Failure::Interrupted(message) => tracing::error!(interrupted = true, "{message}"),
        Failure::ClosedOutput => {}
    }
}

/// `warning: message`, as compilers write it, or an object with the time, level and all fields.
struct Lines(LogFormat);

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for Lines
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let (level, mut text) = (*event.metadata().level(), String::new());
        if self.0 == LogFormat::Json {
            let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            let (time, level) = (since.as_millis() as f64 / 1e3, level.as_str().to_lowercase());
            let line = serde_json::to_string(&JsonLine { time, level, fields: event.field_map() });
            return writeln!(writer, "{}", line.map_err(|_| fmt::Error)?);
        }
        match level {
            Level::ERROR => write!(writer, "error: ")?,
            Level::WARN => write!(writer, "warning: ")?,
            _ => {}
        }
        // Messages quote users' files, which must not steer the terminal.
        debug_fn(
            |out, field, value| {
                if field.name() == "message" { write!(out, "{value:?}") } else { Ok(()) }
            },
        )
        .format_fields(Writer::new(&mut text), event)?;
        writeln!(writer, "{}", printable(&text))
    }
}

#[derive(serde::Serialize)]
struct JsonLine<'a> {
    /// Seconds since 1970.
    time: f64,
    level: String,
    #[serde(flatten)]
    fields: SerializeFieldMap<'a, Event<'a>>,
}

/// Stderr, with the progress bar out of the way. A closed stderr is no reason to stop a job.
struct AboveBar;

impl Write for AboveBar {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _ = progress::BAR.suspend(|| io::stderr().write_all(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
