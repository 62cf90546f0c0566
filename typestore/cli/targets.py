"""The `--target` option, and the choice between it and a file's own target."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from typestore.cli import inputs
from typestore.cli.output import UsageError
from typestore.engine.storage import shape_of
from typestore.errors import ParseError, UnsupportedTypeError
from typestore.formats.loading import Loaded
from typestore.layout.buffer_layout import RULES, BufferLayout
from typestore.layout.data_layout import DataLayout
from typestore.layout.refusals import LAYOUT_ADVICE
from typestore.layout.targets import host_triple
from typestore.support.traversal import postorder
from typestore.types.structs import StructType, stored_inline
from typestore.types.types import ArrayType, Type

_BYTE = ("integer", 8)
_OF_FIXED_SIZE = {
    *[("integer", width) for width in (16, 32, 64)],
    *[("float", keyword) for keyword in ("half", "float", "double")],
}


def add_target(parser: argparse._ActionsContainer, *, takes_rules: bool = True) -> None:
    rules = ", or for a GPU buffer std140, std430, scalar or wgsl" * takes_rules
    parser.add_argument(
        "--target",
        metavar="TRIPLE",
        help=f"a triple such as aarch64-linux-gnu, or a data layout string{rules} "
        "(default: the file's)",
    )


def add_target_or_source(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    add_target(either)
    either.add_argument(
        "--source",
        action="store_true",
        help="use the source's structs, classes and unions, from the debug types (needs -g)",
    )


def machine(option: str) -> DataLayout:
    """The value of `--target`, where a GPU buffer's rules will not do."""
    if option in RULES:
        raise UsageError(f"--target: {option} is a GPU buffer's rules, and this needs a triple")
    is_layout_string = ":" in option or option.partition("-")[0] in ("e", "E")
    try:
        return DataLayout(option) if is_layout_string else DataLayout.for_target(option)
    except ParseError as error:
        raise UsageError(f"--target: {error.message}") from None
    except UnsupportedTypeError as error:
        raise UsageError(f"--target: {error}") from None


def of_file(loaded: Loaded, path: str) -> DataLayout | None:
    try:
        return loaded.target().layout_for(loaded.context)
    except ParseError as error:
        raise UsageError(
            f"{inputs.title(path)}: {error.message}; choose one with --target"
        ) from None
    except UnsupportedTypeError as error:
        raise UsageError(
            f"{inputs.title(path)} has no whole data layout, so --target is needed: {error}"
        ) from None


def chosen(loaded: Loaded, path: str, option: str | None) -> DataLayout | BufferLayout | None:
    """That of `--target`, or else the file's."""
    if option is None:
        return of_file(loaded, path)
    return BufferLayout(option) if option in RULES else machine(option)


@contextmanager
def advising() -> Iterator[None]:
    """Where a writer asks for its `layout=`, asks for `--target`."""
    try:
        yield
    except UnsupportedTypeError as error:
        raise UnsupportedTypeError(str(error).replace(LAYOUT_ADVICE, f"; {_advice()}")) from None


def missing(subject: str) -> UsageError:
    return UsageError(f"{subject} names no target, and the answer depends on one; {_advice()}")


def _advice() -> str:
    return f"give --target with a triple (this machine's is {host_triple()})"


def are_laid_out_alike_everywhere(types: Iterable[Type]) -> bool:
    """Whether they hold only bytes, and in packed structs numbers of a fixed size."""

    def aligned_parts(t: Type) -> Sequence[Type]:
        if isinstance(t, StructType) and t.is_packed:
            return [it for it in stored_inline(t) if shape_of(it) not in _OF_FIXED_SIZE]
        return stored_inline(t)

    reached = postorder(types, aligned_parts)
    return all(isinstance(it, StructType | ArrayType) or shape_of(it) == _BYTE for it in reached)
