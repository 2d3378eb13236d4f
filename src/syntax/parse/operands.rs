//! Results and operands: values by name, swizzles, and classic registers and modifiers.

use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use super::reader::{Action, Failure};
use super::{Range, Reader};
use crate::ir::{Alu, Inst, InstKind, Name, Shape, Spelling, Src, Swizzle, Tex, Value};
use crate::ops::{
    AluFlags, AluOp, Dialect, Index, IntrinsicOp, TexSrc, WriteMask, component_of_letter, idx,
};

/// Numbers below this are kept in a vector.
const DENSE_NUMBERS: u32 = 1 << 21;
/// Leaves room for the values that passes add.
const MAX_NUMBER: u32 = (1 << 31) - 1;

/// The values of the current function.
#[derive(Default)]
pub struct Values<'t> {
    dense: Vec<PackedOption<Value>>,
    /// The entries of `dense` that are set.
    filled: Vec<u32>,
    others: FxHashMap<&'t str, Value>,
    pub registers: FxHashMap<&'t str, Value>,
    /// One more than the highest number.
    pub next_number: u32,
}

/// A value's name without `%` or `ssa_`.
#[derive(Clone, Copy)]
enum Key<'t> {
    Dense(u32),
    Other(&'t str),
}

impl<'t> Key<'t> {
    #[inline]
    fn of(name: &'t str) -> Self {
        let start = if name.starts_with('%') { 1 } else { "ssa_".len() };
        let digits = &name.as_bytes()[start..];
        let (mut number, mut is_short_number) = (0u32, digits.len() < 8);
        for digit in digits.iter().map(|byte| byte.wrapping_sub(b'0')) {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            is_short_number &= digit < 10;
        }
        if is_short_number && number < DENSE_NUMBERS {
            Self::Dense(number)
        } else {
            Self::Other(&name[start..])
        }
    }
}

impl<'t> Values<'t> {
    #[inline]
    pub fn get(&self, name: &str) -> Option<Value> {
        match Key::of(name) {
            Key::Dense(number) => self.dense.get(number as usize)?.expand(),
            Key::Other(word) => self.others.get(word).copied(),
        }
    }

    /// Returns any earlier value of that name.
    fn insert(&mut self, key: Key<'t>, value: Value) -> Option<Value> {
        let number = match key {
            Key::Dense(number) => number as usize,
            Key::Other(word) => return self.others.insert(word, value),
        };
        if number >= self.dense.len() {
            self.dense.resize(number * 2 + 256, None.into());
            self.filled.reserve(256);
        }
        self.filled.push(number as u32);
        std::mem::replace(&mut self.dense[number], value.into()).expand()
    }

    /// Forgets all values, in the time that it took to read them.
    pub fn clear(&mut self) {
        self.filled.drain(..).for_each(|number| self.dense[number as usize] = None.into());
        self.others = FxHashMap::default();
        self.registers = FxHashMap::default();
        self.next_number = 0;
    }
}

/// A classic register, or an element of one.
#[derive(Clone, Copy)]
pub struct RegisterRef {
    declaration: Value,
    base: i32,
    indirect: Option<Value>,
}

#[derive(Clone, Copy, Default)]
pub enum Destination<'t> {
    #[default]
    None,
    Value(&'t str),
    Register(RegisterRef, u16),
}

#[derive(Clone, Copy)]
pub struct Modifiers {
    pub negate: bool,
    pub abs: bool,
}

/// What has been read of the current instruction.
#[derive(Default)]
pub struct Operands<'t> {
    pub destination: Destination<'t>,
    pub shape: Shape,
    pub divergent: Option<bool>,
    pub srcs: Vec<Src>,
    pub flags: AluFlags,
    pub saturate: bool,
    pub tex: Tex,
    pub tex_srcs: Vec<(TexSrc, Value)>,
    /// The element in the brackets that were just read.
    element: Option<(i32, Option<Value>)>,
    pub inst: Option<Inst>,
}

impl Operands<'_> {
    pub fn clear(&mut self) {
        (self.destination, self.shape, self.divergent) = (Destination::None, Shape::NONE, None);
        (self.flags, self.saturate, self.element, self.inst) =
            (AluFlags::empty(), false, None, None);
        self.srcs.clear();
    }

    /// The components of a register that are written, unless all are.
    pub fn partial_mask(&self) -> Option<u16> {
        match self.destination {
            Destination::Register(_, mask) if mask != self.shape.mask() => Some(mask),
            _ => None,
        }
    }
}

/// Results.
impl<'t> Reader<'t> {
    /// The size and the name in `32x4 %1 = `.
    #[inline(always)]
    fn parts_of_result(&self, range: Range) -> (Range, Range) {
        let (start, end) = (range.0, range.1 - " = ".len() as u32);
        let bytes = self.bytes(Range(start, end));
        let size = bytes.iter().position(|&byte| byte == b' ').unwrap_or(0) as u32;
        let name = bytes.iter().rposition(|&byte| byte == b'%').unwrap_or(0) as u32;
        (Range(start, start + size), Range(start + name, end))
    }

    #[inline]
    pub fn whole_result(&mut self, divergent: Option<bool>, range: Range) {
        let (size, name) = self.parts_of_result(range);
        self.modern_result(divergent, size, name);
    }

    pub fn whole_classic_result(&mut self, vec: Range, range: Range) {
        let (bits, name) = self.parts_of_result(range);
        self.classic_result(vec, bits, None, name);
    }

    /// Finds the name that a line which the grammar refused at `offset` was meant to define.
    pub(super) fn guess_result(&mut self, offset: u32) {
        let start = self.text(Range(0, offset)).rfind('\n').map_or(0, |at| at + 1);
        let line = self.text(Range(start as u32, self.len() as u32)).lines().next();
        let before_equals = line.and_then(|line| line.split_once('=')).map_or("", |split| split.0);
        let is_value = |word: &&str| word.starts_with('%') || word.starts_with("ssa_");
        if let Destination::None = self.line.destination
            && let Some(name) = before_equals.split_whitespace().next_back().filter(is_value)
        {
            (self.line.destination, self.line.shape) = (Destination::Value(name), Shape::WORD);
        }
    }

    #[inline(always)]
    pub fn modern_result(&mut self, divergent: Option<bool>, size: Range, name: Range) {
        self.see_dialect(Dialect::Modern);
        let usual = match *self.bytes(size) {
            [b'3', b'2'] => Shape::WORD,
            [b'1'] => Shape::BOOL,
            [b'3', b'2', b'x', digit @ b'2'..=b'4'] => Shape::new(32, digit - b'0'),
            _ => return self.rare_result(self.text(size), divergent, name),
        };
        self.expect_result(usual, divergent, name);
    }

    #[inline(never)]
    fn rare_result(&mut self, size: &'t str, divergent: Option<bool>, name: Range) {
        let (bits, components) = size.split_once('x').unwrap_or((size, "1"));
        self.result(bits, components, divergent, name);
    }

    pub fn classic_result(
        &mut self,
        vec: Range,
        bits: Range,
        divergent: Option<bool>,
        name: Range,
    ) {
        self.see_dialect(Dialect::Classic);
        self.result(self.text(bits), &self.text(vec)[3..], divergent, name);
    }

    fn result(&mut self, bits: &'t str, components: &'t str, divergent: Option<bool>, name: Range) {
        self.expect_result(Shape::WORD, divergent, name);
        self.step(|reader| reader.shape(bits, components).map(|shape| reader.line.shape = shape));
    }

    fn expect_result(&mut self, shape: Shape, divergent: Option<bool>, name: Range) {
        self.line.destination = Destination::Value(self.text(name));
        (self.line.shape, self.line.divergent) = (shape, divergent);
    }

    pub(super) fn shape(&self, bits: &'t str, components: &'t str) -> Action<Shape> {
        let shape = Shape::new(bits.parse().unwrap_or(0), components.parse().unwrap_or(0));
        if shape.is_valid() {
            Ok(shape)
        } else if Shape::scalar(shape.bits).is_valid() {
            let message = format!("a value has 1 to 5, 8 or 16 components, not {components}");
            Err(self.error(components, message).into())
        } else {
            Err(self.error(bits, format!("a value has 1, 8, 16, 32 or 64 bits, not {bits}")).into())
        }
    }

    pub fn register_result(&mut self, divergent: Option<bool>, name: Range, mask: Option<Range>) {
        self.step(|reader| {
            let (register, shape) = reader.register(name)?;
            let mask = match mask {
                Some(letters) => reader.swizzle(letters)?.mask(),
                None => shape.mask(),
            };
            if mask & !shape.mask() != 0 {
                return Err(reader
                    .error(reader.text(name), "the register lacks a component that is written")
                    .into());
            }
            reader.line.destination = Destination::Register(register, mask);
            (reader.line.shape, reader.line.divergent) = (shape, divergent);
            Ok(())
        });
    }

    /// Gives the instruction its name, or stores it to its register.
    pub(super) fn define(&mut self, inst: Inst) -> Action {
        if let Some(divergent) = self.line.divergent {
            self.func.shows_divergence = true;
            self.func.mark_divergent(inst, divergent);
        }
        let mut result = inst;
        if self.line.saturate {
            self.body.unnamed.push(inst);
            result = self.modifier(AluOp::Fsat, inst.into());
            self.func.mark_divergent(result, self.line.divergent == Some(true));
        }
        match self.line.destination {
            Destination::None => {}
            Destination::Value(name) => {
                self.body.unnamed.pop_if(|last| *last == result);
                self.name_value(name, result)?;
            }
            Destination::Register(register, mask) => {
                self.body.unnamed.push(inst);
                let mask = Index::new(idx::WRITE_MASK, WriteMask(mask));
                let ops = [IntrinsicOp::StoreReg, IntrinsicOp::StoreRegIndirect];
                self.access_register(ops, register, Shape::NONE, Some((result, mask)));
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn name_value(&mut self, text: &'t str, value: Value) -> Action {
        let key = Key::of(text);
        let name = match key {
            Key::Dense(number) => Name::Number(number),
            Key::Other(word) => self.unusual_name(text, word)?,
        };
        if let Name::Number(number) = name {
            self.values.next_number = self.values.next_number.max(number + 1);
        }
        self.func.set_value_name(value, name);
        self.values.insert(key, value).map_or(Ok(()), |first| Err(self.defined_twice(text, first)))
    }

    #[cold]
    fn defined_twice(&self, text: &'t str, first: Value) -> Failure {
        let error = self.error(text, format!("`{text}` is defined twice"));
        error.label(self.func.span(first), "first defined here").into()
    }

    #[inline(never)]
    fn unusual_name(&mut self, text: &'t str, word: &str) -> Action<Name> {
        if !word.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(Name::Word(self.globals.names.intern(word)));
        }
        let number = word.parse().ok().filter(|&number| number <= MAX_NUMBER);
        let too_large = || self.error(text, format!("a value's number is at most {MAX_NUMBER}"));
        Ok(Name::Number(number.ok_or_else(too_large)?))
    }
}

/// Operands.
impl<'t> Reader<'t> {
    #[inline]
    pub fn value_operand(&mut self, name: Range) {
        self.step(|reader| {
            let name = reader.text(name);
            let Some(value) = reader.values.get(name) else {
                return Err(reader.undefined_value(name));
            };
            reader.line.srcs.push(value.into());
            Ok(())
        });
    }

    #[cold]
    pub(super) fn undefined_value(&self, name: &'t str) -> Failure {
        let error = self.error(name, format!("`{name}` is not defined before this use"));
        let words = self.values.others.keys().copied();
        let mut words: Vec<String> = words.map(|word| format!("%{word}")).collect();
        words.sort();
        error.suggest(name, words.iter().map(String::as_str)).into()
    }

    /// Applies a swizzle and modifiers to the operand that was just read.
    #[inline]
    pub fn alu_operand(&mut self, letters: Option<Range>, modifiers: Modifiers) {
        if letters.is_none() && !modifiers.abs && !modifiers.negate {
            return;
        }
        self.step(|reader| {
            let mut src = reader.line.srcs.pop().expect("the operand was read");
            let swizzle = letters.map(|letters| reader.swizzle(letters)).transpose()?;
            for (is_set, op) in [(modifiers.abs, AluOp::Fabs), (modifiers.negate, AluOp::Fneg)] {
                if is_set {
                    src = reader.modifier(op, src).into();
                }
            }
            reader.line.srcs.push(Src { swizzle: swizzle.unwrap_or(Swizzle::WHOLE), ..src });
            Ok(())
        });
    }

    fn swizzle(&self, suffix: Range) -> Action<Swizzle> {
        let letters = &self.text(suffix)[1..];
        let components = letters.bytes().map(component_of_letter);
        let swizzle = Some(components).filter(|_| letters.len() <= 16).and_then(Iterator::collect);
        swizzle.ok_or_else(|| {
            let error = self.error(letters, format!("`{letters}` is not a swizzle"));
            error.note("a swizzle has up to 16 of the letters `xyzw`, or `a` to `p`").into()
        })
    }

    /// A modifier of a whole value.
    fn modifier(&mut self, op: AluOp, src: Src) -> Value {
        let shape = self.func.shape(src.value);
        let src = Src { value: src.value, swizzle: Swizzle::identity(shape.components) };
        let inst =
            self.func.create(InstKind::Alu(Alu { op, flags: AluFlags::empty() }), shape, &[src]);
        self.fold(inst)
    }

    /// Adds an instruction that is written as part of another.
    fn fold(&mut self, inst: Inst) -> Inst {
        self.func.append(inst, self.body.block);
        self.func.set_spelling(inst, Spelling::Folded);
        self.body.unnamed.push(inst);
        self.body.folded.push(inst);
        inst
    }
}

/// Classic registers, which are `decl_reg`, `load_reg` and `store_reg` as in modern NIR.
impl<'t> Reader<'t> {
    pub fn declare_register(
        &mut self,
        vec: Range,
        bits: Range,
        name: Range,
        length: Option<Range>,
    ) {
        self.statement(|reader| {
            reader.see_dialect(Dialect::Classic);
            let text = reader.text(name);
            reader.require_function(text)?;
            let shape = reader.shape(reader.text(bits), &reader.text(vec)[3..])?;
            let length = length.map_or(Ok(0), |length| reader.number(reader.text(length)))?;
            let indices = [
                Index::new(idx::NUM_COMPONENTS, shape.components.into()),
                Index::new(idx::NUM_ARRAY_ELEMS, length),
                Index::new(idx::BIT_SIZE, shape.bits.into()),
                Index::new(idx::DIVERGENT, 1),
            ];
            let number = reader.number(&text[1..])?;
            let kind = InstKind::Intrinsic(IntrinsicOp::DeclReg);
            let inst = reader.func.create_intrinsic(kind, Shape::WORD, &[], &indices);
            reader.func.append(inst, reader.func.entry_block());
            reader.func.set_spelling(inst, Spelling::Folded);
            reader.func.set_value_name(inst, Name::Register(number));
            reader.func.set_span(inst, reader.span(Range(vec.0, name.1)));
            match reader.values.registers.insert(text, inst) {
                Some(_) => Err(reader.error(text, format!("`{text}` is declared twice")).into()),
                None => Ok(()),
            }
        });
    }

    pub fn register_element(&mut self, name: Range, base: Range, is_indirect: bool) -> Range {
        self.step(|reader| {
            let indirect = reader.line.srcs.pop_if(|_| is_indirect).map(|src| src.value);
            reader.line.element = Some((reader.number(reader.text(base))?, indirect));
            Ok(())
        });
        name
    }

    fn register(&mut self, name: Range) -> Action<(RegisterRef, Shape)> {
        let name = self.text(name);
        let declaration = self.values.registers.get(name).copied();
        let declaration =
            declaration.ok_or_else(|| self.error(name, format!("`{name}` has no `decl_reg`")))?;
        let size = |key| self.func.index::<u32>(declaration, key) as u8;
        let shape = Shape::new(size(idx::BIT_SIZE), size(idx::NUM_COMPONENTS));
        let (base, indirect) = self.line.element.take().unwrap_or((0, None));
        Ok((RegisterRef { declaration, base, indirect }, shape))
    }

    pub fn register_operand(&mut self, name: Range) {
        self.step(|reader| {
            let (register, shape) = reader.register(name)?;
            let ops = [IntrinsicOp::LoadReg, IntrinsicOp::LoadRegIndirect];
            let load = reader.access_register(ops, register, shape, None);
            reader.line.srcs.push(load.into());
            Ok(())
        });
    }

    fn access_register(
        &mut self,
        [direct, indirect]: [IntrinsicOp; 2],
        register: RegisterRef,
        shape: Shape,
        stored: Option<(Value, Index)>,
    ) -> Inst {
        let op = if register.indirect.is_some() { indirect } else { direct };
        let (value, mask) = stored.unzip();
        let srcs = [value, Some(register.declaration), register.indirect];
        let srcs: Vec<Src> = srcs.into_iter().flatten().map(Src::from).collect();
        let indices: Vec<Index> =
            [Index::new(idx::BASE, register.base)].into_iter().chain(mask).collect();
        let inst = self.func.create_intrinsic(InstKind::Intrinsic(op), shape, &srcs, &indices);
        self.fold(inst)
    }
}
