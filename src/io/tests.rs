//! Random tables with awkward cells, saved in every format by other writers than ours.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{ArrayRef, DictionaryArray, Float64Array, Int64Array, RecordBatch, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::format::Role;
use super::format::npy::Header;
use super::reading::{Purpose, Reading};
use super::table::{BATCH, Blanks, Style, Table};
use super::{Format, apply};
use crate::analysis::{Analysis, Input, Options};
use crate::repair::Map;

#[rustfmt::skip]
const AWKWARD: [&str; 24] = [
    "1.10", "1.1", "007", "7", "-0", "1e5", "9007199254740993", "1,5", "1.234,50", "1|2|3|4", "a;b;c;d;e;f;g", "+44 20 7946 0000",
    "@ann", "-", "NA", "null", "True", "said \"no\"", "12\"", "two\nlines", "cr\r\nlf", " padded ", "# no comment", "Malmö 猫",
];
const NAMES: [&str; 6] = ["id", "note", "p", "site", "y", "code"];
const SIZES: [usize; 4] = [1, 40, 700, BATCH];

#[derive(Debug, Clone)]
struct Row {
    note: &'static str,
    p: f64,
    site: &'static str,
    y: i64,
    code: &'static str,
}

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let cell = || proptest::sample::select(&AWKWARD[..]);
    let site = proptest::sample::select(&["AT", "NA", "ZA", "far, away"][..]);
    let row = (cell(), 1..1000u32, site, 0..2i64, cell());
    let first = Row { note: "x", p: 0.5, site: "AT", y: 0, code: "x" };
    let rest = row.prop_map(|(note, p, site, y, code)| Row { note, p: f64::from(p) / 1000.0, site, y, code });
    proptest::collection::vec(rest, 1..40).prop_map(move |rest| [vec![first.clone()], rest].concat())
}

fn cells(k: usize, row: &Row) -> [String; 6] {
    [format!("r{k}"), row.note.into(), row.p.to_string(), row.site.into(), row.y.to_string(), row.code.into()]
}

fn delimited(rows: &[Row], first: usize, separator: u8) -> Vec<u8> {
    let ending = if separator == b';' { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') };
    let mut writer =
        csv::WriterBuilder::new().delimiter(separator).terminator(ending).from_writer(Vec::new());
    writer.write_record(NAMES).unwrap();
    for (k, row) in (first..).zip(rows) {
        let mut cells = cells(k, row);
        if separator == b';' {
            cells[2] = cells[2].replace('.', ",");
        }
        writer.write_record(cells).unwrap();
    }
    writer.into_inner().unwrap()
}

fn objects(rows: &[Row]) -> Vec<serde_json::Value> {
    let object = |(k, row): (usize, &Row)| json!({"id": format!("r{k}"), "note": row.note, "p": row.p, "site": row.site, "y": row.y, "code": row.code});
    rows.iter().enumerate().map(object).collect()
}

fn arrow(rows: &[Row]) -> RecordBatch {
    let arrays: [ArrayRef; 6] = [
        Arc::new(StringArray::from_iter_values((0..rows.len()).map(|k| format!("r{k}")))),
        Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.note))),
        Arc::new(Float64Array::from_iter_values(rows.iter().map(|row| row.p))),
        Arc::new(rows.iter().map(|row| row.site).collect::<DictionaryArray<Int8Type>>()),
        Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.y))),
        Arc::new(StringArray::from_iter_values(rows.iter().map(|row| row.code))),
    ];
    RecordBatch::try_from_iter(NAMES.into_iter().zip(arrays)).unwrap()
}

fn npz(rows: &[Row]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (column, name) in NAMES.into_iter().enumerate() {
        let text = |(k, row)| {
            let padded = cells(k, row)[column].chars().chain(['\0'; 20]).take(20).collect::<Vec<char>>();
            padded.into_iter().flat_map(|c| u32::from(c).to_le_bytes())
        };
        let (code, bytes): (_, Vec<u8>) = match name {
            "p" => ("<f8", rows.iter().flat_map(|row| row.p.to_le_bytes()).collect()),
            "y" => ("<i8", rows.iter().flat_map(|row| row.y.to_le_bytes()).collect()),
            _ => ("<U20", rows.iter().enumerate().flat_map(text).collect()),
        };
        archive.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&[Header::written(code, &[rows.len()]), bytes].concat()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn saved(rows: &[Row], folder: &Path) -> Vec<PathBuf> {
    let batch = arrow(rows);
    let groups = WriterProperties::builder().set_max_row_group_row_count(Some(7)).build();
    let mut parquet = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(groups)).unwrap();
    parquet.write(&batch).unwrap();
    let mut ipc = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    ipc.write(&batch).unwrap();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&delimited(rows, 0, b',')).unwrap();
    let wide = format!("\u{feff}A title\n{}\n\n", String::from_utf8(delimited(rows, 0, b'\t')).unwrap());
    std::fs::create_dir(folder.join("parts")).unwrap();
    for (k, part) in rows.chunks(9).enumerate() {
        std::fs::write(folder.join(format!("parts/part-{k}.csv")), delimited(part, 9 * k, b',')).unwrap();
    }
    let files = [
        ("commas", delimited(rows, 0, b',')),
        ("semicolons", delimited(rows, 0, b';')),
        ("gzip", gzip.finish().unwrap()),
        ("utf-16", wide.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("lines", objects(rows).iter().flat_map(|object| format!("{object}\n").into_bytes()).collect()),
        ("json", serde_json::to_vec_pretty(&objects(rows)).unwrap()),
        ("parquet", parquet.into_inner().unwrap()),
        ("arrow", ipc.into_inner().unwrap()),
        ("npz", npz(rows)),
    ];
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.join(name), bytes).unwrap());
    files.iter().map(|file| file.0).chain(["parts"]).map(|name| folder.join(name)).collect()
}

fn options(pairs: &[(&str, &str)]) -> Options {
    let all = [("family", "bernoulli"), ("probs", "p")].iter().chain(pairs);
    all.fold(Options::new(), |options, (name, value)| options.with(name, value).unwrap())
}

fn table(path: &Path, size: usize, options: &Options) -> Table {
    let mut table = Table::open(path, Role::Predictions, &options.parsed().unwrap()).unwrap();
    table.size = size;
    table
}

fn read(path: &Path, size: usize, options: &Options) -> Input<'static> {
    let config = options.parsed().unwrap();
    let input = Reading::new(table(path, size, options), Purpose::Sample, &config)
        .and_then(|reading| reading.whole());
    input.unwrap_or_else(|error| panic!("{}, in batches of {size}: {error}", path.display()))
}

fn texts(path: &Path, name: &str) -> Vec<String> {
    let table = table(path, BATCH, &options(&[]));
    let column = table.names.iter().position(|own| own == name).unwrap();
    let mut all = Vec::new();
    for batch in table.batches(&[column], Blanks::Inner).map(Result::unwrap) {
        all.extend(
            (0..batch.rows)
                .map(batch.columns[column].as_ref().unwrap().texts(Style::Exact).unwrap())
                .map(String::from),
        );
    }
    all
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(0), failure_persistence: None, max_shrink_iters: 50, ..Config::default() })]

    #[test]
    fn every_format_gives_the_same_reading_at_every_batch_size(rows in rows()) {
        let folder = tempfile::tempdir().unwrap();
        let paths = saved(&rows, folder.path());
        let kept: Vec<&Row> = rows.iter().filter(|row| row.code != "007").collect();
        let brier = kept.iter().map(|row| (row.p - row.y as f64).powi(2)).sum::<f64>() / kept.len() as f64;
        for (path, other) in paths.iter().zip(paths.iter().cycle().skip(3)) {
            let alone = options(&[("target", "y"), ("where", "code!=007"), ("by", "site"), ("id", "id")]);
            let paired = alone.clone().with("targets-file", other.display()).unwrap();
            for options in [alone, paired.clone(), paired.with("join", "id").unwrap()] {
                let input = read(path, BATCH, &options);
                let value = Analysis::new(&input, &options).unwrap().estimate("brier", &Options::new()).unwrap().result.value();
                prop_assert!((value - brier).abs() < 1e-12, "{path:?}: {value} for {brier}");
                prop_assert_eq!(&input.groups[0].1, &rows.iter().map(|row| row.site).collect::<Vec<_>>());
                for size in SIZES {
                    // NaN stands in the rows that are left out, so the inputs are compared as text.
                    prop_assert_eq!(format!("{:?}", read(path, size, &options)), format!("{input:?}"));
                }
            }
        }
    }

    #[test]
    fn apply_changes_only_the_predictions(rows in rows(), size in proptest::sample::select(&SIZES[..]), filters in any::<bool>()) {
        let stored = json!({"format_version": 1, "method": "temperature", "family": "bernoulli", "classes": ["0", "1"],
            "parameters": [{"name": "temperature", "value": 2.0}]});
        let map: Map = serde_json::from_value(stored).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let new = folder.path().join("new");
        let options = options(if filters { &[("where", "site!=ZA")] } else { &[] });
        let kept = || rows.iter().enumerate().filter(|(_, row)| !filters || row.site != "ZA");
        for path in saved(&rows, folder.path()) {
            for format in [Format::Csv, Format::Tsv, Format::JsonLines, Format::Json, Format::Npz, Format::Parquet, Format::Arrow] {
                let mut bytes = Vec::new();
                let answer = apply::of_table(table(&path, size, &options), &map, format, &options.parsed().unwrap(), &mut bytes).unwrap();
                prop_assert_eq!(answer.result.n, kept().count());
                std::fs::write(&new, bytes).unwrap();
                for (column, name) in NAMES.into_iter().enumerate().filter(|(_, name)| *name != "p") {
                    let old: Vec<String> = kept().map(|(k, row)| cells(k, row)[column].clone()).collect();
                    prop_assert_eq!(texts(&new, name), old, "{:?} to {:?}", path, format);
                }
                for (text, (_, row)) in texts(&new, if format == Format::Npz { "probs" } else { "p" }).iter().zip(kept()) {
                    let repaired = row.p.sqrt() / (row.p.sqrt() + (1.0 - row.p).sqrt());
                    prop_assert!((text.replace(',', ".").parse::<f64>().unwrap() - repaired).abs() < 1e-12);
                }
            }
        }
    }
}
