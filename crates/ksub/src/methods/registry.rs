//! The only list of methods.

use super::method::Method;
#[cfg(feature = "images")]
use super::method::Samples;
use super::ssc::SSC;

/// Each method: its settings, its name in model files, and its command. Where several share a
/// command, the first that knows all the given settings is meant.
pub static METHODS: &[Method] = &[
    Method::of::<krbm::KRbm>("krbm", "cluster krbm").with_strays(),
    Method::of::<krbm::TwoLevel>("krbm-words", "cluster krbm"),
    Method::of::<kflats::KFlats>("kflats", "cluster kflats").with_strays(),
    Method::of::<kmeans::KMeans>("kmeans", "cluster kmeans"),
    SSC,
    Method::of::<kmetrics::KMetrics>("kmetrics", "train kmetrics"),
    Method::of::<kflats::KFlatsClassifier>("kflats-classifier", "train kflats"),
    Method::of::<krbm::KRbmClassifier>("krbm-classifier", "train krbm"),
    Method::of::<classify::LinearSvm>("svm", "train svm"),
    Method::of::<rbm_core::Rbm>("rbm", "train rbm"),
    #[cfg(feature = "images")]
    Method::declared::<bow::Bow, bow::BowModel>("bow", "train bow", Samples::Images),
    #[cfg(feature = "images")]
    Method::declared::<pixels::Pixels, pixels::PixelsModel>(
        "pixels",
        "train pixels",
        Samples::Pixels,
    ),
];
