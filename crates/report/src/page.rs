//! The page around the panels.

use std::io;

use html_escape::{encode_safe as escaped, encode_text};

use super::{charts, grids, map, tables};
use crate::panels::{Content, Insight, Panel};
use crate::wording::figure;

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
    let has_map = insight.panels.iter().any(|panel| matches!(panel.content, Content::Map(_)));
    Ok(format!(
        include_str!("page.html"),
        style = include_str!("style.css"),
        // The second rule makes the browser refuse any text that a script would turn into markup.
        scripts = if has_map {
            "; script-src 'unsafe-inline'; require-trusted-types-for 'script'"
        } else {
            ""
        },
        title = escaped(&insight.title),
        command = escaped(&insight.command),
        provenance = provenance(insight),
        figures = figures,
        panels = panels
    ))
}

fn provenance(insight: &Insight) -> String {
    let command = insight.typed_command.iter().map(|command| {
        format!("<pre aria-label=\"The command that made it\">{}</pre>", encode_text(command))
    });
    command
        .chain(insight.origin.iter().map(|origin| format!("<p>{}</p>", escaped(origin))))
        .collect()
}

fn section(panel: &Panel) -> io::Result<String> {
    let (content, is_wide) = match &panel.content {
        Content::Lines(axes, series) => (charts::lines(*axes, series)?, false),
        Content::Map(points) => (map::map(points), true),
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
    let class = if is_wide { " class=\"wide\"" } else { "" };
    Ok(format!(
        "<section{class}><h2>{}</h2><p>{}</p>{content}</section>\n",
        escaped(&panel.title),
        escaped(&panel.note)
    ))
}
