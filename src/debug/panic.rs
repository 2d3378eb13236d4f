//! Turns a panic into a value, for tools that run passes which may be broken.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// What a panic said, and where in our code.
#[derive(Debug, Default)]
pub struct Panic {
    pub message: String,
    pub location: String,
    /// If `RUST_BACKTRACE` asks for one.
    pub backtrace: Option<Backtrace>,
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Panic> = RefCell::default();
}

/// Runs `work`. A panic in it prints nothing, and leaves half changed whatever it was changing.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_CATCHING.get() {
                return usual(info);
            }
            let backtrace = Backtrace::capture();
            CAUGHT.set(Panic {
                backtrace: (backtrace.status() == BacktraceStatus::Captured).then_some(backtrace),
                message: info.payload_as_str().unwrap_or("no message").to_owned(),
                location: info.location().map(ToString::to_string).unwrap_or_default(),
            });
        }));
    });
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|_| CAUGHT.take())
}
