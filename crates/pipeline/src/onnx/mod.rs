//! A pipeline of rows as an ONNX model.

mod graph;
mod messages;

use prost::Message;
use serde_json::json;
use training::formula::Answers;

use self::graph::{Builder, OPSET};
use self::messages::{Entry, Model, OperatorSet};
use crate::{Error, Pipeline, Result};

/// The version of ONNX's file format that came with [`OPSET`].
const IR_VERSION: i64 = 7;

impl Pipeline {
    /// The bytes of an ONNX file, and the names of its outputs. Its input `X` is rows before any preprocessing.
    pub fn to_onnx(&self) -> Result<(Vec<u8>, &'static [&'static str])> {
        let Some((formula, answers)) = self.formula() else {
            let advice = "only models of rows can be; `ksub transform` turns images into rows to train one on";
            return Err(Error::Unsupported(format!(
                "a {} model of images cannot be exported: {advice}",
                self.method.name
            )));
        };
        let mut builder = Builder::of(formula);
        let outputs: &[&str] = match *answers {
            Answers::Features(features) => {
                builder.output("features", features);
                &["features"]
            }
            Answers::Labels { scores, probabilities } => {
                builder.output_labels(scores, &self.names);
                probabilities
                    .into_iter()
                    .for_each(|shares| builder.output("probabilities", shares));
                &["label", "probabilities"][..1 + usize::from(probabilities.is_some())]
            }
        };
        builder.graph.name = self.method.name.into();
        let entries = [
            ("labels", json!(self.names)),
            ("columns", json!(self.schema.names)),
            ("settings", json!(self.settings)),
        ];
        let model = Model {
            ir_version: IR_VERSION,
            producer_name: "ksub".into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            graph: Some(builder.graph),
            opset_import: vec![OperatorSet { version: OPSET }],
            metadata_props: entries
                .map(|(key, value)| Entry { key: key.into(), value: value.to_string() })
                .into(),
        };
        if model.encoded_len() > i32::MAX as usize {
            return Err(Error::Unsupported(
                "it is past ONNX's limit of 2 GB; train a smaller model".into(),
            ));
        }
        Ok((model.encode_to_vec(), outputs))
    }
}
