"""Kernels on a GPU: the structurizer, SPIR-V and Vulkan. docs/toy.md walks through it."""


class DeviceError(Exception):
    """The program is right, but this machine cannot run its kernels."""
