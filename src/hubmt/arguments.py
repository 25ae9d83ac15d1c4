"""Hold the arguments of a public function to its type annotations, so that a slip raises `HubmtError`."""

import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import wraps
from inspect import Signature, signature
from numbers import Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

from hubmt.messages import ArgumentError, FileError, system_fault

Function = TypeVar("Function", bound=Callable[..., Any])
Count = Annotated[int, 1]  # The least that it may be.
Natural = Annotated[int, 0]
NAMES = {
    str: "a text",
    os.PathLike: "a path",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    NoneType: "None",
    Mapping: "a dict",
}


def checked(function: Function) -> Function:
    """Wrap a function. It gets a list for any iterable, and Python's own numbers for NumPy's."""
    declared = signature(function)

    @wraps(function, updated=())
    def call(*args: Any, **keywords: Any) -> Any:
        try:
            bound = declared.bind(*args, **keywords)
        except TypeError as error:
            raise ArgumentError(wrong_call(declared, keywords, error)) from None
        for name, value in bound.arguments.items():
            parameter = declared.parameters[name]
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                bound.arguments[name] = argument(name, value, parameter.annotation)
        try:
            return function(*bound.args, **bound.kwargs)
        except OSError as error:
            raise FileError(system_fault(error)) from error

    return cast(Function, call)


def wrong_call(declared: Signature, keywords: Iterable[str], error: TypeError) -> str:
    known = declared.parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
    if not takes_any and (unknown := [name for name in keywords if name not in known]):
        close = get_close_matches(unknown[0], known, n=1)
        advice = f"Did you mean {close[0]}?" if close else "See the reference."
        return f"no argument is named {unknown[0]!r}. {advice}"
    return f"{error}. See the reference."


def argument(name: str, value: Any, kind: Any) -> Any:
    value = list(value) if isinstance(value, Iterator) else value
    try:
        return converted(value, kind)
    except TypeError:
        shown = " ".join(reprlib.repr(value).split())
        raise ArgumentError(f"{name} is {shown} ({type(value).__name__}). Give {described(kind)}.") from None


def converted(value: Any, kind: Any) -> Any:
    """Return the value as that kind, or raise TypeError."""
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin in (Any, Signature.empty):
        return value
    if origin in (Union, UnionType):
        for choice in inner:
            with suppress(TypeError):
                return converted(value, choice)
    elif origin in (Sequence, Iterable):
        # A table would pass for a list of its columns' names.
        if not (isinstance(value, str | bytes | Mapping) or hasattr(value, "columns")):
            return [converted(one, inner[0]) for one in value]
    elif origin is Literal:
        if isinstance(value, str) and value in inner:
            return value
    elif origin in (bool, int, float, Annotated):
        number = value.item() if getattr(value, "shape", None) == () else value
        if isinstance(number, Real) and is_number_of(number, kind):
            return (inner[0] if inner else kind)(number)
    elif isinstance(value, origin):
        for key in value if origin is Mapping else ():
            converted(key, inner[0])
            converted(value[key], inner[1])
        return value
    raise TypeError


def is_number_of(number: Any, kind: Any) -> bool:
    if kind is bool:
        return number in (0, 1)
    is_whole = number % 1 == 0 and all(number >= least for least in get_args(kind)[1:])
    return not isinstance(number, bool) and (kind is float or is_whole)


def described(kind: Any) -> str:
    origin, inner = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType, Literal):
        return " or ".join(dict.fromkeys(map(repr if origin is Literal else described, inner)))
    if origin in (Sequence, Iterable):
        return "a list" if inner[0] is Any else f"a list (each item {described(inner[0])})"
    if origin is Mapping and inner[1] is not Any:
        return f"a dict (each value {described(inner[1])})"
    if origin is Annotated:
        return f"a whole number of {inner[1]} or more"
    return NAMES.get(origin) or f"a {origin.__name__}"
