//! Tables of text, labels and examples.

use std::io;

use html_escape::encode_safe as escaped;

use super::charts::dotted;
use super::grids::image;
use super::map::anchor;
use crate::panels::{Cell, Example};
use crate::wording::shortened;

/// Longer names are cut to their end, where paths differ. The whole name shows under the pointer.
const LONGEST_NAME: usize = 60;
const LONGEST_TEXT: usize = 90;

fn example(Example { name, text, picture }: &Example) -> io::Result<String> {
    let shown = match (picture, name.char_indices().nth_back(LONGEST_NAME)) {
        (Some(pixels), _) => image(pixels, "thumb", name)?,
        _ if !text.is_empty() => {
            format!("<q>{}</q>", escaped(&shortened(text, LONGEST_TEXT)))
        }
        (None, Some((cut, _))) => format!("<span>…{}</span>", escaped(&name[cut..])),
        (None, None) => return Ok(format!("<span>{}</span> ", escaped(name))),
    };
    Ok(format!("<abbr title=\"{}\">{shown}</abbr> ", escaped(name)))
}

fn cell(cell: &Cell) -> io::Result<String> {
    let fact = |(name, remark): &(String, String)| {
        format!("<div>{} <small>{}</small></div>", escaped(name), escaped(remark))
    };
    Ok(match cell {
        Cell::Text(text) => escaped(text).into(),
        Cell::Label(label, name) => format!("<div>{}</div>", dotted(Some(*label), name)),
        Cell::Group(layer, label, name) => {
            format!("<div id=\"{}\">{}</div>", anchor(*layer, *label), dotted(Some(*label), name))
        }
        Cell::Facts(facts) => facts.iter().map(fact).collect(),
        Cell::Examples(examples) => examples.iter().map(example).collect::<io::Result<_>>()?,
    })
}

pub fn table(headings: &[&str], rows: &[Vec<Cell>]) -> io::Result<String> {
    let rows: Vec<Vec<String>> =
        rows.iter().map(|row| row.iter().map(cell).collect()).collect::<io::Result<_>>()?;
    let used: Vec<usize> = (0..headings.len())
        .filter(|&column| rows.iter().any(|row| !row[column].is_empty()))
        .collect();
    let head: String =
        used.iter().map(|&column| format!("<th>{}</th>", headings[column])).collect();
    let line = |row: &Vec<String>| {
        format!(
            "<tr>{}</tr>\n",
            used.iter().map(|&column| format!("<td>{}</td>", row[column])).collect::<String>()
        )
    };
    Ok(format!(
        "<table class=\"facts\"><thead><tr>{head}</tr></thead>{}</table>",
        rows.iter().map(line).collect::<String>()
    ))
}
