"""The kinds by name: the way back from the shape and children of a key to the node."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

from typestore.engine.storage import Shape
from typestore.engine.transaction import Transaction
from typestore.errors import InvalidTypeError

_CLASSES: dict[str, Any] = {}
# The module that defines a kind of this package which is not loaded from the start.
_MODULES: dict[str, str] = {}


def register(name: str, kind: type) -> None:
    """The class has a method `_rebuild(context, shape, children, transaction)`.

    That goes through the kind's ordinary checks. It returns None if no node can have such a
    shape, or so many children.
    """
    old = _CLASSES.setdefault(name, kind)
    # A notebook's cell that runs again defines its class again.
    if (old.__module__, old.__qualname__) != (kind.__module__, kind.__qualname__):
        raise InvalidTypeError(
            f"the kind {name!r} is taken by {old.__module__}.{old.__qualname__}; "
            f"give {kind.__qualname__} another kind="
        )
    _CLASSES[name] = kind


def superseded(kinds: Iterable[Any]) -> list[Any]:
    """Those of these users' classes that have been defined again since."""
    return [kind for kind in kinds if _CLASSES.get(kind._kind, kind) is not kind]


def register_module(name: str, module: str) -> None:
    _MODULES[name] = module


def is_defined(name: str) -> bool:
    return name in _CLASSES or name in _MODULES


def class_of(name: str) -> Any:
    if module := _MODULES.get(name):
        # Another thread may have registered the class, and still be running the rest of its module.
        import_module(module)
        _MODULES.pop(name, None)
    if name not in _CLASSES:
        raise InvalidTypeError(f"no class of the kind {name!r:.80} has been defined")
    return _CLASSES[name]


def rebuild(
    context: Any, shape: Shape, children: Sequence[Any], transaction: Transaction | None = None
) -> Any:
    """The node of this context with this key, made if it is new."""
    return rebuild_as(class_of(shape[0]), context, shape, children, transaction)


def rebuild_as(
    kind: Any, context: Any, shape: Shape, children: Sequence[Any], transaction: Transaction | None
) -> Any:
    """As `rebuild`, with the class given. It need not be the latest that has its name."""
    node = kind._rebuild(context, shape, children, transaction)
    if node is None:
        raise InvalidTypeError(
            f"no type has the shape {ascii(shape)[:80]} and {len(children)} children"
        )
    return node
