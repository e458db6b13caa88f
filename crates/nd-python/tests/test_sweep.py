"""Each row of the sweep's table, at the least size, against NumPy."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def sweep(*arguments):
    command = [sys.executable, "-B", "-m", "benches.sweep", "--torch", "", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return done


def test_a_case_is_the_same_whatever_the_filter():
    every = sweep("--list", "--seed", "3").stdout.splitlines()
    chosen = sweep("--list", "--seed", "3", "--cases", "9", "--filter", "7,300").stdout.splitlines()
    assert len(every) == 400 and chosen == [every[7], every[300]]


@pytest.mark.skipif(sys.platform == "win32", reason="it stops processes by signals")
def test_each_row_gives_numpy_s_result():
    faults = [line for line in sweep("--check").stderr.splitlines() if "'s `" in line]
    assert faults == []


@pytest.mark.parametrize("name", ["add", "sum", "argsort", "matmul", "svd", "eig", "normal"])
def test_the_judge_refuses_a_wrong_result(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    cases, judges = (
        importlib.import_module(f"benches.sweep.{each}") for each in ("cases", "judge")
    )
    case = next(each for each in cases.smallest(0) if (each.row.name, each.dtype) == (name, "f32"))
    judge = judges.Judge()
    judge.prepare(case, tmp_path)
    parts = [part.copy() for part in judge.numpy.evaluate(case.row.spellings["numpy"][0])]
    assert judge.fault(parts) == ""
    if name == "normal":
        parts[0] *= 1.5
    elif name == "argsort":
        parts[0].flat[0] = parts[0].flat[0] == 0
    else:
        parts[0].flat[0] += 0.1 * abs(parts[0]).max()
    assert judge.fault(parts) != ""
