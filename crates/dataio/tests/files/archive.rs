//! Model files.

use std::fs;

use dataio::Archive;
use ndarray::{Array1, Array2, Array3, Ix1, Ix2, arr0, array};

use crate::support::*;

pub fn sample() -> Archive {
    let mut archive = Archive::new();
    archive.put_f32("model/flats/basis", &matrix().t());
    archive.put_f32("model/none", &Array2::zeros((0, 3)));
    archive.put_f64("history/error", &array![0.1, 1e300]);
    archive.put_i64("seed", &arr0(i64::MIN));
    archive.put_i64("model/counts", &Array3::from_elem((2, 1, 2), 7));
    archive.put_text("settings", "{\"k\": 3}");
    archive.put_text("blank", "");
    archive.put_texts("classes", ["松", "", "=1+1"]);
    archive.put_texts("no_classes", Vec::<String>::new());
    archive
}

#[test]
fn contents_come_back_and_equal_contents_give_equal_bytes() {
    let scratch = Scratch::new();
    let (first, second) = (scratch.path("a.h5"), scratch.path("b"));
    sample().save(&first, "model", 2).unwrap();
    let (loaded, version) = Archive::load(&first, "model", 3).unwrap();
    assert_eq!((&loaded, version), (&sample(), 2));
    assert_eq!(loaded.get_f32::<Ix2>("model/flats/basis").unwrap(), matrix().t());
    loaded.save(&second, "model", 2).unwrap();
    assert_eq!(fs::read(&first).unwrap(), fs::read(&second).unwrap());
    assert!(Archive::is_archive(&first) && !Archive::is_archive(&fixture_path("latest.h5")));
}

#[test]
fn other_kinds_versions_and_types_are_refused_by_name() {
    let scratch = Scratch::new();
    let path = scratch.path("m.h5");
    sample().save(&path, "model", 2).unwrap();
    refused(Archive::load(&path, "model", 1), &["m.h5", "version 2", "up to 1"]);
    refused(Archive::load(&path, "checkpoint", 2), &["is a model file"]);
    refused(Archive::load(&fixture_path("latest.h5"), "model", 2), &["not a ksub model"]);
    let (loaded, _) = Archive::load(&path, "model", 2).unwrap();
    refused(loaded.get_text("absent"), &["m.h5", "`absent`"]);
    refused(loaded.get_f32::<Ix1>("model/flats/basis"), &["`model/flats/basis`"]);
    refused(loaded.get_f32::<Ix1>("history/error"), &["f32"]);
}

#[test]
fn what_hdf5_cannot_hold_is_refused_and_leaves_no_file() {
    let scratch = Scratch::new();
    for (name, text) in [("model", "a group too"), ("a//b", ""), ("", ""), ("fine", "a\0b")] {
        let mut archive = sample();
        archive.put_text(name, text);
        refused(archive.save(&scratch.path("m.h5"), "model", 1), &["m.h5"]);
    }
    assert_eq!(scratch.file_count(), 0);
}

#[test]
fn every_flipped_or_missing_byte_is_refused() {
    let scratch = Scratch::new();
    let (path, mut archive) = (scratch.path("m.h5"), Archive::new());
    archive.put_f32("weights", &Array1::ones(5));
    archive.save(&path, "model", 1).unwrap();
    let sound = fs::read(&path).unwrap();
    for place in 0..sound.len() {
        let (mut flipped, mut shorter) = (sound.clone(), sound.clone());
        flipped[place] ^= 1 << (place % 8);
        shorter.remove(place);
        for bytes in [&flipped[..], &shorter, &sound[..place]] {
            scratch.file("m.h5", bytes);
            refused(Archive::load(&path, "model", 1), &["damaged"]);
        }
    }
}

#[cfg(feature = "libhdf5")]
#[test]
fn the_system_library_reads_an_archive() {
    use hdf5::types::VarLenUnicode;

    let scratch = Scratch::new();
    sample().save(&scratch.path("m.h5"), "model", 2).unwrap();
    let file = hdf5::File::open(scratch.path("m.h5")).unwrap();
    assert_eq!(file.attr("format_version").unwrap().read_scalar::<u32>().unwrap(), 2);
    assert_eq!(
        file.attr("kind").unwrap().read_scalar::<VarLenUnicode>().unwrap().as_str(),
        "model"
    );
    assert_eq!(file.dataset("model/flats/basis").unwrap().read_2d::<f32>().unwrap(), matrix().t());
    assert_eq!(file.dataset("model/none").unwrap().shape(), [0, 3]);
    assert_eq!(file.dataset("seed").unwrap().read_scalar::<i64>().unwrap(), i64::MIN);
    assert_eq!(
        file.dataset("classes").unwrap().read_raw::<VarLenUnicode>().unwrap()[0].as_str(),
        "松"
    );
}
