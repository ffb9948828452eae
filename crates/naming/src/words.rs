//! Texts, as the words and pairs of words that they hold.

use std::collections::HashMap;

use training::{LEAST_SUMMARY_ROWS, SparseRows, parallel};

use crate::traits::Traits;

/// Longer runs of letters are keys and hashes, which make no name.
const LONGEST_WORD: usize = 64;

/// Every different term, in the order in which it was first seen.
#[derive(Default)]
struct Terms<'a> {
    numbers: HashMap<&'a str, u32>,
    /// Each with the numbers of its two words, if it is a pair.
    all: Vec<(&'a str, Option<[u32; 2]>)>,
}

impl<'a> Terms<'a> {
    fn number(&mut self, term: &'a str, words: Option<[u32; 2]>) -> u32 {
        *self.numbers.entry(term).or_insert_with(|| {
            self.all.push((term, words));
            self.all.len() as u32 - 1
        })
    }

    /// Those of `text`, rising.
    fn of(&mut self, text: &'a str) -> Vec<u32> {
        let (mut own, mut before) = (Vec::new(), None);
        for (start, word) in tables::words(text).filter(|word| word.1.len() <= LONGEST_WORD) {
            let (end, number) = (start + word.len(), self.number(word, None));
            own.push(number);
            // No pair reaches over punctuation.
            if let Some((first, gap, other)) = before.replace((start, end, number))
                && ["", " "].contains(&&text[gap..start])
            {
                own.push(self.number(&text[first..end], Some([other, number])));
            }
        }
        own.sort_unstable();
        own.dedup();
        own
    }
}

impl Traits<'static> {
    /// Whether each text has each word, or pair of words, that at least five of them have.
    pub fn of_texts(texts: &[&str]) -> Self {
        let (texts, mut terms) =
            (parallel::map(texts, |text| text.to_lowercase().replace('-', " ")), Terms::default());
        let lists = Vec::from_iter(texts.iter().map(|text| terms.of(text)));
        let mut counts = vec![0; terms.all.len()];
        lists.iter().flatten().for_each(|&term| counts[term as usize] += 1);
        let (mut columns, mut names, mut pairs) =
            (vec![None; counts.len()], Vec::new(), Vec::new());
        for (term, (text, words)) in terms.all.into_iter().enumerate() {
            if counts[term] >= LEAST_SUMMARY_ROWS {
                columns[term] = Some(names.len());
                names.push(text.to_owned());
                let column = |word: u32| columns[word as usize];
                pairs.push(words.and_then(|[first, last]| Some([column(first)?, column(last)?])));
            }
        }
        let mut rows = SparseRows::empty(names.len());
        for list in lists {
            let kept = list.into_iter().filter_map(|term| columns[term as usize]);
            rows.push_row(kept.map(|column| (column as u32, 1.0)));
        }
        let row_values = rows.values().len() / texts.len().max(1);
        Self { rows: Box::new(rows), names, measurements: 0, pairs, row_values }
    }
}
