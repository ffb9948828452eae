//! What the columns of a table become.

use ndarray::Array2;
use tables::{Coder, Field, Found, Kind, Rows, Table};

const ROWS: usize = 200;

/// Columns of text cells. Those whose name starts with `#` are read as numbers.
struct Cells {
    names: Vec<String>,
    rows: Array2<f32>,
    levels: Vec<Option<Vec<String>>>,
}

type Column<'a> = (&'a str, &'a dyn Fn(usize) -> String);

impl Cells {
    fn of(columns: &[Column]) -> Self {
        let (mut rows, mut all) = (Array2::zeros((ROWS, columns.len())), Vec::new());
        for (mut column, (name, cell)) in rows.columns_mut().into_iter().zip(columns) {
            let mut levels = Vec::<String>::new();
            for (row, value) in column.iter_mut().enumerate() {
                let text = cell(row);
                *value = match levels.iter().position(|level| *level == text) {
                    _ if text.is_empty() => f32::NAN,
                    _ if name.starts_with('#') => text.parse().unwrap(),
                    Some(level) => level as f32,
                    None => {
                        levels.push(text);
                        (levels.len() - 1) as f32
                    }
                };
            }
            all.push((!name.starts_with('#')).then_some(levels));
        }
        Self { names: columns.iter().map(|column| column.0.into()).collect(), rows, levels: all }
    }

    fn table(&self) -> Table<'_> {
        let texts =
            self.levels.iter().map(|own| Some(own.as_ref()?.iter().map(String::as_str).collect()));
        Table { rows: &self.rows, names: &self.names, levels: texts.collect() }
    }

    fn fit(&self) -> Found {
        Coder::fit(&self.table(), Some(&Vec::from_iter((0..ROWS).map(|row| row % 3))), &[]).unwrap()
    }

    fn coded(&self, coder: &Coder) -> Array2<f32> {
        coder.view(self.table()).unwrap().block(0..ROWS).unwrap().into_dense().into_owned()
    }
}

fn amount(row: usize) -> String {
    (((row * 37) % 101) as f32 / 4.0).to_string()
}

#[test]
fn each_column_gets_its_kind() {
    let kinds: [(Column, Kind); 13] = [
        (("#amount", &amount), Kind::Number),
        (("as text", &|row| if row == 5 { "n/a".into() } else { amount(row) }), Kind::Number),
        (("doors", &|row| ["2", "4", "5more", "4"][row % 4].into()), Kind::Category),
        (("zip", &|row| format!("0{}", 1000 + row % 7)), Kind::Category),
        (
            ("town", &|row| format!("St {}", if row % 4 == 0 { row } else { row % 10 })),
            Kind::Category,
        ),
        (("marks one class", &|row| ["Yes", "No", "No"][row % 3].into()), Kind::Category),
        (("remark", &|row| format!("card {} was lost on day {}", row % 13, row % 17)), Kind::Text),
        (("备注", &|row| format!("我的卡丢了{row}")), Kind::Text),
        (("day", &|row| format!("{}/{}/2024 9:30", 1 + row % 28, 1 + row % 12)), Kind::Date),
        (("key", &|row| format!("a9-{}-f0", row * 7919)), Kind::Id),
        (("#patient_id", &|row| ((row * 7919) % 10_007).to_string()), Kind::Id),
        (("twin", &|row| ["ant", "bee", "cat"][row % 3].into()), Kind::Label),
        (("#twin", &|row| (row % 3 * 5).to_string()), Kind::Label),
    ];
    let found = Cells::of(&kinds.map(|kind| kind.0)).fit();
    assert_eq!(found.kinds, kinds.map(|kind| kind.1));
    assert_eq!((found.coder.codings().len(), found.warnings.len()), (9, 2));
}

#[test]
fn a_far_code_is_a_blank_in_training_and_after() {
    let with = |code: &'static str| move |row| if row % 9 == 0 { code.into() } else { amount(row) };
    let (clean, spoilt) =
        (Cells::of(&[("#a", &amount)]).fit(), Cells::of(&[("#a", &with("-999"))]));
    assert!(!clean.has_blanks && spoilt.fit().has_blanks && spoilt.fit().notes[0].contains("-999"));
    assert!(
        spoilt.coded(&clean.coder)[(9, 0)].is_nan()
            && spoilt.coded(&spoilt.fit().coder)[(9, 0)].is_nan()
    );
    assert!((spoilt.coded(&clean.coder.clone().filling())[(9, 0)] - 12.5).abs() < 1.0);
    // The first is no code, and the second not far.
    for value in ["5000", "99"] {
        assert_eq!(
            Cells::of(&[("#a", &with(value))]).coded(&clean.coder)[(9, 0)].to_string(),
            value
        );
    }
}

#[test]
fn levels_keep_their_codes_and_new_ones_are_counted() {
    let trained =
        Cells::of(&[("size", &|row| ["7", "big", "big", ""][row % 4].into())]).fit().coder;
    assert_eq!(trained.fields(), [Field::Category(4)]);
    let new = Cells::of(&[("size", &|row| ["huge", "", "7.0", "big "][row % 4].into())]);
    assert_eq!(new.coded(&trained).column(0).to_vec()[..4], [3.0, 1.0, 2.0, 0.0]);
    let warnings = trained.view(new.table()).unwrap().check().unwrap();
    assert!(
        warnings[0].message.contains("`size`, 50 rows") && warnings[0].message.contains("huge")
    );
    assert_eq!(Cells::of(&[("#size", &|_| "7".into())]).coded(&trained)[(0, 0)], 2.0);
}

#[test]
fn a_date_is_the_same_however_it_is_written() {
    let german = Cells::of(&[("day", &|row| format!("{:02}.03.2024 18:00", 1 + row % 28))]);
    let iso = Cells::of(&[("day", &|row| format!("2024-03-{:02}T18:00:00+09:00", 1 + row % 28))]);
    let coder = german.fit().coder;
    // The first of March 2024 is a Friday, 60 days into the year.
    let gaps = &german.coded(&coder).row(0) - &ndarray::array![60.75, 60.0, 4.0, 18.0];
    assert!(gaps.iter().all(|gap| gap.abs() < 0.1), "{gaps}");
    assert_eq!(iso.coded(&coder), german.coded(&coder));
}

#[test]
fn texts_have_unit_length_and_share_their_stems() {
    let phrases = ["my Transfers failed today", "a transferred sum", "lost card"];
    let cells = Cells::of(&[("text", &|row| format!("{} x{row}", phrases[row % 3]))]);
    let rows = cells.coded(&cells.fit().coder);
    let cosine = |a: usize, b: usize| rows.row(a).dot(&rows.row(b));
    assert!((cosine(0, 3) - 1.0).abs() < 1e-5 && cosine(0, 1) > 0.05 && cosine(0, 2) == 0.0);
}

#[test]
fn all_faults_are_named_in_one_message() {
    let cells = Cells::of(&[
        ("price", &|row| if row == 6 { "12 EUR".into() } else { amount(row) }),
        ("day", &|row| format!("{}/{}/2024", 1 + row % 11, 1 + row % 12)),
        ("age", &|row| if row == 40 { "forty".into() } else { amount(row) }),
    ]);
    let refusal = Coder::fit(&cells.table(), None, &[]).unwrap_err().to_string();
    let parts =
        ["`price` is numbers but for \"12 EUR\" in row 7", "`day`", "month first", "row 41"];
    assert!(parts.iter().all(|part| refusal.contains(part)), "{refusal}");
    let given = [Kind::Number, Kind::Category, Kind::Text];
    assert_eq!(Coder::fit(&cells.table(), None, &given.map(Some)).unwrap().kinds, given);
}

#[test]
fn without_labels_no_term_of_under_five_rows_is_kept() {
    let words = |row: usize| ["seldom", "often"][usize::from(row >= 4)];
    let cells = Cells::of(&[("text", &|row| if row < 9 { words(row) } else { "" }.into())]);
    let width = |labels: Option<&[usize]>| {
        Coder::fit(&cells.table(), labels, &[Some(Kind::Text)]).unwrap().coder.output_columns()
    };
    // Each word has its stem too.
    assert_eq!(width(None), 2);
    assert_eq!(width(Some(&Vec::from_iter((0..ROWS).map(|row| row % 3)))), 4);
}
