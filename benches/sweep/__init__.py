"""The sweep: random cases of every operation, timed on nd4rs, NumPy with SciPy, and PyTorch.

`cargo xtask sweep` installs the package and runs this. With a Python that has the package already,
run `python -m benches.sweep` in the root of the repository.

| File | Job |
|---|---|
| `operations.txt`, read by `table` | the operations, and how often each is drawn |
| `operands`, `values`, `layouts` | the arrays that a row draws |
| `cases` | the cases of a seed |
| `libraries`, `spellings` | running and timing an expression on a library |
| `checks`, `judge` | comparing a result with NumPy's |
| `process`, `contest` | a process for each library, and their turns |
| `report` | the results as text |
"""
