//! Log lines on stderr.

use std::fmt;
use std::io::{self, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use pipeline::{Fields, fields};
use serde_json::{Value, json};
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::args::{Global, LogFormat};
use crate::progress;

pub fn start(global: &Global) {
    let level = match (global.quiet, global.verbose) {
        (true, _) => Level::ERROR,
        (_, 0) => Level::INFO,
        _ => Level::DEBUG,
    };
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(|| AboveBar)
        .event_format(Lines(global.log_format))
        .init();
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
        let (level, mut entries) = (*event.metadata().level(), Entries::default());
        event.record(&mut entries);
        if self.0 == LogFormat::Json {
            let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis()
                as f64
                / 1e3;
            let mut line = fields(json!({ "time": time, "level": level.as_str().to_lowercase() }));
            line.extend(entries.0);
            return writeln!(writer, "{}", Value::from(line));
        }
        match level {
            Level::ERROR => write!(writer, "error: ")?,
            Level::WARN => write!(writer, "warning: ")?,
            _ => {}
        }
        // Messages quote users' files, which must not steer the terminal.
        let message = entries.0.get("message").and_then(Value::as_str).unwrap_or_default();
        writeln!(writer, "{}", pipeline::wording::printable(message))
    }
}

#[derive(Default)]
struct Entries(Fields);

impl Visit for Entries {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.0.insert(field.name().into(), value.into());
    }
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
