//! Several processes that run one fit together.
//!
//! Every rank runs the same code on the same [`Rows`](crate::Rows), and holds the same model. A
//! pass or a list of jobs is shared out, and its results are joined on every rank. Those calls must
//! come in one order on all ranks, so parallel inner work gets a [`silent`](crate::Context::silent)
//! context, which has none.

use crate::{Record, Result};

/// Which ranks get the outcome of a gathering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipients {
    /// Every rank.
    All,
    /// Rank 0; the others get nothing.
    First,
}

/// The way to the other ranks. A call fails, and never hangs, if another rank has failed.
pub trait Ranks: Send + Sync {
    /// This process's number, and the number of processes.
    fn place(&self) -> (usize, usize);

    /// Replaces `values` by their sums over all ranks, which are the same on each to the last bit.
    fn sum(&self, values: &mut [f64]) -> Result<()>;

    /// Each rank's record, in their order.
    fn gather(&self, own: Record, recipients: Recipients) -> Result<Vec<Record>>;
}
