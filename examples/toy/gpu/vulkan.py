"""Runs kernels on a Vulkan driver, through `wgpu`. Each launch copies its globals in and out."""

from __future__ import annotations

import ctypes
import os
import struct
import subprocess
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import wgpu  # type: ignore[import-untyped]
from wgpu.backends.wgpu_native.extras import set_instance_extras  # type: ignore[import-untyped]

import typestore as ts
from toy.gpu import DeviceError
from toy.gpu.buffers import BUFFER_LAYOUT, on_gpu
from toy.gpu.kernels import Kernel
from toy.gpu.shader import WORKGROUP_SIZE, bindings, to_spirv
from toy.ssa import pointee
from typestore.interop.numpy import to_dtype

# Binding 0, which `shader.bindings` describes.
_LAUNCH = struct.Struct("qqqq")
_PROBE_LENGTH = 2


@cache
def _adapters() -> Any:
    """`wgpu` takes its settings only once in a process, even if no device then opens."""
    if "XDG_RUNTIME_DIR" not in os.environ:
        # With no desktop, Mesa's layer that looks for the screen's GPU only prints errors.
        os.environ.setdefault("NODEVICE_SELECT", "1")
    set_instance_extras(backends=["Vulkan"])
    return wgpu.gpu.enumerate_adapters_sync()


@cache
def open_device() -> Any:
    for adapter in _adapters():
        if "shader-int64" in adapter.features:
            features = adapter.features & {"shader-int64", "shader-f64"}
            return adapter.request_device_sync(required_features=list(features))
    raise DeviceError(
        "found no Vulkan driver with 64-bit integers; install your GPU's driver, or one that "
        "needs no GPU: `apt install mesa-vulkan-drivers libvulkan1`"
    )


def _assemble(text: str) -> bytes:
    command = ["spirv-as", "--target-env", "vulkan1.1", "-o", "-", "-"]
    try:
        done = subprocess.run(command, input=text.encode(), capture_output=True)
    except FileNotFoundError:
        raise DeviceError("found no spirv-as; install it: `apt install spirv-tools`") from None
    if done.returncode:
        raise DeviceError(f"spirv-as refused the shader: {done.stderr.decode().strip()}")
    return done.stdout


class Vulkan:
    """The program's kernels, compiled for the device. Their functions must be structured."""

    def __init__(self, kernels: list[Kernel]) -> None:
        self._device = open_device()
        self._bindings = bindings(kernels)
        try:
            module = self._device.create_shader_module(code=_assemble(to_spirv(kernels)))
            self._pipelines = {it.function: self._pipeline(it, module) for it in kernels}
        except wgpu.GPUError as error:
            raise DeviceError(f"the device refused the shader: {error}") from None

    def _pipeline(self, kernel: Kernel, module: Any) -> Any:
        device, name = self._device, kernel.function.name
        most = device.limits["max-storage-buffers-per-shader-stage"] - 1
        if len(kernel.buffers) > most:
            raise DeviceError(f"{name} uses more than {most} globals; put some in one struct")
        largest = device.limits["max-storage-buffer-binding-size"]
        for variable in kernel.buffers.values():
            if BUFFER_LAYOUT.alloc_size(on_gpu(pointee(variable))) > largest:
                raise DeviceError(f"{variable.name} is over the device's limit of {largest} bytes")
        entries = [
            {"binding": binding, "visibility": "COMPUTE", "buffer": {"type": "storage"}}
            for binding in (0, *map(self._bindings.get, kernel.buffers))
        ]
        group = device.create_bind_group_layout(entries=entries)
        return device.create_compute_pipeline(
            layout=device.create_pipeline_layout(bind_group_layouts=[group]),
            compute={"module": module, "entry_point": name},
        )

    def launch(self, kernel: Kernel, count: int, address_of: Callable[[str], int]) -> None:
        """`address_of` tells where the running program keeps a global."""
        device = self._device
        arrays = {
            self._bindings[name]: _both_forms(pointee(variable), address_of(name))
            for name, variable in kernel.buffers.items()
        }
        contents = {0: bytes(_LAUNCH.size)} | {at: it.tobytes() for at, (_, it) in arrays.items()}
        buffers = {
            binding: device.create_buffer_with_data(data=data, usage="STORAGE|COPY_SRC|COPY_DST")
            for binding, data in contents.items()
        }
        self._dispatch(kernel, count, buffers)
        for binding, (on_cpu, in_buffer) in arrays.items():
            on_cpu[:] = np.frombuffer(device.queue.read_buffer(buffers[binding]), in_buffer.dtype)

    def _dispatch(self, kernel: Kernel, count: int, buffers: dict[int, Any]) -> None:
        device, pipeline = self._device, self._pipelines[kernel.function]
        group = device.create_bind_group(
            layout=pipeline.get_bind_group_layout(0),
            entries=[{"binding": at, "resource": {"buffer": it}} for at, it in buffers.items()],
        )
        most = device.limits["max-compute-workgroups-per-dimension"] * WORKGROUP_SIZE
        for first in range(0, count, most):
            device.queue.write_buffer(
                buffers[0], 0, _LAUNCH.pack(first, count, _PROBE_LENGTH, False)
            )
            encoder = device.create_command_encoder()
            compute = encoder.begin_compute_pass()
            compute.set_pipeline(pipeline)
            compute.set_bind_group(0, group)
            compute.dispatch_workgroups(-(-min(count - first, most) // WORKGROUP_SIZE))
            compute.end()
            device.queue.submit([encoder.finish()])
            *_, cut_short = _LAUNCH.unpack(device.queue.read_buffer(buffers[0]))
            if cut_short:
                raise DeviceError(
                    f"the driver ended the loops of {kernel.function.name} early (lavapipe allows "
                    "65,535 iterations for each index); split the work into more launches"
                )


def _both_forms(of: ts.Type, address: int) -> tuple[Any, Any]:
    """A view of a global, and a copy in the buffer's layout. numpy converts field by field."""
    record, host = of.context.literal([of]), ts.DataLayout.host()
    memory = (ctypes.c_char * host.alloc_size(of)).from_address(address)
    on_cpu = np.frombuffer(memoryview(memory), to_dtype(record, host))
    return on_cpu, on_cpu.astype(to_dtype(on_gpu(record), BUFFER_LAYOUT))
