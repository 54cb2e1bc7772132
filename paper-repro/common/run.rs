//! The options of a run, its seeded replicates, and its output folder.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use calibrant::Generator;
use clap::Parser;
use clap::builder::RangedU64ValueParser;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use super::Result;
use super::figure::Sheet;
use super::table::Table;

/// Reproduces published figures; see paper-repro/README.md.
#[derive(Parser)]
#[command(name = env!("CARGO_CRATE_NAME"))]
pub struct Run {
    /// The folder for figures and tables
    #[arg(long, value_name = "DIR", default_value = concat!("target/paper-repro/", env!("CARGO_CRATE_NAME")))]
    out: PathBuf,
    /// The seed of everything random
    #[arg(long, value_name = "S", default_value_t = 0)]
    pub seed: u64,
    /// Use the paper's replicate counts
    #[arg(long)]
    pub full: bool,
    /// Use this many replicates
    #[arg(long, value_name = "N", conflicts_with = "full", value_parser = at_least(2))]
    replicates: Option<usize>,
}

/// Parses a count. Replicates are numbered within 32 bits of their stream.
pub fn at_least(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=u32::MAX.into())
}

impl Run {
    pub fn replicates(&self, default: usize, full: usize) -> usize {
        self.replicates.unwrap_or(if self.full { full } else { default })
    }

    /// The effort for [`best_time`]. A run with few replicates is a quick check, and spends little.
    pub fn timing(&self) -> (usize, f64) {
        if self.replicates.is_some() { (3, 0.0) } else { TIMING }
    }

    /// The stream depends on the label alone, so adding or reordering experiments changes no other.
    pub fn generator(&self, label: &str, replicate: usize) -> Generator {
        let fnv = label
            .bytes()
            .fold(0x811c_9dc5, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        Generator::stream(self.seed, u64::from(fnv) << 32 | replicate as u64)
    }

    /// Runs `replicate` `count` times in parallel, each with its own random stream.
    pub fn simulate<T: Send>(
        &self,
        label: &str,
        count: usize,
        replicate: impl Fn(&mut Generator) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        in_parallel(label, count, |index| replicate(&mut self.generator(label, index)))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.out.join(name);
        let written = fs::create_dir_all(&self.out).and_then(|()| fs::write(&path, content));
        written.map_err(|error| format!("cannot write {}: {error}", path.display()).into())
    }

    pub fn figure(&self, name: &str, sheet: Sheet) -> Result<()> {
        self.write(&format!("{name}.svg"), sheet.svg())
    }

    pub fn table(&self, name: &str, table: &Table) -> Result<()> {
        self.write(&format!("{name}.csv"), table.csv()?)
    }

    pub fn say_where(&self) {
        eprintln!("Figures and tables are in {}.", self.out.display());
    }
}

pub fn progress_bar(label: &str, steps: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left")?;
    Ok(ProgressBar::new(steps as u64).with_style(style).with_message(label.to_owned()))
}

/// `task(0)`, `task(1)`, … with a progress bar, and one line that stays for logs.
pub fn in_parallel<T: Send>(
    label: &str,
    count: usize,
    task: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let bar = progress_bar(label, count)?;
    let start = Instant::now();
    let results: Result<Vec<T>> = (0..count).into_par_iter().map(&task).inspect(|_| bar.inc(1)).collect();
    bar.finish_and_clear();
    eprintln!("{label}: {count} in {:.1} s", start.elapsed().as_secs_f64());
    results
}

/// How often [`best_time`] repeats a call at least, and for how many seconds. Many short runs find
/// a moment when no other program disturbs them.
const TIMING: (usize, f64) = (20, 0.02);

/// The least time of one call, in seconds. The calls get one thread, as in the papers.
pub fn best_time<T>((runs, seconds): (usize, f64), call: impl Fn() -> Result<T> + Sync) -> Result<f64> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let (mut best, mut done, mut spent) = (f64::INFINITY, 0, 0.0);
        while done < runs || spent < seconds {
            let start = Instant::now();
            std::hint::black_box(call()?);
            let time = start.elapsed().as_secs_f64();
            (best, done, spent) = (best.min(time), done + 1, spent + time);
        }
        Ok(best)
    })
}
