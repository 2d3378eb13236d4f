//! Runs a [`Program`] by backtracking.
//!
//! Every path is explored, so that the longest match is found, but no instruction is tried twice
//! at one position, so that the time is linear in the text. Only between a group and a
//! back-reference to it does that shortcut not hold, and there a budget of steps stops a blow-up.

use std::ops::{ControlFlow, Range};

use super::TooCostly;
use super::haystack::{Haystack, Scout};
use super::opening::Opening;
use super::program::{Assertion, ByteSet, Instruction, Program};

const BASE_STEPS: usize = 30_000_000;
const STEPS_PER_BYTE: usize = 200;
const MAX_VISITED_WORDS: usize = 1 << 25;
const MAX_FRAMES: usize = 1 << 23;
const UNSET: usize = usize::MAX;

/// Memory that one search leaves for the next, and the groups of the last match.
#[derive(Default)]
pub struct Searcher {
    stack: Vec<Frame>,
    visited: Visited,
    /// The ends of each group, then where each loop last started.
    slots: Vec<usize>,
    matched: Vec<usize>,
}

enum Frame {
    /// Go on at instruction `next` from each position, from `last` down to `first`.
    Resume {
        next: usize,
        first: usize,
        last: usize,
    },
    Restore {
        slot: usize,
        value: usize,
    },
}

/// One bit for each instruction at each position from `origin` on.
#[derive(Default)]
struct Visited {
    words: Vec<u64>,
    origin: usize,
    stride: usize,
}

impl Visited {
    fn restart(&mut self, origin: usize) {
        self.words.clear();
        self.origin = origin;
    }

    /// Forgets everything if all of it lies before `position`.
    fn advance(&mut self, position: usize) {
        if (position - self.origin) * self.stride >= self.words.len() * 64 {
            self.restart(position);
        }
    }

    /// Marks a state, and says whether it is new.
    #[inline]
    fn insert(&mut self, instruction: usize, position: usize) -> Result<bool, TooCostly> {
        let bit = (position - self.origin) * self.stride + instruction;
        if bit / 64 >= self.words.len() {
            if bit / 64 >= MAX_VISITED_WORDS {
                return Err(TooCostly);
            }
            self.words.resize(bit / 64 + 4, 0);
        }
        let (word, mask) = (&mut self.words[bit / 64], 1 << (bit % 64));
        let new = *word & mask == 0;
        *word |= mask;
        Ok(new)
    }
}

impl Searcher {
    /// The leftmost-longest match in `range`, whose ends count as the ends of lines.
    pub fn find(
        &mut self,
        program: &Program,
        haystack: &Haystack,
        range: Range<usize>,
    ) -> Result<Option<Range<usize>>, TooCostly> {
        let scout = haystack.scout(program, &range);
        let mut search = Search::new(self, program, haystack, &range);
        let found = match scout {
            Some(scout) => search.near_landmarks(scout)?,
            None => search.everywhere()?,
        };
        let reached = found.as_ref().map_or(range.end, |found| found.start);
        haystack.count_scanned(reached - range.start);
        // With compounds, the path that was found first may not be the one that POSIX prefers.
        let ambiguous = !program.compounds.is_empty() && !program.has_back_references;
        if let Some(found) = found.clone().filter(|_| ambiguous && program.groups > 0) {
            search.divide(found)?;
        }
        Ok(found)
    }

    /// What `group` matched in the last match. It must not lie in an alternation or repetition.
    pub fn group(&self, group: usize) -> Range<usize> {
        self.matched[2 * group]..self.matched[2 * group + 1]
    }
}

struct Search<'a> {
    memory: &'a mut Searcher,
    program: &'a Program,
    /// The text up to the end of the range, as literals and sets see it.
    folded: &'a [u8],
    text: &'a [u8],
    start: usize,
    capture_dependent: Range<usize>,
    steps_left: usize,
}

impl<'a> Search<'a> {
    fn new(
        memory: &'a mut Searcher,
        program: &'a Program,
        haystack: &'a Haystack,
        range: &Range<usize>,
    ) -> Self {
        let loop_slots = if program.has_back_references { program.code.len() } else { 0 };
        memory.slots.clear();
        memory.slots.resize(2 * (program.groups + 1) + loop_slots, UNSET);
        memory.visited.stride = program.code.len();
        memory.visited.restart(range.start);
        Self {
            memory,
            program,
            folded: &haystack.folded[..range.end],
            text: &haystack.text[..range.end],
            start: range.start,
            capture_dependent: program.capture_dependent(),
            steps_left: BASE_STEPS + STEPS_PER_BYTE * range.len(),
        }
    }

    fn near_landmarks(&mut self, mut scout: Scout) -> Result<Option<Range<usize>>, TooCostly> {
        let lead = scout.landmark.lead;
        let mut untried = self.start;
        while let Some(hit) = scout.next(self.folded, untried + lead.min) {
            if self.program.code.len() == 1 {
                return Ok(Some(hit..hit + scout.landmark.text.len()));
            }
            let mut first = untried.max(lead.max.map_or(0, |max| hit.saturating_sub(max)));
            if !lead.crosses_lines {
                first += memchr::memrchr(b'\n', &self.folded[first..hit]).map_or(0, |at| at + 1);
            }
            untried = hit - lead.min + 1;
            for start in first..untried {
                if let Some(end) = self.longest_from(start)? {
                    return Ok(Some(start..end));
                }
            }
        }
        Ok(None)
    }

    fn everywhere(&mut self) -> Result<Option<Range<usize>>, TooCostly> {
        let opening = Opening::of(self.program);
        let mut start = self.start;
        while start <= self.folded.len() {
            if let Some(opening) = &opening {
                let Some(skipped) = opening.find(&self.folded[start..]) else { break };
                start += skipped;
            }
            if let Some(end) = self.longest_from(start)? {
                return Ok(Some(start..end));
            }
            start += 1;
        }
        Ok(None)
    }

    fn longest_from(&mut self, start: usize) -> Result<Option<usize>, TooCostly> {
        self.memory.visited.advance(start);
        let mut longest = None;
        self.explore(0..self.program.code.len(), start, |memory, end| {
            if longest < Some(end) {
                longest = Some(end);
                memory.matched.clone_from(&memory.slots);
            }
            ControlFlow::Continue(())
        })?;
        Ok(longest)
    }

    /// Divides a match among the items, giving each in turn the most that the rest allows.
    fn divide(&mut self, found: Range<usize>) -> Result<(), TooCostly> {
        let program = self.program;
        let mut position = found.start;
        for (item, instruction) in program.items() {
            match instruction {
                Some(&Instruction::Literal { start, end }) => position += end - start,
                Some(&Instruction::Save(slot)) => self.memory.matched[slot] = position,
                Some(Instruction::Assert(_)) => {}
                _ => position = self.longest_share(item, position..found.end)?,
            }
        }
        Ok(())
    }

    /// The last end of `item` in `span` from which the rest of the program reaches the span's end.
    fn longest_share(
        &mut self,
        item: Range<usize>,
        span: Range<usize>,
    ) -> Result<usize, TooCostly> {
        let rest = item.end..self.program.code.len();
        let mut ends = Vec::new();
        self.memory.visited.restart(span.start);
        self.explore(item, span.start, |_, end| {
            ends.extend((end <= span.end).then_some(end));
            ControlFlow::Continue(())
        })?;
        ends.sort_unstable();
        ends.dedup();
        while let [_, .., last] = ends[..] {
            let completes = self.explore(rest.clone(), last, |_, end| {
                if end == span.end { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            if completes {
                break;
            }
            ends.pop();
        }
        Ok(ends.pop().unwrap_or(span.start))
    }

    /// Calls `reached` at the end of each path through `code`. Says whether it broke off.
    fn explore(
        &mut self,
        code: Range<usize>,
        position: usize,
        mut reached: impl FnMut(&mut Searcher, usize) -> ControlFlow<()>,
    ) -> Result<bool, TooCostly> {
        self.memory.stack.clear();
        let mut state = Some((code.start, position));
        while let Some((at, position)) = state {
            if let Some(end) = self.follow(at..code.end, position)?
                && reached(self.memory, end).is_break()
            {
                return Ok(true);
            }
            state = self.backtrack();
        }
        Ok(false)
    }

    fn backtrack(&mut self) -> Option<(usize, usize)> {
        loop {
            match self.memory.stack.pop()? {
                Frame::Restore { slot, value } => self.memory.slots[slot] = value,
                Frame::Resume { next, first, last } => {
                    if first < last {
                        self.memory.stack.push(Frame::Resume { next, first, last: last - 1 });
                    }
                    return Some((next, last));
                }
            }
        }
    }

    /// Follows the preferred path through `code`, leaving the others on the stack.
    fn follow(
        &mut self,
        code: Range<usize>,
        mut position: usize,
    ) -> Result<Option<usize>, TooCostly> {
        let program = self.program;
        let mut next = code.start;
        while next != code.end {
            self.spend(1)?;
            let at = next;
            next += 1;
            let consumed = match program.code[at] {
                Instruction::Literal { start, end } => {
                    self.compare(&self.folded[position..], &program.bytes[start..end])?
                }
                Instruction::Run { ref set, min, max } => self.run(at, set, min, max, position)?,
                Instruction::Assert(assertion) => self.holds(assertion, position).then_some(0),
                Instruction::BackReference(group) => {
                    let slots = &self.memory.slots;
                    match self.text.get(slots[2 * group]..slots[2 * group + 1]) {
                        Some(captured) => self.compare(&self.text[position..], captured)?,
                        None => None,
                    }
                }
                Instruction::Save(slot) => {
                    self.save(slot, position);
                    continue;
                }
                Instruction::Skip(count) => {
                    next += count;
                    continue;
                }
                Instruction::Fork(count) => self.fork(at, next + count, position)?,
                Instruction::LoopStart => {
                    if let Some(slot) = self.loop_slot(at) {
                        self.save(slot, position);
                    }
                    continue;
                }
                Instruction::LoopEnd(distance) => {
                    let slot = self.loop_slot(at - distance);
                    if slot.is_some_and(|slot| self.memory.slots[slot] == position) {
                        continue;
                    }
                    next = at - distance;
                    self.fork(at, at + 1, position)?
                }
            };
            let Some(consumed) = consumed else { return Ok(None) };
            position += consumed;
        }
        Ok(Some(position))
    }

    #[inline]
    fn spend(&mut self, steps: usize) -> Result<(), TooCostly> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(TooCostly)?;
        Ok(())
    }

    #[inline]
    fn compare(&mut self, text: &[u8], expected: &[u8]) -> Result<Option<usize>, TooCostly> {
        if !expected.is_empty() && text.first() != expected.first() {
            return Ok(None);
        }
        self.spend(expected.len() / 64)?;
        Ok(text.starts_with(expected).then_some(expected.len()))
    }

    /// Where visits are not remembered, a loop stops itself after an empty round.
    fn loop_slot(&self, loop_start: usize) -> Option<usize> {
        let first = 2 * (self.program.groups + 1);
        self.capture_dependent.contains(&loop_start).then_some(first + loop_start)
    }

    fn save(&mut self, slot: usize, position: usize) {
        let value = std::mem::replace(&mut self.memory.slots[slot], position);
        self.memory.stack.push(Frame::Restore { slot, value });
    }

    #[inline]
    fn is_first_visit(&mut self, at: usize, position: usize) -> Result<bool, TooCostly> {
        Ok(self.capture_dependent.contains(&at) || self.memory.visited.insert(at, position)?)
    }

    fn fork(
        &mut self,
        at: usize,
        next: usize,
        position: usize,
    ) -> Result<Option<usize>, TooCostly> {
        if self.memory.stack.len() > MAX_FRAMES {
            return Err(TooCostly);
        }
        if !self.is_first_visit(at, position)? {
            return Ok(None);
        }
        self.memory.stack.push(Frame::Resume { next, first: position, last: position });
        Ok(Some(0))
    }

    #[inline]
    fn run(
        &mut self,
        at: usize,
        set: &ByteSet,
        min: u8,
        max: Option<u8>,
        position: usize,
    ) -> Result<Option<usize>, TooCostly> {
        let text = self.folded;
        let first = position + usize::from(min);
        let required = text.get(position..first);
        if !required.is_some_and(|bytes| bytes.iter().all(|&byte| set.contains(byte))) {
            return Ok(None);
        }
        if max != Some(min) && !self.is_first_visit(at, first)? {
            return Ok(None);
        }
        let limit = max.map_or(text.len(), |max| text.len().min(position + usize::from(max)));
        let mut last = first;
        // An unbounded run that comes to where it has been before has nothing new to try.
        while last < limit
            && set.contains(text[last])
            && (max.is_some() || self.is_first_visit(at, last + 1)?)
        {
            last += 1;
        }
        self.spend(last - position)?;
        if first < last {
            self.memory.stack.push(Frame::Resume { next: at + 1, first, last: last - 1 });
        }
        Ok(Some(last - position))
    }

    fn holds(&self, assertion: Assertion, position: usize) -> bool {
        let before = (position > self.start).then(|| self.text[position - 1]);
        let after = self.text.get(position).copied();
        let in_word =
            |byte: Option<u8>| byte.is_some_and(|b| b == b'_' || b.is_ascii_alphanumeric());
        match assertion {
            Assertion::LineStart => matches!(before, None | Some(b'\n')),
            Assertion::LineEnd => matches!(after, None | Some(b'\n')),
            Assertion::WordStart => !in_word(before) && in_word(after),
            Assertion::WordEnd => in_word(before) && !in_word(after),
        }
    }
}
