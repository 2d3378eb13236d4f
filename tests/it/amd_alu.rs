//! Every ALU operation at every width, compiled and emulated, against the table that defines it.

use std::collections::BTreeSet;
use std::fmt::Write;

use nirt::amd::emu;
use nirt::amd::isa::{self, Machine};
use nirt::case::{Buffer, Case};
use nirt::num::{FloatModes, float_from_f64, float_to_f64, mask, sign_bit};
use nirt::ops::{AluOp, AluType, BaseType};
use nirt::syntax;

use crate::amd::{assert_assembles, compile};

const SAMPLES: usize = 48;
/// Each scalar has 8 bytes, and a sample has room for this many.
const SLOTS: usize = 16;

/// The operations that NIR lets the hardware round more than once.
const APPROXIMATE: &str = "fdiv frcp fsqrt frsq fexp2 flog2 fpow fsin fcos fsin_amd fcos_amd
    fsin_normalized_2_pi fcos_normalized_2_pi unpack_unorm_2x16 unpack_unorm_4x8 unpack_snorm_2x16
    unpack_snorm_4x8";

/// What the back end cannot compile, with the width of its unsized operands.
const REFUSED: &str = "
    bf2f@32 bfdot2@32 bfdot2_bfadd@32 bfdot2_fadd@32 bfdot3@32 bfdot4@32 bffma@32 bfmul@32
    cube_amd@32 cube_face_coord_amd@32 cube_face_index_amd@32 e4m3fn2f@32 e4m3fn_dot4_fadd@32
    e4m3fn_e5m2_dot4_fadd@32 e5m22f@32 e5m2_dot4_fadd@32 f16dot2_fadd@16 f16dot2_fadd@32
    f16dot2_fadd@64 f2bf@32 f2e4m3fn@32 f2e4m3fn_sat@32 f2e4m3fn_satfn@32 f2e5m2@32
    f2e5m2_sat@32 f2f16_rd@16 f2f16_rd@32 f2f16_rd@64 f2f16_ru@16 f2f16_ru@32 f2f16_ru@64
    f2i1@16 f2i1@32 f2i1@64 f2u1@16 f2u1@32 f2u1@64 fcos@64 fcos_amd@64 fcos_normalized_2_pi@64
    fexp2@64 flog2@64 fmul_rtz@32 fpow@64 fquantize2f16@16 fquantize2f16@64 fsin@64 fsin_amd@64
    fsin_normalized_2_pi@64 imadsh_mix16@32 interleave@32 mqsad_4x8@32 pack_snorm_2x16@16
    pack_snorm_2x16@64 pack_unorm_2x16@16 pack_unorm_2x16@64 sad_u8x4@16 sad_u8x4@32 sad_u8x4@64
    sad_u8x4@8 uadd64_32@32 umad64_32@32 unpack_half_2x16_flush_to_zero@32
    unpack_half_2x16_split_x_flush_to_zero@32 unpack_half_2x16_split_y_flush_to_zero@32";

/// One operation at one width.
struct Subject {
    op: AluOp,
    bits: u8,
    is_approximate: bool,
}

fn subjects() -> impl Iterator<Item = Subject> {
    let is_testable = |op: &&AluOp| {
        let scalars: u8 = op.info().inputs.iter().map(|input| input.size.max(1)).sum();
        // A remainder jumps where its quotient is rounded differently.
        scalars <= 8 && !op.is_derivative() && !matches!(op, AluOp::Fmod | AluOp::Frem)
    };
    AluOp::ALL.iter().filter(is_testable).flat_map(|&op| {
        let types = op.info().inputs.iter().map(|input| input.ty).chain([op.info().output]);
        let open: Vec<AluType> = types.filter(|ty| !ty.is_sized()).collect();
        let is_approximate = APPROXIMATE.split_whitespace().any(|name| name == op.name());
        let has_width = move |bits: &u8| match open.is_empty() {
            true => *bits == 32,
            false => open.iter().all(|ty| ty.base.widths().contains(bits)),
        };
        let is_logic = matches!(
            op,
            AluOp::Inot
                | AluOp::Iand
                | AluOp::Ior
                | AluOp::Ixor
                | AluOp::Ieq
                | AluOp::Ine
                | AluOp::Bcsel
        );
        let takes_booleans = is_logic || op.name().starts_with("b2");
        let widths = [1, 8, 16, 32, 64]
            .into_iter()
            .filter(has_width)
            .filter(move |&bits| bits > 1 || takes_booleans);
        widths.map(move |bits| Subject { op, bits, is_approximate })
    })
}

impl Subject {
    /// A sample is a lane of one workgroup, or, to keep it in SGPRs, a whole workgroup.
    fn shader(&self, is_uniform: bool) -> String {
        let (info, mut slot) = (self.op.info(), 0);
        let (size, id) =
            if is_uniform { (1, "workgroup_id") } else { (SAMPLES, "local_invocation_id") };
        let mut text = format!(
            "shader: compute\nworkgroup_size: {size}, 1, 1\nfloat_controls_execution_mode: 7
             impl main {{\n32x3 %id = @load_{id}\n32 %zero = load_const (0)
             32 %stride = load_const ({})\n32 %start = imul %id.x, %stride\n",
            8 * SLOTS
        );
        for binding in 0..2 {
            let _ = writeln!(
                text,
                "32x3 %i{binding} = @vulkan_resource_index (%zero) (binding={binding}, desc_type=SSBO)
                 32x2 %buffer{binding} = mov %i{binding}.xy"
            );
        }
        for at in 0..8 {
            let _ = writeln!(
                text,
                "32 %k{at} = load_const ({})\n32 %at{at} = iadd %start, %k{at}",
                8 * at
            );
        }
        let mut operands = Vec::new();
        for input in info.inputs {
            let (bits, first) = (input.ty.bits_or(self.bits), slot);
            for _ in 0..input.size.max(1) {
                // Whole words leave junk above a narrow value.
                let narrow = match bits {
                    1 => format!("ine %w{slot}, %zero"),
                    _ => format!("u2u{bits} %w{slot}"),
                };
                let _ = writeln!(
                    text,
                    "{} %w{slot} = @load_ssbo (%buffer0, %at{slot}) (access=readonly, align_mul=8)
                     {bits} %s{slot} = {narrow}",
                    bits.max(32)
                );
                slot += 1;
            }
            let parts: Vec<_> = (first..slot).map(|at| format!("%s{at}")).collect();
            let gather = AluOp::vec(parts.len() as u8).unwrap();
            let _ =
                writeln!(text, "{bits}x{} %v{first} = {gather} {}", parts.len(), parts.join(", "));
            operands.push(format!("%v{first}"));
        }
        let (bits, count) = (info.output.bits_or(self.bits), info.output_size.max(1));
        let _ = writeln!(
            text,
            "{bits}x{count} %r = {} {} // exact, preserve:sz,inf,nan",
            self.op,
            operands.join(", ")
        );
        for (at, letter) in (0..count).zip(if count > 4 { "abcdefgh" } else { "xyzw" }.chars()) {
            let widen = if bits == 1 { "b2i64" } else { "u2u64" };
            let _ = writeln!(
                text,
                "64 %o{at} = {widen} %r.{letter}\n@store_ssbo (%o{at}, %buffer1, %at{at}) (align_mul=8)"
            );
        }
        text.replace("x1 %", " %") + "}\n"
    }

    fn draw(&self, ty: AluType, random: &mut fastrand::Rng) -> u64 {
        let bits = ty.bits_or(self.bits);
        let float = |value: f64| float_from_f64(value, bits);
        let value = match (ty.base, random.u8(..6)) {
            (BaseType::Bool, _) => u64::from(random.bool()).wrapping_neg(),
            (BaseType::Float, _) if self.is_approximate => float(0.25 + 3.0 * random.f64()),
            (BaseType::Float, 0) => {
                float(random.choice([0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NAN]).unwrap())
            }
            (BaseType::Float, 1) => float(f64::from(random.i8(..)) / 4.0),
            (BaseType::Float, 2 | 3) => {
                float((random.f64() - 0.5) * f64::from(random.i32(0..66)).exp2())
            }
            (BaseType::Float, _) => Some(random.u64(..) & mask(bits))
                .filter(|&it| !float_to_f64(it, bits).is_nan())
                .unwrap_or(1),
            (_, 0) => {
                random.choice([0, 1, u64::MAX, sign_bit(bits), sign_bit(bits) - 1, 32]).unwrap()
            }
            (_, 1) => random.u64(..=u64::from(bits)),
            (_, 2) => random.u64(..4),
            (_, 3) => random.u64(..) >> random.u32(..64),
            _ => random.u64(..),
        };
        value & mask(bits)
    }

    fn agrees(&self, got: u64, wanted: u64) -> bool {
        let output = self.op.info().output;
        if got == wanted || output.base != BaseType::Float {
            return got == wanted;
        }
        let bits = output.bits_or(self.bits);
        let [got, wanted] = [got, wanted].map(|value| float_to_f64(value, bits));
        let tolerance = [1e-2, 1e-5, 1e-15][usize::from(bits / 32)];
        got.is_nan() && wanted.is_nan()
            || self.is_approximate && (got - wanted).abs() <= tolerance * wanted.abs().max(1.0)
    }

    /// Runs its `code` on random operands, and says where the first wrong result is.
    fn check(
        &self,
        code: &str,
        is_uniform: bool,
        random: &mut fastrand::Rng,
    ) -> Result<(), String> {
        let info = self.op.info();
        let mut operand = |input: &nirt::ops::AluInput| {
            (0..input.size.max(1)).map(|_| self.draw(input.ty, random)).collect()
        };
        let samples: Vec<Vec<Vec<u64>>> =
            (0..SAMPLES).map(|_| info.inputs.iter().map(&mut operand).collect()).collect();
        let mut words = vec![0; 2 * SLOTS * SAMPLES];
        let results = Buffer { set: 0, binding: 1, words: words.clone() };
        for (sample, words) in samples.iter().zip(words.chunks_mut(2 * SLOTS)) {
            let widths = info
                .inputs
                .iter()
                .flat_map(|it| vec![it.ty.bits_or(self.bits); it.size.max(1).into()]);
            for ((value, bits), pair) in
                sample.concat().into_iter().zip(widths).zip(words.chunks_mut(2))
            {
                let junk = if bits > 1 { random.u64(..) & !mask(bits) } else { 0 };
                pair.copy_from_slice(&[(value | junk) as u32, (value >> 32) as u32]);
            }
        }
        let workgroups = [if is_uniform { SAMPLES as u32 } else { 1 }, 1, 1];
        let case = Case {
            workgroups,
            buffers: vec![Buffer { set: 0, binding: 0, words }, results],
            ..Case::default()
        };
        let report = emu::run(&isa::parse(code).unwrap(), &case).map_err(|error| error.message)?;
        for (sample, words) in samples.iter().zip(report.buffers[1].words.chunks(2 * SLOTS)) {
            let mut wanted = vec![0; info.output_size.max(1).into()];
            let sources: Vec<&[u64]> = sample.iter().map(Vec::as_slice).collect();
            let undefined =
                self.op.evaluate(self.bits, FloatModes::default(), &sources, &mut wanted);
            for (at, wanted) in
                wanted.into_iter().enumerate().filter(|it| undefined >> it.0 & 1 == 0)
            {
                let got = u64::from(words[2 * at + 1]) << 32 | u64::from(words[2 * at]);
                if !self.agrees(got, wanted) {
                    return Err(format!("{sample:x?} gives {got:#x}, wanted {wanted:#x}"));
                }
            }
        }
        Ok(())
    }
}

/// Each subject runs in VGPRs on one machine and in SGPRs on another, or with `NIRT_AMD_SEEDS` set,
/// both ways on all.
#[test]
fn each_operation_is_right_or_refused() {
    let (machines, mut random) = (Vec::from_iter(Machine::all()), fastrand::Rng::with_seed(1));
    let is_thorough = std::env::var_os("NIRT_AMD_SEEDS").is_some();
    let (mut wrong, mut refused) = (Vec::new(), BTreeSet::new());
    let mut programs = vec![Vec::new(); machines.len()];
    for (number, subject) in subjects().enumerate() {
        for is_uniform in [false, true] {
            let text = subject.shader(is_uniform);
            let shader = syntax::parse(&text).unwrap_or_else(|errors| panic!("{text}\n{errors:?}"));
            let chosen = (number + 3 * usize::from(is_uniform)) % machines.len();
            for (at, &machine) in
                machines.iter().enumerate().filter(|it| is_thorough || it.0 == chosen)
            {
                let name = format!("{}@{}", subject.op, subject.bits);
                let outcome = match compile(shader.clone(), machine) {
                    Err(why) if why.contains("cannot be compiled") => {
                        Ok(_ = refused.insert(name.clone()))
                    }
                    Err(why) => Err(why),
                    Ok(code) => subject.check(programs[at].push_mut(code), is_uniform, &mut random),
                };
                wrong.extend(
                    outcome.err().map(|why| format!("{name} on {}: {why}", machine.target)),
                );
            }
        }
    }
    assert!(wrong.is_empty(), "{} are wrong:\n{}", wrong.len(), wrong.join("\n"));
    programs
        .iter()
        .zip(machines)
        .for_each(|(programs, machine)| assert_assembles(programs, machine));
    assert_eq!(Vec::from_iter(refused), Vec::from_iter(REFUSED.split_whitespace()));
}
