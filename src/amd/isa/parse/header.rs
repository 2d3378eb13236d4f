//! Reads the header's comments.

use std::str::FromStr;

use super::cursor::{Cursor, Parsed};
use crate::amd::isa::{
    Argument, Binding, Dimension, Fact, FloatMode, Header, MAX_SCRATCH_BYTES, Machine, Registers,
    Target, Varying, VaryingFlags, View, WaveSize,
};
use crate::diag::{Diagnostic, Span, plural};
use crate::ops::{Stage, parse_location};

const MAX_INVOCATIONS: u32 = 1024;
const MAX_SETS: u32 = 32;
const MAX_SET_BYTES: u32 = 1 << 24;

/// Collects header lines until the first instruction needs them.
pub(super) struct HeaderReader {
    header: Header,
    has_target: bool,
    wave_size_at: Span,
}

impl HeaderReader {
    pub fn new() -> Self {
        let machine = Machine { target: Target::Gfx1030, wave_size: WaveSize::Wave64 };
        Self { header: Header::new(machine), has_target: false, wave_size_at: Span::NONE }
    }

    /// Reads a comment. One that does not start with a known key is only a comment.
    pub fn comment(&mut self, mut line: Cursor) -> Parsed<()> {
        let (start, key) = (line.offset(), line.peek_word());
        if !(line.eat(key) && line.eat(":")) {
            return Ok(());
        }
        let header = &mut self.header;
        match key {
            "target" => (header.machine.target, self.has_target) = (named(&mut line)?, true),
            "wave_size" => {
                header.machine.wave_size = named(&mut line)?;
                self.wave_size_at = line.span_from(start);
            }
            "hw_stage" => header.stage = named(&mut line)?,
            "workgroup_size" => workgroup_size(&mut line, header)?,
            "lds_bytes" => header.lds_bytes = line.integer(0..=header.machine.info().lds_bytes)?,
            "scratch_bytes" => header.scratch_bytes = line.integer(0..=MAX_SCRATCH_BYTES)?,
            "float_mode" => header.float_mode = FloatMode(line.integer(0..=u8::MAX)?),
            "arg" => header.arguments.push(argument(&mut line)?),
            "binding" => header.bindings.push(binding(&mut line)?),
            "shader" => header.linkage.shaders = shaders(&mut line)?,
            "input" => header.linkage.inputs.push(varying(&mut line)?),
            "output" => header.linkage.outputs.push(varying(&mut line)?),
            _ => {
                let Ok(fact) = key.parse::<Fact>() else { return Ok(()) };
                header.linkage.facts.insert(fact, line.integer(fact.range())?);
            }
        }
        line.expect_end()
    }

    /// `here` is where the header should have ended.
    pub fn finish(self, here: Span) -> Parsed<Header> {
        if !self.has_target {
            return Err(Diagnostic::error("the assembly does not say which target it is for")
                .at(here)
                .help("start the file with a header such as `; target: gfx1030` and `; wave_size: 32`"));
        }
        let Machine { target, wave_size } = self.header.machine;
        Machine::new(target, wave_size)
            .map_err(|why| Diagnostic::error(why).at(self.wave_size_at))?;
        Ok(self.header)
    }
}

fn named<T: FromStr<Err = String>>(line: &mut Cursor) -> Parsed<T> {
    line.word("a name")?.parse().map_err(|why: String| line.error(why))
}

fn workgroup_size(line: &mut Cursor, header: &mut Header) -> Parsed<()> {
    for axis in 0..3 {
        if axis > 0 && !line.eat(",") {
            break;
        }
        header.workgroup_size[axis] = line.integer(1..=MAX_INVOCATIONS)?;
    }
    if header.invocations() > MAX_INVOCATIONS {
        return Err(line.error(format!("a workgroup has at most {MAX_INVOCATIONS} invocations")));
    }
    Ok(())
}

fn argument(line: &mut Cursor) -> Parsed<(Registers, Argument)> {
    let start = line.offset();
    let (registers, _) = line.registers()?.ok_or_else(|| line.expected("a register"))?;
    let name = line.word("the argument's name")?;
    let last = if name == "descriptor_set" { MAX_SETS - 1 } else { u32::from(u16::MAX) };
    let number = if line.at_end() { None } else { Some(line.integer(0..=last)?) };
    let error = |message: String| Diagnostic::error(message).at(line.span_from(start));
    let argument = Argument::parse(name, number).ok_or_else(|| {
        if Argument::names().any(|known| known == name) {
            error(format!("`{name}` takes {} number", if number.is_some() { "no" } else { "a" }))
        } else {
            error(format!("unknown argument `{name}`")).suggest(name, Argument::names())
        }
    })?;
    let (file, fits) = match argument.is_per_lane() {
        true => ("VGPR", registers.is_vector()),
        false => ("SGPR", registers.first.is_sgpr()),
    };
    if !fits || registers.count != argument.words() {
        return Err(error(format!("`{name}` takes {}", plural(argument.words().into(), file))));
    }
    Ok((registers, argument))
}

fn binding(line: &mut Cursor) -> Parsed<Binding> {
    let field = |line: &mut Cursor, name: &str, last: u32| {
        line.expect(name)?;
        line.integer(0..=last)
    };
    Ok(Binding {
        set: field(line, "set", MAX_SETS - 1)?,
        binding: field(line, "binding", u32::MAX)?,
        kind: named(line)?,
        count: field(line, "count", MAX_SET_BYTES / 64)?,
        offset: field(line, "offset", MAX_SET_BYTES)?,
        view: if line.at_end() { None } else { Some(view(line)?) },
    })
}

fn view(line: &mut Cursor) -> Parsed<View> {
    let name = line.word("a dimension")?;
    let found = Dimension::ALL.into_iter().find(|(_, known)| known.eq_ignore_ascii_case(name));
    let (dimension, _) = found.ok_or_else(|| line.error("expected a dimension such as `2d`"))?;
    Ok(View { dimension, usage: named(line)? })
}

fn shaders(line: &mut Cursor) -> Parsed<Vec<Stage>> {
    let mut shaders = Vec::new();
    while shaders.is_empty() || shaders.len() < 2 && line.eat(",") {
        let stage = Stage::parse(line.word("a stage")?);
        shaders.push(stage.ok_or_else(|| line.error("expected a stage such as `vertex`"))?);
    }
    Ok(shaders)
}

/// `VARYING_SLOT_VAR0.xy param 0`, and then flags and a stream.
fn varying(line: &mut Cursor) -> Parsed<Varying> {
    let (name, letters) = line.word("a location")?.split_once('.').unwrap_or_default();
    let bit = |letter| "xyzw".find(letter).map(|component| 1 << component);
    let components = letters.chars().try_fold(0, |all, letter| Some(all | bit(letter)?));
    let location = parse_location(name).filter(|&location| location < Varying::LOCATIONS);
    let (Some(location), Some(components @ 1..)) = (location, components) else {
        return Err(line.error("expected a location such as `VARYING_SLOT_VAR0.xy`"));
    };
    let mut varying = Varying::new(location, components, named(line)?, line.integer(0..=1023)?);
    while !line.at_end() {
        match line.word("a flag")? {
            "stream" => varying.stream = line.integer(0..=3)?,
            word => {
                let flag = VaryingFlags::from_name(&word.to_ascii_uppercase());
                varying.flags |=
                    flag.ok_or_else(|| line.error(format!("unknown flag `{word}`")))?;
            }
        }
    }
    Ok(varying)
}
