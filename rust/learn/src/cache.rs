//! A score cache of bounded size, shared by all threads without locks.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

const WAYS: usize = 4;
const FIRST_BYTES: usize = 1 << 20;

/// The two halves of a key are independent hashes. One picks a bucket, the other is checked.
pub(crate) type Key = u128;

/// One cache line of entries: the check word xor the value, then the value. An entry that two
/// threads tore therefore fails its check, and is only a miss.
#[derive(Default)]
#[repr(align(64))]
struct Bucket([[AtomicU64; 2]; WAYS]);

pub(crate) struct Cache {
    /// Their number is a power of two.
    buckets: Vec<Bucket>,
    most_bytes: usize,
    stored: AtomicUsize,
}

impl Cache {
    pub(crate) fn new(most_bytes: usize) -> Self {
        Self::of_size(FIRST_BYTES, most_bytes)
    }

    fn of_size(bytes: usize, most_bytes: usize) -> Self {
        let count = 1 << (bytes.min(most_bytes) / size_of::<Bucket>()).max(1).ilog2();
        let buckets = std::iter::repeat_with(Bucket::default).take(count).collect();
        Self { buckets, most_bytes, stored: AtomicUsize::new(0) }
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.buckets[..])
    }

    #[inline(always)]
    pub(crate) fn get(&self, key: Key) -> Option<f64> {
        let (bucket, check) = self.locate(key);
        // No branch on the way that holds the key, which cannot be predicted.
        let mut found = u64::MAX;
        for [sealed, value] in &bucket.0 {
            let value = value.load(Relaxed);
            found = std::hint::select_unpredictable(
                sealed.load(Relaxed) ^ value == check,
                value,
                found,
            );
        }
        (found != u64::MAX).then(|| f64::from_bits(found))
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, key: Key) {
        self.locate(key).0.0[0][0].load(Relaxed);
    }

    /// Stores a value in a free way, or else in place of the one that `victim` picks.
    pub(crate) fn put(&self, key: Key, value: f64, victim: usize) {
        let (bucket, check) = self.locate(key);
        let free = bucket.0.iter().find(|[sealed, _]| sealed.load(Relaxed) == 0);
        let [sealed, stored] = free.unwrap_or(&bucket.0[victim % WAYS]);
        stored.store(value.to_bits(), Relaxed);
        sealed.store(check ^ value.to_bits(), Relaxed);
    }

    /// Notes that `count` values were stored.
    pub(crate) fn count_stored(&self, count: usize) {
        self.stored.fetch_add(count, Relaxed);
    }

    /// Starts afresh at a larger size if the cache is crowded, and its cap allows.
    pub(crate) fn grow_if_crowded(&mut self) {
        let stored = *self.stored.get_mut();
        if stored > self.buckets.len() * WAYS && 2 * self.bytes() <= self.most_bytes {
            let bytes = (4 * self.bytes()).max(stored * size_of::<Bucket>() / WAYS);
            self.buckets = Vec::new();
            *self = Self::of_size(bytes, self.most_bytes);
        }
    }

    #[inline(always)]
    fn locate(&self, key: Key) -> (&Bucket, u64) {
        // The check word is never 0, which is what an empty entry holds.
        (&self.buckets[key as usize & (self.buckets.len() - 1)], (key >> 64) as u64 | 1)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn it_forgets_rather_than_pass_its_cap_or_answer_wrongly() {
        let cap = 3 * FIRST_BYTES;
        let mut cache = Cache::new(cap);
        let mut rng = causalith_base::Stream::new(1, "test", "").generator(0);
        let keys: Vec<Key> = (0..600_000).map(|_| rng.random()).collect();
        for (index, &key) in keys.iter().enumerate() {
            cache.put(key, index as f64, index);
            assert_eq!(cache.get(key), Some(index as f64));
            cache.count_stored(1);
            cache.grow_if_crowded();
        }
        assert_eq!(cache.bytes(), 2 * FIRST_BYTES);
        let kept =
            keys.iter().enumerate().filter_map(|(index, &key)| Some((index, cache.get(key)?)));
        assert!(kept.inspect(|&(index, value)| assert_eq!(value, index as f64)).count() > 100_000);
    }
}
