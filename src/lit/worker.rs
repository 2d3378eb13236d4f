//! Both ends of a worker process.
//!
//! Jobs go to its standard input, one line of JSON each. Replies come back on the pipe that has
//! its standard output and error, after a marker, so that whatever else it prints (a panic, a
//! pass's debugging) is kept with the test. When its input closes in the middle of a job, because
//! the runner is gone, the worker kills itself and all that it started.
//!
//! Each end reads its pipe itself, as a small test costs less than waking a thread or two.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};

use super::{Code, Job, TestResult};

const REPLY_MARKER: &[u8] = b"\0nirt-result\0";
const MAX_STRAY_BYTES: usize = 1 << 20;

static IS_BUSY: AtomicBool = AtomicBool::new(false);

/// Answers the jobs on standard input until it closes.
pub fn serve(mut run: impl FnMut(&Job) -> TestResult) -> io::Result<()> {
    std::thread::spawn(end_with_the_runner);
    // The lock on standard input is held only while waiting for a job.
    let mut line = String::new();
    while io::stdin().read_line(&mut line)? > 0 {
        IS_BUSY.store(true, Ordering::SeqCst);
        let result = run(&serde_json::from_str(&std::mem::take(&mut line))?);
        IS_BUSY.store(false, Ordering::SeqCst);
        io::stdout().write_all(&[REPLY_MARKER, &serde_json::to_vec(&result)?, b"\n"].concat())?;
    }
    Ok(())
}

fn end_with_the_runner() {
    let mut input = libc::pollfd { fd: libc::STDIN_FILENO, events: libc::POLLHUP, revents: 0 };
    // SAFETY: `input` is one valid entry, which outlives the call.
    while unsafe { libc::poll(&raw mut input, 1, -1) } < 0
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
    if input.revents != 0 && IS_BUSY.load(Ordering::SeqCst) {
        kill_group(std::process::id());
    }
}

/// Kills a process that leads its own group, and the commands that it started.
pub(crate) fn kill_group(leader: u32) {
    // SAFETY: `kill` touches no memory of ours.
    unsafe {
        libc::kill(-leader.cast_signed(), libc::SIGKILL);
    }
}

pub struct Worker {
    process: Child,
    output: BufReader<PipeReader>,
}

impl Worker {
    pub fn start(program: &Path) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(program);
        command
            .args(["test", "--worker"])
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .process_group(0);
        Ok(Self { process: command.spawn()?, output: BufReader::new(reader) })
    }

    /// Runs a job, and gives the worker back if it survived.
    pub fn run(mut self, job: &Job) -> io::Result<(TestResult, Option<Self>)> {
        let request = serde_json::to_string(job)? + "\n";
        if let Some(stdin) = &mut self.process.stdin {
            // A worker that has died is noticed below.
            let _ = stdin.write_all(request.as_bytes());
        }
        let (process, mut stray) = (&mut self.process, String::new());
        let (reply, exceeded) = std::thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let timer = job.settings.timeout.map(|limit| {
                scope.spawn(move || {
                    (ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)).then(|| {
                        kill(process);
                        limit
                    })
                })
            });
            let reply = read_reply(&mut self.output, &mut stray);
            drop(running);
            (reply, timer.and_then(|timer| timer.join().ok()?))
        });
        let (code, cause) = match (reply, exceeded) {
            (_, Some(limit)) => (Code::Timeout, format!("the test ran for more than {limit:?}")),
            (Some(mut result), None) => {
                result.output += &stray;
                return Ok((result, Some(self)));
            }
            (None, None) => {
                kill(&mut self.process);
                (Code::Fail, format!("the test's process died ({})", self.process.wait()?))
            }
        };
        Ok((TestResult::new(code, format!("{stray}error: {cause}\n")), None))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.process.wait();
    }
}

fn kill(worker: &mut Child) {
    kill_group(worker.id());
    // It may be dead already.
    let _ = worker.kill();
}

/// The next result, unless the worker dies first. Whatever else it prints goes to `stray`.
fn read_reply(output: &mut impl BufRead, stray: &mut String) -> Option<TestResult> {
    for line in output.split(b'\n').map_while(Result::ok) {
        let marker = memchr::memmem::find(&line, REPLY_MARKER);
        if marker != Some(0) && stray.len() < MAX_STRAY_BYTES {
            *stray += &String::from_utf8_lossy(&line[..marker.unwrap_or(line.len())]);
            stray.push('\n');
        }
        if let Some(at) = marker {
            return serde_json::from_slice(&line[at + REPLY_MARKER.len()..]).ok();
        }
    }
    None
}
