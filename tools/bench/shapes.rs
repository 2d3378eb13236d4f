//! Inputs that grow in one direction each. Every shader runs, and compiles.

use std::fmt::Write;

/// A kind of input, and the size at which it is far beyond real ones.
pub struct Shape {
    pub name: &'static str,
    pub large: usize,
    pub make: fn(usize) -> String,
}

pub const SHADERS: &[Shape] = &[
    Shape { name: "instructions in a block", large: 200_000, make: one_block },
    Shape { name: "blocks", large: 20_000, make: blocks },
    Shape { name: "loops", large: 3_000, make: loops },
    Shape { name: "levels of nesting", large: 200, make: nesting },
    Shape { name: "variables", large: 10_000, make: variables },
    Shape { name: "barriers", large: 10_000, make: barriers },
    Shape { name: "functions", large: 10_000, make: functions },
];

/// `body` starts from `%v0`, may keep a word in `%total`, and ends with `%v{last}`.
fn shader(globals: &str, locals: &str, body: &str, last: usize) -> String {
    format!(
        "shader: compute
workgroup_size: 64, 1, 1
{globals}impl main {{
decl_var uint total
{locals}32 %zero = load_const (0)
32 %one = load_const (1)
32 %four = load_const (4)
32 %id = @load_local_invocation_index
32 %offset = imul %id, %four
32x3 %index = @vulkan_resource_index (%zero) (desc_set=0, binding=0, desc_type=SSBO)
32x3 %descriptor = @load_vulkan_descriptor (%index) (desc_type=SSBO)
32x2 %buffer = mov %descriptor.xy
32 %v0 = @load_ssbo (%buffer, %offset)
32 %total = deref_var &total
@store_deref (%total, %v0)
{body}32 %kept = @load_deref (%total)
32 %result = ixor %kept, %v{last}
@store_ssbo (%result, %buffer, %offset)
}}
"
    )
}

/// The text of `step` for each number from 1 to `count`, with the number before it.
fn repeat(count: usize, step: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|n| step(n, n - 1)).collect()
}

fn one_block(instructions: usize) -> String {
    let steps = instructions / 10;
    let body = repeat(steps, |n, p| {
        format!(
            "32 %k{n} = load_const ({n})
32 %a{n} = imul %v{p}, %k{n}
32 %b{n} = ushr %v{p}, %four
32 %c{n} = iadd %a{n}, %b{n}
32 %d{n} = @load_deref (%total)
32 %e{n} = iadd %b{n}, %a{n}
32 %f{n} = ixor %d{n}, %e{n}
@store_deref (%total, %f{n})
32 %v{n} = iadd %c{n}, %d{n}
@store_ssbo (%v{n}, %buffer, %offset)
"
        )
    });
    shader("", "", &body, steps)
}

fn blocks(count: usize) -> String {
    let steps = count / 3;
    let body = repeat(steps, |n, p| {
        // Every other branch has an effect, and so stays.
        let effect = if n % 2 == 0 {
            format!("@store_ssbo (%a{n}, %buffer, %offset)\n")
        } else {
            String::new()
        };
        format!(
            "32 %k{n} = load_const ({n})
1 %c{n} = ult %v{p}, %k{n}
if %c{n} {{
32 %a{n} = imul %v{p}, %k{n}
@store_deref (%total, %a{n})
{effect}}}
32 %t{n} = @load_deref (%total)
32 %v{n} = iadd %t{n}, %v{p}
"
        )
    });
    shader("", "", &body, steps)
}

fn loops(count: usize) -> String {
    let body = repeat(count, |n, p| {
        format!(
            "32 %i{n} = deref_var &counter
@store_deref (%i{n}, %zero)
32 %limit{n} = iand %v{p}, %four
loop {{
32 %at{n} = @load_deref (%i{n})
1 %done{n} = uge %at{n}, %limit{n}
if %done{n} {{
break
}}
32 %old{n} = @load_deref (%total)
32 %new{n} = imul %old{n}, %v{p}
@store_deref (%total, %new{n})
32 %next{n} = iadd %at{n}, %one
@store_deref (%i{n}, %next{n})
}}
32 %t{n} = @load_deref (%total)
32 %v{n} = iadd %t{n}, %v{p}
"
        )
    });
    shader("", "decl_var uint counter\n", &body, count)
}

fn nesting(depth: usize) -> String {
    let mut body = repeat(depth, |n, p| {
        let mut level = format!("32 %k{n} = load_const ({n})\n32 %w{n}_0 = imul %v{p}, %k{n}\n");
        for at in 1..=50 {
            let op = if at % 2 == 0 { "imul" } else { "iadd" };
            let _ = writeln!(level, "32 %w{n}_{at} = {op} %w{n}_{}, %v{p}", at - 1);
        }
        let open = if n % 4 == 0 {
            format!("loop {{\nif %c{n} {{\nbreak\n}}")
        } else {
            format!("if %c{n} {{")
        };
        level + &format!("32 %v{n} = mov %w{n}_50\n1 %c{n} = ult %v{n}, %k{n}\n{open}\n")
    });
    for n in (1..=depth).rev() {
        let leave = if n % 4 == 0 { "break\n" } else { "" };
        let _ = write!(
            body,
            "@store_deref (%total, %v{n})\n@store_ssbo (%v{n}, %buffer, %offset)\n{leave}}}\n"
        );
    }
    shader("", "", &body, 0)
}

fn variables(count: usize) -> String {
    let locals = repeat(count, |n, _| format!("decl_var uint[2] x{n}\n"));
    let stores = repeat(count, |n, _| {
        let branch =
            format!("1 %c{n} = ult %a{n}, %v0\nif %c{n} {{\n@store_deref (%e{n}, %v0)\n}}\n");
        format!(
            "32 %k{n} = load_const ({n})
32 %a{n} = imul %v0, %k{n}
32 %x{n} = deref_var &x{n}
32 %e{n} = deref_array &(*%x{n})[1]
@store_deref (%e{n}, %a{n})
{}",
            if n % 10 == 0 { &branch } else { "" }
        )
    });
    let loads = repeat(count, |n, p| {
        format!("32 %l{n} = @load_deref (%e{n})\n32 %v{n} = ixor %v{p}, %l{n}\n")
    });
    shader("", &locals, &(stores + &loads), count)
}

fn barriers(count: usize) -> String {
    const BARRIER: &str = "@barrier (execution_scope=WORKGROUP, memory_scope=WORKGROUP, \
                           mem_semantics=ACQ|REL, mem_modes=shared|ssbo)";
    let start = "32 %tile = deref_var &tile
32 %mine = deref_array &(*%tile)[%id]
32 %other = ixor %id, %one
32 %theirs = deref_array &(*%tile)[%other]
";
    let body = repeat(count / 2, |n, p| {
        format!(
            "@store_deref (%mine, %v{p})
{BARRIER}
32 %l{n} = @load_deref (%theirs)
32 %v{n} = iadd %l{n}, %id
{BARRIER}
"
        )
    });
    shader("decl_var shared uint[64] tile\n", "", &(start.to_owned() + &body), count / 2)
}

fn functions(count: usize) -> String {
    let calls = repeat(count, |n, _| format!("call step{n} %total\n"));
    let bodies = repeat(count, |n, _| {
        format!(
            "decl_function step{n} (32 word)
impl step{n} {{
32 %0 = @load_param (param_idx=0)
32 %1 = deref_cast (uint *)%0 (function_temp uint)
32 %2 = @load_deref (%1)
32 %3 = load_const ({n})
32 %4 = imul %2, %2
32 %5 = iadd %4, %3
@store_deref (%1, %5)
}}
"
        )
    });
    shader("", "", &calls, 0) + &bodies
}

/// The inputs of any of [`SHADERS`].
pub fn case() -> String {
    let words: Vec<u32> = (0..64).map(|lane| lane * 7 + 3).collect();
    format!(
        r#"{{"workgroups": [1, 1, 1], "buffers": [{{"set": 0, "binding": 0, "words": {words:?}}}]}}"#
    )
}

/// A check file, and an input that has its lines in the opposite order.
pub fn dag_checks(count: usize) -> (String, String) {
    let checks = repeat(count, |n, _| format!("CHECK-DAG: value {n} = [[V{n}:%[0-9]+]];\n"));
    (checks, repeat(count, |n, _| format!("value {} = %{n};\n", count + 1 - n)))
}

/// A test of one pass.
pub fn test() -> String {
    format!(
        "// RUN: nirt --pass=opt-barriers %s | FileCheck %s\n// CHECK: @barrier\n{}",
        barriers(4)
    )
}
