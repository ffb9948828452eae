//! PASCAL VOC's layout: `ImageSets/Main/CLASS_SPLIT.txt` has lines of an image's id and its flag,
//! and the image is `JPEGImages/ID.jpg`.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use ndarray::Array2;

use crate::{Error, ImageSet, Result, Truth};

fn lists(root: &Path) -> PathBuf {
    root.join("ImageSets").join("Main")
}

pub fn is_root(folder: &Path) -> bool {
    lists(folder).is_dir()
}

/// Images come in the order of their first mention. One that a class's list omits is ignored for it.
pub fn open(root: &Path, split: &str) -> Result<ImageSet> {
    let (folder, suffix) = (lists(root), format!("_{split}.txt"));
    let files = fs::read_dir(&folder)
        .map_err(|error| Error::new(&folder, format!("{error}; a PASCAL VOC folder has this")))?;
    let class_of = |file: fs::DirEntry| {
        let name = file.file_name().to_str()?.strip_suffix(&suffix)?.to_owned();
        (!name.starts_with('.')).then_some(name)
    };
    let mut names: Vec<String> = files.flatten().filter_map(class_of).collect();
    names.sort();
    if names.is_empty() {
        return Err(Error::new(
            &folder,
            format!("no file ends in {suffix}; try :trainval or :test"),
        ));
    }
    let (mut paths, mut rows, mut marks) = (Vec::new(), HashMap::new(), Vec::new());
    for (class, name) in names.iter().enumerate() {
        let list = folder.join(format!("{name}{suffix}"));
        let text = fs::read_to_string(&list).map_err(|error| Error::new(&list, error))?;
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let (id, flag) = match line.split_whitespace().collect::<Vec<_>>()[..] {
                [] => continue,
                [id, "1"] => (id, 1),
                [id, "0"] => (id, 0),
                [id, "-1"] => (id, -1),
                _ => {
                    let problem = format!("line {number} is not an image's id and 1, 0 or -1");
                    return Err(Error::new(&list, problem));
                }
            };
            let row = *rows.entry(id.to_owned()).or_insert_with(|| {
                paths.push(root.join("JPEGImages").join(format!("{id}.jpg")));
                paths.len() - 1
            });
            marks.push(((row, class), flag));
        }
    }
    let mut flags = Array2::zeros((paths.len(), names.len()));
    marks.into_iter().for_each(|(place, flag)| flags[place] = flag);
    Ok(ImageSet { paths, truth: Truth::Flags { names, flags } })
}
