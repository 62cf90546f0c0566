"""`typestore diff`."""

from __future__ import annotations

import argparse
from collections.abc import Callable

from typestore.cli import inputs, output, progress
from typestore.cli.changes import Build, Differences, Spellings, compare
from typestore.formats.loading import Loaded
from typestore.formats.printable import printable, report_name
from typestore.types.spelling import spell_name


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="A", help="the old build: " + inputs.FILE_HELP)
    parser.add_argument("new", metavar="B", help="the new build")
    inputs.add_target_or_source(parser)
    inputs.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    paths = (arguments.old, arguments.new)
    inputs.refuse_stdin_twice(paths)
    files = [(inputs.load(path), path) for path in paths]
    found = (_diff_records if arguments.source else _diff_structs)(arguments, files)
    return output.FINDINGS if found.added or found.removed or found.changed else output.SUCCESS


def _diff_records(arguments: argparse.Namespace, files: list[tuple[Loaded, str]]) -> Differences:
    from typestore.cli import source, source_changes, source_outline

    outlines = []
    for loaded, path in files:
        with inputs.blaming(path):
            outlines.append(source_outline.Outline(source.require_records(loaded, path)))
    progress.step("comparing")
    found = source_changes.compare(*outlines)
    if arguments.json:
        _print_json(found, str)
    else:
        _print_lines(found, printable)
    return found


def _diff_structs(arguments: argparse.Namespace, files: list[tuple[Loaded, str]]) -> Differences:
    # A file that names no target is taken to be for the other's, so that only real changes show.
    targeted = [it for it in files if it[0].data_layout is not None or it[0].triple]
    layouts = [inputs.choose_layout(*it, arguments.target) for it in targeted or files[:1]]
    progress.step("comparing")
    (old, _), (new, _), shared = *files, Spellings()
    builds = Build(old.context, layouts[0], shared), Build(new.context, layouts[-1], shared)
    found, others = compare(*builds)
    spell = report_name if arguments.json else spell_name
    both = Differences(
        [*map(spell, found.added), *others.added],
        [*map(spell, found.removed), *others.removed],
        {**{spell(name): lines for name, lines in found.changed.items()}, **others.changed},
    )
    if arguments.json:
        _print_json(both, str)
    else:
        if found.changed and layouts[0] != layouts[-1]:
            output.print_text(
                f"the data layouts differ: {str(layouts[0])!a} -> {str(layouts[-1])!a}\n"
            )
        _print_lines(both, str)
    if old.has_debug_types and new.has_debug_types and old.text != new.text:
        from typestore.cli import debug_hints

        if hint := debug_hints.for_diff(files, found):
            output.warn(hint)
    return both


def _print_json(found: Differences, spell: Callable[[str], str]) -> None:
    output.print_json(
        {
            "added": [spell(it) for it in found.added],
            "removed": [spell(it) for it in found.removed],
            "changed": {spell(it): lines for it, lines in found.changed.items()},
        }
    )


def _print_lines(found: Differences, spell: Callable[[str], str]) -> None:
    lines = [f"removed {spell(it)}" for it in found.removed]
    lines += [f"added {spell(it)}" for it in found.added]
    for name, changes in found.changed.items():
        lines += [f"changed {spell(name)}", *(f"  {it}" for it in changes)]
    output.print_text("".join(line + "\n" for line in lines))
