//! The page around the panels.

use std::io;

use html_escape::{encode_safe as escaped, encode_text};
use pipeline::wording::figure;
use pipeline::{InputFile, Provenance};

use super::{charts, grids, tables};
use crate::{Content, Insight, Panel};

/// The page. Fails only if a chart or a picture cannot be encoded.
pub fn page(insight: &Insight) -> io::Result<String> {
    let figures: String = insight
        .figures
        .iter()
        .map(|(name, value)| {
            format!(
                "<div><dt>{}</dt><dd>{}</dd></div>",
                escaped(&name.replace('_', " ")),
                escaped(&figure(name, value))
            )
        })
        .collect();
    let panels = insight.panels.iter().map(section).collect::<io::Result<String>>()?;
    Ok(format!(
        include_str!("page.html"),
        style = include_str!("style.css"),
        title = escaped(&insight.title),
        command = escaped(&insight.command),
        provenance = insight.provenance.as_ref().map(provenance).unwrap_or_default(),
        figures = figures,
        panels = panels
    ))
}

fn provenance(Provenance { version, command, inputs }: &Provenance) -> String {
    let input = |input: &InputFile| {
        format!("; {} ({})", input.name, input.checksum.as_deref().unwrap_or("a pipe"))
    };
    let made = format!("Made by ksub {version}{}", inputs.iter().map(input).collect::<String>());
    let command = command.iter().map(|command| {
        format!("<pre aria-label=\"The command, as it was typed\">{}</pre>", encode_text(command))
    });
    format!("{}<p>{}</p>", command.collect::<String>(), escaped(&made))
}

fn section(panel: &Panel) -> io::Result<String> {
    let (content, is_wide) = match &panel.content {
        Content::Lines(axes, series) => (charts::lines(*axes, series)?, false),
        Content::Points(series) => (charts::points(series)?, false),
        Content::Table(headings, rows) => (tables::table(headings, rows)?, true),
        Content::Bars(counts) => (charts::bars(counts)?, false),
        Content::Counts(columns, rows) => (grids::counts(columns, rows)?, columns.len() > 12),
        Content::Gallery(rows) => (
            grids::gallery(rows)?,
            rows.iter().any(|(_, pictures)| {
                pictures.iter().any(|picture| picture.dim().1 > grids::TILE_SIDE)
            }),
        ),
    };
    let class = match panel.content {
        Content::Points(_) => " class=\"map\"",
        _ if is_wide => " class=\"wide\"",
        _ => "",
    };
    Ok(format!(
        "<section{class}><h2>{}</h2><p>{}</p>{content}</section>\n",
        escaped(&panel.title),
        escaped(&panel.note)
    ))
}
