"""The results as Markdown, and as JSON."""

import math
import os
import platform
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from .contest import Outcome
from .table import FAMILIES, LIBRARIES, OURS

START = "<!-- `cargo xtask sweep --docs` writes from here -->\n"
END = "<!-- to here -->"


def _cpu() -> str:
    path = Path("/proc/cpuinfo")
    info = path.read_text() if path.exists() else ""
    name = re.search(r"model name\s*: (.*)", info)
    return (name[1] if name else platform.machine()) + (
        " with AVX-512" if "avx512f" in info else ""
    )


def _table(header: str, rows: Iterable[Iterable[str]]) -> str:
    escaped = ([cell.replace("|", "\\|") for cell in row] for row in rows)
    lines = "".join(f"| {' | '.join(row)} |\n" for row in escaped)
    return f"| {header} |\n|{'---|' * len(header.split('|'))}\n{lines}"


def _duration(nanoseconds: float) -> str:
    if math.isinf(nanoseconds):
        return ""
    value, unit = (nanoseconds / 1e3, "µs") if nanoseconds < 999.5e3 else (nanoseconds / 1e6, "ms")
    return f"{value:.{(value < 99.95) + (value < 9.995)}f} {unit}"


def _summary(name: str, outcomes: list[Outcome]) -> list[str]:
    ratios = [each.ratio for each in outcomes]
    lost = sum(ratio < 1 for ratio in ratios)
    worst = min(outcomes, key=lambda each: each.ratio)
    return [
        name,
        f"**{geometric_mean(ratios):.2f}**",
        f"{lost} of {len(ratios)} ({lost / len(ratios):.0%})",
        f"{worst.ratio:.2f} ({worst.case.number} {worst.case.row.name})",
    ]


def _line(outcome: Outcome) -> list[str]:
    case = outcome.case
    return [
        f"{case.number} {case.row.name}",
        f"`{case.row.spellings[OURS][0]}`",
        case.describe(),
        f"{outcome.ratio:.2f}",
        *(_duration(outcome.time(library)) for library in LIBRARIES),
    ]


def faults(outcome: Outcome) -> list[str]:
    case = outcome.case
    place = f"{case.number} {case.row.name} on {case.describe()}"
    faulty = (each for each in outcome.entries if each.fault)
    return [f"{place}: {each.library}'s `{each.expression}`: {each.fault}" for each in faulty]


def replace(page: str, text: str) -> str:
    """Return the page with `text` in place of the last run's."""
    before, start, rest = page.partition(START)
    _, end, after = rest.partition(END)
    if not (start and end):
        raise SystemExit(f"the page needs the marks {START.strip()} and {END}")
    return f"{before}{START}\n{text}\n{END}{after}"


@dataclass
class Report:
    seed: int
    rounds: int
    versions: dict[str, str]
    outcomes: list[Outcome]

    def _setting(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        absent = "".join(f"Absent: {name}.\n" for name in LIBRARIES if name not in self.versions)
        return (
            f"Seed {self.seed}. {_cpu()}, {os.cpu_count()} threads. "
            f"Medians of {self.rounds} rounds.\nVersions: {versions}.\n{absent}"
        )

    def text(self, worst: int) -> str:
        timed = [each for each in self.outcomes if not each.is_failed]
        groups = {name: [x for x in timed if x.case.row.family == name] for name in FAMILIES}
        groups = {"**all**": timed, **groups}
        summaries = (_summary(name, group) for name, group in groups.items() if group)
        lines = map(_line, sorted(timed, key=lambda each: each.ratio)[:worst])
        parts = [
            self._setting(),
            _table("Family | Geometric mean | Lost | Worst", summaries),
            _table("Worst cases | Expression | Inputs | Ratio | nd4rs | NumPy | PyTorch", lines),
        ]
        return "\n".join(parts)

    def json(self) -> dict[str, Any]:
        cases = [
            {
                "number": each.case.number,
                "family": each.case.row.family,
                "operation": each.case.row.name,
                "dtype": each.case.dtype,
                "size": each.case.size,
                "inputs": each.case.describe(),
                "ratio": None if each.is_failed else each.ratio,
                "entries": [asdict(entry) for entry in each.entries],
            }
            for each in self.outcomes
        ]
        setting = {"seed": self.seed, "cpu": _cpu(), "threads": os.cpu_count()}
        return {**setting, "rounds": self.rounds, "versions": self.versions, "cases": cases}
