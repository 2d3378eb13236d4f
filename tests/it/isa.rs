//! The opcode table, the assembly printer and the parser, against each other and `llvm-mc`.

use std::io::Write;

use nirt::amd::isa::*;
use nirt::diag::Source;

/// The size of each instruction as `llvm-mc` encodes it, or `None` without LLVM.
pub fn assemble(text: &str, machine: Machine) -> Option<Vec<u32>> {
    let mut llvm_mc = crate::llvm::tool("llvm-mc")?;
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    let output = llvm_mc
        .args(["-triple=amdgcn", "-show-encoding", &format!("-mcpu={}", machine.target)])
        .arg(format!("-mattr=+wavefrontsize{}", machine.wave_size))
        .arg(file.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{machine:?}: {}", String::from_utf8_lossy(&output.stderr));
    let listing = String::from_utf8(output.stdout).unwrap();
    let encodings = listing.lines().filter_map(|line| line.split_once("encoding: "));
    Some(encodings.map(|(_, bytes)| bytes.split(',').count() as u32).collect())
}

fn sample_operand(opcode: Opcode, slot: &Slot, index: u16, machine: Machine) -> Value {
    let words = slot.ty.words(machine.wave_size).unwrap_or(1);
    match slot.class {
        _ if slot.ty == Type::Mask => Value::Registers(Registers::vcc(machine.wave_size)),
        Class::Sgpr if opcode.info().has(Flags::BOOKKEEPING) => {
            Value::Registers(Register::NULL.into())
        }
        Class::Sgpr => Value::Registers(Register::sgpr(16 * index).and_next(words)),
        Class::SgprOrOff if slot.ty == Type::B32 => Value::Off,
        Class::SgprOrOff => Value::Registers(Register::sgpr(16 * index).and_next(words)),
        Class::Vgpr | Class::VgprOrOff | Class::Any => {
            Value::Registers(Register::vgpr(16 * index).and_next(words))
        }
        Class::Scalar => Value::Constant(Constant::Integer(4)),
        Class::Literal => Value::Constant(Constant::Literal(0x1234)),
        Class::Immediate => Value::Immediate(if opcode == op::s_sendmsg { 3 } else { 1 }),
        Class::Label => Value::Label(0),
        Class::Attribute => Value::Attribute { index: 2, channel: 1 },
    }
}

/// An instruction with this opcode and operands of the right kinds.
pub fn sample(opcode: Opcode, machine: Machine) -> Instruction {
    let (info, target) = (opcode.info(), machine.target);
    let mut instruction = Instruction::new(opcode, [], []);
    if let Operation::Atomic { op: AtomicOp::SaturatingSubtract, .. } = info.operation {
        instruction.modifiers.options |= Options::GLC;
    }
    for (slot, index) in instruction.result_slots(target).iter().zip(0..) {
        instruction
            .results
            .extend(Operand::from(sample_operand(opcode, slot, index, machine)).registers());
    }
    for (slot, index) in info.sources().iter().zip(1..) {
        instruction.sources.push(sample_operand(opcode, slot, index, machine).into());
    }
    match info.encoding(target) {
        Encoding::Buffer if !info.sources().is_empty() => {
            instruction.modifiers.options |= Options::OFFEN
        }
        Encoding::Export => instruction.modifiers.export = Some(ExportTarget::Position(0)),
        Encoding::Image => shape_image(&mut instruction, target),
        _ => {}
    }
    instruction
}

fn shape_image(instruction: &mut Instruction, target: Target) {
    let (data_words, address_words) = match instruction.opcode.info().operation {
        Operation::Atomic { op, .. } => (op.value_count(), 2),
        Operation::ImageLoad { has_level } | Operation::ImageStore { has_level } => {
            (1, 2 + u8::from(has_level))
        }
        Operation::Sample(sampling) => {
            let extras = sampling - Sampling::GATHER - Sampling::LEVEL_ZERO;
            let derivatives = if sampling.contains(Sampling::DERIVATIVES) { 3 } else { 0 };
            (
                if sampling.contains(Sampling::GATHER) { 4 } else { 1 },
                2 + extras.iter().count() as u8 + derivatives,
            )
        }
        _ => (1, if instruction.opcode == op::image_get_lod { 2 } else { 1 }),
    };
    let data = Register::vgpr(0).and_next(data_words);
    instruction.modifiers.dmask = if data_words == 2 { 3 } else { 1 };
    instruction.modifiers.dimension = (target >= Target::Gfx1030).then_some(Dimension::D2);
    let is_store = instruction.results.is_empty();
    match instruction.results.first_mut() {
        Some(result) => *result = data,
        None => instruction.sources[0] = data.into(),
    }
    instruction.sources[usize::from(is_store)] = Register::vgpr(32).and_next(address_words).into();
}

/// `plain` with each form, modifier and kind of operand in turn, legal or not.
pub fn variants(plain: &Instruction, target: Target) -> Vec<Instruction> {
    let info = plain.opcode.info();
    if !info.encoding(target).is_valu() || info.sources().is_empty() {
        let mut offset = plain.clone();
        offset.modifiers.offset = *plain.offset_range(target).end();
        let takes_offset = !info.sources().is_empty() && info.encoding(target) != Encoding::Smem;
        return [plain.clone()].into_iter().chain(takes_offset.then_some(offset)).collect();
    }
    let dpp = Dpp { bound_ctrl: true, ..Dpp::new(DppControl::RowShiftRight(3)) };
    let sdwa = Sdwa {
        result: Select::Dword,
        unused: Unused::Preserve,
        sources: [Select::Word(1), Select::Dword],
    };
    let changes: [fn(&mut Instruction); 7] = [
        |_| {},
        |it| it.sources[0] = Constant::Literal(0x1234).into(),
        |it| it.sources[0] = Constant::Integer(-3).into(),
        |it| it.sources[0] = Register::sgpr(8).into(),
        |it| it.sources[0].neg = it.opcode.info().sources()[0].ty.is_float(),
        |it| it.modifiers.op_sel = 1,
        |it| it.modifiers.op_sel = u8::from(it.opcode.info().results()[0].ty.is_16_bit()) << 3,
    ];
    let forms = [Form::Plain, Form::Vop3, Form::Sdwa(sdwa), Form::Dpp(dpp), Form::Vop3Dpp(dpp)];
    let pairs = forms.into_iter().flat_map(|form| changes.map(|change| (form, change)));
    pairs
        .map(|(form, change)| {
            let mut variant = plain.clone();
            variant.modifiers.form = form;
            change(&mut variant);
            variant
        })
        .collect()
}

#[test]
fn every_legal_form_of_every_opcode_reads_back_and_assembles() {
    for machine in Machine::all() {
        let mut instructions = Vec::new();
        for opcode in Opcode::all().filter(|opcode| opcode.exists_on(machine.target)) {
            let plain = sample(opcode, machine);
            assert_eq!(plain.check(machine), Ok(()), "{}", plain.display(machine.target));
            instructions.extend(variants(&plain, machine.target));
        }
        instructions.dedup();
        let mut text = format!("{}BB0:\n", Header::new(machine));

        instructions.retain(|instruction| instruction.check(machine).is_ok());
        for instruction in &instructions {
            text += &format!("{}\n", instruction.display(machine.target));
        }

        let program =
            parse(&text).unwrap_or_else(|e| panic!("{}", e.render(&Source::new("", &text), false)));
        let sizes = assemble(&text, machine);
        for (index, (statement, instruction)) in
            program.statements.iter().zip(&instructions).enumerate()
        {
            let line = &text[statement.span.range()];
            assert_eq!(&statement.instruction, instruction, "{line}");
            let size = instruction.size_in_bytes(machine.target);
            assert!(sizes.as_ref().is_none_or(|sizes| sizes[index] == size), "{machine:?}: {line}");
        }
    }
}
