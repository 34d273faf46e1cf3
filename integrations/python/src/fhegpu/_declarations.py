"""Copies a plugin's DECLARATIONS into its fhegpu_plugin.

The names and the values come from plugin.h through cffi, so a new declaration needs no code here.
"""

import difflib
import os
from collections.abc import Mapping

from fhegpu._native import CData, InvalidArgument, ffi, to_c_text

# The C type of each member that a plugin may declare.
TYPES = {
    name: field.type
    for name, field in ffi.typeof("fhegpu_plugin").fields
    if field.type.kind != "function" and name != "version"
}


def _short_names(enumerators: Mapping[str, int]) -> dict[str, int]:
    """Drops the words that all of an enum's names share: FHEGPU_DIGITS_ROUNDED_UP is rounded-up."""
    names = [name.lower().split("_") for name in enumerators]
    first = len(os.path.commonprefix(names))
    last = len(os.path.commonprefix([name[::-1] for name in names]))
    short = ["-".join(name[first : len(name) - last]) for name in names]
    return dict(zip(short, enumerators.values(), strict=True))


def _to_c(name: str, value: object) -> object:
    c_type = TYPES[name]
    if c_type.kind == "enum":
        choices = _short_names({name: number for number, name in sorted(c_type.elements.items())})
        # A diff may advise an enumerator by its full name.
        if (number := {**choices, **c_type.relements}.get(str(value))) is not None:
            return number
        expected = "one of " + ", ".join(map(repr, choices))
    elif c_type.kind == "pointer":
        if isinstance(value, str):
            return to_c_text(value)
        expected = "a string"
    else:
        try:
            return ffi.new(f"{c_type.cname}*", value)[0] if value is not None else 0
        except (TypeError, OverflowError):
            expected = "a number" if c_type.cname == "double" else "a bool or a whole number from 0"
    raise InvalidArgument(f"DECLARATIONS[{name!r}] is {value!r}, but must be {expected}")


def declare(plugin: CData, declarations: object) -> list[object]:
    """Sets the members, and returns their values, which own the strings among them."""
    if not isinstance(declarations, Mapping):
        raise InvalidArgument("DECLARATIONS must be a dict")
    values = []
    for name, value in declarations.items():
        if name not in TYPES:
            close = difflib.get_close_matches(str(name), TYPES, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"use {', '.join(TYPES)}"
            raise InvalidArgument(f"DECLARATIONS has the unknown key {name!r}; {hint}")
        values.append(_to_c(name, value))
        setattr(plugin, name, values[-1])
    return values
