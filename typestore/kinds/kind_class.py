"""Turns the body of a user's class into a kind: its fields, its name, and what it may not have."""

from __future__ import annotations

import re
import sys
from functools import partial
from typing import Any

from typestore.engine.registry import register
from typestore.errors import InvalidTypeError
from typestore.kinds.lookup import Lookup, Parameters, finish_call
from typestore.kinds.slots import field, prepare_class, speed_up
from typestore.kinds.values import Checker
from typestore.types.types import Type

_CLASS_VARIABLE = re.compile(r"(\w+\.)?ClassVar\b")
_FORBIDDEN = {
    **dict.fromkeys(("__eq__", "__hash__"), "a type is equal only to itself"),
    **dict.fromkeys(("__init__", "__new__", "__post_init__"), "check the fields in verify()"),
}
_RESERVED = ("ctx", "body", "state", "mutate", "set_body", "mark_opaque")


class KindClass(Lookup):
    """The class of `Parametric`, `Identified` and their subclasses."""

    _kind: str | None
    _parameters: Parameters
    # What a message calls each field.
    _places: tuple[str, ...]

    def __new__(
        mcs,
        name: str,
        bases: tuple[type, ...],
        namespace: dict[str, Any],
        *,
        kind: str | None = None,
        added: tuple[str, ...] = (),
        **options: Any,
    ) -> KindClass:
        # With no instance dict, nothing can be assigned to a type.
        made = super().__new__(mcs, name, bases, {"__slots__": (), **namespace}, **options)
        is_ours = made.__module__ == "typestore.kinds"
        if not is_ours:
            _refuse_overrides(made)
        made._kind = kind
        made._take_fields([] if is_ours else _annotated(made), added)
        prepare_class(made)
        for base in made.__mro__:
            if not base.__module__.startswith(("typestore", "builtins", "typing")) or base is made:
                for attribute in vars(base):
                    _refuse_forbidden(made, attribute)
        if kind is not None:
            _check_kind(made, kind)
            register(kind, made)
        return made

    def __init__(cls, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments)

    def __setattr__(cls, name: str, value: object) -> None:
        _refuse_forbidden(cls, name)
        super().__setattr__(name, value)

    def _take_fields(cls, own: list[str], added: tuple[str, ...]) -> None:
        bases = [base for base in cls.__mro__[:0:-1] if isinstance(base, KindClass)]
        inherited = [name for base in bases for name in base._parameters.fields]
        defaults = {name: it for base in bases for name, it in base._parameters.defaults.items()}
        ours = [base for base in bases if base.__module__ == "typestore.kinds"]
        for name in own:
            is_taken = any(hasattr(base, name) for base in ours)
            if name[0] == "_" or name in _RESERVED or is_taken:
                raise TypeError(
                    f"{cls.__name__} cannot have a field called {name!r}: every type has an "
                    "attribute of that name, or it starts with an underscore; rename the field"
                )
        names = tuple(dict.fromkeys([*inherited, *own]))
        for position, name in enumerate(names):
            _refuse_hiding(cls, name, name in own)
            if name in vars(cls):
                defaults[name] = vars(cls)[name]
            if name not in defaults and position and names[position - 1] in defaults:
                raise TypeError(
                    f"the field {name!r} of {cls.__name__} has no default, but follows one "
                    "that has; move it up, or give it a default"
                )
            setattr(cls, name, field(position))
        for base in bases:
            for position, name in enumerate(base._parameters.fields):
                if names[position] != name:  # For `super()`, which reads the base's descriptor.
                    setattr(base, name, property(partial(_read_by_name, name)))
        cls._places = tuple([f"the field {name!r} of {cls.__name__}" for name in names])
        _check_added(cls, added, defaults)
        added = (*[name for base in bases for name in base._parameters.added], *added)
        added = tuple([name for name in names if name in added])
        # Their defaults are compared with stored values, so they take the same plain form.
        key = Checker(None).check_key(
            (None, *[defaults[it] if it in added else 0 for it in names]), cls
        )
        defaults.update({name: key[1 + names.index(name)] for name in added})
        cls._parameters = Parameters(cls.__name__, names, defaults, cls._kind is None, added)
        if "__match_args__" not in vars(cls):
            cls.__match_args__ = names  # type: ignore[misc]


speed_up(KindClass, finish_call)


def _annotated(made: type) -> list[str]:
    """The names of the fields. Their annotations are never evaluated."""
    if sys.version_info >= (3, 14):
        import annotationlib

        annotations = annotationlib.get_annotations(made, format=annotationlib.Format.FORWARDREF)
    else:
        annotations = vars(made).get("__annotations__", {})
    return [name for name, it in annotations.items() if not _CLASS_VARIABLE.match(str(it))]


def _read_by_name(name: str, node: Any) -> object:
    """For a field that has another position in some subclass."""
    return node._values[type(node)._parameters.fields.index(name)]


def _refuse_hiding(made: type, name: str, is_annotated: bool) -> None:
    """A field always reads as its part of the key. The class itself may only give it a default."""
    for base in (made,) if is_annotated else made.__mro__:
        if base is not made and isinstance(base, KindClass) and name in base._parameters.fields:
            return
        if name in vars(base):
            found = vars(base)[name]
            if base is made and not hasattr(found, "__get__"):
                return
            if base is not made and getattr(found, "__isabstractmethod__", False):
                continue
            raise TypeError(
                f"{base.__name__}.{name} would hide the field {name!r} of {made.__name__}; "
                "rename one of them"
            )


def _refuse_forbidden(made: type, attribute: str) -> None:
    if attribute in _FORBIDDEN:
        raise TypeError(f"{made.__name__} cannot define {attribute}; {_FORBIDDEN[attribute]}")


def _refuse_overrides(made: type) -> None:
    """The layers above call a type's private methods, so a namesake would change their answers."""
    ours = [base for base in made.__mro__ if base.__module__.startswith("typestore.")]
    mixins = [base for base in made.__mro__ if not isinstance(base, KindClass) and base not in ours]
    taken = {name for base in ours if base is not made for name in vars(base) if name[0] == "_"}
    taken.update(dir(Type))
    for name in (name for base in (made, *mixins) for name in vars(base)):
        if name in taken and not name.startswith("__"):
            raise TypeError(
                f"{made.__name__} cannot define {name}: every type has an attribute of that "
                "name; rename it"
            )


def _check_added(made: type, added: object, defaults: dict[str, Any]) -> None:
    if not isinstance(added, tuple | list):
        raise TypeError(
            f"the added= of {made.__name__} must be a tuple of names, not {type(added).__name__}"
        )
    for name in added:
        if not isinstance(name, str) or name not in defaults:
            raise TypeError(
                f"the added= of {made.__name__} names {name!r}, which is not a field with a default"
            )


def _check_kind(made: type, kind: object) -> None:
    if type(kind) is not str:
        raise TypeError(f"the kind= of {made.__name__} must be a str, not {type(kind).__name__}")
    if "." not in kind or not kind.isprintable() or " " in kind:
        raise InvalidTypeError(
            f"the kind= of {made.__name__} must have a dot and no spaces, "
            f"as 'demo.slice' does, and cannot be {kind[:80]!r}"
        )
