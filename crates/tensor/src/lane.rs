//! One value for each of 32 rows, so that a formula for one row runs on all of them at once.
//!
//! The operations are plain loops, which the compiler turns into the instructions that
//! [`vectorize!`](crate::vectorize) enables. Each row sees the same operations in the same order on any of them.

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};

/// The rows in a [`Lane`].
pub const LANES: usize = 32;

/// One `f32` for each row of a strip.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Lane(pub [f32; LANES]);

/// Runs a closure with the widest SIMD instructions that this processor has.
///
/// Only inlined code gains: mark all that the closure calls `#[inline(always)]`.
#[macro_export]
macro_rules! vectorize {
    (|| $body:expr) => {
        $crate::with_widest_simd(
            #[inline(always)]
            || $body,
        )
    };
}

/// What [`vectorize!`](crate::vectorize) calls, after it has marked the closure for inlining.
// The bound makes the closure `FnOnce`. One that is `Fn` would be called through a shim that is not inlined.
#[inline(always)]
pub fn with_widest_simd<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Call it in a short loop over many [`Lane`]s. With AVX-512 the compiler may otherwise take sixteen turns
/// of that loop at once, gathering a value from each lane, which is several times slower.
#[inline(always)]
pub fn lane_by_lane() {
    std::hint::black_box(());
}

impl Lane {
    /// Zero for every row.
    pub const ZERO: Self = Self([0.0; LANES]);

    /// The same value for every row.
    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    /// Applies `f` to each row's value.
    #[inline(always)]
    pub fn map(mut self, f: impl Fn(f32) -> f32) -> Self {
        for value in &mut self.0 {
            *value = f(*value);
        }
        self
    }

    /// Applies `f` to each row's pair of values.
    #[inline(always)]
    pub fn zip(mut self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        for row in 0..LANES {
            self.0[row] = f(self.0[row], other.0[row]);
        }
        self
    }

    /// `self · factor + term`, rounded once.
    #[inline(always)]
    pub fn mul_add(mut self, factor: Self, term: Self) -> Self {
        for row in 0..LANES {
            self.0[row] = self.0[row].mul_add(factor.0[row], term.0[row]);
        }
        self
    }

    /// The sum of the 32 values, added in halves.
    #[inline(always)]
    pub fn sum(self) -> f32 {
        let sixteen: [f32; 16] = std::array::from_fn(|i| self.0[i] + self.0[i + 16]);
        let eight: [f32; 8] = std::array::from_fn(|i| sixteen[i] + sixteen[i + 8]);
        let four: [f32; 4] = std::array::from_fn(|i| eight[i] + eight[i + 4]);
        (four[0] + four[2]) + (four[1] + four[3])
    }

    /// Each row's sum of squares over `lanes`.
    #[inline(always)]
    pub fn squared_norms(lanes: &[Self]) -> Self {
        // Two chains hide the latency of the additions.
        let (mut even, mut odd) = (Self::ZERO, Self::ZERO);
        let (pairs, rest) = lanes.as_chunks::<2>();
        for [a, b] in pairs {
            even = a.mul_add(*a, even);
            odd = b.mul_add(*b, odd);
        }
        for a in rest {
            even = a.mul_add(*a, even);
        }
        even + odd
    }
}

macro_rules! operator {
    ($name:ident, $method:ident) => {
        impl $name for Lane {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f32::$method)
            }
        }
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
