"""A library or the judge in a process of its own, whose methods are called through a pipe."""

import importlib
import os
import pickle
import signal
import subprocess
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np

from .judge import Judge
from .libraries import Library
from .values import Foreign

JUDGE = "judge"


class CallError(Exception):
    """The method raised, and the process goes on."""


class Process:
    """It is frozen between calls, so that its idle threads cannot disturb another's."""

    def __init__(self, python: str, name: str) -> None:
        self.name = name
        self.child = subprocess.Popen(
            [python, "-B", "-m", __name__, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[__name__.count(".")],
        )

    def call(self, method: str, *arguments: object) -> Foreign:
        assert self.child.stdin and self.child.stdout
        self.child.send_signal(signal.SIGCONT)
        try:
            pickle.dump((method, arguments), self.child.stdin)
            self.child.stdin.flush()
            error, result = pickle.load(self.child.stdout)
        except (BrokenPipeError, EOFError):
            raise ChildProcessError(f"{self.name} ended with {self.child.wait()}") from None
        self.child.send_signal(signal.SIGSTOP)
        if error:
            raise CallError(error)
        return result

    def close(self) -> None:
        self.child.kill()
        with suppress(BrokenPipeError):
            self.child.communicate()


def serve(name: str) -> None:
    # What a library prints must not get into the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # glibc reuses blocks up to the largest that has been freed, to a limit of 32 MiB. Without this,
    # a case's time would depend on those before it.
    np.empty(31 << 20, np.uint8)
    served = Judge() if name == JUDGE else Library(name)
    workers = (
        importlib.import_module("scipy.fft").set_workers(-1) if name == "numpy" else nullcontext()
    )
    with workers, suppress(EOFError, KeyboardInterrupt):
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            try:
                answer = "", getattr(served, method)(*arguments)
            except Exception as error:
                answer = f"{type(error).__name__}: {error}", None
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
