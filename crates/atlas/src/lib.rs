#![doc = include_str!("../README.md")]

mod atlas;
mod landmarks;
mod layout;
mod placing;
mod reduction;

pub use self::atlas::Atlas;
pub use training::RowGraph;

training::reexport_shared_types!();

/// A point on the map.
type Place = [f32; 2];

fn squared_gap(a: Place, b: Place) -> f32 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}
