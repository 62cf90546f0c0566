"""The debug types of numbers, enumerations and tags, in forms that both gdb and lldb read."""

from __future__ import annotations

from typestore.debuginfo.constructors import basic_type, member, node, underlying
from typestore.debuginfo.fields import COMPOSITE
from typestore.debuginfo.keywords import has_flag
from typestore.debuginfo.nodes import DebugNode, fields_of, unchecked_node
from typestore.description.type_layout import TypeLayout
from typestore.layout.base import Layout
from typestore.layout.scalars import wrapped
from typestore.types.context import Context
from typestore.types.spelling import brief
from typestore.types.types import IntegerType, Type

# Where two formats have one size, a debugger tells them apart by these names, or by C's others.
_FLOAT_NAMES = {"bfloat": "__bf16", "fp128": "_Float128", "ppc_fp128": "__ibm128"}
_OTHER_FLOAT_NAMES = ("long double", "__float128")
_ENCODINGS = {"boolean": "boolean", "float": "float", "complex": "complex_float"}
# gdb 13 computes with at most 64 bits.
_WORDS = (8, 16, 32, 64)


def number(
    context: Context, name: str | None, t: Type, found: TypeLayout, layout: Layout
) -> DebugNode:
    """For a scalar, or for anything else that is shown as its bits."""
    held, bits, shown = found.llvm_type, 8 * found.size, name or brief(t)
    if found.category == "float" and name not in _OTHER_FLOAT_NAMES:
        shown = _FLOAT_NAMES.get(str(held), shown)
    if found.category in _ENCODINGS:
        bits = 8 * layout.store_size(held) if isinstance(held, IntegerType) else bits
        return basic_type(context, shown, bits, f"DW_ATE_{_ENCODINGS[found.category]}")
    encoding = _encoding(found.is_signed) + "_char" * found.is_character
    width = stored = bits
    if isinstance(held, IntegerType):
        width, stored = held.width, 8 * layout.store_size(held)
    if width < stored and layout.is_big_endian:
        # Here the unused bits come first, and only a bit-field can skip them.
        word = bits if bits in _WORDS else stored
        return padded(_integer(context, word, word, encoding), shown, bits, stored - width, width)
    if width == bits and width in (*_WORDS, 128):
        return basic_type(context, shown, bits, encoding)
    # gdb 13 cannot apply a dataSize to more than 8 bytes, so it is avoided where it can be.
    made = _integer(context, width, stored if width == stored > 64 else bits, encoding)
    return made if name is None else typedef(name, made)


def is_enumeration(found: TypeLayout) -> bool:
    """Whether it is an integer with named values, or an enum that is nothing but its tag."""
    if found.category == "integer":
        held = found.llvm_type
        bits = held.width if found.enumerators and isinstance(held, IntegerType) else 0
    elif found.tag is None or found.members or any(it.members for it in found.variants):
        return False
    else:
        is_each_known = all(it.tag_value is not None for it in found.variants)
        bits = found.tag.size_in_bits if is_each_known else 0
    return bits == 8 * found.size and bits in _WORDS


def enumeration(context: Context, name: str, found: TypeLayout, layout: Layout) -> DebugNode:
    bits, is_signed, named = 8 * found.size, found.is_signed, found.enumerators
    if found.tag is not None:
        is_signed = layout.type_layout(found.tag.type).is_signed
        named = [(it.name, it.tag_value or 0) for it in found.variants if it.is_inhabited]
    values = [(it, wrapped(value, bits, is_signed)) for it, value in named]
    unsigned = None if is_signed else True
    return node(
        context,
        COMPOSITE,
        tag="DW_TAG_enumeration_type",
        name=name or None,
        baseType=_integer(context, bits, bits, _encoding(is_signed)),
        size=bits,
        # The names of variants belong to their enum, where those of C's constants are global.
        flags=None if found.tag is None else "DIFlagEnumClass",
        elements=[
            node(context, "DIEnumerator", name=it, value=value, isUnsigned=unsigned)
            for it, value in values
        ],
    )


def discriminator(
    context: Context, found: TypeLayout, layout: Layout
) -> tuple[DebugNode, int, list[int | None]]:
    """The type and the offset of the bits that tell an enum's variant, and each variant's value."""
    tag, unused = found.tag, found.unused_values
    assert tag is not None
    offset, bits = tag.offset_in_bits, 8 * layout.store_size(tag.type)
    values = [it.tag_value for it in found.variants]
    if bits > 64 and None not in values:
        low = [(it.tag_value or 0) % 2**64 for it in found.variants if it.is_inhabited]
        is_low_enough = len(set(low)) == len(low)
    else:
        is_rest_unused = unused.step == 1 and unused.start <= 2**64 and unused.stop >= 1 << bits
        is_low_enough = is_rest_unused and all(it is None or it < 2**64 for it in values)
    if bits > 64 and is_low_enough:
        offset, bits = offset + (bits - 64) * layout.is_big_endian, 64
    # It is unsigned even if the tag is not, since gdb 13 finds no variant for a negative value.
    values = [None if it is None else it % (1 << bits) for it in values]
    return _integer(context, bits, bits, _encoding(False)), offset, values


def bits_of_member(found: TypeLayout, bits: int, layout: Layout) -> int:
    """lldb ignores a `dataSize`, so it skips the unused bits of an integer only in a bit-field."""
    held = found.llvm_type
    if found.category == "integer" and isinstance(held, IntegerType) and not layout.is_big_endian:
        return held.width if held.width < min(bits, 64) else bits
    return bits


def without_data_size(given: DebugNode) -> DebugNode:
    """The node for an LLVM before 22, in which only a bit-field can have unused bits."""
    context, fields = given.context, given.fields
    is_bit_field = has_flag(fields.get("flags"), "DIFlagBitField") and fields.get("baseType")
    basic = underlying(fields["baseType"]) if is_bit_field else given
    if "dataSize" not in basic.fields:
        return given
    size = basic.size_in_bits
    # The name stays, or lldb would show a few bits of one byte as a character.
    whole = basic_type(context, basic.name, size, basic.fields.get("encoding", _encoding(True)))
    if is_bit_field:
        return unchecked_node(context, given.kind, {**fields_of(given), "baseType": whole})
    return padded(whole, given.name, size, 0, fields["dataSize"])


def padded(inner: DebugNode, name: str, size: int, offset: int, width: int) -> DebugNode:
    """A struct of `size` bits, whose one member has `width` bits at `offset`."""
    value = member(inner.context, "value", inner, offset_in_bits=offset, size_in_bits=width)
    tag = "DW_TAG_structure_type"
    return node(inner.context, COMPOSITE, tag=tag, name=name, size=size, elements=[value])


def typedef(name: str, base: DebugNode) -> DebugNode:
    return node(base.context, "DIDerivedType", tag="DW_TAG_typedef", name=name, baseType=base)


def _integer(context: Context, width: int, size: int, encoding: str) -> DebugNode:
    """lldb knows an integer of an unusual width only by the name that clang gives it."""
    is_unsigned = "unsigned" in encoding
    if width == size and width in (*_WORDS, 128):
        return basic_type(context, f"{'u' if is_unsigned else 'i'}{width}", size, encoding)
    name, used = f"{'unsigned ' * is_unsigned}_BitInt({width})", None if width == size else width
    return node(context, "DIBasicType", name=name, size=size, dataSize=used, encoding=encoding)


def _encoding(is_signed: bool) -> str:
    return "DW_ATE_signed" if is_signed else "DW_ATE_unsigned"
