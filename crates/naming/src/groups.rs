//! Each cluster's most telling traits, and its name.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use training::{LEAST_SUMMARY_ROWS, Result, Rows, Subset, group_by_label, parallel, picked};

use crate::contrast::Contrast;
use crate::sample::{Partition, Sample};
use crate::traits::Traits;

const TOP_TRAITS: usize = 10;
/// A name has up to so many traits, each with at least this share of the first one's strength.
const NAMED: (usize, f64) = (3, 0.4);
/// A trait tells if its effect is so many times what chance gives,
const SIGNIFICANT: f64 = 3.0;
/// and it has this share of the first one's strength.
const LEAST_SHARE: f64 = 0.15;
/// A pair comes before its words if it has this share of the stronger one's strength, and the weaker
/// has the second share of its own. Otherwise it is dropped, as `my card` is.
const PHRASE: (f64, f64) = (0.8, 0.3);
/// The bytes of text that are sampled, and the most texts of one cluster.
const TEXT_SAMPLE: (usize, usize) = (1 << 22, 1000);
/// The same for values and rows.
const ROW_SAMPLE: (usize, usize) = (1 << 20, 256);
/// The values of all but named counts, which are noisier and say more. Every fit pays for them.
const FEWER_VALUES: usize = 1 << 16;

/// What is said of one cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Group {
    /// Its number.
    pub label: usize,
    /// Its rows.
    pub size: usize,
    /// A few of its `top`, or `cluster 7`. No other cluster of its partition has the same.
    pub name: String,
    /// Its most telling words, genes or columns, the strongest first. A cluster of fewer than five
    /// rows has none, since they would give those away.
    pub top: Vec<String>,
}

impl Group {
    /// The clusters of `partition`, named by their numbers alone.
    pub fn numbered(partition: Partition) -> Vec<Self> {
        let group =
            |(label, size)| Self { label, size, name: format!("cluster {label}"), top: Vec::new() };
        partition.sizes().into_iter().enumerate().map(group).collect()
    }
}

/// The groups of each of `partitions`, by the words of a sample of the rows' `texts`.
pub fn by_words(texts: &[&str], partitions: &[Partition]) -> Result<Vec<Vec<Group>>> {
    let length = texts.iter().map(|text| text.len()).sum::<usize>() / texts.len().max(1);
    let sample = Sample::of(partitions, TEXT_SAMPLE.0 / length.max(1), TEXT_SAMPLE.1);
    let words = Traits::of_texts(&picked(texts, &sample.rows));
    groups(&words, &*words.rows, &sample, partitions)
}

/// The groups of each of `partitions`, by the `traits` of a sample of the rows.
pub fn by_columns(traits: &Traits, partitions: &[Partition]) -> Result<Vec<Vec<Group>>> {
    let are_named_counts = !traits.names.is_empty() && traits.measurements == 0;
    let values = if are_named_counts { ROW_SAMPLE.0 } else { FEWER_VALUES };
    let sample = Sample::of(partitions, values / traits.row_values.max(1), ROW_SAMPLE.1);
    groups(traits, &Subset::with_missing(&*traits.rows, &sample.rows), &sample, partitions)
}

/// `rows` are the traits of the `sample`.
fn groups(
    traits: &Traits,
    rows: &dyn Rows,
    sample: &Sample,
    partitions: &[Partition],
) -> Result<Vec<Vec<Group>>> {
    let contrast = Contrast::of(rows, &sample.weights)?;
    let describe = |partition: &Partition| {
        let labels = sample.rows.iter().map(|&row| partition.labels[row].min(partition.count));
        let members = group_by_label(labels, partition.count + 1);
        let found = parallel::map(&members[..partition.count], |members| match members.len() {
            ..LEAST_SUMMARY_ROWS => Vec::new(),
            _ => telling(traits, &contrast, members),
        });
        let (mut groups, mut taken) = (Group::numbered(*partition), BTreeSet::new());
        for (group, found) in groups.iter_mut().zip(found).filter(|(_, found)| !found.is_empty()) {
            group.top = found.iter().map(|own| traits.name(own.column)).collect();
            let (parts, usual) = name_parts(traits, &found);
            // The same parts in another order would be no other name.
            let is_free =
                |&count: &usize| taken.insert(BTreeSet::from_iter(parts[..count].to_vec()));
            group.name = match (usual..=parts.len()).find(is_free) {
                Some(count) => parts[..count].join(", "),
                None => format!("{} ({})", parts[..usual].join(", "), group.label),
            };
        }
        groups
    };
    Ok(partitions.iter().map(describe).collect())
}

struct Telling {
    column: usize,
    strength: f64,
    is_high: bool,
}

/// The strongest traits of the cluster of these `members`: those beyond chance, or else the best one.
fn telling(traits: &Traits, contrast: &Contrast, members: &[usize]) -> Vec<Telling> {
    let are_words = !traits.pairs.is_empty();
    let (effects, chance) = contrast.effects(members, !are_words);
    // A word that nearly all rows have hardly deviates, but that should not make it tell.
    let rarity =
        |column| if are_words { (1.0 - contrast.mean(column)).max(0.0).sqrt() } else { 1.0 };
    let strength_of = |column| traits.strength(column, effects[column]) * rarity(column);
    let judge = |column: usize| {
        let mut strength = strength_of(column);
        if let Some(&Some(words)) = traits.pairs.get(column) {
            let [first, last] = words.map(strength_of);
            let is_phrase =
                strength > PHRASE.0 * first.max(last) && first.min(last) > PHRASE.1 * strength;
            strength = if is_phrase { strength.max(first.max(last).next_up()) } else { 0.0 };
        }
        (strength > 1e-6).then_some(Telling { column, strength, is_high: effects[column] > 0.0 })
    };
    let mut found: Vec<Telling> = Vec::new();
    for own in (0..effects.len()).filter_map(judge) {
        found.insert(found.partition_point(|other| other.strength >= own.strength), own);
        found.truncate(TOP_TRAITS);
    }
    let Some(&Telling { column: best, strength: most, .. }) = found.first() else { return found };
    found.retain(|own| {
        own.column == best
            || own.strength >= LEAST_SHARE * most
                && effects[own.column].abs() >= SIGNIFICANT * chance
    });
    found
}

/// The traits that a name may use, of which none repeats a word, and how many it needs.
fn name_parts(traits: &Traits, found: &[Telling]) -> (Vec<String>, usize) {
    let (mut parts, mut used, mut strong) = (Vec::new(), Vec::<&String>::new(), 0);
    for &Telling { column, strength, is_high } in found {
        if let Some(pair) = traits.pairs.get(column) {
            let words = pair.unwrap_or([column; 2]).map(|word| &traits.names[word]);
            if words.iter().any(|word| used.iter().any(|other| are_one_word(word, other))) {
                continue;
            }
            used.extend(words);
        }
        strong += usize::from(strength >= NAMED.1 * found[0].strength);
        parts.push(match (column < traits.measurements, is_high) {
            (false, _) => traits.name(column),
            (true, true) => format!("high {}", traits.name(column)),
            (true, false) => format!("low {}", traits.name(column)),
        });
    }
    (parts, strong.min(NAMED.0))
}

/// Whether they differ at most in their endings, as `currency` and `currencies` do.
fn are_one_word(a: &str, b: &str) -> bool {
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    a == b || shared >= 3 && shared + 1 >= a.chars().count().min(b.chars().count())
}
