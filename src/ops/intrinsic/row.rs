//! The notation of the table of intrinsics.
//!
//! ```text
//! Variant name(source: width, …) -> width of bits [traits] {indices} => effect;
//! ```
//!
//! A width is a number, `vector`, `any` or `deref`. Everything after the sources may be left
//! out. An index that not every release has is followed by its [`Presence`](super::Presence).
//! Sources called `offset`, `address` and `value` are the ones that memory passes look for.

use super::IntrinsicSrc;

pub(super) const fn position(srcs: &[IntrinsicSrc], name: &str) -> Option<usize> {
    let mut index = 0;
    while index < srcs.len() {
        if srcs[index].name.as_bytes().eq_ignore_ascii_case(name.as_bytes()) {
            return Some(index);
        }
        index += 1;
    }
    None
}

macro_rules! intrinsics {
    (@width vector) => { Width::Vector };
    (@width any) => { Width::Any };
    (@width deref) => { Width::Any };
    (@width $count:literal) => { Width::Fixed($count) };
    (@is_deref deref) => { true };
    (@is_deref $other:tt) => { false };
    (@first $first:expr $(, $fallback:expr)?) => { $first };
    ($(
        $(#[$meta:meta])*
        $variant:ident $name:ident ($($src:ident: $width:tt $(= $optional:ident)?),*)
        $(-> $dest:tt $(of $bits:literal)?)?
        $([$($trait:ident),*])?
        $({$($index:ident $(: $presence:ident)?),*})?
        $(=> $effect:expr)?;
    )*) => {
        /// An intrinsic operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum IntrinsicOp {
            $($(#[$meta])* $variant,)*
        }

        impl IntrinsicOp {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        pub(super) const NAMES: &[&str] = &[$(stringify!($name)),*];

        pub(super) static INFOS: &[super::IntrinsicInfo] = {
            use super::row::position;
            use super::{IntrinsicDest, IntrinsicInfo, IntrinsicSrc, Presence, Traits, Width};
            use crate::ops::IndexKind;

            &[$({
                const SRCS: &[IntrinsicSrc] = &[$(IntrinsicSrc {
                    name: stringify!($src),
                    width: intrinsics!(@width $width),
                    is_deref: intrinsics!(@is_deref $width),
                    is_optional: !stringify!($($optional)?).is_empty(),
                }),*];
                IntrinsicInfo {
                    name: stringify!($name),
                    srcs: SRCS,
                    dest: intrinsics!(@first $(Some(IntrinsicDest {
                        width: intrinsics!(@width $dest),
                        bits: intrinsics!(@first $(Some($bits),)? None),
                    }),)? None),
                    indices: &[$($((
                        IndexKind::$index,
                        intrinsics!(@first $(Presence::$presence,)? Presence::Always),
                    )),*)?],
                    traits: Traits::empty()$($(.union(Traits::$trait))*)?,
                    effect: intrinsics!(@first $($effect,)? Effect::None),
                    offset_src: match position(SRCS, "offset") {
                        None => position(SRCS, "address"),
                        found => found,
                    },
                    value_src: position(SRCS, "value"),
                }
            }),*]
        };
    };
}

pub(super) use intrinsics;
