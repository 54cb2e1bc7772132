//! Progress and cancellation of long work.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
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
    /// The same for a [`Progress`], while there is one.
    steps: [AtomicUsize; 2],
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
    /// Whether an [`interruptible`] of the current monitor is on this thread's stack.
    static CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// What [`interrupt`] unwinds with.
struct Interrupted;

impl Monitor {
    /// A monitor that watches nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs `work`, with every Calibrant call inside it reporting to this monitor.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> T {
        enter(Some(Scope { monitor: self.clone(), outermost: true }), work)
    }

    /// Makes the watched work return [`ErrorKind::Cancelled`] soon. A method that returns a plain
    /// number, such as one prediction's CRPS, runs to its end when you call it yourself.
    ///
    /// Long loops within one row are left by unwinding, which runs no panic hook. In a build with
    /// `panic = "abort"` the row is finished first. So is a matrix factorisation, which takes seconds
    /// for a full covariance in a thousand dimensions.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// The share of the current stage that is done. A computation may have several stages.
    pub fn fraction(&self) -> f64 {
        let State { done, total, steps, .. } = &*self.0;
        let counts = if steps[1].load(Relaxed) > 0 { steps.each_ref() } else { [done, total] };
        (counts[0].load(Relaxed) as f64 / counts[1].load(Relaxed).max(1) as f64).min(1.0)
    }
}

/// A stage of many short loops, such as a pass over a file. Only the outermost one counts.
pub(crate) struct Progress(Option<Monitor>);

impl Progress {
    pub(crate) fn new(steps: usize) -> Self {
        let scope = CURRENT.with_borrow(Clone::clone).filter(|scope| scope.outermost && steps > 0);
        let is_first =
            |monitor: &Monitor| monitor.0.steps[1].compare_exchange(0, steps, Relaxed, Relaxed).is_ok();
        Self(scope.map(|scope| scope.monitor).filter(is_first))
    }

    pub(crate) fn advance(&mut self, steps: usize) {
        self.0.iter().for_each(|monitor| _ = monitor.0.steps[0].fetch_add(steps, Relaxed));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.iter().flat_map(|monitor| &monitor.0.steps).for_each(|count| count.store(0, Relaxed));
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
        let result = enter(inner, || checkpoint().and_then(|()| interruptible(task)));
        if let Some(scope) = scope.filter(|scope| scope.outermost) {
            scope.monitor.0.done.fetch_add(1, Relaxed);
        }
        result
    }
}

fn enter<T>(scope: Option<Scope>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Scope>, bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            CURRENT.set(self.0.take());
            CATCHING.set(self.1);
        }
    }
    let _restore = Restore(CURRENT.replace(scope), CATCHING.replace(false));
    work()
}

/// Runs `work` for no monitor. A thread that waits for others may take up a stranger's job meanwhile.
pub(super) fn unwatched<T>(work: impl FnOnce() -> T) -> T {
    enter(None, work)
}

/// Runs `work`, and turns an [`interrupt`] inside it into the error. Every task of a loop is run so.
pub(crate) fn interruptible<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (mut work, mut result) = (Some(work), None);
    catch_interrupt(&mut || result = work.take().map(|work| work()));
    result.unwrap_or_else(|| Err(ErrorKind::Cancelled.into()))
}

fn catch_interrupt(work: &mut dyn FnMut()) {
    let before = CATCHING.replace(CURRENT.with_borrow(Option::is_some));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(before);
    if let Err(payload) = outcome
        && !payload.is::<Interrupted>()
    {
        resume_unwind(payload);
    }
}

/// A [`checkpoint`] for code that cannot return an error: if the work has been cancelled, it
/// unwinds to the nearest [`interruptible`], and without one it does nothing. Stopping early with
/// a partial sum instead would let a wrong number reach a cache or the user's code.
#[inline]
pub(crate) fn interrupt() {
    if cfg!(panic = "unwind") && CATCHING.get() && checkpoint().is_err() {
        resume_unwind(Box::new(Interrupted));
    }
}

/// [`interrupt`] at every 4096th step of a loop whose steps take nanoseconds.
#[inline]
pub(crate) fn interrupt_at(step: usize) {
    if step.is_multiple_of(4096) {
        interrupt();
    }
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
