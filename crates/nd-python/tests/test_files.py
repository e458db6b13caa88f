"""Arrays in files, and models."""

import io
import pathlib
import pickle
import shutil

import nd4rs as xp
import numpy as np
import pytest

MODELS = pathlib.Path(__file__).parents[2] / "nd-models" / "tests"
DL4J = MODELS / "dl4j" / "fixtures" / "theirs"
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REAL = ["bool", *INTEGERS, "float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
# The dtypes that each format keeps.
FORMATS = {
    "npy": [*REAL, *COMPLEX],
    "npz": [*REAL, *COMPLEX],
    "bin": [*REAL, "bfloat16"],
    "binaryserde": [*REAL, "bfloat16"],
    "safetensors": [*REAL, "bfloat16", "complex64"],
    "bincode": [*REAL, "bfloat16", *COMPLEX],
    "txt": ["float64"],
    "csv": ["float64"],
    "tsv": ["float64"],
    "png": ["uint8", "uint16"],
}


def described(x):
    return x.dtype.name, x.shape, x.tolist()


def assert_close(ours, theirs):
    assert type(ours) is xp.Array and ours.shape == theirs.shape
    np.testing.assert_allclose(np.asarray(ours), theirs, rtol=1e-9, atol=1e-12)


def recorded(case, name):
    return np.load(DL4J / case / f"{name}.npy")


@pytest.mark.parametrize("extension", FORMATS)
def test_each_format_keeps_its_dtypes(tmp_path, extension):
    path = tmp_path / f"x.{extension}"
    for name in FORMATS[extension]:
        x = xp.arange(12).reshape(3, 4).astype(name)
        for view in (x, x.T, x[::-1, ::2]):
            xp.save(path, view)
            loaded = xp.load(str(path))
            assert described(loaded) == described(view)
            assert [described(each) for each in xp.load_all(path).values()] == [described(view)]
            loaded[...] = 0


def test_a_jpeg_is_close(tmp_path):
    xp.save(tmp_path / "x.jpg", np.full((8, 8, 3), 100, np.uint8))
    loaded = xp.load(tmp_path / "x.jpg")
    assert loaded.shape == (8, 8, 3) and xp.all(abs(loaded.astype(int) - 100) <= 2)


def test_numpy_reads_ours_and_we_read_its(tmp_path):
    x = np.arange(6.0).reshape(2, 3)
    for theirs in (x, x.T, x.astype(">i4"), x[:0], x[0, 0, ...], x * 1j, x > 2):
        np.save(tmp_path / "theirs.npy", theirs)
        xp.save(tmp_path / "ours.npy", xp.load(tmp_path / "theirs.npy"))
        assert described(np.load(tmp_path / "ours.npy")) == described(theirs)
    np.savetxt(tmp_path / "theirs.csv", x, delimiter=",")
    assert described(xp.load(tmp_path / "theirs.csv")) == described(x)


def test_foreign_bools_are_saved_as_0_and_1(tmp_path):
    xp.save(tmp_path / "x.npy", np.array([0, 2, 255], np.uint8).view(bool))
    assert np.load(tmp_path / "x.npy").tobytes() == b"\0\1\1"


@pytest.mark.parametrize("extension", ["npz", "safetensors", "dataset"])
def test_archives(tmp_path, extension):
    path = tmp_path / f"x.{extension}"
    arrays = {"features": np.arange(6.0).reshape(2, 3), "labels": np.eye(2, dtype=np.float32)}
    xp.save_all(path, arrays)
    loaded = xp.load_all(path)
    assert loaded.keys() == arrays.keys()
    assert all(described(loaded[name]) == described(arrays[name]) for name in arrays)
    assert described(xp.load(path, "labels")) == described(arrays["labels"])
    for entry in (None, "absent"):
        with pytest.raises((ValueError, KeyError), match="labels"):
            xp.load(path, entry)


def test_compression_and_its_limit(tmp_path):
    path = tmp_path / "x.npz"
    xp.save_all(path, {"zeros": xp.zeros(10_000)}, compress=True)
    assert path.stat().st_size < 1000
    with np.load(path) as theirs:
        assert described(theirs["zeros"]) == described(np.zeros(10_000))
    for load in (xp.load, xp.load_all):
        with pytest.raises((ValueError, MemoryError)):
            load(path, decompression_limit=1000)


def test_what_is_left_out_is_told(tmp_path):
    np.savez(tmp_path / "x.npz", numbers=[1, 2], words=["a"])
    with pytest.warns(UserWarning, match="words"):
        assert list(xp.load_all(tmp_path / "x.npz")) == ["numbers"]


def test_a_format_may_be_named(tmp_path):
    xp.save(tmp_path / "x", [1, 2], format="npy")
    assert np.load(tmp_path / "x").tolist() == xp.load(tmp_path / "x").tolist() == [1, 2]
    with pytest.raises(ValueError):
        xp.load(tmp_path / "x", format="npz")
    with pytest.raises(ValueError, match="safetensors"):
        xp.load(tmp_path / "x", format="unknown")


@pytest.mark.parametrize("load", [xp.load, xp.load_all, xp.load_model])
def test_errors_of_loading(tmp_path, load):
    path = tmp_path / "x.npy"
    with pytest.raises(FileNotFoundError, match=r"x\.npy"):
        load(path)
    with pytest.raises(OSError):
        load(tmp_path)
    with pytest.raises(TypeError):
        load(None)
    whole = io.BytesIO()
    np.save(whole, np.arange(100))
    for content in (whole.getvalue()[:-8], b"\xff\0no format"):
        path.write_bytes(content)
        with pytest.raises(ValueError):
            load(path)


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "x.bin"
    xp.save(path, [1, 2])
    with pytest.raises(TypeError):
        xp.save(path, [1j])
    with pytest.raises(ValueError):
        xp.save_all(path, {"a": [1], "b": [2]})
    with pytest.raises(ValueError):
        xp.grad(lambda x: (xp.save(path, x), x)[1])(1.0)
    with pytest.raises(ValueError):
        xp.save(tmp_path / "x.unknown", [1])
    with pytest.raises(FileNotFoundError):
        xp.save(tmp_path / "absent" / "x.npy", [1])
    assert xp.load(path).tolist() == [1, 2] and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("case", ["clipping", "frozen", "batch-norm"])
def test_a_model_gives_dl4js_outputs_also_compiled_and_pickled(case):
    path = DL4J / case / "model.zip"
    model, x = xp.load_model(path), recorded(case, "input0")
    forms = [model, xp.compile(model), pickle.loads(pickle.dumps(model))]
    for form in 2 * [*forms, xp.load_model(path.read_bytes())]:
        assert_close(form(x), recorded(case, "output0"))


def test_the_gradient_in_the_parameters():
    model, x = xp.load_model(DL4J / "clipping" / "model.zip"), recorded("clipping", "input0")
    assert model.inputs == [("input", xp.float64, (None, 4))] and model.outputs == ["layer1"]
    known = {name: np.asarray(each) for name, each in model.parameters.items()}
    hidden = np.tanh(x @ known["layer0.weight"] + known["layer0.bias"])
    outer = 1 - np.tanh(hidden @ known["layer1.weight"] + known["layer1.bias"]) ** 2
    inner = outer @ known["layer1.weight"].T * (1 - hidden**2)
    expected = {
        "layer0.weight": x.T @ inner,
        "layer0.bias": inner.sum(0),
        "layer1.weight": hidden.T @ outer,
        "layer1.bias": outer.sum(0),
    }
    assert_close(model.run({"input": x}, ["layer0"])["layer0"], hidden)

    gradient = xp.grad(lambda parameters, x: xp.sum(model(x, parameters=parameters)))
    for function in (gradient, xp.compile(gradient)):
        slopes = function(model.parameters, x)
        for name, slope in expected.items():
            assert_close(slopes[name], slope)


def test_given_parameters_are_read_anew_and_its_own_cannot_be_written():
    model, x = xp.load_model(DL4J / "clipping" / "model.zip"), recorded("clipping", "input0")
    with pytest.raises(ValueError, match="read-only"):
        model.parameters["layer1.weight"][...] = 0
    with pytest.raises(TypeError):
        model.parameters["layer1.weight"] = x
    bias = np.asarray(model.parameters["layer1.bias"])
    for function in (model, xp.compile(model)):
        given = {"layer1.weight": model.parameters["layer1.weight"].copy()}
        for _ in range(3):
            assert_close(function(x, parameters=given), recorded("clipping", "output0"))
        given["layer1.weight"][...] = 0
        assert_close(function(x, parameters=given), np.tile(np.tanh(bias), (len(x), 1)))
    assert_close(model(x), recorded("clipping", "output0"))


def test_normalizers():
    model = xp.load_model(DL4J / "normalizer" / "model.zip")
    x, y = recorded("normalizer", "input0"), recorded("normalizer", "output0")
    assert_close(model.normalize("input", x), recorded("normalizer", "normalized0"))
    assert_close(model.revert("layer1", y), recorded("normalizer", "reverted0"))


def test_a_samediff_graph_and_its_gradients():
    with np.load(MODELS / "samediff" / "fixtures" / "perceptron-0.npz") as fixture:
        model, table = xp.load_model(fixture["graph"].tobytes()), fixture["table"].tobytes()
    known = {"input": {}, "output": {}, "gradient": {}}
    for line in table.decode().splitlines():
        role, name, _, shape, values = line.split("|")
        known[role][name] = np.array(values.split(), float).reshape([*map(int, shape.split())])
    for name, output in model.run(known["input"], list(known["output"])).items():
        assert_close(output, known["output"][name])
    slopes = xp.grad(lambda p: model.run(known["input"], parameters=p)["loss"])(model.parameters)
    for name, slope in slopes.items():
        assert_close(slope, known["gradient"][name])


def test_a_tensorflow_graph():
    with np.load(MODELS / "tensorflow" / "fixtures" / "graphs.npz") as fixture:
        model = xp.load_model(fixture["graphs"][: fixture["ends"][0]].tobytes())
    x = np.arange(-4, 4, dtype=np.float32).reshape(2, 4)
    assert model.outputs == ["Abs"] and described(model(x)) == described(abs(x))


def test_errors_of_a_model(tmp_path):
    path = pathlib.Path(shutil.copy(DL4J / "clipping" / "model.zip", tmp_path))
    model, x = xp.load_model(path), np.ones((2, 4))
    with pytest.raises(TypeError):
        model(x, x)
    for attempt in (
        lambda: model(np.ones((2, 5))),
        lambda: model.run({"absent": x}),
        lambda: model.run({"input": x}, ["absent"]),
        lambda: model(x, parameters={"absent": x}),
        lambda: model(x, parameters={"layer0.bias": x}),
        lambda: model.normalize("input", x),
        lambda: xp.load_model(path, kernel_layout="unknown"),
    ):
        with pytest.raises(ValueError):
            attempt()
    path.write_bytes(b"another model")
    with pytest.raises(RuntimeError, match="changed"):
        pickle.dumps(model)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_table_keeps_its_names_and_labels(tmp_path, encoding):
    path = tmp_path / "rain.csv"
    rows = [
        "day;city;rain;sun",
        "2024-01-01;Tromsø;2,5;1",
        "2024-01-02;Lima;;-999",
        "2024-01-03;Lima;4;3",
    ]
    path.write_bytes("\r\n".join(rows).encode(encoding))
    table = xp.read_csv(path, missing=["-999"])
    days, cities = table.labels
    assert table.names == ["rain", "sun"]
    assert (days.name, cities.position, cities.values) == ("day", 1, ["Tromsø", "Lima"])
    assert xp.segment_nanmean(table.array, cities.codes, 2).tolist() == [[2.5, 1], [4, 3]]
    assert xp.read_csv(path, columns=["sun"], dtype=xp.int32).array.tolist() == [[1], [-999], [3]]
    with pytest.raises(TypeError, match="is a list"):
        xp.read_csv(path, columns="sun")


def test_a_header_of_numbers_can_be_declared(tmp_path):
    path = tmp_path / "years.csv"
    path.write_text("2022,2023\n1.5,2.5\n")
    table = xp.read_csv(path, header=True, columns=[1])
    assert (table.names, table.array.tolist()) == (["2023"], [[2.5]])
