//! Whether an instruction can be encoded.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::instruction::literal_word;
use super::{
    Class, Constant, DppControl, Encoding, Flags, Form, Instruction, Machine, Operand, Operation,
    Options, OutputScale, Register, Registers, Slot, Target, Type, Value, op,
};
use crate::diag::plural;

type Verdict = Result<(), String>;

/// The message is built only when the rule is broken.
macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err(format!($($message)*));
        }
    };
}

impl Instruction {
    /// Says why `machine` has no encoding for this instruction, if it has none.
    pub fn check(&self, machine: Machine) -> Verdict {
        let (info, target) = (self.opcode.info(), machine.target);
        require!(self.opcode.exists_on(target), "{target} has no `{}`", info.id);
        let result_slots = self.result_slots(target);
        require!(
            (self.results.len(), self.sources.len()) == (result_slots.len(), info.sources().len()),
            "expected {}",
            plural(result_slots.len() + info.sources().len(), "operand")
        );
        let results = self.results.iter().map(|&result| Operand::from(result));
        let operands = results.chain(self.sources.iter().copied());
        for (index, (operand, slot)) in
            operands.zip(result_slots.iter().chain(info.sources())).enumerate()
        {
            check_operand(&operand, slot, machine)
                .map_err(|why| format!("operand {} {why}", index + 1))?;
        }
        let is_read_only = |result: &Registers| (128..256).contains(&result.first.0);
        require!(!self.results.iter().any(is_read_only), "the result register cannot be written");
        self.check_options(target)?;
        self.check_literals(target)?;
        if info.encoding(target).is_valu() {
            self.check_form(machine)?;
            self.check_constant_bus(machine)
        } else {
            let has_modifier = self.sources.iter().any(|s| s.neg || s.abs || s.sext);
            require!(!has_modifier, "only VALU instructions have source modifiers");
            require!(self.modifiers.form == Form::Plain, "only VALU instructions have other forms");
            self.check_addressing(target)
        }
    }

    fn check_options(&self, target: Target) -> Verdict {
        let dlc = if target.info().has_dlc { Options::DLC } else { Options::empty() };
        let cache = Options::GLC | Options::SLC | dlc;
        let encoding = self.encoding(target);
        let allowed = match encoding {
            Encoding::Smem => Options::GLC | dlc,
            Encoding::Buffer => cache | Options::IDXEN | Options::OFFEN,
            Encoding::Global | Encoding::Flat | Encoding::Scratch => cache,
            Encoding::Image if target < Target::Gfx1030 => cache | Options::UNORM | Options::DA,
            Encoding::Image => cache | Options::UNORM,
            Encoding::Export if target < Target::Gfx1100 => {
                Options::DONE | Options::COMPR | Options::VM
            }
            Encoding::Export => Options::DONE,
            _ if encoding.is_valu() => Options::CLAMP,
            _ => Options::empty(),
        };
        if let Some((name, _)) = (self.modifiers.options - allowed).iter_names().next() {
            return Err(format!("`{}` does not apply here", name.to_ascii_lowercase()));
        }
        let (offset, range) = (self.modifiers.offset, self.offset_range(target));
        require!(
            range.contains(&offset),
            "the offset must be from {} to {}",
            range.start(),
            range.end()
        );
        Ok(())
    }

    /// The values that `offset:` may have.
    pub fn offset_range(&self, target: Target) -> RangeInclusive<i32> {
        let info = target.info();
        match (self.encoding(target), self.opcode.info().operation) {
            (Encoding::Ds, Operation::LoadPair { .. } | Operation::StorePair { .. }) => 0..=255,
            (Encoding::Ds, _) => 0..=65535,
            (Encoding::Buffer, _) => 0..=4095,
            (Encoding::Global | Encoding::Scratch, _) => info.global_offsets.clone(),
            (Encoding::Flat, _) => info.flat_offsets.clone(),
            (Encoding::Smem, _) if info.has_scalar_load_sum => self.scalar_offsets(target),
            _ => 0..=0,
        }
    }

    /// From gfx900 on, a scalar load from an address, but not from a buffer, can reach backwards.
    fn scalar_offsets(&self, target: Target) -> RangeInclusive<i32> {
        let (info, base) = (target.info(), self.opcode.info().sources().first());
        let is_signed = info.has_scalar_load_sum && base.is_some_and(|slot| slot.ty == Type::B64);
        let last = *info.scalar_load_offsets.end();
        if is_signed { -last - 1..=last } else { 0..=last }
    }

    fn literals(&self) -> impl Iterator<Item = u32> {
        let slots = self.sources.iter().zip(self.opcode.info().sources());
        slots.filter_map(|(source, slot)| literal_word(source, slot))
    }

    fn check_literals(&self, target: Target) -> Verdict {
        let Some(first) = self.literal(target) else { return Ok(()) };
        require!(self.literals().all(|word| word == first), "only one literal is allowed");
        let has_room = match self.encoding(target) {
            Encoding::Vop3 | Encoding::Vop3p => target.info().has_vop3_literal,
            encoding => encoding.is_salu() || encoding.is_short_valu(),
        };
        let is_extended =
            matches!(self.modifiers.form, Form::Sdwa(_)) || self.modifiers.dpp().is_some();
        require!(has_room && !is_extended, "this encoding has no room for a literal on {target}");
        Ok(())
    }

    fn check_constant_bus(&self, machine: Machine) -> Verdict {
        let mut scalars: SmallVec<[Register; 4]> = SmallVec::new();
        self.for_each_read(machine, |read| {
            if !read.is_vector() && read.first != Register::NULL && !scalars.contains(&read.first) {
                scalars.push(read.first);
            }
        });
        let is_wide_shift =
            matches!(self.opcode, op::v_lshlrev_b64 | op::v_lshrrev_b64 | op::v_ashrrev_i64);
        let selects_by_m0 = self.opcode == op::v_writelane_b32 && scalars.contains(&Register::M0);
        let limit = if is_wide_shift { 1 } else { machine.info().constant_bus_limit };
        let used = scalars.len() + usize::from(self.literal(machine.target).is_some());
        require!(
            used - usize::from(selects_by_m0) <= limit,
            "it reads {used} SGPRs and literals, and the constant bus carries {limit}"
        );
        Ok(())
    }

    fn check_form(&self, machine: Machine) -> Verdict {
        let (info, target, modifiers) = (self.opcode.info(), machine.target, &self.modifiers);
        let is_short = self.encoding(target).is_short_valu();
        let is_sdwa = matches!(modifiers.form, Form::Sdwa(_));
        let exists = match modifiers.form {
            Form::Plain => true,
            Form::DualFirst | Form::DualSecond => {
                let half = if modifiers.form == Form::DualFirst {
                    Flags::DUAL_FIRST
                } else {
                    Flags::DUAL_SECOND
                };
                machine.info().has_dual_issue && machine.lanes() == 32 && info.has(half)
            }
            Form::Dpp(_) | Form::Vop3Dpp(_) => self.has_dpp_form(target),
            _ if info.has(Flags::ONE_FORM) => false,
            Form::Vop3 => info.encoding(target).is_short_valu(),
            _ if info.results().iter().chain(info.sources()).any(is_64_bit) => false,
            Form::Sdwa(_) if info.has(Flags::READS_RESULT) => target == Target::Gfx803 && is_short,
            Form::Sdwa(_) => machine.info().has_sdwa && is_short,
        };
        require!(exists, "{target} in wave{} has no such form of this opcode", machine.wave_size);
        require!(is_sdwa || !self.sources.iter().any(|s| s.sext), "`sext` needs SDWA");
        self.check_halves(target)?;
        self.check_dpp(target)?;
        if is_sdwa && machine.info().has_scalar_sdwa {
            return Ok(());
        }
        if is_short || self.encoding(target) == Encoding::Vintrp {
            self.check_short_form(machine)
        } else {
            Ok(())
        }
    }

    fn has_dpp_form(&self, target: Target) -> bool {
        let info = self.opcode.info();
        let has_encoding = match self.encoding(target) {
            Encoding::Vop2 => info.sources().iter().all(|slot| slot.class != Class::Literal),
            Encoding::Vop1 => !info.has(Flags::ONE_FORM),
            Encoding::Vopc | Encoding::Vop3 => {
                target.info().has_vop3_dpp && !info.has(Flags::ONE_FORM)
            }
            Encoding::Vop3p => {
                target.info().has_vop3_dpp
                    && matches!(info.sources(), [_, _, last] if matches!(last.ty, Type::Mixed | Type::F32))
            }
            _ => false,
        };
        let is_wide = info.results().iter().chain(info.sources()).any(is_64_bit);
        let is_promoted = matches!(self.modifiers.form, Form::Vop3Dpp(_));
        has_encoding
            && !is_wide
            && !info.has(Flags::NO_DPP)
            && (!is_promoted || info.encoding(target).is_short_valu())
    }

    /// The 16-bit operands. A one-word encoding has no bit for the half of an SGPR.
    fn halves_with_a_bit(&self, target: Target) -> u8 {
        let (info, is_short) = (self.opcode.info(), self.encoding(target).is_short_valu());
        let sources = self.sources.iter().zip(info.sources()).zip([1, 2, 4]);
        let halves = sources
            .filter(|((source, slot), _)| slot.ty.is_16_bit() && (source.is_vgpr() || !is_short));
        let result = match info.results() {
            [slot] if slot.ty.is_16_bit() && info.has(Flags::READS_RESULT) => 0b1100,
            [slot] if slot.ty.is_16_bit() => 0b1000,
            _ => 0,
        };
        halves.fold(result, |bits, (_, half)| bits | half)
    }

    fn check_halves(&self, target: Target) -> Verdict {
        let first_type = self.opcode.info().sources().first().map(|slot| slot.ty);
        let is_packed = self.encoding(target) == Encoding::Vop3p;
        let allowed = match self.opcode {
            op::v_permlane16_b32 | op::v_permlanex16_b32 => 0b0011,
            _ if is_packed && first_type != Some(Type::B32) => 0b0111,
            _ if Self::takes_op_sel(self.opcode, target) => self.halves_with_a_bit(target),
            _ => 0,
        };
        require!(self.modifiers.op_sel & !allowed == 0, "it cannot address that half on {target}");
        let has_modifier = self.sources.iter().any(|source| source.neg || source.abs);
        require!(
            !(is_packed && has_modifier) || first_type == Some(Type::Mixed),
            "packed sources are negated by `neg_lo` and `neg_hi`"
        );
        Ok(())
    }

    /// VOP1, VOP2 and VOPC have few bits for operands.
    fn check_short_form(&self, machine: Machine) -> Verdict {
        let (info, modifiers) = (self.opcode.info(), &self.modifiers);
        let is_sdwa = matches!(modifiers.form, Form::Sdwa(_));
        let scales = modifiers.has(Options::CLAMP) || modifiers.output_scale != OutputScale::One;
        require!(is_sdwa || !scales, "`clamp` and output scaling need the `_e64` form");
        let results = self.results.iter().map(|&result| Operand::from(result)).zip(info.results());
        for (operand, slot) in results.chain(self.sources.iter().copied().zip(info.sources())) {
            let is_vcc = operand.registers() == Some(Registers::vcc(machine.wave_size));
            require!(
                slot.ty != Type::Mask || is_vcc,
                "a lane mask other than `vcc` needs the `_e64` form"
            );
            let is_modified = operand.neg || operand.abs;
            require!(
                !is_modified || is_sdwa || modifiers.dpp().is_some(),
                "`-` and `|…|` need the `_e64` form"
            );
            let is_high_vgpr = operand.registers().is_some_and(|r| r.first >= Register::vgpr(128));
            require!(
                !(is_high_vgpr && slot.ty.is_16_bit() && machine.info().has_true16),
                "halves of v128 and above need the `_e64` form"
            );
        }
        let data = self.sources.iter().zip(info.sources()).skip(usize::from(!is_sdwa));
        let all_vgprs = data.filter(|(_, slot)| slot.class == Class::Any).all(|(s, _)| s.is_vgpr());
        require!(all_vgprs, "this form needs a VGPR where it has an SGPR or a constant");
        Ok(())
    }

    fn check_dpp(&self, target: Target) -> Verdict {
        use DppControl::*;
        let Some(dpp) = self.modifiers.dpp() else { return Ok(()) };
        require!(self.sources.first().is_some_and(Operand::is_vgpr), "DPP reads a VGPR");
        let has_wave_dpp = target.info().has_wave_dpp;
        let exists = match dpp.control {
            WaveShiftLeft | WaveShiftRight | WaveRotateLeft | WaveRotateRight | RowBroadcast15
            | RowBroadcast31 => has_wave_dpp,
            RowShare(_) | RowXor(_) | EightPermute(_) => !has_wave_dpp,
            _ => true,
        };
        require!(exists, "{target} has no `{}`", dpp.control);
        require!(!(dpp.fetch_inactive && has_wave_dpp), "{target} has no `fi`");
        Ok(())
    }

    fn check_addressing(&self, target: Target) -> Verdict {
        let words = |operand: &Operand| operand.each_register().len();
        let (address, wanted) = match (self.encoding(target), self.sources.as_slice()) {
            (Encoding::Buffer, [.., address, _, _]) => {
                let parts = self.modifiers.options & (Options::IDXEN | Options::OFFEN);
                (address, parts.iter().count())
            }
            (Encoding::Global, [address, .., base]) => {
                (address, if base.value == Value::Off { 2 } else { 1 })
            }
            (Encoding::Smem, [_, Operand { value: Value::Constant(offset), .. }]) => {
                let range = self.scalar_offsets(target);
                let offset = Constant::bits(*offset, Type::B32) as i32;
                require!(
                    range.contains(&offset),
                    "the offset must be from {} to {:#x}",
                    range.start(),
                    range.end()
                );
                return Ok(());
            }
            (Encoding::Export, _) => {
                require!(self.modifiers.export.is_some(), "an export needs a target");
                return Ok(());
            }
            (Encoding::Image, _) => {
                let needs_dimension = target >= Target::Gfx1030;
                require!(
                    self.modifiers.dimension.is_some() == needs_dimension,
                    "image instructions have `dim:` exactly from gfx1030 on"
                );
                return Ok(());
            }
            _ => return Ok(()),
        };
        require!(words(address) == wanted, "the address must be {}", plural(wanted, "VGPR"));
        Ok(())
    }

    /// Says why this instruction and `second` cannot be issued as a pair, if they cannot.
    pub fn check_dual(&self, second: &Self) -> Verdict {
        let number = |operand: Option<&Operand>| {
            operand.filter(|o| o.is_vgpr()).and_then(Operand::registers).map(|r| r.first.number())
        };
        for port in 0..2 {
            if let (Some(a), Some(b)) =
                (number(self.sources.get(port)), number(second.sources.get(port)))
            {
                require!(a % 4 != b % 4, "v{a} and v{b} are in the same bank");
            }
        }
        let parity = |half: &Self| half.results.first().map(|result| result.first.number() % 2);
        require!(parity(self) != parity(second), "one result must be even and the other odd");
        let mut literals = self.literals().chain(second.literals());
        let first = literals.next();
        require!(literals.all(|word| Some(word) == first), "only one literal is allowed");
        Ok(())
    }
}

fn is_64_bit(slot: &Slot) -> bool {
    matches!(slot.ty, Type::B64 | Type::I64 | Type::F64)
}

fn check_operand(operand: &Operand, slot: &Slot, machine: Machine) -> Verdict {
    use Class::*;
    let fits = match operand.value {
        Value::Registers(registers) => {
            check_registers(registers, slot.ty, machine)?;
            let classes: &[Class] = if registers.is_vector() {
                &[Vgpr, VgprOrOff, Any]
            } else {
                &[Sgpr, SgprOrOff, Scalar, Any]
            };
            classes.contains(&slot.class)
        }
        Value::Constant(_) => matches!(slot.class, Scalar | Any | Literal),
        Value::Immediate(_) => slot.class == Immediate,
        Value::Label(_) => slot.class == Label,
        Value::Off => matches!(slot.class, SgprOrOff | VgprOrOff),
        Value::Attribute { .. } => slot.class == Attribute,
        Value::Scattered { count, .. } => {
            let limit = machine.info().max_scattered_addresses;
            require!(
                usize::from(count) <= limit,
                "may list at most {limit} VGPRs on {}",
                machine.target
            );
            *slot == Slot { class: Vgpr, ty: Type::Variable }
        }
    };
    let wanted = match slot.class {
        Sgpr => "a scalar register",
        Vgpr => "a VGPR",
        SgprOrOff => "a scalar register or `off`",
        VgprOrOff => "a VGPR or `off`",
        Scalar => "a scalar register or a constant",
        Any => "a register or a constant",
        Literal | Immediate => "a number",
        Label => "a label",
        Attribute => "an attribute",
    };
    require!(fits, "must be {wanted}");
    Ok(())
}

fn check_registers(registers: Registers, ty: Type, machine: Machine) -> Verdict {
    let Registers { first, count } = registers;
    if first == Register::NULL {
        require!(machine.info().has_null_register, "is `null`, which {} lacks", machine.target);
        require!(ty.words(machine.wave_size).is_some_and(|words| words <= 2), "cannot be `null`");
        return Ok(());
    }
    let words = ty.words(machine.wave_size).unwrap_or(count);
    require!(count == words, "must be {}", plural(words.into(), "register"));
    let end = registers.indices().end;
    if first.is_sgpr() {
        let sgprs = machine.info().sgprs;
        require!(
            end <= sgprs.into(),
            "goes past s{}, the last SGPR of {}",
            sgprs - 1,
            machine.target
        );
        let alignment = Registers::scalar_alignment(count);
        require!(first.0 % alignment == 0, "must start at a multiple of {alignment}");
    }
    require!(end <= Register::COUNT, "goes past v255");
    Ok(())
}
