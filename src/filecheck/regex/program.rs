//! The compiled form of a pattern. Jumps are relative, so that a fragment is compiled once and
//! then joined with the literals and variable values of each directive that uses it.

use std::ops::Range;

/// A set of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub fn of(byte: u8) -> Self {
        let mut set = Self::default();
        set.insert(byte);
        set
    }

    pub fn insert(&mut self, byte: u8) {
        self.0[usize::from(byte >> 6)] |= 1 << (byte & 63);
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte >> 6)] >> (byte & 63) & 1 != 0
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> {
        (0..=u8::MAX).filter(move |&byte| self.contains(byte))
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    /// Every other byte but the newline.
    pub fn others_in_line(self) -> Self {
        Self(self.union(Self::of(b'\n')).0.map(|word| !word))
    }
}

impl Extend<u8> for ByteSet {
    fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
        bytes.into_iter().for_each(|byte| self.insert(byte));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assertion {
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// A range of [`Program::bytes`].
    Literal {
        start: usize,
        end: usize,
    },
    /// From `min` to `max` bytes of a set, the most first.
    Run {
        set: ByteSet,
        min: u8,
        max: Option<u8>,
    },
    Assert(Assertion),
    /// Records the position: slots `2n` and `2n + 1` are the ends of group `n`.
    Save(usize),
    BackReference(usize),
    /// Goes on, and later tries skipping this many instructions.
    Fork(usize),
    /// Skips this many instructions.
    Skip(usize),
    LoopStart,
    /// Goes back this far to its `LoopStart`, and later tries going on.
    LoopEnd(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub(super) code: Vec<Instruction>,
    /// The text of the literals, in lower case when case is ignored.
    pub(super) bytes: Vec<u8>,
    /// The outermost alternations and repetitions that take several instructions, in order.
    pub(super) compounds: Vec<Range<usize>>,
    /// The number of the last group.
    pub(super) groups: usize,
    pub(super) has_back_references: bool,
    pub(super) ignore_case: bool,
}

impl Program {
    /// Empties the program, keeping its memory.
    pub fn reset(&mut self, ignore_case: bool) {
        self.code.clear();
        self.bytes.clear();
        self.compounds.clear();
        self.groups = 0;
        self.has_back_references = false;
        self.ignore_case = ignore_case;
    }

    pub fn group_count(&self) -> usize {
        self.groups
    }

    pub fn push_literal(&mut self, text: &[u8]) {
        if text.is_empty() {
            return;
        }
        let added = self.intern(text);
        let follows_compound = self.compounds.last().is_some_and(|c| c.end == self.code.len());
        match self.code.last_mut() {
            Some(Instruction::Literal { end, .. }) if *end == added.start && !follows_compound => {
                *end = added.end;
            }
            _ => self.code.push(Instruction::Literal { start: added.start, end: added.end }),
        }
    }

    pub(super) fn intern(&mut self, text: &[u8]) -> Range<usize> {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(text);
        if self.ignore_case {
            self.bytes[start..].make_ascii_lowercase();
        }
        start..self.bytes.len()
    }

    pub fn push_assertion(&mut self, assertion: Assertion) {
        self.code.push(Instruction::Assert(assertion));
    }

    /// Matches any number of spaces.
    pub fn push_spaces(&mut self) {
        self.code.push(Instruction::Run { set: ByteSet::of(b' '), min: 0, max: None });
    }

    /// Starts the next group, and gives its number.
    pub fn open_group(&mut self) -> usize {
        self.groups += 1;
        self.code.push(Instruction::Save(2 * self.groups));
        self.groups
    }

    pub fn close_group(&mut self, group: usize) {
        self.code.push(Instruction::Save(2 * group + 1));
    }

    pub fn push_back_reference(&mut self, group: usize) {
        self.has_back_references = true;
        self.code.push(Instruction::BackReference(group));
    }

    /// Appends `fragment`. Its groups are numbered after ours, but its back-references keep their
    /// numbers, as they would if the two texts were joined.
    pub fn append(&mut self, fragment: &Self) {
        let (code, bytes, slots) = (self.code.len(), self.bytes.len(), 2 * self.groups);
        self.code.extend(fragment.code.iter().map(|&instruction| match instruction {
            Instruction::Literal { start, end } => {
                Instruction::Literal { start: start + bytes, end: end + bytes }
            }
            Instruction::Save(slot) => Instruction::Save(slot + slots),
            other => other,
        }));
        self.bytes.extend_from_slice(&fragment.bytes);
        self.compounds.extend(fragment.compounds.iter().map(|c| c.start + code..c.end + code));
        self.groups += fragment.groups;
        self.has_back_references |= fragment.has_back_references;
    }

    /// The instruction ranges that every match goes through in turn, each with its instruction
    /// unless it is a compound.
    pub(super) fn items(&self) -> impl Iterator<Item = (Range<usize>, Option<&Instruction>)> {
        let mut compounds = self.compounds.iter().peekable();
        let mut next = 0;
        std::iter::from_fn(move || {
            let item = match compounds.next_if(|compound| compound.start == next) {
                Some(compound) => (compound.clone(), None),
                None => (next..next + 1, Some(self.code.get(next)?)),
            };
            next = item.0.end;
            Some(item)
        })
    }

    /// The items from which the rest of a match depends on what a group captured.
    pub(super) fn capture_dependent(&self) -> Range<usize> {
        if !self.has_back_references {
            return 0..0;
        }
        let mut referenced = vec![false; self.groups + 1];
        for instruction in &self.code {
            if let Instruction::BackReference(group) = *instruction {
                referenced[group] = true;
            }
        }
        let matters = |instruction: &Instruction| match *instruction {
            Instruction::Save(slot) => referenced[slot / 2],
            Instruction::BackReference(_) => true,
            _ => false,
        };
        let items = self.items().map(|(item, _)| item);
        items
            .filter(|item| self.code[item.clone()].iter().any(matters))
            .reduce(|first, last| first.start..last.end)
            .unwrap_or_default()
    }

    /// The literals that every match holds.
    pub(super) fn landmarks(&self) -> impl Iterator<Item = Landmark<'_>> {
        let mut lead = Lead { min: 0, max: Some(0), crosses_lines: false };
        self.items().filter_map(move |(item, instruction)| {
            let before = lead;
            let (min, max) = match instruction {
                Some(&Instruction::Literal { start, end }) => (end - start, Some(end - start)),
                Some(&Instruction::Run { min, max, .. }) => (min.into(), max.map(usize::from)),
                Some(Instruction::Assert(_) | Instruction::Save(_)) => return None,
                _ => (0, None),
            };
            lead.min += min;
            lead.max = lead.max.zip(max).map(|(lead, item)| lead + item);
            lead.crosses_lines |= self.code[item].iter().any(|i| self.matches_newline(i));
            let &Instruction::Literal { start, end } = instruction? else { return None };
            Some(Landmark { text: &self.bytes[start..end], lead: before })
        })
    }

    fn matches_newline(&self, instruction: &Instruction) -> bool {
        match *instruction {
            Instruction::Literal { start, end } => self.bytes[start..end].contains(&b'\n'),
            Instruction::Run { set, .. } => set.contains(b'\n'),
            _ => false,
        }
    }
}

/// A literal that every match holds, so that a search can skip to it.
#[derive(Clone, Copy)]
pub(super) struct Landmark<'a> {
    pub text: &'a [u8],
    pub lead: Lead,
}

/// How much of a match comes before a [`Landmark`].
#[derive(Clone, Copy)]
pub(super) struct Lead {
    pub min: usize,
    pub max: Option<usize>,
    pub crosses_lines: bool,
}
