"""`%` of floats as a SPIR-V function, which is exact as C's `fmod` is.

Vulkan's own `OpFRem` is `x - y * trunc(x / y)` with each step rounded, which makes `1.0 % 0.1`
zero. This takes each number apart into an integer and a power of two, and does long division.
"""

from __future__ import annotations

import re

import typestore as ts
from toy.gpu.spirv_types import Declarations

# `$name` is local to the function, and `#number` is a constant of 64 bits.
_TAKE_APART = """
${it}_raw = OpBitcast %i{width} ${it}
${it}_bits = {widen} %i64 ${it}_raw
${it}_size = OpBitwiseAnd %i64 ${it}_bits #{magnitude}
${it}_field = OpShiftRightLogical %i64 ${it}_size #{fraction}
${it}_is_tiny = OpIEqual %bool ${it}_field #0
${it}_less = OpISub %i64 ${it}_field #1
${it}_power = OpSelect %i64 ${it}_is_tiny #0 ${it}_less
${it}_high = OpShiftLeftLogical %i64 ${it}_power #{fraction}
${it}_digits = OpISub %i64 ${it}_size ${it}_high"""

_FUNCTION = """
%remainder{width} = OpFunction %f{width} None {signature}
$x = OpFunctionParameter %f{width}
$y = OpFunctionParameter %f{width}
$start = OpLabel{taken_apart}
$x_is_odd = OpSGreaterThanEqual %bool $x_size #{infinity}
$y_is_nan = OpSGreaterThan %bool $y_size #{infinity}
$y_is_zero = OpIEqual %bool $y_size #0
$y_is_odd = OpLogicalOr %bool $y_is_nan $y_is_zero
$is_nan = OpLogicalOr %bool $x_is_odd $y_is_odd
$divisor = OpSelect %i64 $is_nan #1 $y_digits
$apart = OpISub %i64 $x_power $y_power
$distance = OpSelect %i64 $is_nan #0 $apart
OpBranch $loop
$loop = OpLabel
$dividend = OpPhi %i64 $x_digits $start $shifted $step
$left = OpPhi %i64 $distance $start $still_left $step
$quotient = OpSDiv %i64 $dividend $divisor
$whole = OpIMul %i64 $quotient $divisor
$rest = OpISub %i64 $dividend $whole
$more = OpSGreaterThan %bool $left #0
OpLoopMerge $done $step None
OpBranchConditional $more $step $done
$step = OpLabel
$is_last = OpSLessThan %bool $left #{room}
$shift = OpSelect %i64 $is_last $left #{room}
$shifted = OpShiftLeftLogical %i64 $rest $shift
$still_left = OpISub %i64 $left $shift
OpBranch $loop
$done = OpLabel
$real = OpConvertSToF %f{width} $rest
$real_raw = OpBitcast %i{width} $real
$real_bits = {widen} %i64 $real_raw
$scale = OpISub %i64 $y_power #{lowest_power}
$scale_bits = OpIMul %i64 $scale #{one}
$normal = OpIAdd %i64 $real_bits $scale_bits
$is_zero = OpIEqual %bool $rest #0
$underflows = OpSLessThan %bool $normal #{one}
$is_tiny = OpLogicalOr %bool $is_zero $underflows
$tiny_shift = OpBitwiseAnd %i64 $y_power #63
$tiny = OpShiftLeftLogical %i64 $rest $tiny_shift
$size = OpSelect %i64 $is_tiny $tiny $normal
$sign = OpISub %i64 $x_bits $x_size
$signed = OpBitwiseOr %i64 $sign $size
$is_smaller = OpSLessThan %bool $x_size $y_size
$number = OpSelect %i64 $is_smaller $x_bits $signed
$bits = OpSelect %i64 $is_nan #{nan} $number
$raw = {widen} %i{width} $bits
$result = OpBitcast %f{width} $raw
OpReturnValue $result
OpFunctionEnd"""


def remainder_function(module: Declarations, of: ts.FloatType) -> str:
    """The id of the function, which is added on first use."""
    name, real = f"%remainder{of.width}", module.type(of)
    if name not in module.functions:
        fraction = 52 if of.width == 64 else 23
        magnitude, one = 2 ** (of.width - 1) - 1, 2**fraction
        infinity = magnitude + 1 - one
        facts = {
            "width": of.width,
            "widen": "OpCopyObject" if of.width == 64 else "OpSConvert",
            "signature": module.declare(f"OpTypeFunction {real} {real} {real}"),
            "fraction": fraction,
            "magnitude": magnitude,
            "one": one,
            "infinity": infinity,
            "nan": infinity + one // 2,
            # A number is `digits * 2 ** (power - lowest_power)`.
            "lowest_power": infinity // one // 2 + fraction - 1,
            # How far the digits can be shifted in an `i64`.
            "room": 62 - fraction,
        }
        taken_apart = "".join(_TAKE_APART.format(it=it, **facts) for it in "xy")
        text = _FUNCTION.format(taken_apart=taken_apart, **facts).replace("$", f"{name}_")
        module.functions[name] = re.sub(
            r"#(\d+)", lambda it: module.integer(int(it[1]), "%i64"), text
        )
    return name
