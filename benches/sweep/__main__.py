"""Time random cases on nd4rs, NumPy with SciPy, and PyTorch.

A ratio is the fastest peer's time over ours.
"""

import argparse
import json
import signal
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from . import cases, contest, report
from .cases import Case
from .process import JUDGE, CallError, Process
from .table import FAMILIES, OURS, ROWS

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/performance.md"


def _options() -> argparse.Namespace:
    def words(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser("cargo xtask sweep", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="the same seed gives the same cases")
    add("--cases", type=int, default=400, help="how many to draw, before any filter")
    add("--rounds", type=int, default=5, help="how often each library takes its turn")
    add("--family", type=words, default=[], help=f"run only these of {', '.join(FAMILIES)}")
    add("--filter", type=words, default=[], help="run only these operations or case numbers")
    add("--worst", type=int, default=25, help="how many cases to print")
    add("--list", action="store_true", help="print the cases, and run none")
    add("--check", action="store_true", help="check each row and dtype at the least size, untimed")
    add("--json", type=Path, help="write every time, in nanoseconds, to this file")
    add("--docs", action="store_true", help=f"rewrite the tables in {PAGE.name}")
    add("--torch", default=ROOT / "target/xtask/torch/bin/python", help="a Python that has PyTorch")
    options = parser.parse_args()

    names = {row.name for row in ROWS}
    unknown = [name for name in options.family if name not in FAMILIES]
    unknown += [name for name in options.filter if name not in names and not name.isdigit()]
    if unknown:
        parser.error(f"operations.txt has no {', '.join(unknown)}")
    if options.seed < 0 or options.rounds < 1:
        parser.error("the seed is at least 0, and there is at least one round")
    if options.docs and (options.family or options.filter or options.check):
        parser.error("--docs needs a whole run")
    return options


def _chosen(options: argparse.Namespace) -> list[Case]:
    count = max([options.cases, *(int(each) + 1 for each in options.filter if each.isdigit())])
    drawn = cases.smallest(options.seed) if options.check else cases.drawn(options.seed, count)
    return [
        case
        for case in drawn
        if (not options.family or case.row.family in options.family)
        and (not options.filter or {case.row.name, str(case.number)} & set(options.filter))
    ]


def _run(chosen: list[Case], options: argparse.Namespace) -> report.Report:
    pythons = {OURS: sys.executable, "numpy": sys.executable}
    if Path(options.torch).is_file():
        pythons["torch"] = str(Path(options.torch).absolute())
    else:
        print(f"PyTorch is absent: there is no {options.torch}", file=sys.stderr)
    # A process that is frozen would outlive this one, unless it is closed.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sweep-")))
        judge = stack.enter_context(closing(Process(sys.executable, JUDGE)))
        libraries = {
            name: stack.enter_context(closing(Process(python, name)))
            for name, python in pythons.items()
        }
        versions = {name: library.call("version") for name, library in libraries.items()}
        rounds = 0 if options.check else options.rounds
        outcomes = []
        for done, case in enumerate(chosen, 1):
            try:
                outcomes.append(contest.run(case, libraries, judge, folder, rounds))
            except (CallError, ChildProcessError) as error:
                sys.exit(f"{case.number} {case.row.name} on {case.describe()}: {error}")
            for fault in report.faults(outcomes[-1]):
                print(fault, file=sys.stderr)
            if done % 50 == 0 and not options.check:
                print(f"{done} of {len(chosen)} cases", file=sys.stderr)
    return report.Report(options.seed, rounds, versions, outcomes)


def main() -> None:
    options = _options()
    chosen = _chosen(options)
    if not chosen:
        sys.exit("no such case was drawn; draw more with --cases")
    if options.list:
        print(*(f"{case.number} {case.row.name}: {case.describe()}" for case in chosen), sep="\n")
        return
    if options.docs:
        # It fails now, and not after the run, if the page lacks the marks.
        report.replace(PAGE.read_text(), "")

    results = _run(chosen, options)
    if options.check:
        print(f"Checked {len(chosen)} cases.")
    else:
        print(results.text(options.worst))
        if options.json:
            options.json.write_text(json.dumps(results.json(), indent=1))
    if failed := [each.case.number for each in results.outcomes if each.is_failed]:
        sys.exit(f"FAILED: our result is not NumPy's in the cases {','.join(map(str, failed))}")
    if options.docs:
        PAGE.write_text(report.replace(PAGE.read_text(), results.text(options.worst)))


if __name__ == "__main__":
    main()
