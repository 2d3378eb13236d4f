//! Both ends of a worker process.
//!
//! Jobs go to its standard input, one line of JSON each. Replies come back on the pipe that has
//! its standard output and error, after a marker, so that whatever else it prints (a panic, a
//! pass's debugging) is kept with the test. When its input closes in the middle of a job, because
//! the job timed out or the runner is gone, the worker kills itself and all that it started.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::{Code, Job, TestResult};

const REPLY_MARKER: &[u8] = b"\0nirt-result\0";
const MAX_STRAY_BYTES: usize = 1 << 20;

/// Answers the jobs on standard input until it closes.
pub fn serve(mut run: impl FnMut(&Job) -> TestResult) -> io::Result<()> {
    let (sender, jobs) = mpsc::channel();
    let busy = Arc::new(AtomicBool::new(false));
    let watched = Arc::clone(&busy);
    std::thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            watched.store(true, Ordering::SeqCst);
            let _ = sender.send(line);
        }
        if watched.load(Ordering::SeqCst) {
            kill_group(std::process::id());
            std::process::exit(1);
        }
    });
    for line in jobs {
        let result = run(&serde_json::from_str(&line)?);
        busy.store(false, Ordering::SeqCst);
        io::stdout().write_all(&[REPLY_MARKER, &serde_json::to_vec(&result)?, b"\n"].concat())?;
    }
    Ok(())
}

/// Kills a worker, which leads its own process group, and the commands that it started.
fn kill_group(worker: u32) {
    #[cfg(unix)]
    // SAFETY: `kill` touches no memory of ours.
    unsafe {
        libc::kill(-worker.cast_signed(), libc::SIGKILL);
    }
}

enum Message {
    Reply(Vec<u8>),
    Stray(Vec<u8>),
}

pub struct Worker {
    process: Child,
    messages: Receiver<Message>,
}

impl Worker {
    pub fn start(program: &Path) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(program);
        command
            .args(["test", "--worker"])
            .stdin(Stdio::piped())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let process = command.spawn()?;
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || forward(reader, &sender));
        Ok(Self { process, messages })
    }

    /// Runs a job, and gives the worker back if it survived.
    pub fn run(mut self, job: &Job) -> io::Result<(TestResult, Option<Self>)> {
        let request = serde_json::to_string(job)? + "\n";
        if let Some(stdin) = &mut self.process.stdin {
            // A worker that has died is noticed below.
            let _ = stdin.write_all(request.as_bytes());
        }
        let (started, limit) = (Instant::now(), job.settings.timeout.unwrap_or(Duration::MAX));
        let mut stray = String::new();
        let timed_out = loop {
            match self.messages.recv_timeout(limit.saturating_sub(started.elapsed())) {
                Ok(Message::Reply(reply)) => {
                    let mut result: TestResult = serde_json::from_slice(&reply)?;
                    result.output += &stray;
                    return Ok((result, Some(self)));
                }
                Ok(Message::Stray(_)) if started.elapsed() > limit => break true,
                Ok(Message::Stray(_)) if stray.len() > MAX_STRAY_BYTES => {}
                Ok(Message::Stray(text)) => stray += &String::from_utf8_lossy(&text),
                Err(error) => break error == RecvTimeoutError::Timeout,
            }
        };
        kill_group(self.process.id());
        let status = self.process.wait()?;
        let result = match timed_out {
            true => TestResult::new(
                Code::Timeout,
                format!("{stray}error: the test ran for more than {limit:?}\n"),
            ),
            false => TestResult::new(
                Code::Fail,
                format!("{stray}error: the test's process died ({status})\n"),
            ),
        };
        Ok((result, None))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.process.wait();
    }
}

fn forward(output: PipeReader, sender: &Sender<Message>) {
    for mut line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
        let reply = memchr::memmem::find(&line, REPLY_MARKER).map(|at| line.split_off(at));
        if reply.is_none() || !line.is_empty() {
            line.push(b'\n');
            let _ = sender.send(Message::Stray(line));
        }
        if let Some(reply) = reply {
            let _ = sender.send(Message::Reply(reply[REPLY_MARKER.len()..].to_vec()));
        }
    }
}
