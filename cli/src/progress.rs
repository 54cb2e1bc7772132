//! A progress bar for work that takes more than a moment.

use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use calibrant::Monitor;
use indicatif::{ProgressBar, ProgressStyle};

const STEPS: f64 = 1000.0;

/// Runs `work`, showing its progress if standard error is a terminal.
pub fn shown<T>(work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (monitor, (running, finished)) = (&Monitor::new(), channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let wait = |milliseconds| {
                finished.recv_timeout(Duration::from_millis(milliseconds)) == Err(RecvTimeoutError::Timeout)
            };
            if !wait(700) {
                return;
            }
            let style = ProgressStyle::with_template("{spinner} {elapsed} {bar:40} {percent}% of this stage");
            let bar = ProgressBar::new(STEPS as u64)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            while wait(100) {
                bar.set_position((STEPS * monitor.fraction()) as u64);
                bar.tick();
            }
            bar.finish_and_clear();
        });
        let _running = running;
        monitor.watch(work)
    })
}
