//! Progress and cancellation of long work.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::error::{ErrorKind, Result};

/// Lets another thread follow or stop a long computation.
///
/// ```
/// use calibrant::{ErrorKind, Monitor, prelude::*};
///
/// let data = Dataset::from_results([0.2, 0.7].map(Bernoulli::new), [false, true])?;
/// let monitor = Monitor::new();
/// monitor.cancel();
/// let error = monitor.watch(|| ExactTest::new().run(&data)).unwrap_err();
/// assert_eq!(error.kind(), &ErrorKind::Cancelled);
/// # Ok::<(), calibrant::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Monitor(Arc<State>);

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    done: AtomicUsize,
    total: AtomicUsize,
}

/// The monitor that a thread works for.
#[derive(Debug, Clone)]
pub(crate) struct Scope {
    monitor: Monitor,
    /// Only the outermost loop counts its tasks.
    outermost: bool,
}

thread_local! {
    static CURRENT: RefCell<Option<Scope>> = const { RefCell::new(None) };
}

impl Monitor {
    /// A monitor that watches nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs `work`, with every Calibrant call inside it reporting to this monitor.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        enter(Some(Scope { monitor: self.clone(), outermost: true }), work)
    }

    /// Makes the watched work return [`ErrorKind::Cancelled`] soon.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// The share of the current stage that is done. A computation may have several stages.
    pub fn fraction(&self) -> f64 {
        (self.0.done.load(Relaxed) as f64 / self.0.total.load(Relaxed).max(1) as f64).min(1.0)
    }
}

impl Scope {
    /// Starts a loop of `tasks` on behalf of this thread's monitor, if it has one.
    pub(crate) fn begin(tasks: usize) -> Option<Self> {
        let scope = CURRENT.with_borrow(Clone::clone)?;
        if scope.outermost {
            scope.monitor.0.done.store(0, Relaxed);
            scope.monitor.0.total.store(tasks, Relaxed);
        }
        Some(scope)
    }

    /// Runs one task of a loop, on whichever thread.
    pub(crate) fn task<T>(scope: Option<&Self>, task: impl FnOnce() -> Result<T>) -> Result<T> {
        let inner = scope.map(|scope| Self { monitor: scope.monitor.clone(), outermost: false });
        let result = enter(inner, || checkpoint().and_then(|()| task()));
        if let Some(scope) = scope.filter(|scope| scope.outermost) {
            scope.monitor.0.done.fetch_add(1, Relaxed);
        }
        result
    }
}

fn enter<T>(scope: Option<Scope>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Scope>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0.take());
        }
    }
    let _restore = Restore(CURRENT.replace(scope));
    work()
}

/// Fails if the work has been cancelled.
pub(crate) fn checkpoint() -> Result<()> {
    let cancelled = |scope: &Scope| scope.monitor.0.cancelled.load(Relaxed);
    if CURRENT.with_borrow(|scope| scope.as_ref().is_some_and(cancelled)) {
        Err(ErrorKind::Cancelled.into())
    } else {
        Ok(())
    }
}
