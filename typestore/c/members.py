"""Finds a record's member by its name, also inside anonymous members."""

from __future__ import annotations

import typestore as ts
from typestore.c.abi import Abi
from typestore.c.checks import require
from typestore.c.types import Member, Record, brief
from typestore.kinds import Cache

_BY_NAME: Cache[tuple[Abi, Record], dict[str, tuple[Member, int]]] = Cache()


def find_member(abi: Abi, record: Record, name: str) -> tuple[Member, int]:
    """The member, and its offset in bits from the start of `record`."""
    require(abi, Abi, "the ABI")
    require(record, Record, "the record")
    require(name, str, "the member's name")
    members = named_members(abi, record)
    if name not in members:
        names = ", ".join([repr(it[:40]) for it in list(members)[:12]]) or "none"
        raise ts.InvalidIndexError(
            f"{brief(record)} has no member named {name[:80]!r}; it has {names}"
            + (f" and {len(members) - 12:,} more" if len(members) > 12 else "")
        )
    return members[name]


def named_members(abi: Abi, record: Record) -> dict[str, tuple[Member, int]]:
    known = _BY_NAME.of(record.context)
    if (abi, record) in known:
        return known[abi, record]
    found = {}
    pending, seen = [(record, 0)], {record}
    for owner, start in pending:
        for member, offset in zip(owner.members, abi.offsets_in_bits(owner), strict=True):
            if member.name is not None:
                found[member.name] = (member, start + offset)
            elif isinstance(member.type, Record) and member.type not in seen:
                seen.add(member.type)
                pending.append((member.type, start + offset))
    return _BY_NAME.keep(record.context, (abi, record), found)
