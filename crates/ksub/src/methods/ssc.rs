//! Sparse subspace clustering, whose whole result is the partition of its own rows.

use std::sync::Arc;

use baselines::Ssc;
use ndarray::Array2;
use training::{Context, Fields, Model, Output, Result, Role, Rows, Settings};

use super::method::{Fitted, Job, Method, Samples};

pub const SSC: Method = Method {
    role: Role::Clusterer,
    is_transductive: true,
    fit: Some(fit),
    ..Method::declared::<Ssc, Partition>("ssc", "cluster ssc", Samples::Rows)
};

/// A pipeline asks it only about the rows that it was fitted on.
#[derive(Debug)]
struct Partition {
    columns: usize,
    k: usize,
    labels: Vec<usize>,
}

training::stored_by_field!(Partition { columns, k, labels });

impl Model for Partition {
    fn columns(&self) -> usize {
        self.columns
    }

    fn label_count(&self) -> usize {
        self.k
    }

    fn output(&self, output: Output, _: &dyn Rows, _: &Context) -> Result<Array2<f32>> {
        Err(output.missing())
    }

    fn labels(&self, _: &dyn Rows, _: &Context) -> Result<(Vec<usize>, Option<f64>)> {
        Ok((self.labels.clone(), None))
    }
}

fn fit(Job { settings, examples, context, .. }: Job) -> Result<Fitted> {
    let ssc = Ssc::from_fields(settings)?;
    let (labels, settings) = (ssc.cluster_with(&examples.rows, context)?, ssc.to_fields());
    let k = settings["k"].as_u64().unwrap_or(0) as usize;
    let model = Arc::new(Partition { columns: examples.rows.column_count(), k, labels });
    Ok(Fitted { model, settings, tuning: Fields::new(), warnings: Vec::new(), graph: None })
}
