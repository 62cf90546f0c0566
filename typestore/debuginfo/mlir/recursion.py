"""MLIR's spelling of a cycle: a type with an id and, inside it, self references to that id."""

from __future__ import annotations

from typestore.debuginfo.mlir.attributes import Attribute, AttributeReader, DistinctId
from typestore.formats.scanner import Scanner
from typestore.support.traversal import postorder
from typestore.types.paths import chain

# The earlier form, which wraps the type. Without a base type it is the self reference.
WRAPPER = "di_recursive_type"


def recursion_id(attribute: Attribute) -> DistinctId | None:
    found = attribute.parameters.get("id" if attribute.name == WRAPPER else "recId")
    return found if isinstance(found, DistinctId) else None


def is_self_reference(attribute: Attribute) -> bool:
    if attribute.name == WRAPPER:
        return "baseType" not in attribute.parameters
    return attribute.parameters.get("isRecSelf") is True


def find_stubs(attributes: list[Attribute]) -> set[Attribute]:
    """The self references that lack `isRecSelf`, as those of older versions of MLIR do.

    A stub shares its id with a fuller attribute, and either has only that id or lies inside it.
    """
    with_id: dict[DistinctId, list[Attribute]] = {}
    for attribute in attributes:
        if (own := recursion_id(attribute)) is not None and not is_self_reference(attribute):
            with_id.setdefault(own, []).append(attribute)
    stubs: set[Attribute] = set()
    for group in with_id.values():
        most = max(len(it.parameters) for it in group)
        lesser = {it for it in group if len(it.parameters) < most}
        bare = {it for it in lesser if it.parameters.keys() <= {"recId", "isRecSelf"}}
        stubs |= bare
        if lesser != bare:
            full = [it for it in group if it not in lesser]
            stubs |= lesser.intersection(postorder(full, Attribute.references))
    return stubs


def check_bound(reader: AttributeReader, scanner: Scanner) -> None:
    """Raises unless every path to a self reference passes through a type with its id.

    There can be exponentially many paths. So each attribute gets, once, the set of ids that are
    free in it, which does not depend on the way there; where a path starts, it must be empty.
    """
    free: dict[Attribute, frozenset[int | None]] = {}
    referred_to: set[Attribute] = set()
    for attribute in reader.attributes:
        own = recursion_id(attribute)
        references = attribute.references()
        referred_to.update(references)
        sets = [free[it] for it in references if free.get(it)]
        ids = sets[0].union(*sets[1:]) if len(sets) > 1 else sets[0] if sets else frozenset()
        if is_self_reference(attribute):
            ids |= {own}
        elif own is not None and own in ids:
            ids -= {own}
        free[attribute] = ids

    bound = {recursion_id(it) for it in reader.attributes if not is_self_reference(it)} - {None}
    # A self reference that nothing uses lies on no path, so it is harmless if its type exists.
    unused = [
        it
        for it in reader.attributes
        if it not in referred_to and not (is_self_reference(it) and recursion_id(it) in bound)
    ]
    for root in (*reader.used_outside, *unused):
        for unbound in free.get(root, ()):
            path = [root]
            while not (is_self_reference(path[-1]) and recursion_id(path[-1]) == unbound):
                path.append(next(it for it in path[-1].references() if unbound in free.get(it, ())))
            owner = "no id" if unbound is None else f"distinct[{unbound}]<>"
            raise scanner.error_at(
                path[-1].start,
                f"this self reference, to {owner}, is unbound: no type with that id encloses it "
                f"on the path {chain(path, str)}",
            )
