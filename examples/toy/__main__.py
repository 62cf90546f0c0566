"""The command line: `python -m toy COMMAND FILE`."""

from __future__ import annotations

import argparse
import gc
import signal
import sys
from pathlib import Path

import typestore as ts
from toy.backend import to_llvm
from toy.driver import compile_to_ssa, find_externs, run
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
    parser.add_argument("--target", metavar="TRIPLE", type=_abi, help="what `emit` compiles for")
    parser.add_argument("--expensive-checks", action="store_true", help="verify after every pass")
    parser.add_argument(
        "--device", choices=("cpu", "vulkan"), default="cpu", help="where `run` runs kernels"
    )
    arguments = parser.parse_args()
    if arguments.device != "cpu" and arguments.command != "run":
        parser.error("--device is an option of `run`")
    if arguments.target and arguments.command != "emit":
        parser.error("--target is an option of `emit`")
    # Python cannot handle Ctrl-C while native code runs, and a closed pipe is not an error.
    for name in ("SIGINT", "SIGPIPE"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    # Nearly all that a compiler makes stays in use, so looking for garbage only takes time.
    gc.disable()
    try:
        _run_command(arguments)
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


def _abi(triple: str) -> c.Abi:
    try:
        return c.Abi.for_target(triple)
    except ts.UnsupportedTypeError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _run_command(arguments: argparse.Namespace) -> None:
    path, checks = arguments.file, arguments.expensive_checks
    program = compile_to_ssa(path, arguments.target, expensive_checks=checks)
    if arguments.command == "emit":
        sys.stdout.write(to_llvm(program.units, debug=arguments.g))
    elif arguments.command == "run":
        find_externs(program)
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
