"""The members of a record, and the checks of its body."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from typestore.c.basic_types import (
    Enum,
    InC,
    Scalar,
    has_no_count,
    is_record,
    require_complete,
    require_object,
)
from typestore.c.checks import check_alignment, check_target, refuse_repeats
from typestore.c.placing import Body, Field
from typestore.c.scalars import INTEGER_SIZES
from typestore.engine.locking import is_held
from typestore.engine.publishing import publish
from typestore.engine.questions import answers_about
from typestore.engine.states import DECLARED, DEFINED
from typestore.engine.storage import has_lasting_body, state_of
from typestore.engine.uniquer import lock_of
from typestore.errors import ContextMismatchError, InvalidTypeError, TypeStoreError
from typestore.kinds import Identified, Parametric
from typestore.kinds.values import Checker
from typestore.support.arguments import as_integer, require
from typestore.types.checks import check_held
from typestore.types.types import IntegerType, Type

# The job whose answers are the types that have passed as a member, in any position.
_FIT = "can be a member in C"


class MemberBase:
    """What `Member` holds. The tuple is the member as a record's body stores it."""

    __slots__ = ("_field",)

    def __init__(
        self, name: str | None, type: Type, *, bits: int | None = None, align: int | None = None
    ) -> None:
        self._field: Field = (name, type, bits, align)


def fields_of(record: Type, members: Iterable[Any]) -> tuple[Field, ...]:
    """Checks what depends on other bodies. `verify` cannot, as archives set those in any order."""
    fields: list[Field] = []
    answers = answers_about(record, _FIT)
    for it in members:
        if not isinstance(it, MemberBase):
            error = TypeError(f"it must be a Member, not {type(it).__name__}")
            raise blame(record, len(fields), None, error)
        member = it
        t = member._field[1]
        if not _is_known_to_fit(record, t, answers):
            try:
                _check_type(record, t, answers)
            except (TypeError, TypeStoreError) as error:
                raise blame(record, len(fields), member._field[0], error) from None
        fields.append(member._field)
    return tuple(fields)


def _is_known_to_fit(record: Type, t: Any, answers: Any) -> bool:
    if type(t) is type(record):
        other = t
        return other._context is record._context and has_lasting_body(other)
    if not (isinstance(t, Type) and t in answers.final):
        return False
    # An open transaction may be another thread's, and may yet take a body back.
    return answers.context._transaction is None or is_held(lock_of(answers.context))


def _check_type(record: Type, t: Any, answers: Any) -> None:
    require_object(t, "its type")
    if t.context is not record.context:
        raise ContextMismatchError("it has a type of another context")
    with lock_of(answers.context):
        require_complete(t, "it")
        if not has_no_count(t):
            answers.settle(t, True)


def has_anonymous(fields: tuple[Field, ...]) -> bool:
    for field in fields:  # noqa: SIM110  # Compiled, a generator takes longer than all the rest.
        if field[0] is None and field[2] is None:
            return True
    return False


def check_record(record: Any) -> None:
    """Refuses a name or a body that C does not allow."""
    name, body = record.name, record.body
    if type(name) is not str or type(record.union) is not bool:
        require(name, str, "a record's name")
        require(record.union, bool, "union")
    if not name:
        raise InvalidTypeError("a record needs a name, even to be an anonymous member")
    if body is not None:
        _check_body(record, body)


def set_first_body(record: Any, body: Body) -> bool:
    """Whether the record has taken it. It is checked first, so this needs no transaction."""
    if state_of(record) != DECLARED:
        return False
    check_held(record)
    checker = Checker(record.context)
    plain = checker.check_body(body, record)
    _check_body(record, plain)
    publish(None, record, DEFINED, plain, True, tuple(checker.children))
    return record.body is plain


def _check_body(record: Type, body: Any) -> None:
    if not is_body(body):
        raise TypeError(f"that is no body for {record:.80}; use `define`")
    if body[2] is not None or body[3] is not None:
        check_alignment(body[2], f"the alignment of {record:.80}")
        check_alignment(body[3], f"the pack of {record:.80}", 16)
    if len(body) > 4:
        check_target(body[4])
    fields, names, answers = body[0], [], answers_about(record, _FIT)
    for at in range(len(fields)):
        field = fields[at]
        try:
            _check_member(record, field, at == len(fields) - 1, answers)
        except (TypeError, InvalidTypeError) as error:
            raise blame(record, at, field[0], error) from None
        if field[0] is not None:
            names.append(field[0])
    if len(set(names)) < len(names):
        refuse_repeats(names, record)


def is_body(body: Any) -> bool:
    if type(body) is not tuple or not 4 <= len(body) <= 5:
        return False
    if len(body) == 5 and type(body[4]) is not str:
        return False
    if type(body[0]) is not tuple or type(body[1]) is not bool:
        return False
    for field in body[0]:  # noqa: SIM110
        if type(field) is not tuple or len(field) != 4:
            return False
    return True


def _check_member(record: Type, field: Any, is_last: bool, answers: Any) -> None:
    name, t, bits, align = field
    if not _is_known_to_fit(record, t, answers):
        require_object(t, "its type")
        if not is_last and has_no_count(t):
            raise InvalidTypeError("a flexible array must be the last member")
    if align is not None:
        check_alignment(align, "its alignment")
    if name is not None and type(name) is not str:
        require(name, str, "its name")
    if bits is not None:
        narrowest, widest = int(name is not None), _widest(t)
        if not narrowest <= as_integer(bits, "its width") <= widest:
            raise InvalidTypeError(
                f"the width of a bit-field of {t:.80} must be from {narrowest} to {widest}"
            )
    if not name and (name is not None or (bits is None and not is_record(t))):
        raise InvalidTypeError("it needs a name; only a bit-field or a record may have None")


def _widest(t: Any) -> int:
    """The most bits that a bit-field of this type has on any target."""
    integer = t.integer if isinstance(t, Enum) else t
    if isinstance(integer, Scalar) and integer.name in INTEGER_SIZES:
        return 1 if integer.name == "_Bool" else 8 * INTEGER_SIZES[integer.name]
    if isinstance(t, (Parametric, Identified)) and not isinstance(t, InC):
        return 128  # Its lowering may not be known yet, so the rest is checked when it is measured.
    if isinstance(t, IntegerType):
        return t.width
    raise InvalidTypeError(f"a bit-field must be an integer, not {t:.80}")


def blame(record: Type, position: int, name: object, error: Exception) -> Exception:
    """The same error, with the member's name. To spell that ahead would slow every record."""
    label = repr(name[:80]) if isinstance(name, str) else position
    error.args = (f"member {label} of {record:.80}: {error}",)
    return error
