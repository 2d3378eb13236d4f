//! Reads a driver's log as a stream of shaders, each with the step that came before it.

use std::hash::{Hash, Hasher};
use std::io::{self, BufRead, Read};
use std::sync::Arc;

use memchr::memmem;
use rustc_hash::FxHasher;

use crate::diag::Diagnostic;
use crate::ir::Shader;
use crate::ops::Stage;
use crate::syntax::{parse, shader_start, strip_prefix_like};
use crate::validate::validate;

/// Far above any real shader, and any real line.
const MAX_SHADER_BYTES: usize = 256 << 20;
/// How many shaders a driver may be working on in turns.
const MAX_INTERLEAVED: usize = 16;

/// One shader of a log.
#[derive(Default)]
pub struct Dump {
    /// Its place among the log's shaders, from 0.
    pub number: usize,
    /// The line of the log at which it starts, from 1.
    pub line: usize,
    pub stage: Option<Stage>,
    /// The Mesa pass that is named just before it.
    pub pass: Option<String>,
    /// Without what a logger put before each line.
    pub text: String,
    pub instructions: usize,
    variables: usize,
    /// A hash of the header lines that say which shader this is.
    identity: u64,
}

impl Dump {
    /// Spans are offsets into [`Self::text`].
    pub fn shader(&self) -> Result<Shader, Vec<Diagnostic>> {
        let shader = parse(&self.text)?;
        let errors = validate(&shader);
        if errors.is_empty() { Ok(shader) } else { Err(errors) }
    }

    pub fn stage_name(&self) -> String {
        self.stage.map_or("unknown", Stage::name).to_ascii_lowercase()
    }

    /// "shader 3, nir_opt_dce".
    pub fn title(&self) -> String {
        match &self.pass {
            Some(pass) => format!("shader {}, {pass}", self.number),
            None => format!("shader {}", self.number),
        }
    }
}

/// A dump, and the last dump of the same shader if a pass led from that to this.
pub struct LogStep {
    pub before: Option<Arc<Dump>>,
    pub after: Arc<Dump>,
    /// The number of the first dump in the chain of steps that this one ends.
    pub origin: usize,
}

/// Iterates over a log's steps. It holds one dump for each shader that is being compiled.
pub struct LogReader<R> {
    input: R,
    finder: memmem::Finder<'static>,
    line: Vec<u8>,
    /// The last line before it that is not blank.
    previous_line: Vec<u8>,
    line_number: usize,
    dumps: usize,
    open: Option<OpenDump>,
    /// The shaders that are being compiled, the most recent last.
    chains: Vec<Chain>,
}

/// The dumps of one shader so far.
struct Chain {
    origin: usize,
    first_pass: Option<String>,
    last: Arc<Dump>,
}

impl Chain {
    /// A driver may compile one source twice, and Mesa 22.3 gives many shaders the same hash. A
    /// fresh start shows as the chain's first pass again, with a larger shader.
    fn goes_on_with(&self, next: &Dump) -> bool {
        let has_grown =
            next.variables > self.last.variables || next.instructions > self.last.instructions;
        next.pass.is_some() && !(next.pass == self.first_pass && has_grown)
    }
}

struct OpenDump {
    dump: Dump,
    prefix: String,
    depth: usize,
    has_function: bool,
    identity: FxHasher,
}

/// `nir_opt_dce`, or `nir_opt_dce (finished)` for a pass that ran others.
fn pass_name(line: &str) -> Option<&str> {
    let name = line.trim().trim_start_matches('\u{feff}').trim_end_matches(" (finished)");
    let is_identifier =
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte));
    (is_identifier && name.contains('_') && !name.ends_with(':')).then_some(name)
}

fn is_instruction(line: &str) -> bool {
    let line = line.strip_prefix("div ").or(line.strip_prefix("con ")).unwrap_or(line);
    !["/", "}", "block ", "if ", "loop", "decl_", "preamble "].iter().any(|no| line.starts_with(no))
}

impl OpenDump {
    /// Tells whether the line belongs to the shader.
    fn add(&mut self, line: &str) -> bool {
        let line = strip_prefix_like(line, &self.prefix).unwrap_or(line).trim_end();
        let code = line.trim_start();
        if self.depth == 0 && !code.is_empty() {
            let is_function = code.starts_with("decl_function ") || code.starts_with("impl ");
            if self.has_function && !is_function && !code.starts_with("//") {
                return false;
            }
            self.has_function |= is_function;
            if ["shader:", "source_", "name:", "label:"].iter().any(|key| code.starts_with(key)) {
                code.hash(&mut self.identity);
            }
        } else if self.has_function && !code.is_empty() {
            self.dump.instructions += usize::from(is_instruction(code));
        }
        self.dump.variables += usize::from(code.starts_with("decl_var "));
        self.depth = self.depth.saturating_sub(code.starts_with('}').into());
        self.depth += usize::from(code.ends_with('{') && !code.starts_with("//"));
        self.dump.text.push_str(line);
        self.dump.text.push('\n');
        true
    }
}

impl<R: BufRead> LogReader<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            finder: memmem::Finder::new("shader:"),
            line: Vec::new(),
            previous_line: Vec::new(),
            line_number: 0,
            dumps: 0,
            open: None,
            chains: Vec::new(),
        }
    }

    /// Tells whether there was a line.
    fn read_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        self.line_number += 1;
        let length =
            (&mut self.input).take(MAX_SHADER_BYTES as u64).read_until(b'\n', &mut self.line)?;
        if length + self.open.as_ref().map_or(0, |open| open.dump.text.len()) >= MAX_SHADER_BYTES {
            let (line, limit) = (self.line_number, MAX_SHADER_BYTES >> 20);
            return Err(io::Error::other(format!(
                "by line {line}, one shader or line has over {limit} MiB"
            )));
        }
        Ok(length > 0)
    }

    /// Takes in the current line, and returns the dump that it ends.
    fn advance(&mut self) -> Option<OpenDump> {
        let may_start = self.finder.find(&self.line).is_some();
        let mut ended = None;
        if may_start || self.open.is_some() {
            let line = String::from_utf8_lossy(&self.line);
            if let Some((length, stage)) = may_start.then(|| shader_start(&line)).flatten() {
                let prefix = line[..length].trim_start_matches('\u{feff}').trim().to_owned();
                let previous = String::from_utf8_lossy(&self.previous_line);
                let previous = previous.trim_start_matches('\u{feff}');
                let pass = pass_name(strip_prefix_like(previous, &prefix).unwrap_or(previous));
                let (number, pass) = (self.dumps, pass.map(str::to_owned));
                let dump = Dump { number, line: self.line_number, stage, pass, ..Dump::default() };
                self.dumps += 1;
                let identity = FxHasher::default();
                ended = self.open.replace(OpenDump {
                    dump,
                    prefix,
                    depth: 0,
                    has_function: false,
                    identity,
                });
            }
            if self.open.as_mut().is_some_and(|open| !open.add(line.trim_start_matches('\u{feff}')))
            {
                ended = self.open.take();
            }
        }
        if !self.line.trim_ascii().is_empty() {
            std::mem::swap(&mut self.line, &mut self.previous_line);
        }
        ended
    }

    fn link(&mut self, open: OpenDump) -> LogStep {
        let after = Arc::new(Dump { identity: open.identity.finish(), ..open.dump });
        let position = self.chains.iter().position(|chain| chain.last.identity == after.identity);
        let chain =
            position.map(|at| self.chains.remove(at)).filter(|chain| chain.goes_on_with(&after));
        let (origin, first_pass, before) = match chain {
            Some(Chain { origin, first_pass, last }) => (origin, first_pass, Some(last)),
            None => (after.number, after.pass.clone(), None),
        };
        if self.chains.len() == MAX_INTERLEAVED {
            self.chains.remove(0);
        }
        self.chains.push(Chain { origin, first_pass, last: after.clone() });
        LogStep { before, after, origin }
    }
}

impl<R: BufRead> Iterator for LogReader<R> {
    type Item = io::Result<LogStep>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let ended = match self.read_line() {
                Err(error) => return Some(Err(error)),
                Ok(true) => self.advance(),
                Ok(false) => Some(self.open.take()?),
            };
            if let Some(open) = ended {
                return Some(Ok(self.link(open)));
            }
        }
    }
}
