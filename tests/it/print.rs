//! The printer's own arithmetic, and what it does with IR that no text gives.

use nirt::syntax::{parse, print_with_lines, to_text};

#[test]
fn floats_are_rounded_as_the_standard_library_rounds_them() {
    let mut random = fastrand::Rng::with_seed(1);
    // Odd multiples of 2^-7 have a 5 in the seventh place and nothing after it.
    let ties = (0..256).map(|number| number as f32 / 128.0);
    let edges = [f32::MIN_POSITIVE, 1e-45, 0.000_000_5, 0.999_999_5, 999_999.94, -0.0];
    let any = std::iter::repeat_with(|| f32::from_bits(random.u32(..))).filter(|x| x.abs() < 1e6);
    let numbers: Vec<f32> = ties.chain(edges).chain(any.take(5000)).collect();
    let lines = numbers
        .iter()
        .enumerate()
        .map(|(n, x)| format!("32 %{n} = load_const ({:#x})\n", x.to_bits()));
    let text = format!("shader: compute\nimpl main {{\n{}}}\n", lines.collect::<String>());
    let printed = to_text(&parse(&text).unwrap());
    let readings = printed.lines().filter_map(|line| line.split(" = ").nth(2));
    let readings: Vec<&str> = readings.map(|reading| reading.trim_end_matches(')')).collect();
    assert_eq!(readings, numbers.iter().map(|x| format!("{x:.6}")).collect::<Vec<_>>());
}

const REGISTERS: &str = "shader: MESA_SHADER_COMPUTE
impl main {
    decl_reg vec2 32 r0
    vec2 32 ssa_0 = load_const (0x1, 0x2)
    r0.y = fadd.sat -r0.x, abs(ssa_0.y)
}
";

#[test]
fn folded_instructions_share_the_line_of_their_user() {
    let (shader, mut text) = (parse(REGISTERS).unwrap(), String::new());
    let lines = print_with_lines(&shader, &mut text);
    assert_eq!(lines.len(), shader.instruction_count());
    let mut shown: Vec<&str> = lines.iter().map(|line| &text[line.range.clone()]).collect();
    shown.dedup();
    assert_eq!(
        (shown[0], shown[2]),
        ("decl_reg vec2 32 r0", "r0.y = fadd.sat -r0.x, abs(ssa_0.y)")
    );
}

#[test]
fn a_line_that_a_pass_took_apart_still_reads_back() {
    let mut shader = parse(REGISTERS).unwrap();
    for func in shader.functions.iter_mut() {
        for inst in func.all_insts().collect::<Vec<_>>() {
            func.builder(func.after(inst)).boolean(true);
        }
    }
    let text = to_text(&shader);
    assert!(text.contains(" = mov r0\n") && text.contains("r0.y = mov ssa_"), "{text}");
    assert!(text.contains(" = fsat ssa_") && text.contains(" = fneg ssa_"), "{text}");
    assert_eq!(to_text(&parse(&text).unwrap()), text);
}
