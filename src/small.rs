//! Short lists that stay off the heap.

use smallvec::{Array, SmallVec};

pub trait CollectSmall: Iterator + Sized {
    /// Like `collect`, whose way of reserving room costs more than a few items do.
    #[inline(always)]
    fn collect_small<A: Array<Item = Self::Item>>(self) -> SmallVec<A> {
        let mut list = SmallVec::new();
        for item in self {
            list.push(item);
        }
        list
    }
}

impl<I: Iterator> CollectSmall for I {}
