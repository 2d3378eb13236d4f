//! The record of what a test ran and what that printed.

use std::fmt::Write;

use super::shell::Status;
use super::substitute::RunLine;
use super::syntax::{Command, display};
use super::{Code, TestResult};

const MAX_SHOWN_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Transcript {
    text: String,
    last_line_start: usize,
}

impl Transcript {
    pub fn start_line(&mut self, line: &RunLine) {
        self.last_line_start = self.text.len();
        let _ = writeln!(self.text, "RUN at line {}: {}", line.number, display(&line.text));
    }

    /// Records a command, unless it succeeded in silence.
    pub fn command(&mut self, command: &Command, status: Status, output: &[u8], errors: &[u8]) {
        if status.is_success() && output.is_empty() && errors.is_empty() {
            return;
        }
        let words = command.words.iter().map(|word| word.text.as_str());
        let _ = writeln!(self.text, "$ {}", words.collect::<Vec<_>>().join(" "));
        self.quote(output);
        self.quote(errors);
        match status {
            Status::Exited(0) => {}
            Status::Exited(code) => self.text += &format!("exit status {code}\n"),
            Status::Crashed => self.text += "the command crashed\n",
        }
    }

    fn quote(&mut self, bytes: &[u8]) {
        let (shown, left_out) = bytes.split_at(bytes.len().min(MAX_SHOWN_BYTES));
        for line in String::from_utf8_lossy(shown).lines() {
            let _ = writeln!(self.text, "{}{line}", if line.is_empty() { "" } else { "  " });
        }
        if !left_out.is_empty() {
            let _ = writeln!(self.text, "  ... and {} more bytes", left_out.len());
        }
    }

    pub fn error(&mut self, message: &str) {
        let _ = writeln!(self.text, "error: {message}");
    }

    pub fn finish(self, code: Code) -> TestResult {
        TestResult { cause_start: self.last_line_start, ..TestResult::new(code, self.text) }
    }
}
