"""How a node is found, and whether it has a body. Both are small numbers in its storage."""

from enum import Enum


class StructState(Enum):
    """A struct leaves DECLARED at most once, and never leaves the other two."""

    DECLARED = 0
    DEFINED = 1
    OPAQUE = 2


# Pickles name it by its public path.
StructState.__module__ = "typestore"

DECLARED, DEFINED, OPAQUE = (state.value for state in StructState)
# Added to the state of a node whose body an open transaction has set, and may still take back.
PENDING = 4
# The depth of a node that a failed call has dropped.
DROPPED = 2**31 - 1

# The key is the node's class, label, flag and children: an array, a literal struct.
BY_CONTENT = 0
# The key is a name, which `link` and `replace` may change for a copy: an identified struct.
BY_NAME = 1
# The node is its own key: a distinct debug node.
BY_IDENTITY = 2
# The shape of such a key ends with this. To rebuild it makes a new node each time.
DISTINCT = "distinct"
# The key is the values of the fields of its class: a kind that a user defines. Its flag tells
# whether it can have a body.
BY_FIELDS = 3
