//! Macros for enums and flag sets whose members have a spelling in NIR text.

/// An enum with `ALL`, `name` and `from_name`. The first variant is the default.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $type:ident {
        $(#[$first_meta:meta])* $first:ident = $first_name:literal,
        $($(#[$variant_meta:meta])* $variant:ident = $name:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $type {
            #[default]
            $(#[$first_meta])* $first,
            $($(#[$variant_meta])* $variant,)*
        }

        impl $type {
            pub const ALL: &[Self] = &[Self::$first, $(Self::$variant,)*];

            pub const fn name(self) -> &'static str {
                match self {
                    Self::$first => $first_name,
                    $(Self::$variant => $name,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $first_name => Some(Self::$first),
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn names() -> impl Iterator<Item = &'static str> {
                Self::ALL.iter().map(|each| each.name())
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

/// A set of flags with `from_word`, `words` and `all_words`. Words come in declaration order.
macro_rules! named_flags {
    ($(#[$meta:meta])* pub struct $type:ident: $bits:ty {
        $($(#[$($flag_meta:tt)*])* $flag:ident = $bit:literal $name:literal,)*
    }) => {
        bitflags::bitflags! {
            $(#[$meta])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $type: $bits {
                $($(#[$($flag_meta)*])* const $flag = 1 << $bit;)*
            }
        }

        impl $type {
            pub fn from_word(word: &str) -> Option<Self> {
                match word {
                    $($name => Some(Self::$flag),)*
                    _ => None,
                }
            }

            /// The spelling of each flag that is set.
            pub fn words(self) -> impl Iterator<Item = &'static str> {
                const WORDS: &[($type, &str)] = &[$(($type::$flag, $name),)*];
                WORDS
                    .iter()
                    .filter(move |(flag, _)| self.contains(*flag))
                    .take(self.bits().count_ones() as usize)
                    .map(|(_, word)| *word)
            }

            /// Appends the words of the flags that are set, with `separator` between them.
            pub fn write_words(self, out: &mut String, separator: &str) {
                for (position, word) in self.words().enumerate() {
                    if position > 0 {
                        out.push_str(separator);
                    }
                    out.push_str(word);
                }
            }
        }
    };
}

pub(crate) use {named_enum, named_flags};
