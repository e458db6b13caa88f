"""The manual's examples, the docstrings and the type stubs."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import nd4rs as xp
import pytest

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("page", ["../README.md", "python.md", "clusters.md"])
def test_the_examples_of_a_page_run(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert blocks
    (tmp_path / "page.py").write_text("\n".join(blocks))
    subprocess.run([sys.executable, "page.py"], cwd=tmp_path, check=True, timeout=300)


def test_the_example_of_the_package_runs():
    assert doctest.testmod(xp) == (0, 3)


@pytest.mark.parametrize(
    "namespace", [xp, xp.distance, xp.fft, xp.linalg, xp.nn, xp.special, xp.random.Generator]
)
def test_each_public_function_has_a_docstring(namespace):
    functions = inspect.getmembers(namespace, inspect.isfunction)
    names = getattr(namespace, "__all__", [name for name, _ in functions if name[0] != "_"])
    assert [name for name, function in functions if name in names and not function.__doc__] == []


def test_the_stub_has_what_the_compiled_part_has():
    stub = Path(xp.__file__).with_name("_native.pyi").read_text()
    public = {name for name in [*dir(xp._native), *dir(xp.Array)] if name[0] != "_"}
    assert {name for name in public if not re.search(rf"\b{name}[:(]", stub)} == set()
    for name in re.findall(r"^def (\w+)", stub, re.MULTILINE):
        assert hasattr(xp._native, name)
