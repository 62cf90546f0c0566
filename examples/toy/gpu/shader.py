"""The kernels as one Vulkan 1.1 module in SPIR-V assembly, with an entry point for each."""

from __future__ import annotations

from toy.gpu.kernels import Kernel
from toy.gpu.spirv_code import FunctionWriter
from toy.gpu.spirv_types import Declarations
from toy.ssa import pointee

WORKGROUP_SIZE = 64

# Calls the kernel with `first` plus the invocation's number, if that is less than `count`.
_ENTRY_POINT = """
%entry_{name} = OpFunction %void None {signature}
%start_{name} = OpLabel
%ids_{name} = OpLoad %ids %invocation
%id_{name} = OpCompositeExtract %u32 %ids_{name} 0
%wide_{name} = OpUConvert %u64 %id_{name}
%offset_{name} = OpBitcast %i64 %wide_{name}
%at_first_{name} = OpAccessChain {pointer} %launch %i32_0 %i32_0
%first_{name} = OpLoad %i64 %at_first_{name}
%at_count_{name} = OpAccessChain {pointer} %launch %i32_0 %i32_1
%count_{name} = OpLoad %i64 %at_count_{name}
%index_{name} = OpIAdd %i64 %first_{name} %offset_{name}
%wanted_{name} = OpSLessThan %bool %index_{name} %count_{name}
OpSelectionMerge %end_{name} None
OpBranchConditional %wanted_{name} %run_{name} %end_{name}
%run_{name} = OpLabel
%ran_{name} = OpFunctionCall %void %fn_{name} %index_{name}
%probed_{name} = OpFunctionCall %void %probe
OpBranch %end_{name}
%end_{name} = OpLabel
OpReturn
OpFunctionEnd"""

# After 65,535 iterations in all, lavapipe silently ends every loop of an invocation. This counts
# up to `probe_length`, which the driver cannot know, and sets `cut_short` if it does not get there.
_PROBE = """
%probe = OpFunction %void None {signature}
%probe_start = OpLabel
%probe_at_length = OpAccessChain {pointer} %launch %i32_0 %i32_2
%probe_length = OpLoad %i64 %probe_at_length
OpBranch %probe_loop
%probe_loop = OpLabel
%probe_now = OpPhi %i64 %i64_0 %probe_start %probe_next %probe_step
%probe_more = OpSLessThan %bool %probe_now %probe_length
OpLoopMerge %probe_done %probe_step None
OpBranchConditional %probe_more %probe_step %probe_done
%probe_step = OpLabel
%probe_next = OpIAdd %i64 %probe_now %i64_1
OpBranch %probe_loop
%probe_done = OpLabel
%probe_failed = OpINotEqual %bool %probe_now %probe_length
OpSelectionMerge %probe_end None
OpBranchConditional %probe_failed %probe_report %probe_end
%probe_report = OpLabel
%probe_at_cut_short = OpAccessChain {pointer} %launch %i32_0 %i32_3
OpStore %probe_at_cut_short %i64_1
OpBranch %probe_end
%probe_end = OpLabel
OpReturn
OpFunctionEnd"""


def bindings(kernels: list[Kernel]) -> dict[str, int]:
    """The binding of each global in descriptor set 0.

    Binding 0 has four 64-bit integers: `first`, `count`, `probe_length` and `cut_short`.
    """
    names = {name: None for kernel in kernels for name in kernel.buffers}
    return {name: number for number, name in enumerate(names, start=1)}


def to_spirv(kernels: list[Kernel]) -> str:
    """Each entry point has its kernel's name. The functions must be structured."""
    ctx = kernels[0].function.type.context
    module = Declarations()
    for number, of in [(0, "%i64"), (1, "%i64"), *((it, "%i32") for it in range(4))]:
        module.integer(number, of)
    ids = {
        "signature": module.declare("OpTypeFunction %void"),
        "pointer": module.pointer(ctx.i64, "StorageBuffer"),
    }
    module.buffer("%launch", ctx.literal([ctx.i64] * 4), 0)
    buffers = {name: it for kernel in kernels for name, it in kernel.buffers.items()}
    for name, binding in bindings(kernels).items():
        module.buffer(f"%global_{name}", pointee(buffers[name]), binding)
    functions = {name: it for kernel in kernels for name, it in kernel.functions.items()}
    code = [FunctionWriter(module, it, at).write() for at, it in enumerate(functions.values())]
    names = [kernel.function.name for kernel in kernels]
    lines = [
        *(f"OpCapability {name}" for name in module.capabilities),
        "OpMemoryModel Logical GLSL450",
        *(f'OpEntryPoint GLCompute %entry_{name} "{name}" %invocation' for name in names),
        *(f"OpExecutionMode %entry_{name} LocalSize {WORKGROUP_SIZE} 1 1" for name in names),
        *module.decorations,
        *module.definitions,
        *module.functions.values(),
        *code,
        _PROBE.format(**ids),
        *(_ENTRY_POINT.format(name=name, **ids) for name in names),
    ]
    return "\n".join(lines) + "\n"
