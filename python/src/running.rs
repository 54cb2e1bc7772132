//! Runs the library's work without the GIL, and turns its errors into Python's.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use calibrant::{ErrorKind, Monitor};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

pyo3::create_exception!(
    calibrant,
    DegenerateError,
    PyValueError,
    "The data are valid, but such that this has no value."
);

pub fn refusal(error: calibrant::Error) -> PyErr {
    if matches!(error.kind(), ErrorKind::Degenerate(_)) {
        return DegenerateError::new_err(error.to_string());
    }
    // A bare array is taken as probabilities, which only Python does.
    let is_bare = matches!(error.kind(), ErrorKind::NotProbabilities { .. });
    let more = if is_bare { "; for samples from the predictions, use calibrant.Ensemble" } else { "" };
    PyValueError::new_err(format!("{error}{more}"))
}

/// With 0 threads, the pool of this process. rayon's global pool would hang in a forked child,
/// which inherits the pool but not its threads.
fn pool(threads: usize) -> PyResult<Arc<ThreadPool>> {
    static SHARED: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    // Threads beyond the cores gain nothing, and each reserves memory.
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let build = || {
        ThreadPoolBuilder::new()
            .num_threads(threads.min(cores()))
            .build()
            .map(Arc::new)
            .map_err(|error| PyRuntimeError::new_err(error.to_string()))
    };
    if threads > 0 {
        return build();
    }
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = shared.as_ref().filter(|(process, _)| *process == std::process::id()) {
        return Ok(Arc::clone(pool));
    }
    let pool = build()?;
    // Dropping the parent's pool would signal threads that do not exist here.
    std::mem::forget(shared.replace((std::process::id(), Arc::clone(&pool))));
    Ok(pool)
}

/// Runs `work` on the pool, while this thread watches for Ctrl-C.
pub fn watched<T: Send>(
    py: Python<'_>,
    threads: usize,
    work: impl FnOnce() -> PyResult<T> + Send,
) -> PyResult<T> {
    let (pool, monitor) = (pool(threads)?, &Monitor::new());
    py.detach(|| {
        let (sender, receiver) = channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(catch_unwind(AssertUnwindSafe(|| monitor.watch(work))))));
            loop {
                match receiver.recv_timeout(Duration::from_millis(50)) {
                    Ok(Ok(result)) => return result,
                    // A function of the user's raised it.
                    Ok(Err(payload)) if payload.is::<PyErr>() => {
                        return Err(*payload.downcast().expect("its type was checked"));
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| monitor.cancel())?
                    }
                    _ => {
                        return Err(PyRuntimeError::new_err(
                            "Calibrant failed inside; please report this as a bug",
                        ));
                    }
                }
            }
        })
    })
}
