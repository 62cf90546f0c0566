"""`python -m toy run FILE` and `python -m toy emit FILE`."""

from __future__ import annotations

import argparse
import signal
import sys
from pathlib import Path

from toy.driver import compile_file, run
from toy.lexer import CompileError
from toy.verifier import VerifyError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m toy", description="Compile a toy program.")
    parser.add_argument("command", choices=("run", "emit"), help="run it, or print its LLVM IR")
    parser.add_argument("file", metavar="FILE", type=Path)
    parser.add_argument("-g", action="store_true", help="describe its structs for a debugger")
    parser.add_argument("--expensive-checks", action="store_true", help="verify after every pass")
    arguments = parser.parse_args()
    # Native code never returns to Python to hear of Ctrl-C, and a closed pipe is no error.
    for name in ("SIGINT", "SIGPIPE"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    try:
        text = compile_file(
            arguments.file, expensive_checks=arguments.expensive_checks, debug=arguments.g
        )
    except CompileError as error:
        print(error, file=sys.stderr)
        return 2
    except RecursionError:
        print(f"{arguments.file}: error: imports or types nest too deeply", file=sys.stderr)
        return 2
    except VerifyError as error:
        print(f"internal error: {error}", file=sys.stderr)
        return 70
    if arguments.command == "run":
        run(text)
    else:
        sys.stdout.write(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
