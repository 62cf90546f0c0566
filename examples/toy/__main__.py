"""The command line: `python -m toy COMMAND FILE`."""

from __future__ import annotations

import argparse
import gc
import signal
import sys
from pathlib import Path
from typing import Literal

import typestore as ts
from toy.backend import to_llvm
from toy.driver import check_runnable, compile_to_ssa, run
from toy.exports import to_header
from toy.gpu import DeviceError
from toy.gpu.drawing import draw
from toy.gpu.driver import compile_shader, run_on_vulkan
from toy.lexer import CompileError, Token
from toy.verifier import VerifyError
from typestore import c


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m toy", description="Compile a toy program.")
    parser.add_argument(
        "command",
        choices=("run", "emit", "spirv", "graph"),
        help="run: run the program. emit: print its LLVM IR. spirv: print its kernels as a Vulkan "
        "shader. graph: print their control-flow graphs for Graphviz.",
    )
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("-g", action="store_true", help="add lines and variables for a debugger")
    parser.add_argument("--target", metavar="TRIPLE", help="what `emit` compiles for")
    parser.add_argument("--header", action="store_true", help="emit a C header in place of the IR")
    parser.add_argument("--compiler", choices=["clang"], help="promise that it built all C code")
    parser.add_argument("--expensive-checks", action="store_true", help="verify after every pass")
    parser.add_argument(
        "--device", choices=("cpu", "vulkan"), default="cpu", help="where `run` runs kernels"
    )
    arguments = parser.parse_args()
    if arguments.device != "cpu" and arguments.command != "run":
        parser.error("--device is an option of `run`")
    for option in ("target", "header"):
        if getattr(arguments, option) and arguments.command != "emit":
            parser.error(f"--{option} is an option of `emit`")
    try:
        abi = _abi(arguments.target, arguments.compiler)
    except ts.TypeStoreError as error:
        parser.error(str(error))
    # Python cannot handle Ctrl-C while native code runs, and a closed pipe is not an error.
    for name in ("SIGINT", "SIGPIPE"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    # Nearly all that a compiler makes stays in use, so looking for garbage only takes time.
    gc.disable()
    try:
        _run_command(arguments, abi)
    except DeviceError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except CompileError as error:
        print(error, file=sys.stderr)
        return 2
    except RecursionError:
        print(f"{arguments.file}: error: imports or types nest too deeply", file=sys.stderr)
        return 2
    except VerifyError as error:
        print(f"internal error: {error}", file=sys.stderr)
        return 70
    return 0


def _abi(triple: str | None, compiler: Literal["clang"] | None) -> c.Abi:
    return c.Abi.host(compiler) if triple is None else c.Abi.for_target(triple, compiler)


def _run_command(arguments: argparse.Namespace, abi: c.Abi) -> None:
    path, checks = arguments.file, arguments.expensive_checks
    program = compile_to_ssa(path, abi, expensive_checks=checks)
    if arguments.header:
        sys.stdout.write(to_header(program.units[-1]))
    elif arguments.command == "emit":
        sys.stdout.write(to_llvm(program.units, debug=arguments.g))
    elif arguments.command == "run":
        check_runnable(program)
        if arguments.device == "vulkan":
            run_on_vulkan(program, expensive_checks=checks)
        else:
            run(to_llvm(program.units, debug=arguments.g))
    elif program.kernels:
        write = compile_shader if arguments.command == "spirv" else draw
        sys.stdout.write(write(program, expensive_checks=checks))
    else:
        raise CompileError(Token("", "", str(path), 1, 1), "this program has no `kernel fn`")


if __name__ == "__main__":
    sys.exit(main())
