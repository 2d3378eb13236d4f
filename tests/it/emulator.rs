//! The emulator's instructions, one at a time, against results worked out from the ISA manuals.

use nirt::amd::emu;
use nirt::amd::isa::{self, Encoding, Machine, Opcode, Target, WaveSize};
use nirt::case::{Buffer, Case};

use Target::{Gfx803, Gfx900, Gfx1030, Gfx1100};

/// Runs `code`, whose lines are separated by `;`, in one wave64 with the lane's number in `v0`
/// and `inputs` in `v1`… and `s11`…, and gives each lane's `v5`.
fn lanes(target: Target, inputs: &[u32], code: &str) -> Vec<u32> {
    let name = |opcode: Opcode| opcode.info().name(target).unwrap();
    let set = |(value, n)| format!("v_mov_b32 v{n}, {value:#x}\ns_mov_b32 s1{n}, {value:#x}\n");
    let text = format!(
        "; target: {target}\n; workgroup_size: 64\n; lds_bytes: 1024\n\
         ; arg: s2 descriptor_set 0\n; arg: v0 local_id_x\n\
         s_mov_b32 s3, {high:#x}\n{load} s[4:7], s[2:3], 0\ns_mov_b32 m0, -1\n\
         v_mov_b32 v5, 0x12345678\n{inputs}s_waitcnt lgkmcnt(0)\ns_nop 4\n{code}\n\
         s_waitcnt vmcnt(0) lgkmcnt(0)\ns_mov_b64 exec, -1\nv_lshlrev_b32 v0, 2, v0\n\
         {store} v5, v0, s[4:7], 0 offen\ns_endpgm\n",
        high = target.info().address_high,
        load = name(isa::op::s_load_b128),
        store = name(isa::op::buffer_store_b32),
        inputs = inputs.iter().zip(1..).map(set).collect::<String>(),
        code = code.replace(';', "\n"),
    );
    let buffers = vec![Buffer { set: 0, binding: 0, words: vec![0; 64] }];
    let program = isa::parse(&text).unwrap_or_else(|error| panic!("{code}: {}", error.message));
    let report = emu::run(&program, &Case { buffers, ..Case::default() });
    report.unwrap_or_else(|error| panic!("{code}: {}", error.message)).buffers.remove(0).words
}

#[track_caller]
fn check(rows: &[(Target, &str, &[u32], u32)]) {
    let wrong = rows.iter().filter_map(|&(target, code, inputs, wanted)| {
        let got = lanes(target, inputs, code)[0];
        (got != wanted).then(|| format!("{code} on {target}: {got:#x}, wanted {wanted:#x}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

const fn f(number: f32) -> u32 {
    number.to_bits()
}

const NAN: u32 = 0x7fc0_0000;

#[test]
#[rustfmt::skip]
fn scalar_results_and_scc() {
    check(&[
        (Gfx900, "s_add_u32 s0, s11, s12; s_addc_u32 s0, 7, 0; v_mov_b32 v5, s0", &[!0, 1], 8),
        (Gfx900, "s_sub_u32 s0, s11, s12; s_subb_u32 s0, 7, 0; v_mov_b32 v5, s0", &[1, 2], 6),
        (Gfx900, "s_add_i32 s0, s11, 1; v_mov_b32 v5, src_scc", &[0x7fff_ffff], 1),
        (Gfx900, "s_add_i32 s0, s11, 1; v_mov_b32 v5, src_scc", &[!0], 0),
        (Gfx900, "s_lshl_b32 s0, s11, 33; v_mov_b32 v5, src_scc", &[1 << 31], 0),
        (Gfx900, "s_bfe_i32 s0, s11, 0x40008; v_mov_b32 v5, s0", &[0x1a00], -6i32 as u32),
        (Gfx900, "s_flbit_i32 s0, s11; v_mov_b32 v5, s0", &[0xfff0_0000], 12),
        (Gfx900, "s_ff1_i32_b64 s0, s[12:13]; v_mov_b32 v5, s0", &[0, 0, 4], 34),
        (Gfx900, "s_wqm_b32 s0, s11; v_mov_b32 v5, s0", &[0x1020], 0xf0f0),
        (Gfx900, "s_movk_i32 s0, 0x8000; v_mov_b32 v5, s0", &[], 0xffff_8000),
        (Gfx900, "s_cmpk_lt_u32 s11, 0x8000; v_mov_b32 v5, src_scc", &[0x9000], 0),
        (Gfx900, "s_cmpk_lt_i32 s11, 0x8000; v_mov_b32 v5, src_scc", &[0], 0),
        (Gfx900, "s_mov_b32 m0, 2; s_nop 0; s_movrels_b32 s0, s11; v_mov_b32 v5, s0", &[4, 5, 6], 6),
        (Gfx900, "s_andn2_wrexec_b64 s[0:1], -1; v_mov_b32 v5, 1", &[], 0x1234_5678),
    ]);
}

#[test]
#[rustfmt::skip]
fn vector_integers() {
    check(&[
        (Gfx803, "v_add_u32 v5, vcc, v1, v2; v_addc_u32 v5, vcc, v5, v5, vcc", &[!0, 3], 5),
        (Gfx900, "v_sub_u32 v5, v1, v2 clamp", &[3, 5], 0),
        (Gfx900, "v_add_i32 v5, v1, v2 clamp", &[0x7fff_fff0, 99], 0x7fff_ffff),
        (Gfx900, "v_mul_i32_i24 v5, v1, v2", &[0x12ff_ffff, 5], -5i32 as u32),
        (Gfx900, "v_mul_hi_i32 v5, v1, v2", &[0x8000_0000, 4], -2i32 as u32),
        (Gfx900, "v_mad_u64_u32 v[4:5], s[0:1], v1, v1, v[2:3]", &[1 << 20, 0, 3], 259),
        (Gfx900, "v_med3_i32 v5, v1, v2, v3", &[9, !0, 4], 4),
        (Gfx900, "v_med3_u32 v5, v1, v2, v3", &[9, !0, 4], 9),
        (Gfx900, "v_bfe_i32 v5, v1, 4, 0", &[!0], 0),
        (Gfx900, "v_alignbit_b32 v5, v1, v2, 8", &[0xaa, 0x1122_3344], 0xaa11_2233),
        (Gfx900, "v_perm_b32 v5, v1, v2, v3", &[0xa1, 0x8000, 0x0c0d_0804], 0x00ff_ffa1),
        (Gfx900, "v_msad_u8 v5, v1, v2, 1", &[0x0905, 0x0002], 4),
        (Gfx1030, "v_dot4_i32_i8 v5, v1, v2, 1", &[0x02ff, 0x0305], 2),
        (Gfx1100, "v_dot4_i32_iu8 v5, v1, v2, 0 neg_lo:[1,0,0]", &[0xff, 0xff], -255i32 as u32),
    ]);
}

#[test]
#[rustfmt::skip]
fn vector_floats() {
    // The product is 1 - 2^-26, which rounds to 1.
    let near_one = &[f(1.0 + 1.0 / 8192.0), f(1.0 - 1.0 / 8192.0), f(-1.0)];
    check(&[
        (Gfx900, "v_mad_f32 v5, v1, v2, v3", near_one, 0),
        (Gfx900, "v_fma_f32 v5, v1, v2, v3", near_one, f(-1.0 / 67_108_864.0)),
        (Gfx900, "v_add_f32 v5, -|v1|, v2 mul:2", &[f(-3.0), f(1.0)], f(-4.0)),
        (Gfx900, "v_add_f32 v5, v1, v2 clamp", &[NAN, 0], 0),
        (Gfx900, "v_add_f32 v5, v1, v1", &[1], 0),
        (Gfx1030, "s_denorm_mode 15; v_add_f32 v5, v1, v1", &[1], 2),
        (Gfx1030, "s_round_mode 1; v_add_f32 v5, 1.0, v1", &[f(1e-20)], f(1.0) + 1),
        (Gfx900, "v_min_f32 v5, v1, v2", &[NAN, f(2.0)], f(2.0)),
        (Gfx900, "v_max_f32 v5, v1, v2", &[f(-0.0), 0], 0),
        (Gfx900, "v_mul_legacy_f32 v5, v1, v2", &[0, f(f32::INFINITY)], 0),
        (Gfx900, "v_fract_f32 v5, v1", &[f(-1e-20)], f(1.0) - 1),
        (Gfx900, "v_sin_f32 v5, v1", &[f(300.25)], f(1.0)),
        (Gfx803, "v_sin_f32 v5, v1", &[f(300.25)], 0),
        (Gfx900, "v_cvt_u32_f32 v5, v1", &[f(-4.0)], 0),
        (Gfx900, "v_cvt_f32_u32 v5, v1", &[!0], f(4_294_967_296.0)),
        (Gfx900, "v_cvt_pkrtz_f16_f32 v5, v1, v2", &[f(1e6), f(1.0)], 0x3c00_7bff),
        (Gfx900, "v_cubeid_f32 v5, v1, v2, v3", &[f(1.0), f(-3.0), f(2.0)], f(3.0)),
        (Gfx900, "v_cmp_class_f32 vcc, v1, v2; v_cndmask_b32 v5, 0, 1, vcc", &[f(-0.0), 32], 1),
        (Gfx900, "v_cmp_nlt_f32 vcc, v1, v2; v_cndmask_b32 v5, 0, 1, vcc", &[NAN, 0], 1),
    ]);
}

#[test]
fn the_division_sequence_survives_extreme_operands() {
    let code = "s_denorm_mode 15; v_div_scale_f32 v3, s[0:1], v2, v2, v1; \
        v_div_scale_f32 v4, vcc, v1, v2, v1; v_rcp_f32 v6, v3; v_fma_f32 v7, -v3, v6, 1.0; \
        v_fma_f32 v6, v7, v6, v6; v_mul_f32 v7, v4, v6; v_fma_f32 v8, -v3, v7, v4; \
        v_fma_f32 v7, v8, v6, v7; v_fma_f32 v8, -v3, v7, v4; v_div_fmas_f32 v5, v8, v6, v7; \
        v_div_fixup_f32 v5, v5, v2, v1";
    let numbers = [0.0, 1e-42, 3e-38, -7e-20, 1.0, 3.0, 5e19, 3e38, f32::INFINITY];
    for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
        let got = f32::from_bits(lanes(Gfx1030, &[f(a), f(b)], code)[0]);
        assert!(got == a / b || got.is_nan() && (a / b).is_nan(), "{a:e} / {b:e} gave {got:e}");
    }
}

#[test]
#[rustfmt::skip]
fn parts_of_registers() {
    check(&[
        (Gfx900, "v_add_u16 v5, v1, v1", &[0x8001], 2),
        (Gfx900, "v_mad_u16 v5, v1, 2, 0", &[0x8001], 0x1234_0002),
        (Gfx803, "v_mad_u16 v5, v1, 2, 0", &[0x8001], 2),
        (Gfx1030, "v_add_nc_u16 v5, v1, v1", &[0x8001], 0x1234_0002),
        (Gfx1100, "v_add_f16 v5.h, v1.h, v1.l", &[0x3c00_4000], 0x4200_5678),
        (Gfx900, "v_add_u32_sdwa v5, sext(v1), v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT \
            src0_sel:BYTE_1 src1_sel:BYTE_0", &[0xfc01], 0xffff_fd00),
        (Gfx900, "v_mov_b32_sdwa v5, v1 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE", &[7], 0x1207_5678),
        (Gfx900, "v_pk_add_f16 v5, v1, v1 op_sel:[1,0] neg_hi:[0,1]", &[0x3c00_4000], 0x4200),
        (Gfx900, "v_pk_add_u16 v5, v1, v1 clamp", &[0x9000_0003], 0xffff_0006),
        (Gfx1030, "v_fma_mixhi_f16 v5, v1, v2, 0 op_sel_hi:[1,0,0]", &[0x4000, f(1.5)], 0x4200_5678),
        (Gfx900, "ds_write_b32 v0, v1; ds_read_i8_d16_hi v5, v0", &[0x8080_8080], 0xff80_5678),
    ]);
}

#[test]
fn lanes_read_each_other() {
    const OLD: u32 = 0x1234_5678;
    type Row = (Target, &'static str, fn(u32) -> u32);
    let rows: [Row; 12] = [
        (Gfx900, "v_mov_b32_dpp v5, v0 quad_perm:[1,0,3,2]", |lane| lane ^ 1),
        (Gfx900, "v_mov_b32_dpp v5, v0 row_shr:2", |l| if l % 16 < 2 { OLD } else { l - 2 }),
        (Gfx900, "v_mov_b32_dpp v5, v0 wave_shl:1 bound_ctrl:1", |lane| (lane + 1) % 64),
        (Gfx900, "v_mov_b32_dpp v5, v0 row_bcast:15 row_mask:0xa", |lane| {
            if lane & 16 == 0 { OLD } else { (lane & 32) + 15 }
        }),
        (Gfx1030, "s_mov_b64 exec, 1; v_mov_b32_dpp v5, v0 row_xmask:3", |_| OLD),
        (Gfx1030, "v_permlanex16_b32 v5, v0, -1, -1", |lane| lane ^ 16 | 15),
        (Gfx1100, "v_permlane64_b32 v5, v0", |lane| lane ^ 32),
        (Gfx900, "v_mbcnt_lo_u32_b32 v5, -1, 0; v_mbcnt_hi_u32_b32 v5, -1, v5", |lane| lane),
        (Gfx900, "ds_bpermute_b32 v5, v1, v0", |_| 40),
        (Gfx1030, "ds_bpermute_b32 v5, v1, v0", |lane| lane & 32 | 8),
        (Gfx900, "ds_swizzle_b32 v5, v0 offset:0x101f", |lane| lane ^ 4),
        (Gfx900, "ds_write_b32 v1, v1; ds_add_rtn_u32 v5, v1, v1", |lane| 160 * (lane + 1)),
    ];
    for (target, code, wanted) in rows {
        assert_eq!(lanes(target, &[160], code), (0..64).map(wanted).collect::<Vec<_>>(), "{code}");
    }
}

#[test]
fn lds_compare_and_swap_changed_its_operand_order() {
    let code = |name| format!("ds_write_b32 v1, v2; {name} v1, v2, v3; ds_read_b32 v5, v1");
    assert_eq!(lanes(Gfx1030, &[0, 5, 9], &code("ds_cmpst_b32"))[0], 9);
    assert_eq!(lanes(Gfx1100, &[0, 5, 9], &code("ds_cmpstore_b32"))[0], 5);
}

#[test]
fn every_alu_opcode_runs_on_any_operands() {
    let mut random = fastrand::Rng::with_seed(1);
    for target in Target::ALL {
        let machine = Machine { target, wave_size: WaveSize::Wave64 };
        for opcode in Opcode::all().filter(|opcode| opcode.exists_on(target)) {
            let (info, encoding) = (opcode.info(), opcode.info().encoding(target));
            let is_alu = matches!(encoding, Encoding::Sop1 | Encoding::Sop2 | Encoding::Sopc)
                || encoding.is_short_valu()
                || matches!(encoding, Encoding::Vop3 | Encoding::Vop3p);
            if !is_alu || info.has(isa::Flags::READS_M0) {
                continue;
            }
            let registers = |slot: &isa::Slot, at: u16| {
                let is_vector = matches!(slot.class, isa::Class::Vgpr | isa::Class::Any);
                let first = if is_vector { 256 + 1 + at } else { 12 };
                isa::Register(first).and_next(slot.ty.words(machine.wave_size).unwrap())
            };
            let results = info.results().iter().map(|slot| registers(slot, 7));
            let sources = info.sources().iter().zip(0..).map(|(it, at)| registers(it, at).into());
            let instruction = isa::Instruction::new(opcode, results, sources);
            let mut text = format!("; target: {target}\n");
            for _ in 0..4 {
                for register in ["v_mov_b32 v1", "v_mov_b32 v2", "v_mov_b32 v3", "s_mov_b32 s12"] {
                    let value = [0, !0, 1 << 31, NAN, random.u32(..)][random.usize(..5)];
                    text += &format!("{register}, {value:#x}\n");
                }
                text += "s_nop 7\ns_mov_b64 exec, 1\n";
            }
            let mut program = isa::parse(&(text + "s_endpgm")).unwrap();
            for statement in &mut program.statements {
                if statement.instruction.opcode == isa::op::s_nop {
                    statement.instruction = instruction.clone();
                }
            }
            let outcome = emu::run(&program, &Case::default());
            let error = outcome.err().filter(|error| error.code != Some("hazard"));
            assert_eq!(error, None, "{opcode:?} on {target}");
        }
    }
}

#[test]
#[rustfmt::skip]
fn negative_scalar_offsets_and_half_literals() {
    check(&[
        // Word 2 of the descriptor is the buffer's size.
        (Gfx1030, "s_add_u32 s2, s2, 12; s_load_dword s8, s[2:3], -4; s_waitcnt lgkmcnt(0); v_mov_b32 v5, s8", &[], 256),
        (Gfx1030, "s_load_dword s8, s[2:3], s11 offset:-4; s_waitcnt lgkmcnt(0); v_mov_b32 v5, s8", &[12], 256),
        // Just above the middle between two halves, by less than a single holds.
        (Gfx900, "v_add_f16 v5, 1.00048828125001, v1", &[0], 0x3c01),
    ]);
}
