//! The setting that all models of subspaces share.

crate::choices! {
    /// The coordinates in which a model's subspaces live.
    pub enum View {
        /// Those in which the clusters or classes part best, such as angles or log counts.
        Auto = "auto",
        /// The rows as they are.
        Raw = "raw",
    }
}
