//! The choice of instruction set, made at run time.
//!
//! A kernel is written once, as a branch-free loop, and compiled for each instruction set by
//! wrapping it in [`vectorized!`](crate::vectorized). Whatever it calls must be `#[inline(always)]`.
//! Kernels fix the order of their roundings, so every instruction set gives the same bits.

use std::sync::LazyLock;

/// An instruction set that kernels are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// What every processor of the architecture has: SSE2 on x86-64, NEON on Arm.
    Baseline,
    /// AVX2 with FMA.
    Avx2,
    /// AVX-512.
    Avx512,
}

impl Level {
    /// The widest level this processor has, unless `CAUSALITH_SIMD` names a narrower one.
    #[inline]
    pub fn active() -> Self {
        static ACTIVE: LazyLock<Level> = LazyLock::new(|| {
            let asked = std::env::var("CAUSALITH_SIMD").unwrap_or_default();
            let named = Level::available().find(|level| level.name().eq_ignore_ascii_case(&asked));
            named.or(Level::available().last()).unwrap_or(Level::Baseline)
        });
        *ACTIVE
    }

    /// The levels this processor can run, narrowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Baseline, Self::Avx2, Self::Avx512].into_iter().filter(|level| match level {
            Self::Baseline => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => pulp::x86::V3::is_available(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => pulp::x86::V4::is_available(),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        })
    }

    /// The name that `CAUSALITH_SIMD` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    /// Runs `kernel` as compiled for this level.
    #[inline(always)]
    pub fn run<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        match (self, pulp::x86::V4::try_new(), pulp::x86::V3::try_new()) {
            (Self::Avx512, Some(avx512), _) => return avx512.vectorize(kernel),
            (Self::Avx2, _, Some(avx2)) => return avx2.vectorize(kernel),
            _ => {}
        }
        kernel()
    }

    /// Like [`run`](Self::run), with the vector popcount that later AVX-512 processors add.
    #[inline(always)]
    pub fn run_with_popcount<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if let (Self::Avx512, Some(avx512)) = (self, popcount::Avx512Popcount::try_new()) {
            return avx512.vectorize(kernel);
        }
        self.run(kernel)
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(dead_code, reason = "the macro writes more methods than are used")]
mod popcount {
    pulp::simd_type! {
        pub struct Avx512Popcount {
            avx2: "avx2",
            popcnt: "popcnt",
            avx512f: "avx512f",
            avx512vl: "avx512vl",
            avx512vpopcntdq: "avx512vpopcntdq",
        }
    }
}

/// Evaluates an expression as compiled for the active instruction set, or for the one given.
#[macro_export]
macro_rules! vectorized {
    ($kernel:expr) => {
        $crate::vectorized!($crate::simd::Level::active(), $kernel)
    };
    ($level:expr, $kernel:expr) => {
        $level.run(
            #[inline(always)]
            || $kernel,
        )
    };
}

/// A zeroed buffer that starts on a cache line, so that no vector load straddles two.
#[derive(Default)]
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Copy + Default> Aligned<T> {
    /// A buffer of `len` zeros.
    pub fn zeroed(len: usize) -> Self {
        let slack = 64 / size_of::<T>();
        let storage = vec![T::default(); len + slack];
        let start = storage.as_ptr().align_offset(64).min(slack);
        Self { storage, start, len }
    }
}

impl<T> std::ops::Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..][..self.len]
    }
}

impl<T> std::ops::DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..][..self.len]
    }
}
