//! Free text, as words weighed by inverse document frequency.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;

/// A term in fewer rows says nothing of another row.
pub(crate) const LEAST_ROWS: usize = 2;
const MOST_TERMS: usize = 20_000;
/// The first letters of a longer word are a term too, which its other forms and its misspellings share.
const STEM_LETTERS: usize = 4;
/// The vocabulary comes from at most so many different texts.
const MOST_TEXTS: usize = 100_000;

/// How a column of free text is coded. Its terms are words, their stems and pairs of words. They
/// are kept as hashes, so that a model holds no text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vocabulary {
    /// Rising.
    terms: Vec<u32>,
    /// `ln((1 + rows) / (1 + rows with the term)) + 1`.
    weights: Vec<f32>,
    /// The length of a coded text, unless it is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) length: Option<f32>,
}

impl Vocabulary {
    /// From each text with its number of rows. It keeps the terms of `least_rows` or more.
    pub(crate) fn fit(texts: &[(&str, usize)], least_rows: usize) -> Self {
        let (mut counts, mut rows) = (HashMap::<u32, usize>::new(), 0);
        for &(text, count) in texts.iter().step_by(texts.len().div_ceil(MOST_TEXTS).max(1)) {
            let mut own = terms(text);
            own.dedup();
            own.into_iter().for_each(|term| *counts.entry(term).or_default() += count);
            rows += count;
        }
        let mut kept = Vec::from_iter(counts.into_iter().filter(|term| term.1 >= least_rows));
        kept.sort_unstable_by_key(|&(term, count)| (std::cmp::Reverse(count), term));
        kept.truncate(MOST_TERMS);
        kept.sort_unstable();
        let weight = |count: usize| (((1 + rows) as f64 / (1 + count) as f64).ln() + 1.0) as f32;
        let (terms, weights) = kept.into_iter().map(|(term, count)| (term, weight(count))).unzip();
        Self { terms, weights, length: None }
    }

    /// The columns that a text becomes. A vocabulary without terms still has one.
    pub fn width(&self) -> usize {
        self.terms.len().max(1)
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.terms.len() == self.weights.len()
    }

    /// The places of the known terms of `text`, rising, with `(1 + ln count) · weight` at its length.
    pub(crate) fn code(&self, text: &str) -> Vec<(u32, f32)> {
        let all = terms(text);
        let known = all.chunk_by(|a, b| a == b).filter_map(|run| {
            let place = self.terms.binary_search(&run[0]).ok()?;
            Some((place as u32, (1.0 + (run.len() as f32).ln()) * self.weights[place]))
        });
        let mut entries = Vec::from_iter(known);
        let length = entries.iter().map(|entry| entry.1 * entry.1).sum::<f32>().sqrt()
            / self.length.unwrap_or(1.0);
        entries.iter_mut().for_each(|entry| entry.1 /= length);
        entries
    }
}

/// The words of `text`, as Unicode parts them. In Chinese and Japanese each character is one.
pub fn word_count(text: &str) -> usize {
    text.unicode_words().count()
}

/// Those words, each with the byte at which it starts.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.unicode_word_indices()
}

/// The hashes of all terms of `text`, rising.
fn terms(text: &str) -> Vec<u32> {
    let (text, mut all, mut before) = (text.to_lowercase(), Vec::new(), None);
    for word in text.unicode_words() {
        all.push(hash(&[word]));
        all.extend(before.replace(word).map(|before| hash(&[before, " ", word])));
        all.extend(
            word.char_indices().nth(STEM_LETTERS).map(|(end, _)| hash(&[&word[..end], "*"])),
        );
    }
    all.sort_unstable();
    all
}

/// FNV-1a. Stored models depend on it.
fn hash(parts: &[&str]) -> u32 {
    let bytes = parts.iter().flat_map(|part| part.bytes());
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
