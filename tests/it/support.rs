//! What the tests of every area share.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::process::{Command, Stdio};

use nirt::cli::{self, Io};
use nirt::passes::Registry;

/// How a command ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// The exit status, or -1 after a signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    fn new(code: i32, stdout: &[u8], stderr: &[u8]) -> Self {
        let [stdout, stderr] =
            [stdout, stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        Self { code, stdout, stderr }
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, 0, "the command failed:\n{}{}", self.stdout, self.stderr);
        self.stdout
    }
}

/// Runs `nirt ARGS` in this process. `nirt test` needs [`nirt_process`] instead.
pub fn nirt(args: &[impl AsRef<OsStr>], stdin: impl AsRef<[u8]>) -> Output {
    nirt_with(&cli::registry(), args, stdin)
}

/// Like [`nirt`], with other passes.
pub fn nirt_with(
    registry: &Registry,
    args: &[impl AsRef<OsStr>],
    stdin: impl AsRef<[u8]>,
) -> Output {
    let words = args.iter().map(|arg| arg.as_ref().to_owned());
    let args: Vec<OsString> = [OsString::from("nirt")].into_iter().chain(words).collect();
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let mut io = Io {
        stdin: &mut stdin.as_ref(),
        stdout: &mut stdout,
        stderr: &mut stderr,
        color_stdout: false,
        color_stderr: false,
    };
    let exit = cli::run(&args, registry, &mut io);
    Output::new(exit as i32, &stdout, &stderr)
}

/// The built `nirt`, to give to [`run`].
pub fn nirt_process() -> Command {
    Command::new(env!("CARGO_BIN_EXE_nirt"))
}

/// Runs a program, such as one of LLVM's tools, on `stdin`.
pub fn run(command: &mut Command, stdin: impl AsRef<[u8]>) -> Output {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().expect("the program starts");
    let (mut pipe, input) = (child.stdin.take().expect("its input is a pipe"), stdin.as_ref());
    let output = std::thread::scope(|scope| {
        // The program may end without reading its input.
        scope.spawn(move || drop(pipe.write_all(input)));
        child.wait_with_output().expect("the program ends")
    });
    Output::new(output.status.code().unwrap_or(-1), &output.stdout, &output.stderr)
}
