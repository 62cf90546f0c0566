"""The public interface, as found by starting from each `__all__`."""

import importlib
import inspect

MODULES = [
    "typestore",
    "typestore.kinds",
    "typestore.c",
    "typestore.data",
    "typestore.debuginfo",
    *(f"typestore.formats.{name}" for name in ("archive", "llvm", "mlir", "spirv")),
    *(f"typestore.interop.{name}" for name in ("clang", "ctypes", "llvmlite", "numpy")),
    "typestore.strategies",
]


def exported():
    """Each public name, with its module's before it, and what it stands for."""
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield f"{module.__name__}.{name}", getattr(module, name)


def members(of):
    """The public attributes that a class has from its own code, not from Python's."""
    ours = [it for it in of.__mro__ if it.__module__.startswith("typestore")]
    return sorted({name for it in ours for name in vars(it) if not name.startswith("_")})


def parameters(call):
    return [it for it in inspect.signature(call).parameters.values() if it.name != "self"]


def listing():
    """A line for each public name, with the parameters of what can be called."""

    def line(name, it):
        if not (inspect.isroutine(it) and callable(it)):
            return name
        bare = [each.replace(annotation=each.empty) for each in parameters(it)]
        return f"{name}{inspect.Signature(bare)}"

    for name, it in exported():
        yield line(name, it)
        for member in members(it) if isinstance(it, type) else ():
            yield line(f"{name}.{member}", getattr(it, member))
