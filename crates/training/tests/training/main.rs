//! What the trainers share.

mod assign;
mod pass;
mod subspace;
