//! What the trainers share.

mod pass;
mod subspace;
