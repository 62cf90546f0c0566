"""The way back from a shape and children to a node. Copying, linking and loading all use it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from typestore.core.context import Context
from typestore.core.debug_nodes import plain_node
from typestore.errors import InvalidTypeError

if TYPE_CHECKING:
    from typestore.core.nodes import Shape


def rebuild(context: Context, shape: Shape, children: Sequence[Any]) -> Any:
    """The node of this context with this shape and these children. It must be keyed by them."""
    match shape, children:
        case ("literal", packed), _:
            return context.literal(children, packed=packed)
        case ("pointer", address_space), [] | [_]:
            return context.pointer(*children, address_space=address_space)
        case ("array", count), [element]:
            return context.array(element, count)
        case ("integer", width), []:
            return context.integer(width)
        case ("function", variadic), [result, *params]:
            return context.function(result, params, variadic=variadic)
        case ("vector", count, scalable), [element]:
            return context.vector(element, count, scalable=scalable)
        case ("target", name, *integers), _:
            return context.target(name, children, integers)
        case ("debug", _, *_), _:
            return plain_node(context, shape, children)
        case ("float", keyword), [] if keyword in context._floats:
            return context._floats[keyword]
        case ("special", keyword), [] if keyword in context._specials:
            return context._specials[keyword]
    raise InvalidTypeError(
        f"no type has the shape {ascii(shape)[:80]} and {len(children)} children"
    )
