"""The fields of debug nodes: how they are stored, and what a constructor accepts.

Kinds and fields have the names that LLVM's language reference gives them. A reader keeps any
field that it meets, so the tables here bind only the constructors.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from typestore.debuginfo.keywords import KEYWORDS
from typestore.debuginfo.rules import RANGES, check_keywords, check_node
from typestore.engine.storage import Shape, shape_of
from typestore.errors import InvalidTypeError
from typestore.support.arguments import as_integer, as_name, check_range
from typestore.types.node import Node

TUPLE = "tuple"
COMPOSITE = "DICompositeType"

# For each kind: the fields that LLVM requires, and the others.
KINDS = {
    "DIFile": ("filename directory", "checksumkind checksum source"),
    "DICompileUnit": (
        "language file",
        "producer isOptimized runtimeVersion emissionKind enums retainedTypes nameTableKind",
    ),
    "DINamespace": ("scope", "name exportSymbols"),
    "DIBasicType": ("", "tag name size dataSize align encoding flags"),
    "DIDerivedType": (
        "tag baseType",
        "name file line scope size align offset flags extraData dwarfAddressSpace annotations",
    ),
    COMPOSITE: (
        "tag",
        "name file line scope baseType size align offset flags elements runtimeLang "
        "vtableHolder templateParams identifier discriminator annotations",
    ),
    "DISubroutineType": ("types", "flags cc"),
    "DISubprogram": (
        "",
        "name linkageName scope file line type scopeLine containingType virtualIndex flags "
        "spFlags unit templateParams declaration thrownTypes annotations",
    ),
    "DIEnumerator": ("name value", "isUnsigned"),
    "DISubrange": ("", "count lowerBound upperBound stride"),
    "DITemplateTypeParameter": ("type", "name defaulted"),
    "DITemplateValueParameter": ("value", "tag name type defaulted"),
}
_MAY_BE_NULL = ("scope", "baseType", "types", "type")

_FORMS = {
    "text": "name linkageName filename directory checksum source producer identifier",
    "word": " ".join(KEYWORDS),
    "bool": "isOptimized exportSymbols isUnsigned defaulted",
    "number": " ".join([*RANGES, "value"]),
    "list": "elements types enums retainedTypes templateParams thrownTypes annotations",
}
_FORM_OF = {name: form for form, names in _FORMS.items() for name in names.split()}
_WORD_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ |.+-")


class Word(str):
    """A value that is written as it is, with no quotes: `DW_TAG_member`, `i64 3`, flags."""

    __slots__ = ()


_KNOWN_NAMES = {*KINDS, *" ".join([" ".join(it) for it in KINDS.values()]).split()}
_ORDERS: dict[tuple[str, ...], list[str]] = {}
_MOST_NAMES_KEPT, _MOST_ORDERS_KEPT = 32, 4096
_CLASS_OF_FORM = {"text": str, "word": str, "int": int, "bool": bool, "null": int, "node": int}


def pack(kind: str, fields: Mapping[str, object]) -> tuple[Shape, tuple[Any, ...]]:
    """A shape, with a name, a form and a value for each field, and the nodes among the values.

    Fields are sorted, shorter names first, which also keeps a tuple's numbered items in order.
    """
    shape: list[object] = ["debug", kind]
    children = []
    for name in _in_order(tuple(fields)):
        value = fields[name]
        if isinstance(value, Node):
            children.append(value)
            shape += (name, "node", 0)
        elif isinstance(value, str):
            shape += (name, "word" if isinstance(value, Word) else "text", str(value))
        elif value is None:
            shape += (name, "null", 0)
        else:
            shape += (name, "bool" if isinstance(value, bool) else "int", value)
    return tuple(shape), tuple(children)


def unpack(shape: Shape, children: Sequence[Node]) -> dict[str, Any]:
    nodes = iter(children)
    fields: dict[str, Any] = {}
    for at in range(2, len(shape), 3):
        name, form, value = shape[at], shape[at + 1], shape[at + 2]
        if form == "node":
            value = next(nodes)
        fields[name] = Word(value) if form == "word" else None if form == "null" else value
    return fields


def check_shape(shape: Shape, child_count: int) -> None:
    """Raises unless the shape is one that `pack` makes, with nothing in it that poses as IR."""
    names, forms, values = shape[2::3], shape[3::3], shape[4::3]
    is_sound = (
        len(shape) % 3 == 2
        and shape[0] == "debug"
        and _are_names(shape[1], names)
        and forms.count("node") == child_count
    )
    for at in range(len(values)):
        form, value = forms[at], values[at]
        is_sound = is_sound and type(value) is _CLASS_OF_FORM.get(form)
        if is_sound and form == "text":
            as_name(value)
        elif is_sound and form == "word" and not (value and _WORD_CHARACTERS.issuperset(value)):
            raise InvalidTypeError(f"{value[:80]!a} is not a keyword, such as 'DW_TAG_member'")
    if not is_sound:
        raise InvalidTypeError(f"no debug node has the shape {ascii(shape)[:80]}")


def _in_order(names: tuple[str, ...]) -> list[str]:
    """A large module has a few hundred different sets of fields, so each is sorted once."""
    found = _ORDERS.get(names)
    if found is None:
        found = sorted(sorted(names), key=len)
        if len(names) <= _MOST_NAMES_KEPT and len(_ORDERS) < _MOST_ORDERS_KEPT:
            _ORDERS[names] = found
    return found


def _are_names(kind: object, names: tuple[object, ...]) -> bool:
    for name in (kind, *names):
        if not (type(name) is str and name in _KNOWN_NAMES) and not _is_identifier(name):
            return False
    return len(set(names)) == len(names)


def _is_identifier(name: object) -> bool:
    return type(name) is str and name.isascii() and name.replace("_", "a").isalnum()


def accept(
    kind: str, given: Mapping[str, object], make_tuple: Callable[[dict[str, object]], Node]
) -> dict[str, object]:
    """A constructor's arguments as the values of fields. None means that a field is left out."""
    if kind not in KINDS:
        raise InvalidTypeError(
            f"{kind!r:.80} is not a kind of debug node; use one of {', '.join(KINDS)}"
        )
    required, optional = (names.split() for names in KINDS[kind])
    fields: dict[str, object] = {name: None for name in required if name in _MAY_BE_NULL}
    for name, value in given.items():
        if name not in required and name not in optional:
            raise TypeError(
                f"a {kind} has no field {name!r}; it has {', '.join(required + optional)}"
            )
        if value is not None:
            fields[name] = _accept_one(kind, name, value, make_tuple)
    for name in required:
        if name not in fields:
            raise TypeError(f"a {kind} needs the field {name!r}")
    check_node(kind, fields)
    return fields


def _accept_one(
    kind: str, name: str, value: Any, make_tuple: Callable[[dict[str, object]], Node]
) -> object:
    what = f"the field {name!r} of a {kind}"
    form = _FORM_OF.get(name, "node")
    is_constant = name == "extraData" or (kind, name) == ("DITemplateValueParameter", "value")
    if is_constant and not isinstance(value, Node):
        form = "number"
    if form in ("text", "word"):
        if not isinstance(value, str):
            raise TypeError(f"{what} must be a str, not {type(value).__name__}")
        if form == "text":
            return as_name(value)
        check_keywords(name, value, what)
        return Word(value)
    if form == "bool":
        return bool(value)
    if form == "list":
        return make_tuple({str(at): _as_node(it, what) for at, it in enumerate(value)})
    if form == "node" or (is_constant and isinstance(value, Node)):
        return _as_node(value, what)
    number = as_integer(value, what)
    check_range(number, what, *RANGES.get(name, (-(2**63), 2**64 - 1)))
    return Word(f"i64 {number}") if is_constant else number


def _as_node(value: object, what: str) -> object:
    if value is None or (isinstance(value, Node) and shape_of(value)[0] == "debug"):
        return value
    raise TypeError(f"{what} takes debug nodes, not {type(value).__name__}")
