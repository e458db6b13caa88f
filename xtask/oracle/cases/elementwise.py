"""Cases of the element-wise operations."""

from collections.abc import Callable
from typing import Any

import differences as ours
import numpy as np
from case import Case, Near, covers, require
from draw import Draw
from dtypes import (
    ALL,
    BITS,
    BOOL,
    COMPLEX,
    FLOAT,
    INEXACT,
    INTEGER,
    NUMBER,
    ORDERED,
    REAL,
    Arr,
    DType,
    eps,
    limits,
    name_of,
    native,
    real_of,
    wide,
    wider,
    work_of,
)
from scipy import special

Function = Callable[..., Any]

# Each row has the types, the ULPs allowed, and the functions. With 0 ULPs, bits must agree.
UNARY: list[tuple[list[DType], float, dict[str, Any]]] = [
    (BITS, 0, {"not": np.invert}),
    (NUMBER, 0, {"neg": np.negative}),
    (NUMBER, 2, {"sign": np.sign, "square": np.square}),
    (REAL, 0.5, {"relu": lambda x: np.maximum(x, 0)}),
    (FLOAT, 0, {"floor": np.floor, "ceil": np.ceil, "trunc": np.trunc, "round": ours.rounded}),
    (FLOAT, 0, {"round_ties_even": np.rint, "is_sign_negative": np.signbit}),
    (FLOAT, 0, {"signum": lambda x: np.where(np.isnan(x), x, np.copysign(1, x))}),
    (FLOAT, 0.5, {"fract": lambda x: x - np.trunc(x)}),
    (FLOAT, 2, {"rsqrt": lambda x: 1 / np.sqrt(x), "cbrt": np.cbrt, "exp2": np.exp2}),
    (FLOAT, 2, {"to_degrees": np.degrees, "to_radians": np.radians}),
    (FLOAT, 4, {"sigmoid": special.expit}),
    (FLOAT, 4, {"log_sigmoid": special.log_expit, "softplus": lambda x: np.logaddexp(0, x)}),
    (INEXACT, 0, {"is_nan": np.isnan, "is_infinite": np.isinf, "is_finite": np.isfinite}),
    (INEXACT, 0, {"conj": np.conj}),
    (INEXACT, 2, {"recip": np.reciprocal, "sqrt": np.sqrt, "exp": np.exp, "ln": np.log}),
    (INEXACT, 2, {"log2": np.log2, "log10": np.log10}),
    (INEXACT, 2, {"asin": np.arcsin, "acos": np.arccos, "atan": np.arctan}),
    (INEXACT, 4, {"asinh": np.arcsinh, "acosh": np.arccosh, "atanh": np.arctanh}),
    (INEXACT, 4, {"exp_m1": np.expm1, "ln_1p": ours.log1p}),
    (INEXACT, 4, {"sin": np.sin, "cos": np.cos, "tan": np.tan}),
    (INEXACT, 4, {"sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh}),
    (INEXACT, 4, {"exp_inplace": np.exp, "sqrt_inplace": np.sqrt, "sin_inplace": np.sin}),
]

BINARY: list[tuple[list[DType], float, dict[str, Any]]] = [
    (ALL, 0, {"equal": np.equal, "not_equal": np.not_equal}),
    (ORDERED, 0, {"less": np.less, "less_equal": np.less_equal}),
    (ORDERED, 0, {"greater": np.greater, "greater_equal": np.greater_equal}),
    (ORDERED, 0.5, {"maximum": np.maximum, "minimum": np.minimum, "maximum_inplace": np.maximum}),
    (BITS, 0, {"try_bitand": np.bitwise_and, "try_bitor": np.bitwise_or}),
    (BITS, 0, {"try_bitxor": np.bitwise_xor}),
    (INTEGER, 0, {"try_shl": np.left_shift, "try_shr": np.right_shift}),
    (REAL, 0, {"try_rem": lambda a, b: np.fmod(a, ours.divisor(a, b))}),
    (REAL, 0.5, {"floor_mod": lambda a, b: np.mod(a, ours.divisor(a, b))}),
    (REAL, 2, {"floor_div": lambda a, b: np.floor_divide(a, ours.divisor(a, b))}),
    (FLOAT, 0, {"copysign": np.copysign}),
    (NUMBER, 1, {"rsub": lambda a, b: b - a}),
    (INEXACT, 3, {"rdiv": lambda a, b: b / a}),
    (FLOAT, 0.5, {"fmax": np.fmax, "fmin": np.fmin}),
    (FLOAT, 2, {"hypot": np.hypot, "atan2": np.arctan2}),
]


def result(function: Function, ulps: float, *arrays: Arr) -> object:
    """Returns `function` of integers in their own type, and of floats in a wider one."""
    dtype = arrays[0].dtype
    if dtype in BITS:
        return np.asarray(function(*arrays))
    value = np.asarray(function(*map(wider, arrays)))
    if value.dtype == BOOL:
        return value
    return Near(value, dtype, ulps) if ulps else value.astype(dtype)


def operands(draw: Draw, name: str, kinds: str = "any") -> tuple[Arr, Arr, Callable[[], Arr]]:
    """Returns two arrays, and a function that gives the second as the operation must take it."""
    a, b = draw.pair(kinds)
    if b.dtype in INTEGER and draw.chance(0.8):
        b = np.where(b == 0, 3, b).astype(b.dtype)
    in_place = name.endswith(("assign", "inplace"))
    return a, b, lambda: ours.fitted(b, a.shape) if in_place else b


def register(dtypes: list[DType], ulps: float, functions: dict[str, Function], pair: bool) -> None:
    @covers(dtypes, " ".join(functions))
    def make(draw: Draw, name: str) -> Case:
        if pair:
            a, b, second = operands(draw, name)
            return Case([a, b], [], lambda: result(functions[name], ulps, a, second()))
        a = draw.array()
        return Case([a], [], lambda: result(functions[name], ulps, a))


for rows in (UNARY, BINARY):
    for row in rows:
        register(*row, pair=rows is BINARY)


@covers(NUMBER, "try_add try_sub try_mul try_div try_add_assign try_sub_assign try_mul_assign")
def arithmetic(draw: Draw, name: str) -> Case:
    a, b, second = operands(draw, name)
    divide = ours.quotient if a.dtype in INTEGER else np.divide
    functions: dict[str, Function] = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
    function = functions.get(name[4:7], divide)
    if a.dtype in COMPLEX:
        return Case([a, b], [], lambda: result(function, 3, a, second()))
    return Case([a, b], [], lambda: np.asarray(function(a, second())))


@covers(ALL, "promoted_add promoted_less")
def promoted(draw: Draw, name: str) -> Case:
    a = draw.array(large=False)
    b = draw.values(draw.partner(a.shape), dtype=draw.choice(ALL))

    def expect() -> object:
        dtype = ours.promoted(a.dtype, b.dtype)
        x, y = (native(each).astype(dtype) for each in (a, b))
        require(dtype != BOOL if name == "promoted_add" else dtype not in COMPLEX)
        return np.asarray(x + y if name == "promoted_add" else ours.less(a, b))

    def compare() -> object:
        require(a.dtype not in COMPLEX and b.dtype not in COMPLEX)
        return np.asarray(ours.less(a, b))

    return Case([a, b], [], expect, expect_of_tensor=compare if name == "promoted_less" else None)


@covers(ALL, "cast")
def cast(draw: Draw, name: str) -> Case:
    a, dtype = draw.array(), draw.choice(ALL)
    return Case([a], [name_of(dtype)], lambda: ours.cast(a, dtype))


@covers(ALL, "abs")
@covers(INEXACT, "arg")
def polar(draw: Draw, name: str) -> Case:
    a = draw.array()
    if a.dtype not in COMPLEX and name == "abs":
        return Case([a], [], lambda: np.abs(a))
    function = np.abs if name == "abs" else np.angle
    return Case([a], [], lambda: Near(function(wider(a)), real_of(a.dtype), 2))


@covers(INTEGER, "count_ones")
def count_ones(draw: Draw, name: str) -> Case:
    a = draw.array()
    return Case([a], [], lambda: np.bitwise_count(a.astype(f"u{a.itemsize}")).astype("u4"))


@covers(FLOAT, "erf erfc gamma ln_gamma gelu swish")
def special_function(draw: Draw, name: str) -> Case:
    a = draw.array("nan")
    x = wide(a)
    # SciPy has these in 64 bits only, and its error grows with the slope of their logarithms.
    loss = eps(x.dtype) * (8 + 2 * x * x)
    value, slack = {
        "erf": (special.erf(x), 0),
        "erfc": (special.erfc(x), loss * special.erfc(x) + 1e-300),
        "gamma": (special.gamma(x), loss * abs(special.gamma(x))),
        "ln_gamma": (special.gammaln(x), loss),
        "gelu": (x * special.ndtr(x), loss * abs(x * special.ndtr(x)) + 1e-300),
        "swish": (x * special.expit(x), 0),
    }[name]
    return Case([a], [], lambda: Near(value, a.dtype, 4, slack))


@covers(FLOAT, "logaddexp")
def logaddexp(draw: Draw, name: str) -> Case:
    a, b = draw.pair()
    slack = 2 * eps(work_of(a.dtype))
    return Case([a, b], [], lambda: Near(np.logaddexp(wider(a), wider(b)), a.dtype, 4, slack))


@covers(INEXACT, "powf")
def powf(draw: Draw, name: str) -> Case:
    a, b = draw.pair()

    def expect() -> Near:
        value = np.power(wider(a), wider(b))
        if a.dtype in FLOAT:
            return Near(value, a.dtype, 2)
        # A complex power goes through a logarithm in 64 bits.
        loss = np.nan_to_num(abs(wide(b) * np.log(wide(a))), posinf=0)
        return Near(value, a.dtype, 4, 4 * eps(wide(a).dtype) * loss * abs(value))

    return Case([a, b], [], expect)


@covers(NUMBER, "pow")
@covers(INEXACT, "powi")
def whole_power(draw: Draw, name: str) -> Case:
    a, n = draw.array("infinite"), draw.randint(0 if name == "pow" else -5, 7)
    return Case([a], [n], lambda: result(lambda x: np.power(x, n), 1 + 2 * abs(n), a))


@covers(ORDERED, "clamp")
def clamp(draw: Draw, name: str) -> Case:
    a, low, high = draw.array(), draw.values(()), draw.values(())
    return Case([a, low, high], [], lambda: result(np.clip, 0.5, a, low, high))


@covers(FLOAT, "nan_to_num")
def nan_to_num(draw: Draw, name: str) -> Case:
    a, nan, most = draw.array(), draw.values((), "finite"), limits(draw.dtype)[2]
    value = np.nan_to_num(wide(a), nan=float(nan), posinf=most, neginf=-most)
    return Case([a, nan], [], lambda: np.asarray(value).astype(a.dtype))


@covers(ALL, "isclose allclose")
def close(draw: Draw, name: str) -> Case:
    (a, b), rtol, atol = draw.pair("infinite"), draw.random(), draw.choice([0, draw.random()])
    if a.dtype in INTEGER:
        a, b = a.astype(np.int16).astype(a.dtype) // 2, b.astype(np.int16).astype(b.dtype) // 2
    function = np.isclose if name == "isclose" else np.allclose

    def expect() -> object:
        try:
            return np.asarray(function(wide(a), wide(b), rtol, atol))
        except ValueError:
            return ours.misfit(name)

    return Case([a, b], [rtol, atol], expect)


@covers(FLOAT, "interp")
def interp(draw: Draw, name: str) -> Case:
    x, known = draw.array("infinite"), np.unique(wide(draw.values((draw.length(30),), "finite")))
    values = draw.values(draw.spoil(known.shape), "finite")
    slack = 4 * eps(work_of(x.dtype)) * abs(wide(values)).max(initial=0)

    def expect() -> Near:
        require(known.size > 0)
        value = np.interp(wide(x), known, wide(values))
        return Near(np.where(np.isnan(x), np.nan, value), x.dtype, 1, slack)

    return Case([x, known.astype(x.dtype), values], [], expect)
