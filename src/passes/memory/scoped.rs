//! A table that can be taken back to an earlier state, for walks over branches.

/// Maps small numbers to values, which start as their default.
#[derive(Default)]
pub struct Scoped<T> {
    values: Vec<T>,
    /// Each key that was set, with the value that it had.
    trail: Vec<(usize, T)>,
    absent: T,
}

impl<T: Default> Scoped<T> {
    pub fn get(&self, key: usize) -> &T {
        self.values.get(key).unwrap_or(&self.absent)
    }

    #[inline]
    pub fn set(&mut self, key: usize, value: T) {
        if key >= self.values.len() {
            self.grow(key);
        }
        self.trail.push((key, std::mem::replace(&mut self.values[key], value)));
    }

    #[cold]
    fn grow(&mut self, key: usize) {
        self.values.resize_with((key + 1).next_power_of_two().max(32), T::default);
        self.trail.reserve(2 * self.values.len());
    }

    /// The present state, for [`Self::roll_back`].
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// The keys that were set since `mark`, perhaps more than once.
    pub fn keys_since(&self, mark: usize) -> impl Iterator<Item = usize> + '_ {
        self.trail[mark..].iter().map(|entry| entry.0)
    }

    pub fn roll_back(&mut self, mark: usize) {
        while self.trail.len() > mark
            && let Some((key, value)) = self.trail.pop()
        {
            self.values[key] = value;
        }
    }
}
