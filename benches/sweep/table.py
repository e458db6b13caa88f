"""Reading `operations.txt`, whose head describes it."""

from dataclasses import dataclass, field
from pathlib import Path

OURS = "nd4rs"
LIBRARIES = (OURS, "numpy", "torch")

# Each dtype's name in the libraries, and its weight. A row draws its own in these proportions.
# NumPy's users mostly have its defaults, PyTorch's have f32, and pictures and masks follow.
DTYPES = {
    "f64": ("float64", 38.0),
    "f32": ("float32", 35.0),
    "i64": ("int64", 10.0),
    "i32": ("int32", 4.0),
    "u8": ("uint8", 4.0),
    "bool": ("bool", 3.0),
    "f16": ("float16", 2.0),
    "c128": ("complex128", 1.5),
    "c64": ("complex64", 1.0),
    "i16": ("int16", 1.0),
    "i8": ("int8", 0.5),
}
_GROUPS = {
    "float": "f64 f32",
    "complex": "c128 c64",
    "signed": "i64 i32 i16 i8",
    "int": "signed u8",
    "real": "float f16 int",
    "number": "real complex",
    "any": "number bool",
}


@dataclass(frozen=True)
class Row:
    family: str
    name: str
    weight: float
    dtypes: tuple[str, ...]
    most: float
    operands: str
    check: str
    # The ways in which each library says it. NumPy's first is the judge.
    spellings: dict[str, list[str]] = field(hash=False)


def _dtypes(words: str) -> tuple[str, ...]:
    groups = (_dtypes(_GROUPS[word]) if word in _GROUPS else (word,) for word in words.split())
    return tuple(dtype for group in groups for dtype in group)


def _row(family: str, line: str) -> Row:
    name, weight, dtypes, most, operands, check, expression = map(str.strip, line.split("|", 6))
    spellings = {library: [expression] for library in LIBRARIES}
    return Row(
        family, name, float(weight), _dtypes(dtypes), float(most or 1e7), operands, check, spellings
    )


def _respell(row: Row, line: str) -> None:
    head, expression = map(str.strip, line.split(":", 1))
    library = head.removeprefix("also ")
    kept = row.spellings[library] if library != head else []
    row.spellings[library] = [] if expression == "-" else [*kept, expression]


def _read() -> tuple[dict[str, float], list[Row]]:
    shares: dict[str, float] = {}
    rows: list[Row] = []
    for line in Path(__file__).with_name("operations.txt").read_text().splitlines():
        if line.startswith("["):
            family, share = line[1:].split("]")
            shares[family] = float(share)
        elif line.startswith(" "):
            _respell(rows[-1], line)
        elif line and not line.startswith("#"):
            rows.append(_row(list(shares)[-1], line))
    return shares, rows


FAMILIES, ROWS = _read()
