//! A real zip with parts of its configuration changed, which a zip's checksums would keep from a plain fuzzer.

#![no_main]

use std::fs::{self, File};
use std::io::{Cursor, Read, Write};
use std::sync::LazyLock;

use nd_models::dl4j::{self, KernelLayout, Options};
use serde_json::Value;
use zip::write::SimpleFileOptions;

const CONFIGURATION: &str = "configuration.json";

struct Sample {
    configuration: Value,
    /// The pointer to each value within it.
    pointers: Vec<String>,
    others: Vec<(String, Vec<u8>)>,
}

fn list(value: &Value, own: String, all: &mut Vec<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        list(inner, format!("{own}/{key}"), all);
    }
    for (index, inner) in value.as_array().into_iter().flatten().enumerate() {
        list(inner, format!("{own}/{index}"), all);
    }
    all.push(own);
}

fn sample(file: File) -> Sample {
    let mut zip = zip::ZipArchive::new(file).unwrap();
    let configuration = serde_json::from_reader(zip.by_name(CONFIGURATION).unwrap()).unwrap();
    let mut pointers = Vec::new();
    list(&configuration, String::new(), &mut pointers);
    let mut others = Vec::new();
    for name in ["coefficients.bin", "updaterState.bin", "normalizer.bin"] {
        let Ok(mut member) = zip.by_name(name) else { continue };
        let mut bytes = Vec::new();
        member.read_to_end(&mut bytes).unwrap();
        others.push((name.into(), bytes));
    }
    Sample { configuration, pointers, others }
}

static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/dl4j/fixtures");
    let cases = ["theirs", "ours"]
        .iter()
        .flat_map(|side| fs::read_dir(format!("{folder}/{side}")).unwrap());
    let mut paths = Vec::from_iter(cases.map(|case| case.unwrap().path().join("model.zip")));
    paths.sort();
    paths.iter().map(|path| sample(File::open(path).unwrap())).collect()
});

/// Where a value goes, and what it is: a part of any sample, a number, or some JSON.
type Change<'a> = (u16, Result<(u8, u16), Result<i32, &'a str>>);

libfuzzer_sys::fuzz_target!(|input: (u8, Vec<Change<'_>>)| {
    let (choice, changes) = input;
    let chosen = |choice: u8| &SAMPLES[usize::from(choice) % SAMPLES.len()];
    let pointer = |sample: &'static Sample, place: u16| {
        &sample.pointers[usize::from(place) % sample.pointers.len()]
    };
    let sample = chosen(choice);
    let mut configuration = sample.configuration.clone();
    for (place, change) in changes.into_iter().take(16) {
        let Some(value) = configuration.pointer_mut(pointer(sample, place)) else { continue };
        *value = match change {
            Ok((other, place)) => chosen(other)
                .configuration
                .pointer(pointer(chosen(other), place))
                .cloned()
                .unwrap_or_default(),
            Err(Ok(number)) => number.into(),
            Err(Err(text)) => serde_json::from_str(text).unwrap_or(text.into()),
        };
    }
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let text = (CONFIGURATION.into(), configuration.to_string().into_bytes());
    for (name, bytes) in [&text].into_iter().chain(&sample.others) {
        zip.start_file(
            name,
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
        zip.write_all(bytes).unwrap();
    }
    let options = Options::new().kernel_layout(KernelLayout::Milestone);
    if let Ok(network) = options.read(zip.finish().unwrap().get_ref()) {
        drop(network.to_string());
        drop(dl4j::save("/dev/null", &network));
    }
});
