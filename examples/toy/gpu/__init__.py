"""Kernels on a GPU: the structurizer, SPIR-V and Vulkan. See docs/structurizer.md."""


class DeviceError(Exception):
    """The program is right, but this machine cannot run its kernels."""
