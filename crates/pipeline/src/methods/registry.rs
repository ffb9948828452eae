//! The only list of methods.

use crate::Method;

/// Each method: its settings, its name in model files, and its command. Where several share a
/// command, the first that knows all the given settings is meant.
pub static METHODS: &[Method] = &[
    Method::of::<krbm::KRbm>("krbm", "cluster krbm"),
    Method::of::<krbm::TwoLevel>("krbm-words", "cluster krbm"),
    Method::of::<kflats::KFlats>("kflats", "cluster kflats"),
    Method::of::<kmeans::KMeans>("kmeans", "cluster kmeans"),
    Method::of::<kmetrics::KMetrics>("kmetrics", "train kmetrics"),
    Method::of::<kflats::KFlatsClassifier>("kflats-classifier", "train kflats"),
    Method::of::<krbm::KRbmClassifier>("krbm-classifier", "train krbm"),
    Method::of::<classify::LinearSvm>("svm", "train svm"),
    Method::of::<rbm_core::Rbm>("rbm", "train rbm"),
    Method::of_images::<bow::BowSettings, bow::BowModel>("bow", "train bow"),
    Method::of_images::<pixels::PixelSettings, pixels::PixelsModel>("pixels", "train pixels"),
];
