"""`typestore diff`."""

from __future__ import annotations

import argparse

from typestore.cli import inputs, output
from typestore.cli.changes import Build, compare
from typestore.core.context import Context
from typestore.core.spelling import spell_name

SUMMARY = "show which structs changed body or layout between two builds"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="A", help="the old build: " + inputs.FILE_HELP)
    parser.add_argument("new", metavar="B", help="the new build")
    inputs.add_target(parser)
    inputs.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    paths = (arguments.old, arguments.new)
    inputs.refuse_stdin_twice(paths)
    files = [(inputs.load(path), path) for path in paths]
    # A file that names no target is taken to be for the other's, so that only real changes show.
    targeted = [it for it in files if it[0].data_layout is not None or it[0].triple]
    layouts = [inputs.choose_layout(*it, arguments.target) for it in targeted or files[:1]]
    shared = Context()
    old = Build(files[0][0].context, layouts[0], shared)
    found = compare(old, Build(files[1][0].context, layouts[-1], shared))

    if arguments.json:
        name = inputs.json_name
        output.print_json(
            {
                "added": [name(it) for it in found.added],
                "removed": [name(it) for it in found.removed],
                "changed": {name(it): lines for it, lines in found.changed.items()},
            }
        )
    else:
        lines = []
        if found.changed and layouts[0] != layouts[-1]:
            lines.append(f"the data layouts differ: {str(layouts[0])!a} -> {str(layouts[-1])!a}")
        lines += [f"removed {spell_name(each)}" for each in found.removed]
        lines += [f"added {spell_name(each)}" for each in found.added]
        for each, changes in found.changed.items():
            lines += [f"changed {spell_name(each)}", *(f"  {it}" for it in changes)]
        output.print_text("".join(line + "\n" for line in lines))
    return output.FINDINGS if found.added or found.removed or found.changed else output.SUCCESS
