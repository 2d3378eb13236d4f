//! Reading text: messages, limits, and files as people save them.

use crate::support::nirt;

const SHADER: &str = "\
shader: MESA_SHADER_COMPUTE
workgroup_size: 8, 1, 1
struct Pair {
   uint first;
   float[2] rest offset=16 stride=16;
}
decl_var shared INTERP_MODE_NONE none Pair pair = null
decl_function main () (entrypoint)
impl main {
    32 %0 = deref_var &pair (shared Pair)
    32 %1 = deref_struct &%0->first (shared uint)
    32 %2 = @load_deref (%1) (access=none)
    32 %3 = fmul %2, %2 // exact
    loop  // unroll {
        break
    }
}
";

fn errors(text: &str) -> String {
    let output = nirt(&["-"], text);
    assert_eq!((output.code, output.stdout.as_str()), (1, ""), "{}", output.stderr);
    output.stderr
}

#[test]
fn saving_and_pasting_change_nothing() {
    let clean = nirt(&["-"], SHADER).success();
    let each_line = |edit: fn(&str) -> String| SHADER.lines().map(edit).collect::<String>();
    let forms = [
        format!("\u{feff}{}", SHADER.replace('\n', "\r\n")),
        SHADER.trim_end().to_owned(),
        SHADER.replace(' ', "\t"),
        SHADER.replace("    ", "\u{a0}\u{a0}"),
        each_line(|line| format!("\t {}  \n\n", line.trim())),
        each_line(|line| format!("[ 12.5] MESA: info: {line}\n")),
        each_line(|line| format!("/* a */ {line}\n// b\n")).replacen("/* a */ ", "", 1),
        format!("It hangs:\n```\n{SHADER}```\nWhy?"),
    ];
    for form in forms {
        assert_eq!(nirt(&["-"], &form).success(), clean, "{form}");
    }
}

#[test]
fn a_dump_that_is_cut_anywhere_gets_a_located_error() {
    for end in "shader: MESA".len()..SHADER.len() - 2 {
        let message = errors(&SHADER[..end]);
        assert!(message.contains("--> <stdin>:"), "cut at {end}: {message}");
    }
}

#[test]
fn messages_point_at_the_fault_and_suggest() {
    let messages = errors(
        "shader: compute
decl_var shared uint counter
impl main {
    32 %index = @load_subgroup_id
    32 %0 = ineg %indx
    %1 = ineg %0
    32 %2 = deref_var &countr
    barrier (execution_scope=WORKGROUP)
    @barrier (mem_modes=shraed)
    @barrier (mem_modes=shared
    loop {
        32 %3 = imull %0, %0
",
    );
    insta::assert_snapshot!(messages);
}

#[test]
fn text_without_a_shader_is_refused() {
    for text in ["", "\n// nothing\n", "Dear diary,\n{", "impl main {\n}\n", "\u{1}\u{fffd}"] {
        let message = errors(text);
        assert!(message.starts_with("error: found no shader"), "{text:?}: {message}");
        assert_eq!(message.matches("error:").count(), 1, "{text:?}: {message}");
    }
}

#[test]
fn nesting_has_a_limit() {
    let nest = |depth| {
        format!(
            "shader: compute\nimpl main {{\n{}{}}}\n",
            "loop {\n".repeat(depth),
            "break\n}\n".repeat(depth)
        )
    };
    nirt(&["--emit=none"], nest(nirt::ir::MAX_NESTING)).success();
    assert!(errors(&nest(100_000)).contains("control flow nests more than 512 deep"));
    let structs: String =
        (1..2000).map(|n| format!("struct S{n} {{ S{} inner; }}\n", n - 1)).collect();
    assert!(
        errors(&format!("shader: compute\n{structs}impl main {{\n}}\n"))
            .contains("nests more than 512 deep")
    );
}

#[test]
fn any_kind_of_space_may_indent_a_line() {
    let text =
        "shader: compute\nstruct S {\nuint m;\n}\ndecl_var shared S s\nimpl main {\n@nop\n}\n";
    let print = |text: &str| nirt(&["-"], text).success();
    for space in ["\t", "\r", "\x0c", " \x0c "] {
        assert_eq!(print(&text.replace('\n', &format!("\n{space}"))), print(text));
    }
}
