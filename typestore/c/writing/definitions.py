"""The text of one record, one enum or some constants."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from typestore.c.data_models import DataModel
from typestore.c.types import Member, aligned
from typestore.c.writing.bodies import Body, Slot
from typestore.c.writing.identifiers import Namespace
from typestore.types.types import Type

Constants = Sequence[tuple[str, int]]


class _Place(NamedTuple):
    """Where a record that is written out in place lies in the outermost one."""

    scope: Namespace
    path: str = ""
    offset: int = 0
    pack: int | None = None


class Definition:
    """`declare` spells a member, from its type (None for padding), its twin and its identifier."""

    def __init__(
        self, body: Body, name: str, declare: Callable[[Type | None, Member, str], str]
    ) -> None:
        self._declare, self._name = declare, name
        self.lines: list[str] = []
        self.offset_checks: list[str] = []
        self._write(body, name, "", _Place(_scope(body)), "")

    def _write(self, body: Body, head: str, tail: str, place: _Place, indent: str) -> None:
        twin, is_repacked = body.twin, body.twin.pack != place.pack
        if is_repacked:
            self.lines += ["#pragma pack(push)", f"#pragma pack({twin.pack or ''})"]
        self.lines.append(f"{indent}{head} {{")
        for slot, member in zip(body.slots, twin.members, strict=True):
            self._member(slot, member, place._replace(pack=twin.pack), f"{indent}    ")
        attributes = " __attribute__((packed))" * twin.packed + aligned(twin.align)
        self.lines.append(f"{indent}}}{attributes}{tail};")
        if is_repacked:
            self.lines.append("#pragma pack(pop)")

    def _member(self, slot: Slot, member: Member, place: _Place, indent: str) -> None:
        name, place = "", place._replace(offset=place.offset + slot.offset)
        if slot.name is not None:
            name = (place.scope.new if slot.is_made_up else place.scope.own)(slot.name)
        if isinstance(inner := slot.held, Body):
            keyword = "union" if inner.twin.union else "struct"
            if name:
                place = place._replace(scope=_scope(inner), path=f"{place.path}{name}.")
                self._write(inner, keyword, f" {name}{aligned(slot.align)}", place, indent)
            else:  # It has no declarator that could take an attribute.
                before = f"_Alignas({slot.align}) " if slot.align else ""
                self._write(inner, before + keyword, "", place, indent)
            return
        width = "" if slot.bits is None else f" : {slot.bits}"
        text = self._declare(None if slot.is_padding else inner, member, name)
        self.lines.append(f"{indent}{text}{width}{aligned(slot.align)};")
        if slot.bits is None and not slot.is_padding:
            offset = f"__builtin_offsetof({self._name}, {place.path}{name})"
            self.offset_checks.append(check(offset, place.offset // 8))


def check(expression: str, value: int) -> str:
    return f'_Static_assert({expression} == {value}, "layout");'


def constants(values: Constants, integer: str, model: DataModel) -> list[str]:
    """Enumerators, or variables for the values that an `int` cannot hold."""
    small = [it for it in values if _fits_int(it[1], model)]
    large = [
        f"static const {integer} {name} __attribute__((unused)) = {_number(value, integer)};"
        for name, value in values
        if not _fits_int(value, model)
    ]
    return [*(_enum("enum", small, integer) if small else []), *large]


def is_plain_enum(values: Constants, size: int, is_signed: bool, model: DataModel) -> bool:
    """Whether C gives an enum of these values that integer type, with no need to be told."""
    has_sign = model.record_rules == "msvc" or any(value < 0 for _, value in values)
    fits = all(_fits_int(value, model) for _, value in values)
    # gcc makes an enum as small as it can on ARM with no operating system.
    return fits and (size, is_signed) == (model.int_size, has_sign) and "-none-" not in model.triple


def plain_enum(tag: str, values: Constants) -> list[str]:
    return _enum(f"enum {tag}", values, "int")


def fixed_enum(tag: str, name: str, values: Constants, integer: str, model: DataModel) -> list[str]:
    """C11 cannot choose an enum's integer, so there `name` stands for the integer itself."""
    return [
        "#if defined __clang__ || __GNUC__ >= 13",
        *_enum(f"__extension__ typedef enum {tag} : {integer}", values, integer, f" {name}"),
        "#else",
        f"typedef {integer} {name};",
        *constants(values, integer, model),
        "#endif",
    ]


def _enum(head: str, values: Constants, integer: str, tail: str = "") -> list[str]:
    lines = [f"    {name} = {_number(value, integer)}," for name, value in values]
    return [f"{head} {{", *lines, f"}}{tail};"]


def _fits_int(value: int, model: DataModel) -> bool:
    return (value if value >= 0 else ~value).bit_length() < 8 * model.int_size


def _number(value: int, integer: str) -> str:
    if abs(value) < 2**63:
        return str(value)
    if value < 0:
        return f"-({integer}){_number(-value - 1, integer)} - 1"
    return f"{value}U" if value < 2**64 else f"(({integer}){value >> 64}U << 64 | {value % 2**64}U)"


def _scope(body: Body) -> Namespace:
    return Namespace(_own_names(body))


def _own_names(body: Body) -> Iterator[str]:
    for it in body.slots:
        if it.name is None and isinstance(it.held, Body):
            yield from _own_names(it.held)
        elif it.name is not None and not it.is_made_up:
            yield it.name
