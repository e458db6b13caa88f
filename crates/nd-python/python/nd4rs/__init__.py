"""Arrays, gradients and models on nd4rs, as a namespace of the Python array API standard.

>>> import nd4rs as xp
>>> x = xp.reshape(xp.arange(6.0), (2, 3))
>>> x - x.mean(axis=0)
Array([[-1.5, -1.5, -1.5],
       [ 1.5,  1.5,  1.5]], dtype=float64)
"""

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from . import _methods
from . import distance as distance
from . import fft as fft
from . import linalg as linalg
from . import nn as nn
from . import random as random
from . import special as special
from ._creation import *
from ._dtypes import *
from ._editing import *
from ._elementwise import *
from ._errors import AxisError as AxisError
from ._files import *
from ._groups import *
from ._info import __array_namespace_info__ as __array_namespace_info__
from ._manipulation import *
from ._model import *
from ._native import Array as Array
from ._native import __version__ as __version__
from ._products import *
from ._series import *
from ._sets import *
from ._sorting import *
from ._statistics import *
from ._tables import *
from ._threads import *
from ._transforms import *

__array_api_version__ = "2025.12"
newaxis = None

# NumPy's names for what the standard has renamed.
absolute = abs
arccos = acos
arcsin = asin
arctan = atan
arctan2 = atan2
concatenate = concat
cross = linalg.cross
deg2rad = radians
mod = remainder
power = pow
rad2deg = degrees

_methods.attach()
