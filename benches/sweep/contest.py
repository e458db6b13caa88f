"""Checking the libraries on a case, and timing them in turns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from .cases import Case
from .process import CallError, Process
from .table import OURS

# A peer that is only less accurate than we must be still counts.
PEER_LENIENCY = 100
# A peer sits out the later rounds if a call takes this many nanoseconds, and so many times as long
# as another peer's. It could not have set the ratio.
SLOW_CALL = 20e6
FAR_BEHIND = 3


@dataclass
class Entry:
    """One library's way of saying the case. Only one without a fault is timed."""

    library: str
    expression: str
    fault: str = ""
    samples: list[float] = field(default_factory=list)


@dataclass
class Outcome:
    case: Case
    entries: list[Entry]

    def time(self, library: str) -> float:
        """Return the nanoseconds of the library's fastest spelling, or infinity."""
        timed = (each for each in self.entries if each.library == library and each.samples)
        return min((median(each.samples) for each in timed), default=math.inf)

    @property
    def ratio(self) -> float:
        peers = {each.library for each in self.entries} - {OURS}
        return min(map(self.time, peers)) / self.time(OURS)

    @property
    def is_failed(self) -> bool:
        return any(each.fault for each in self.entries if each.library == OURS)


def _fault(entry: Entry, case: Case, library: Process, judge: Process, folder: Path) -> str:
    if entry.library == "numpy" and entry.expression == case.row.spellings["numpy"][0]:
        return ""
    try:
        count = library.call("save", entry.expression, folder)
        leniency = 1 if entry.library == OURS else PEER_LENIENCY
        return str(judge.call("saved_fault", folder, count, leniency))
    except CallError as error:
        return str(error).splitlines()[0]


def _contenders(entries: list[Entry]) -> list[Entry]:
    peers = [each for each in entries if each.library != OURS]
    limit = max(SLOW_CALL, FAR_BEHIND * min(median(each.samples) for each in peers))
    return [each for each in entries if each.library == OURS or min(each.samples) <= limit]


def run(
    case: Case, libraries: Mapping[str, Process], judge: Process, folder: Path, rounds: int
) -> Outcome:
    judge.call("prepare", case, folder)
    entries = [Entry(name, each) for name in libraries for each in case.row.spellings[name]]
    for name, library in libraries.items():
        if case.row.spellings[name]:
            library.call("load", case, folder)
    for entry in entries:
        entry.fault = _fault(entry, case, libraries[entry.library], judge, folder)
    # Files that are being written out would disturb the timing.
    for path in folder.iterdir():
        path.unlink()

    outcome = Outcome(case, entries)
    contenders = [each for each in entries if not each.fault]
    for number in range(0 if outcome.is_failed else rounds):
        first = number % len(contenders)
        for entry in contenders[first:] + contenders[:first]:
            entry.samples.append(libraries[entry.library].call("time", entry.expression))
        contenders = _contenders(contenders)
    return outcome
