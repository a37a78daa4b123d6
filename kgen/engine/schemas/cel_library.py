"""The CEL environment: the standard extensions that Kubernetes enables, and its quantity, list and regex functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_lists, ext_optional, ext_strings

from kgen.core.quantity import Quantity
from kgen.engine.schemas.keywords import go_pattern

_BOOL, _INT, _STRING, _DYN = cel.Type.BOOL, cel.Type.INT, cel.Type.STRING, cel.Type.DYN
_LIST = cel.Type.List(_DYN)
_QUANTITY = cel.Type.Map(_STRING, _DYN)  # {"nanos": digits}, so that equal amounts are equal values


def _quantity(nanos: int) -> dict[str, str]:
    return {"nanos": str(nanos)}


def _nanos(quantity: dict[str, str]) -> int:
    return int(quantity["nanos"])


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)


def _find_all(text: str, pattern: str) -> list[str]:
    return [match.group().decode() for match in go_pattern(pattern).finditer(text.encode())]


def _function(name: str, parameters: list[Any], returns: Any, body: Callable[..., Any], *, method: bool = True) -> Any:
    return cel.FunctionDecl(name, [cel.Overload(f"kubernetes_{name}", returns, parameters, method, body)])


_FUNCTIONS = [
    _function("isQuantity", [_STRING], _BOOL, lambda text: Quantity.maybe(text) is not None, method=False),
    _function("quantity", [_STRING], _QUANTITY, lambda text: _quantity(Quantity.parse(text).nanos), method=False),
    _function("asApproximateFloat", [_QUANTITY], cel.Type.DOUBLE, lambda a: float(Quantity(_nanos(a)))),
    _function("isGreaterThan", [_QUANTITY] * 2, _BOOL, lambda a, b: _nanos(a) > _nanos(b)),
    _function("isLessThan", [_QUANTITY] * 2, _BOOL, lambda a, b: _nanos(a) < _nanos(b)),
    _function("compareTo", [_QUANTITY] * 2, _INT, lambda a, b: _sign(_nanos(a) - _nanos(b))),
    _function("add", [_QUANTITY] * 2, _QUANTITY, lambda a, b: _quantity(_nanos(a) + _nanos(b))),
    _function("sub", [_QUANTITY] * 2, _QUANTITY, lambda a, b: _quantity(_nanos(a) - _nanos(b))),
    _function("isSorted", [_LIST], _BOOL, lambda items: items == sorted(items)),
    _function("sum", [_LIST], _DYN, sum),
    _function("min", [_LIST], _DYN, min),
    _function("max", [_LIST], _DYN, max),
    _function("find", [_STRING] * 2, _STRING, lambda text, pattern: next(iter(_find_all(text, pattern)), "")),
    _function("findAll", [_STRING] * 2, cel.Type.List(_STRING), _find_all),
    _function("sets.contains", [_LIST] * 2, _BOOL, lambda a, b: all(item in a for item in b), method=False),
    _function("sets.intersects", [_LIST] * 2, _BOOL, lambda a, b: any(item in a for item in b), method=False),
]

ENVIRONMENT = cel.NewEnv(
    variables={"self": _DYN},
    extensions=[ext_strings.ExtStrings(), ext_optional.ExtOptional(), ext_lists.ExtLists(), ext_bindings.ExtBindings()],
    functions=_FUNCTIONS,
)
