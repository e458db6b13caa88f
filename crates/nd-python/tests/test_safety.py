"""Overlaps, threads, forks, lifetimes, foreign bytes and sizes that cannot be."""

import contextlib
import functools
import gc
import operator
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import nd4rs as xp
import numpy as np
import pytest

# Work on so many elements releases the GIL.
LARGE = 1 << 17
ISOLATED = {}
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")


def isolated(test):
    """Run the test in a process of its own, since it fails by a crash or a hang."""
    ISOLATED[test.__name__] = test

    @functools.wraps(test)
    def run(**settings):
        command = [sys.executable, "-X", "faulthandler", __file__, test.__name__, repr(settings)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr[:2000]

    return run


@contextlib.contextmanager
def meanwhile(step):
    """Have another thread repeat `step`."""
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            step()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(repeat)
        try:
            yield
        finally:
            stop.set()
        running.result()


def for_seconds(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield


def holds_in_a_child(check):
    child = os.fork()
    if child == 0:
        signal.alarm(30)
        try:
            os._exit(0 if check() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("side", [4, 370])
@pytest.mark.parametrize(
    "statement",
    [
        "x[1:] = y[:-1]",
        "x[:-1] = y[1:]",
        "x[...] = y[::-1, ::-1]",
        "x[...] = y.T",
        "x[:, 1:] += y[:, :-1]",
        "x += y",
        "x -= y.T",
        "x *= y[1]",
        "x[::-1] -= y[:, :1]",
        "x[order] = y",
        "x[y[0]] = y[1]",
        "x[0, y[0]] = y[1] + 1",
    ],
)
def test_a_write_sees_its_operands_as_they_were(statement, side):
    rng = np.random.default_rng(1)
    start, order = rng.integers(0, side, (side, side)), rng.permutation(side)
    expected = start.copy()
    exec(statement, {"x": expected, "y": start, "order": order})
    ours, theirs = xp.array(start), start.copy()
    # The second pair are no views of each other, but have one exporter.
    for x, y in ((ours, ours), (xp.asarray(theirs), theirs)):
        exec(statement, {"x": x, "y": y, "order": order})
        assert np.array_equal(np.asarray(x), expected)


def test_a_mask_may_be_its_own_target():
    x = xp.asarray([True, True, False, True])
    x[x[::-1]] = False
    assert x.tolist() == [False, True, False, False]


def test_a_target_that_overlaps_itself_is_refused():
    memory = np.zeros(4)
    for strides in ((0, 8), (8, 8)):
        x = xp.asarray(np.lib.stride_tricks.as_strided(memory, (2, 3), strides))
        with pytest.raises(ValueError, match="twice"):
            x += 1
        with pytest.raises(ValueError, match="twice"):
            x[[0, 1]] = 1
    assert not memory.any()


@pytest.mark.parametrize(("size", "rounds"), [(16, 300), (LARGE, 4)])
@isolated
def test_eight_threads_lose_no_write(size, rounds):
    sys.setswitchinterval(1e-5)
    x = xp.zeros(size, dtype=xp.int32)

    def add(number):
        view = [x, x[::-1], xp.from_dlpack(x), xp.asarray(memoryview(x))][number % 4]
        for _ in range(rounds):
            view += 1
            # Small work waits for large work too.
            view[:2] += 0
            seen = np.asarray(x.copy())
            assert seen.min() == seen.max()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(8)))
    assert xp.all(x == 8 * rounds)


@isolated
def test_threads_that_write_each_others_operands_finish():
    arrays = [xp.full(LARGE, number, dtype=xp.int8) for number in range(8)]

    def copy(number):
        for _ in range(5):
            arrays[number][...] = arrays[number - 1]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(copy, range(8)))
    assert all(x.min() == x.max() for x in arrays)


@needs_fork
@isolated
def test_a_forked_child_computes():
    xp.set_num_threads(2)
    x, square = xp.ones((256, 1024)), xp.compile(lambda x: xp.sum(x * x))

    def computes():
        xp.set_num_threads(2)
        return square(x) == xp.sum(x + 0) == x.size and xp.all(x[:32] @ x[:32].T == 1024)

    assert computes() and holds_in_a_child(computes) and computes()


@needs_fork
@isolated
def test_a_fork_beside_a_writing_thread_finds_no_write_half_done():
    x = xp.zeros(32 * LARGE, dtype=xp.int32)

    def is_whole():
        x[:1] += 0
        return x[0] == x[x.size // 2] == x[-1]

    with meanwhile(lambda: operator.iadd(x, 1)):
        outcomes = [holds_in_a_child(is_whole) for _ in range(20)]
    assert all(outcomes), outcomes


@needs_fork
def test_a_write_that_starts_in_another_fork_hook_is_not_half_done():
    """Hooks that were registered before ours, such as that of `logging`, let other threads run."""
    script = """
import os, threading, time
os.register_at_fork(before=lambda: time.sleep(0.002))
import nd4rs as xp
x, stop = xp.zeros(1 << 22, dtype=xp.int32), threading.Event()
def add():
    while not stop.is_set():
        x.__iadd__(1)
threading.Thread(target=add).start()
torn = 0
for _ in range(10):
    if (child := os.fork()) == 0:
        os._exit(int(x[0] != x[-1]))
    torn += os.waitpid(child, 0)[1] != 0
stop.set()
assert torn == 0, torn
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True, timeout=60)


@pytest.mark.parametrize("adopt", [xp.asarray, xp.from_dlpack])
def test_a_view_keeps_its_exporter_and_then_lets_it_go(adopt):
    theirs = np.arange(1000.0)
    watch, view = weakref.ref(theirs), adopt(theirs)[::-1][:2]
    capsule = view.__dlpack__(copy=False)
    del theirs
    gc.collect()
    assert watch() is not None and view.tolist() == [999, 998]
    del view
    assert watch() is not None
    del capsule
    assert watch() is None


def test_an_exporter_cannot_move_its_memory():
    theirs = bytearray(b"abc")
    view = xp.asarray(theirs)[1:]
    with pytest.raises(BufferError):
        theirs.extend(bytes(1000))
    del view
    theirs.extend(b"d")


@isolated
def test_our_memory_outlives_its_array():
    for size in (2, LARGE):
        for export in (np.asarray, np.from_dlpack, memoryview):
            for make in (xp.negative, xp.compile(lambda x: -(x * x))):
                theirs = export(make(xp.ones(size)))
                others = [make(xp.full(size, 3.0)) for _ in range(3)]
                assert (np.asarray(theirs) == -1).all() and others


@pytest.mark.parametrize("trip", ["xp.from_dlpack(x)", "xp.asarray(memoryview(x))"])
@isolated
def test_a_long_chain_of_exchanges_is_freed(trip):
    def exchange():
        x, step = xp.ones(1), eval(f"lambda x: {trip}")
        for _ in range(20_000):
            x = step(x)
        return x.item()

    threading.stack_size(1 << 20)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(exchange).result() == 1


@pytest.mark.parametrize(
    "expression",
    [
        "x[m]",
        "x.reshape(16, 16)[m[:16], ::2]",
        "m[m]",
        "m[[1, 2, 3]]",
        "m[3]",
        "~m",
        "m ^ m[::-1]",
        "m == (x > 100)",
        "m + x",
        "m.astype('uint8')",
        "m.sum()",
        "m.argmax()",
        "m.cumsum()",
        "m.nonzero()[0]",
        "m @ m[::-1]",
        "module.where(m, x, -1)",
        "module.sort(m)",
        "module.concat([m, m])",
        "module.repeat(x, m.astype('int64'))",
        "(x.__setitem__(m, -1), x)[1]",
        "(x.__setitem__(..., m), x)[1]",
        "(m.__setitem__(slice(9), False), m)[1]",
        "(m.__setitem__(m, False), m)[1]",
        "m.__iand__(x > 100)",
        "m.__ixor__(m[::-1])",
    ],
)
def test_any_byte_but_zero_is_true(expression):
    content = np.random.default_rng(2).permutation(256).astype(np.uint8)
    content[::3] = 0
    expected = eval(expression, {"module": np, "x": np.arange(256), "m": content != 0})
    exported = xp.zeros(256, dtype=xp.bool)
    np.asarray(exported).view(np.uint8)[...] = content
    foreign = [adopt(content.copy().view(bool)) for adopt in (xp.asarray, xp.from_dlpack)]
    for m in (*foreign, exported):
        got = eval(expression, {"module": xp, "x": xp.arange(256), "m": m})
        assert got.tolist() == expected.tolist()


def test_a_refused_update_leaves_bools_valid():
    m = xp.asarray([True, False])
    with pytest.raises(TypeError):
        m += xp.asarray([5, 7], dtype=xp.int8)
    assert m.tobytes() == b"\1\0"


@isolated
def test_a_mask_may_change_while_it_is_used():
    content = np.zeros(LARGE, np.uint8)
    mask, x = xp.asarray(content.view(bool)), xp.ones(LARGE, dtype=xp.int8)
    with meanwhile(lambda: np.bitwise_xor(content, 0xFE, out=content)):
        for _ in for_seconds(0.5):
            assert xp.all(x[mask] == 1)
            for flags in (mask, xp.asarray(content)):
                assert xp.all(xp.nonzero(flags)[0] < LARGE)
            x[mask] = 1
            mask |= False


@isolated
def test_a_mask_may_be_exported_while_it_is_used():
    x = xp.ones(16 * LARGE, dtype=xp.int8)
    with ThreadPoolExecutor(1) as pool:
        for number in range(16):
            mask = xp.full(x.shape, number % 2 == 0)
            selected = pool.submit(operator.getitem, x, mask)
            time.sleep(0.0005 * number)
            theirs = np.asarray(mask)
            theirs[...] = number % 2
            assert xp.all(selected.result() == 1)


@isolated
def test_positions_may_change_while_they_are_used():
    x, theirs = xp.ones(4), np.zeros(LARGE, np.int64)
    positions = xp.asarray(theirs)

    def flip():
        theirs[0] ^= 1 << 44
        time.sleep(0.0002)

    with meanwhile(flip):
        for gather in (operator.getitem, xp.take, *map(xp.compile, (operator.getitem, xp.take))):
            for _ in for_seconds(0.25):
                with contextlib.suppress(IndexError):
                    assert gather(x, positions)[0] == 1


@isolated
def test_an_impossible_allocation_is_an_exception():
    huge = 1 << 55
    x, wide = xp.ones(2), xp.broadcast_to(xp.ones(1), (huge,))
    column = xp.broadcast_to(x[:1, None], (1 << 28, 1))
    attempts = [
        lambda: xp.zeros(huge),
        lambda: xp.zeros((huge, huge)),
        lambda: xp.ones(huge),
        lambda: xp.arange(huge),
        lambda: xp.eye(1 << 28),
        lambda: xp.asarray(range(huge)),
        lambda: xp.tile(x, (huge,)),
        lambda: xp.repeat(x, huge),
        lambda: xp.concat([wide, wide]),
        lambda: xp.sort(wide),
        lambda: xp.cumulative_sum(wide),
        lambda: xp.fft.fft(x, n=huge),
        lambda: wide + wide[::-1].copy(),
        lambda: wide.tolist(),
        lambda: wide.tobytes(),
        lambda: column @ column.T,
        lambda: x[xp.broadcast_to(xp.asarray(0), (huge,))],
        lambda: xp.from_dlpack(wide, copy=True),
        lambda: xp.compile(lambda x: xp.tile(x, (huge,)))(x),
    ]
    for attempt in attempts:
        with pytest.raises((MemoryError, ValueError)):
            attempt()
    assert (x + x).tolist() == [2, 2]


@isolated
def test_a_list_that_holds_itself_is_an_exception():
    first, last = [], [0]
    first.append(first)
    last.append(last)
    for endless in (first, last):
        with pytest.raises((ValueError, RecursionError)):
            xp.asarray(endless)


if __name__ == "__main__":
    ISOLATED[sys.argv[1]](**eval(sys.argv[2]))
