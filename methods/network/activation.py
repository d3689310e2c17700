"""float32 tanh and exp without branches or library calls, so that a loop around them vectorises.

Both take a scalar or Lanes, and give a finite number whatever they are given. The coefficients are near-minimax fits.
"""

from typing import Any

from ...kernel import kernel
from .lanes import floor, multiply_add, power_of_two, where_greater


@kernel
def _clamp(x: Any, limit: float) -> Any:
    """x within ±limit. NaN gives −limit."""
    x = where_greater(x, -limit, x, -limit)
    return where_greater(limit, x, x, limit)


@kernel
def tanh(x: Any) -> Any:
    """Within 2.1e-6 of tanh, and never beyond ±1."""
    x = _clamp(x, 6.8)
    square = x * x
    above = multiply_add(square, 4.04092908e-06, 0.00230013931)
    above = multiply_add(square, above, 0.12327972)
    above = multiply_add(square, above, 0.999996523)
    below = multiply_add(square, 0.000144881737, 0.0211796952)
    below = multiply_add(square, below, 0.456600859)
    below = multiply_add(square, below, 1.0)
    return x * above / below


@kernel
def exp(x: Any) -> Any:
    """Within a relative 5e-7 of exp. x is held to ±60, which keeps products of the result clear of slow denormals."""
    x = _clamp(x, 60.0)
    exponent = floor(multiply_add(x, 1.44269504, 0.5))
    # x − exponent · ln 2, with ln 2 in two parts so that the first product is exact
    rest = multiply_add(exponent, 2.12194440e-4, multiply_add(exponent, -0.693359375, x))
    series = multiply_add(rest, 0.00826154681, 0.0418989317)
    series = multiply_add(rest, series, 0.166681158)
    series = multiply_add(rest, series, 0.499991396)
    series = multiply_add(rest, series, 0.999999531)
    return multiply_add(rest, series, 1.0) * power_of_two(exponent)
