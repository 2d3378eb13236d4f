//! Hands tests to a pool of workers.

use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Instant;

use tempfile::TempDir;

use super::worker::Worker;
use super::{Job, Settings, TestResult};

/// Runs tests, from any number of threads. Workers are started as they are needed, and reused.
pub struct Runner {
    settings: Settings,
    idle: Mutex<Vec<Worker>>,
    scratch: TempDir,
    /// Scratch folders that their tests left empty. Making one costs as much as a small test.
    spare: Mutex<Vec<PathBuf>>,
    keeps_scratch: bool,
    started: AtomicUsize,
}

impl Runner {
    /// Scratch files go into a new folder in `keep_scratch_in`, or else are removed after each test.
    pub fn new(settings: Settings, keep_scratch_in: Option<&Path>) -> io::Result<Self> {
        let parent = keep_scratch_in.map_or_else(std::env::temp_dir, Path::to_owned);
        std::fs::create_dir_all(&parent)?;
        let keeps_scratch = keep_scratch_in.is_some();
        let mut builder = tempfile::Builder::new();
        let scratch = builder
            .prefix("nirt-")
            .disable_cleanup(keeps_scratch)
            .tempdir_in(parent.canonicalize()?)?;
        Ok(Self {
            settings,
            idle: Mutex::default(),
            scratch,
            spare: Mutex::default(),
            keeps_scratch,
            started: AtomicUsize::new(0),
        })
    }

    pub fn run(&self, test: &Path) -> TestResult {
        let started = Instant::now();
        let name = test.display().to_string();
        let scratch = lock(&self.spare).pop().unwrap_or_else(|| {
            self.scratch.path().join(self.started.fetch_add(1, Ordering::Relaxed).to_string())
        });
        let outcome = std::path::absolute(test).and_then(|path| {
            self.submit(&Job {
                name: name.clone(),
                path,
                scratch: scratch.clone(),
                settings: self.settings.clone(),
            })
        });
        if !self.keeps_scratch {
            self.recycle(scratch);
        }
        let result = outcome
            .unwrap_or_else(|error| TestResult::error(format!("cannot run the test: {error}")));
        TestResult { name, elapsed: started.elapsed(), ..result }
    }

    fn recycle(&self, scratch: PathBuf) {
        if scratch.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            lock(&self.spare).push(scratch);
        } else {
            // Whatever resists goes with the whole folder at the end.
            let _ = std::fs::remove_dir_all(&scratch);
        }
    }

    fn submit(&self, job: &Job) -> io::Result<TestResult> {
        let idle = lock(&self.idle).pop();
        let worker = idle.map_or_else(|| Worker::start(&self.settings.program), Ok)?;
        let (result, survivor) = worker.run(job)?;
        lock(&self.idle).extend(survivor);
        Ok(result)
    }

    /// Runs `threads` tests at a time, and reports them in order until `report` breaks.
    /// `finished` is called as each one ends.
    pub fn run_all(
        &self,
        tests: &[PathBuf],
        threads: usize,
        finished: impl Fn() + Sync,
        mut report: impl FnMut(TestResult) -> ControlFlow<()>,
    ) {
        let next = AtomicUsize::new(0);
        let take = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let result = self.run(tests.get(index)?);
            finished();
            Some((index, result))
        };
        if threads == 1 {
            let _ = std::iter::from_fn(take).try_for_each(|(_, result)| report(result));
            return;
        }
        std::thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, threads.min(tests.len())) {
                scope.spawn(move || {
                    std::iter::from_fn(take).try_for_each(|done| sender.send(done).ok())
                });
            }
            let (mut early, mut reported) = (BTreeMap::new(), 0);
            for (index, result) in results {
                early.insert(index, result);
                while let Some(result) = early.remove(&reported) {
                    reported += 1;
                    if report(result).is_break() {
                        return;
                    }
                }
            }
        });
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
