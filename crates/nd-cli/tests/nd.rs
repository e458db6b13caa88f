//! The `nd` command, run as a user would.

use std::fs;
use std::process::Command;

use nd4rs::io::{self, Savable};
use nd4rs::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    /// Returns a folder with `a.npy`, `pair.npz` and `table.csv`.
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let a = array![[1.0_f32, f32::NAN, 3.0], [4.0, 5.0, -0.5]];
        folder.save("a.npy", &a);
        let pair = [("a", &a as &dyn Savable), ("n", &array![u64::MAX, 1])];
        io::save_all(folder.0.path().join("pair.npz"), pair).unwrap();
        fs::write(folder.0.path().join("table.csv"), "Title\nid;x;=y\nA;1,5;2\nB;NA;4\n").unwrap();
        folder
    }

    fn save(&self, name: &str, array: impl Savable) {
        io::save(self.0.path().join(name), array).unwrap();
    }

    fn load(&self, name: &str) -> AnyArray {
        io::load(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nd"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
    }

    /// Runs `nd`, checks its exit code, and returns its stdout and stderr.
    #[track_caller]
    fn run(&self, arguments: &str, code: i32) -> (String, String) {
        let output = self.command(arguments).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{arguments}: {out}{err}");
        (out, err)
    }
}

#[test]
fn info_summarises_each_array() {
    let folder = Folder::new();
    let table =
        "format: npy\ndtype  shape   min   max  mean  NaN\nf32    [2, 3]  -0.5  5.0  2.5   1\n";
    assert_eq!(folder.run("info a.npy", 0), (table.into(), String::new()));

    let info = |file: &str| {
        serde_json::from_str::<Value>(&folder.run(&format!("info --json {file}"), 0).0).unwrap()
    };
    let n = json!({
        "name": "n", "dtype": "u64", "shape": [2], "min": 1, "max": u64::MAX, "mean": 2_f64.powi(63), "nan_count": 0,
    });
    assert_eq!((&info("pair.npz")["format"], &info("pair.npz")["arrays"][1]), (&json!("npz"), &n));
    for (array, field, expected) in [
        (AnyArray::from(Array::<i8>::zeros([0])), "max", json!(null)),
        (array![f64::MAX, f64::MAX].into(), "mean", json!(f64::MAX)),
        (array![f64::NEG_INFINITY, 0.0].into(), "min", json!("-Infinity")),
        (array![Complex32::new(1.0, -2.0)].into(), "mean", json!([1.0, -2.0])),
        (array![true, false].into(), "mean", json!(0.5)),
    ] {
        folder.save("b.npy", array);
        assert_eq!(info("b.npy")["arrays"][0][field], expected);
    }
}

#[test]
fn show_prints_a_slice() {
    let folder = Folder::new();
    assert_eq!(folder.run("show a.npy --slice -1,::2", 0).0, "[ 4.  -0.5]\n");
    assert_eq!(folder.run("show pair.npz --entry n --slice 1", 0).0, "1\n");
    assert!(folder.run("show pair.npz", 0).0.starts_with("a: f32 [2, 3]\n[[ 1. "));
    assert!(folder.run("show pair.npz --slice 0,0", 2).1.contains(r#"entry "n""#));
}

#[test]
fn convert_keeps_names_and_casts() {
    let folder = Folder::new();
    folder.run("convert pair.npz pair.safetensors", 0);
    folder.run("diff pair.npz pair.safetensors", 0);
    folder.run("convert pair.npz a.bin --entry a --dtype i16 --lossy", 0);
    assert_eq!(folder.load("a.bin"), array![[1_i16, 0, 3], [4, 5, 0]].into());

    let (_, notes) = folder.run("convert table.csv out.tsv", 0);
    assert!(notes.contains("line 1 was skipped"));
    assert_eq!(folder.text("out.tsv"), "id\tx\t'=y\nA\t1.5\t2.0\nB\tNaN\t4.0\n");
}

#[test]
fn a_cast_that_loses_values_needs_a_flag() {
    let folder = Folder::new();
    for (array, dtype, wanted) in [
        (AnyArray::from(array![1, 300]), "u8", "300 is out of the range of u8"),
        (array![u64::MAX].into(), "i64", "out of the range of i64"),
        (array![65_520.0].into(), "f16", "out of the range of f16"),
        (array![f64::INFINITY].into(), "i32", "out of the range of i32"),
        (array![f32::NAN].into(), "bool", "bool has no NaN"),
        (array![Complex32::I].into(), "f32", "no imaginary part"),
    ] {
        folder.save("in.npy", array);
        let convert = format!("convert in.npy out.npy --dtype {dtype}");
        assert!(folder.run(&convert, 2).1.contains(wanted), "{wanted}");
        folder.run(&format!("{convert} --lossy"), 0);
    }
}

#[test]
fn halving_a_checkpoint_keeps_its_integers_and_metadata() -> nd4rs::Result<()> {
    let folder = Folder::new();
    let ids = array![1_i64, 70_001];
    let arrays = [("w", &array![1.0_f32] as &dyn Savable), ("ids", &ids)];
    io::Options::new()
        .metadata([("format", "pt")])
        .save_all(folder.0.path().join("m.safetensors"), arrays)?;
    folder.run("convert m.safetensors h.safetensors --dtype f16", 0);
    let halved = io::load_all(folder.0.path().join("h.safetensors"))?;
    assert_eq!((halved.get("w")?.dtype(), halved.get("ids")?), (DType::F16, &ids.into()));
    assert!(halved.metadata().eq([("format", "pt")]));
    assert!(folder.run("convert m.safetensors m.npz", 0).1.contains("the metadata: format"));
    Ok(())
}

#[test]
fn a_cast_does_not_black_out_a_picture() -> nd4rs::Result<()> {
    let folder = Folder::new();
    io::save(folder.0.path().join("mask.npy"), array![[0_u16, 5]])?;
    io::save(folder.0.path().join("shares.npy"), array![[0.0, 0.5]])?;
    for name in ["mask", "shares"] {
        assert!(
            folder.run(&format!("convert {name}.npy a.png --dtype u8"), 2).1.contains("`--range`")
        );
    }
    folder.write("long.csv", b"1700000000123456789,1.5\n");
    folder.run("convert long.csv a.npy --dtype f32 --lossy", 0);
    Ok(())
}

#[test]
fn what_the_output_cannot_hold_is_named() {
    let folder = Folder::new();
    let (_, notes) = folder.run("convert table.csv out.npy", 0);
    assert!(notes.contains("the column names: x, =y") && notes.contains("the columns of text: id"));
    folder.write("two.png", include_bytes!("../../nd4rs/tests/fixtures/pillow_two_frames.png"));
    assert!(folder.run("convert two.png out.npy", 0).1.contains("later frames"));
    assert_eq!(folder.load("out.npy"), array![[10_u8, 10]].into());
    assert!(io::load(folder.0.path().join("two.png")).is_err());
}

#[test]
fn tables_with_labels_are_described_and_compared() {
    let folder = Folder::new();
    folder.write("a.csv", "date,city,temp\n2024-03-01,Paris,12.5\n2024-03-02,Lyon,13.75\n");
    let (info, _) = folder.run("info a.csv", 0);
    assert!(["date", "city", "13.75"].iter().all(|word| info.contains(word)), "{info}");
    for (from, to, code) in [("12.5", "12.50", 0), ("Lyon", "Nice", 1), ("temp", "rain", 1)] {
        folder.write("b.csv", folder.text("a.csv").replace(from, to));
        folder.run("diff a.csv b.csv", code);
    }
    folder.write("a.csv", "n,v\n1,2\n");
    folder.write("b.csv", "v,n\n1,2\n");
    folder.run("diff a.csv b.csv", 1);
}

#[test]
fn standard_output_takes_any_format() {
    let folder = Folder::new();
    assert_eq!(folder.run("convert a.npy - --to csv", 0).0, "1.0,NaN,3.0\n4.0,5.0,-0.5\n");
    folder
        .write("piped.npz", folder.command("convert pair.npz - --to npz").output().unwrap().stdout);
    folder.run("diff pair.npz piped.npz", 0);
    assert!(!folder.0.path().join("-").exists());
}

#[cfg(unix)]
#[test]
fn a_redirected_file_is_added_to() {
    let folder = Folder::new();
    folder.save("one.npy", array![[1.0]]);
    for target in ["-", "/dev/stdout", "/dev/fd/1"] {
        folder.write("log", "precious\n");
        let log = fs::File::options().append(true).open(folder.0.path().join("log")).unwrap();
        folder.command(&format!("convert one.npy {target} --to csv")).stdout(log).status().unwrap();
        assert_eq!(folder.text("log"), "precious\n1.0\n");
    }
}

#[test]
fn a_matrix_becomes_a_picture() {
    let folder = Folder::new();
    for (matrix, flags, pixels) in [
        (array![[-5.0, 100.0, 300.0]], "", array![[0_u8, 100, 255]]),
        (array![[-0.5, 0.0, 2.0]], "", array![[0, 51, 255]]),
        (array![[-0.5, 0.2, 2.0]], " --range 0,1", array![[0, 51, 255]]),
    ] {
        folder.save("m.npy", matrix);
        folder.run(&format!("convert m.npy m.png{flags}"), 0);
        assert_eq!(folder.load("m.png"), pixels.into());
    }
}

#[test]
fn diff_exits_with_1_for_a_difference() {
    let folder = Folder::new();
    folder.run("convert a.npy a.csv", 0);
    for same in ["a.npy a.csv", "a.npy pair.npz --entry a"] {
        assert_eq!(folder.run(&format!("diff {same}"), 0).0, "");
    }
    folder.save("b.npy", array![[1.0, f64::NAN, 3.25], [4.0, 5.5, -0.5]]);
    assert_eq!(
        folder.run("diff a.npy b.npy", 1).0,
        "2 of 6 elements differ, most at [1, 1]: 5.0 and 5.5\n"
    );
    folder.run("diff a.npy b.npy --atol 0.5", 0);
    folder.run("diff a.npy b.npy --rtol 0.1", 0);
    folder.run("diff a.npy b.npy --rtol 0.08", 1);
    folder.save("signed.npy", array![(1_i64 << 53) + 1]);
    for other in [AnyArray::from(array![1_u64 << 53]), array![2_f64.powi(53)].into()] {
        folder.save("b.npy", other);
        folder.run("diff signed.npy b.npy", 1);
    }
    for other in [array![[1.0, 2.0, 3.0], [4.0, 5.0, -0.5]], array![1.0]] {
        folder.save("b.npy", other);
        folder.run("diff a.npy b.npy --atol 100", 1);
    }
    io::save_all(
        folder.0.path().join("other.npz"),
        [("n", array![u64::MAX - 1, 1]), ("z", array![0])],
    )
    .unwrap();
    let (findings, _) = folder.run("diff pair.npz other.npz", 1);
    assert_eq!(
        findings.lines().map(|line| &line[..7]).collect::<Vec<_>>(),
        ["a: only", "n: 1 of", "z: only"]
    );
}

#[test]
fn an_error_goes_to_stderr_and_writes_nothing() {
    let folder = Folder::new();
    for (arguments, wanted) in [
        ("info none.npy", "none.npy"),
        ("diff a.npy none.npy", "none.npy"),
        ("convert pair.npz out.npy", r#"not 2 ("a", "n")"#),
        ("convert pair.npz out.npy --entry b", r#"no array is named "b""#),
        ("convert a.npy out.npy --dtype bf16", "NumPy has no bf16"),
        ("convert a.npy out.npy --dtype f31", "possible values"),
        ("convert a.npy out.what", "the extension must be one of"),
        ("show a.npy --slice 1.5", "is not a position"),
    ] {
        let (out, err) = folder.run(arguments, 2);
        assert!(out.is_empty() && err.contains(wanted), "{arguments}: {err}");
    }
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 3);
}

#[test]
fn a_file_s_text_cannot_control_the_terminal() {
    let folder = Folder::new();
    let name = "\x1b[2J\u{9b}\u{202e}";
    io::save_all(folder.0.path().join("x.npz"), [(name, array![1]), ("b", array![2])]).unwrap();
    for (arguments, code) in [
        ("info x.npz", 0),
        ("info --json x.npz", 0),
        ("show x.npz", 0),
        ("diff x.npz pair.npz", 1),
        ("convert x.npz x.npy", 2),
    ] {
        let (out, err) = folder.run(arguments, code);
        assert!(!(out + &err).contains(['\x1b', '\u{9b}', '\u{202e}']), "{arguments}");
    }
}

#[test]
fn info_takes_several_files_and_describes_columns() {
    let folder = Folder::new();
    let (out, _) = folder.run("info a.npy pair.npz", 0);
    assert!(
        out.starts_with("file: a.npy\nformat:") && out.contains("\n\nfile: pair.npz\n"),
        "{out}"
    );
    let both: Value = serde_json::from_str(&folder.run("info --json a.npy pair.npz", 0).0).unwrap();
    assert_eq!((&both[0]["file"], &both[1]["arrays"][1]["name"]), (&json!("a.npy"), &json!("n")));

    let table: Value =
        serde_json::from_str(&folder.run("info --json --by-column table.csv", 0).0).unwrap();
    let summary = |column: usize| {
        ["name", "mean", "nan_count"].map(|key| table["arrays"][column][key].clone())
    };
    assert_eq!(
        [summary(0), summary(1)],
        [[json!("x"), json!(1.5), json!(1)], [json!("=y"), json!(3.0), json!(0)]]
    );
    assert!(folder.run("info --by-column pair.npz", 2).1.contains("--entry"));
}

#[test]
fn convert_slices_and_gathers() {
    let folder = Folder::new();
    folder.run("convert a.npy b.npy --slice 1,::-1 --dtype float64", 0);
    assert_eq!(folder.load("b.npy").into_array::<f64>().unwrap(), array![-0.5, 5.0, 4.0]);
    folder.run("convert b.npy c.npy --dtype complex64", 0);
    assert_eq!(folder.load("c.npy").dtype(), DType::Complex32);

    folder.run("convert table.csv last.csv --slice 1:", 0);
    folder.write("expected.csv", "id,x,=y\nB,NA,4\n");
    folder.run("diff last.csv expected.csv", 0);
    assert!(folder.text("last.csv").starts_with("id,x,"));

    folder.run("convert b.npy pair.npz all.npz", 0);
    let names = Vec::from_iter(
        io::load_all(folder.0.path().join("all.npz")).unwrap().into_iter().map(|(name, _)| name),
    );
    assert_eq!(names, ["b", "a", "n"]);
    assert!(folder.run("convert b.npy c.npy all.npz", 2).1.contains("exists"));
    assert!(folder.run("convert a.npy pair.npz more.npz", 2).1.contains("named \"a\""));
    assert!(folder.run("convert a.npy b.npy more.npy", 2).1.contains("archive"));
}

#[test]
fn pictures_may_have_channels_first() {
    let folder = Folder::new();
    let planes = Array::arange(0_u8, 30, 1).unwrap().into_reshape([3, 2, 5]).unwrap();
    folder.save("planes.npy", &planes);
    folder.run("convert planes.npy planes.png --channels-first", 0);
    assert_eq!(
        folder.load("planes.png").into_array::<u8>().unwrap(),
        planes.permute([1, 2, 0]).unwrap()
    );
    folder.run("convert planes.png back.npy --channels-first", 0);
    folder.run("diff planes.npy back.npy", 0);
}

#[test]
fn a_vector_equals_its_own_table() {
    let folder = Folder::new();
    folder.save("v.npy", array![1.5, 2.0]);
    folder.save("column.npy", array![[1.5], [2.0]]);
    folder.run("convert v.npy v.csv", 0);
    folder.run("diff v.npy v.csv", 0);
    folder.run("diff v.csv v.npy", 0);
    assert!(folder.run("diff v.npy column.npy", 1).0.contains("shapes differ"));
}

/// Returns a folder with `model.zip`, which standardizes `[x, y]` and gives `x + 2 y`, and a table for it.
fn with_model() -> Folder {
    use nd4rs::nn::{Dense, Network, Normalizer};
    let folder = Folder::new();
    let mut network = Network::sequential([2])
        .named_layer("sum", Dense::new(1))
        .build(&mut nd4rs::Rng::new(0))
        .unwrap();
    network.set_parameters([("sum.weight", array![[1.0], [2.0]])]).unwrap();
    let seen = array![[0.0, 0.0], [2.0, 4.0]].into();
    network.set_normalizer("input", Normalizer::standardize(&seen, None, 1).unwrap()).unwrap();
    nd4rs::models::dl4j::save(folder.0.path().join("model.zip"), &network).unwrap();
    folder.write("rows.csv", "\u{feff}x;y\r\n3;6\r\n1;0\r\n");
    folder
}

#[test]
fn run_applies_a_model_and_its_normalizer() {
    let folder = with_model();
    let (out, err) = folder.run("run model.zip --input rows.csv", 0);
    assert_eq!(out, format!("{}\n", array![[6.0_f32], [-2.0]]));
    assert!(err.contains("normalizer is applied"), "{err}");
    let (out, _) = folder
        .run("run model.zip --input input=rows.csv --no-normalizer --output sum --save out.npy", 0);
    assert_eq!((&*out, folder.load("out.npy")), ("", array![[15.0_f32], [1.0]].into()));
    folder.save("grey.png", array![[3_u8, 6]]);
    io::save_all(
        folder.0.path().join("named.npz"),
        [("other", array![[0, 0]]), ("input", array![[3, 6]])],
    )
    .unwrap();
    folder.save("one.npy", array![3, 6]);
    for file in ["one.npy", "grey.png", "named.npz"] {
        assert_eq!(
            folder.run(&format!("run model.zip --input {file}"), 0).0,
            format!("{}\n", array![[6.0_f32]])
        );
    }
}

#[test]
fn run_names_what_does_not_fit() {
    let folder = with_model();
    let rows = [
        ("model.zip", "it needs the input input: f32 [?, 2]"),
        ("model.zip --input a.npy --no-normalizer", "examples of [2], but the shape is [2, 3]"),
        ("model.zip --input rows.csv --input rows.csv", "no input left"),
        ("model.zip --input pair.npz", "`--entry` picks one"),
        ("model.zip --input rows.csv --output other", "there is no layer \"other\""),
        ("a.npy --input a.npy", "no model"),
    ];
    for (arguments, wanted) in rows {
        let (_, err) = folder.run(&format!("run {arguments}"), 2);
        assert!(err.contains(wanted), "{err}");
    }
}

#[test]
fn info_describes_a_model_after_its_arrays() {
    let folder = with_model();
    let (out, _) = folder.run("info model.zip", 0);
    assert!(
        ["coefficients", "Input   input: f32 [?, 2]", "Output  sum", "3 parameters"]
            .iter()
            .all(|part| out.contains(part)),
        "{out}"
    );
    let document: Value = serde_json::from_str(&folder.run("info model.zip --json", 0).0).unwrap();
    assert_eq!(document["model"]["parameters"], json!({ "sum.bias": [1], "sum.weight": [2, 1] }));
}

#[test]
fn convert_writes_a_zip_as_onnx() {
    let folder = with_model();
    assert!(folder.run("convert model.zip plain.onnx", 0).1.contains("normalizer is left out"));
    folder.run("convert model.zip whole.onnx --normalizer", 0);
    for (model, wanted) in [("plain", array![[15.0_f32], [1.0]]), ("whole", array![[6.0], [-2.0]])]
    {
        assert_eq!(
            folder.run(&format!("run {model}.onnx --input rows.csv"), 0).0,
            format!("{wanted}\n")
        );
    }
    assert!(folder.run("info whole.onnx", 0).0.contains("Input   input: f32 [?, 2]"));
}
