//! Charts, as SVG. Users' names go into legends of HTML, where they can be searched and copied.

use std::io;
use std::ops::Range;

use html_escape::encode_safe as escaped;
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::panels::Series;
use crate::wording::{number, printable};

const SIZE: (u32, u32) = (480, 330);
const FONT: (&str, u32) = ("sans-serif", 16);
const MOST_NAMES: usize = 40;
/// Bars have their names under them up to this many.
const MOST_NAMED_BARS: usize = 24;

type Drawing<T = ()> = Result<T, DrawingAreaErrorKind<io::Error>>;

fn svg(
    size: (u32, u32),
    draw: impl FnOnce(&DrawingArea<SVGBackend, Shift>) -> Drawing,
) -> io::Result<String> {
    let mut text = String::new();
    draw(&SVGBackend::with_string(&mut text, size).into_drawing_area())
        .map_err(io::Error::other)?;
    Ok(text)
}

/// Hues a golden angle apart, so that any number of neighbours differ.
fn colour(index: usize) -> RGBAColor {
    HSLColor((0.58 + 0.381_966 * index as f64).fract(), 0.68, [0.42, 0.55, 0.32][index % 3])
        .to_rgba()
}

fn ink(label: Option<usize>) -> RGBAColor {
    label.map_or(RGBAColor(60, 68, 78, 1.0), colour)
}

pub fn rgb(label: Option<usize>) -> (u8, u8, u8) {
    ink(label).rgb()
}

/// A label's name after a dot in its colour.
pub fn dotted(label: Option<usize>, name: &str) -> String {
    let (red, green, blue) = rgb(label);
    format!("<i style=\"background:rgb({red},{green},{blue})\"></i>{}", escaped(name))
}

fn legend<'a>(names: impl ExactSizeIterator<Item = (Option<usize>, &'a String)>) -> String {
    let is_shown = names.len() <= MOST_NAMES;
    let items = names.filter(|(_, name)| is_shown && !name.is_empty());
    format!(
        "<ul>{}</ul>",
        items.map(|(label, name)| format!("<li>{}</li>", dotted(label, name))).collect::<String>()
    )
}

/// The span of the finite values on each axis, with a margin.
fn spans(series: &Series) -> [Range<f64>; 2] {
    [0, 1].map(|axis| {
        let values = series
            .iter()
            .flat_map(|(.., points)| points)
            .map(|&(x, y)| [x, y][axis])
            .filter(|value| value.is_finite());
        let (least, most) = values
            .fold(None, |ends: Option<(f64, f64)>, v| {
                Some(ends.map_or((v, v), |(a, b)| (a.min(v), b.max(v))))
            })
            .unwrap_or((0.0, 1.0));
        let margin = (0.04 * (most - least)).max(2e-3 * most.abs()).max(1e-30);
        least - margin..most + margin
    })
}

/// Curves by epoch, or else of one share against another.
pub fn lines([x_name, y_name]: [&str; 2], series: &Series) -> io::Result<String> {
    let [mut x, mut y] = spans(series);
    let is_by_epoch = x_name == "epoch";
    if is_by_epoch {
        x = x.start.min(0.5)..x.end.max(2.5);
    } else {
        (x, y) = (0.0..1.0, 0.0..1.02);
    }
    let x_label = |x: &f64| {
        if is_by_epoch && (x - x.round()).abs() > 1e-6 { String::new() } else { number(*x) }
    };
    let chart = svg(SIZE, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(8)
            .x_label_area_size(42)
            .y_label_area_size(84)
            .build_cartesian_2d(x, y)?;
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style(FONT)
            .x_labels(6)
            .y_labels(6)
            .x_desc(x_name)
            .y_desc(y_name);
        mesh.x_label_formatter(&x_label).y_label_formatter(&|&y| number(y)).draw()?;
        if y_name == "accuracy" {
            chart.draw_series(LineSeries::new([(0.0, 0.0), (1.0, 1.0)], BLACK.mix(0.25)))?;
        }
        for (_, label, points) in series {
            let line =
                LineSeries::new(points.iter().copied(), ink(*label).filled().stroke_width(2));
            chart.draw_series(line.point_size(if points.len() <= 30 { 3 } else { 0 }))?;
        }
        Ok(())
    })?;
    Ok(chart + &legend(series.iter().map(|(name, label, _)| (*label, name))))
}

pub fn bars(counts: &[(String, u64)]) -> io::Result<String> {
    let most = counts.iter().map(|&(_, count)| count).max().unwrap_or(0).max(1) as f64;
    let has_short_names = counts.iter().all(|(name, _)| name.chars().count() <= 3);
    let name = |x: &f64| {
        counts
            .get(x.round() as usize)
            .filter(|_| has_short_names && (x - x.round()).abs() < 1e-6)
            .map(|(name, _)| printable(name))
            .unwrap_or_default()
    };
    let chart = svg(SIZE, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(8)
            .x_label_area_size(24)
            .y_label_area_size(70)
            .build_cartesian_2d(-0.6..counts.len() as f64 - 0.4, 0.0..1.05 * most)?;
        let mut mesh = chart.configure_mesh();
        mesh.disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style(FONT)
            .x_labels(if counts.len() > MOST_NAMED_BARS { 10 } else { counts.len() + 1 })
            .y_labels(6);
        mesh.x_label_formatter(&name).y_label_formatter(&|&y| number(y)).y_desc("rows").draw()?;
        let bar = |(index, &(_, count)): (usize, &(String, u64))| {
            Rectangle::new(
                [(index as f64 - 0.4, 0.0), (index as f64 + 0.4, count as f64)],
                colour(index).filled(),
            )
        };
        chart.draw_series(counts.iter().enumerate().map(bar)).map(drop)
    })?;
    Ok(if has_short_names {
        chart
    } else {
        chart + &legend(counts.iter().enumerate().map(|(label, (name, _))| (Some(label), name)))
    })
}
