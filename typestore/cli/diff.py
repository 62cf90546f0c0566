"""`typestore diff`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable

from typestore.cli import inputs, output, progress
from typestore.engine.uniquer import has_user_kinds
from typestore.formats.loading import Loaded
from typestore.formats.printable import printable
from typestore.reports.catalog import T
from typestore.reports.comparing import Build, Differences, compare
from typestore.reports.type_catalog import TypeCatalog, surely_unchanged


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="A", help="the old build: " + inputs.FILE_HELP)
    parser.add_argument("new", metavar="B", help="the new build")
    inputs.add_target_or_source(parser)
    inputs.add_json(parser)
    inputs.mention_c(parser)


def run(arguments: argparse.Namespace) -> int:
    paths = (arguments.old, arguments.new)
    inputs.refuse_stdin_twice(paths)
    if any(map(inputs.is_c_source, paths)):
        return output.FINDINGS if any(_diff_c(arguments, paths)) else output.SUCCESS
    files = [(inputs.load(path), path) for path in paths]
    found = (_diff_records if arguments.source else _diff_types)(arguments, files)
    return output.FINDINGS if any(found) else output.SUCCESS


def _diff_c(arguments: argparse.Namespace, paths: tuple[str, str]) -> Differences:
    from typestore.cli.header_diff import differences
    from typestore.cli.headers import CFile

    for path in paths:
        # A pipe has no name to tell by.
        if os.path.isfile(path) and not inputs.is_c_source(path):
            raise output.UsageError(
                f"C source is compared only with C source, and {inputs.title(path)} is not C "
                "in a .h or .c file"
            )
    old, new = (CFile(path, arguments) for path in paths)
    progress.step("comparing")
    found = differences(old, new)
    _print(found, str, str, arguments.json)
    return found


def _diff_records(arguments: argparse.Namespace, files: list[tuple[Loaded, str]]) -> Differences:
    from typestore.cli.debug_records import require_records

    builds = []
    for loaded, path in files:
        with inputs.blaming(path):
            builds.append(Build(require_records(loaded, path)))
    return report(builds[0], builds[1], arguments.json)


def _diff_types(arguments: argparse.Namespace, files: list[tuple[Loaded, str]]) -> Differences:
    # A file that names no target is taken to be for the other's, so that only real changes show.
    targeted = [it for it in files if it[0].data_layout is not None or it[0].triple]
    layouts = [inputs.choose_layout(*it, arguments.target) for it in targeted or files[:1]]
    (old, _), (new, _), was, now = *files, layouts[0], layouts[-1]
    progress.step("laying out")
    sides, same = [inputs.named_types(it) for it in (old, new)], set[str]()
    if was == now and not (has_user_kinds(old.context) or has_user_kinds(new.context)):
        same = surely_unchanged(*sides)
    before, after = (
        Build(TypeCatalog(layout, {name: t for name, t in types.items() if name not in same}))
        for layout, types in zip((was, now), sides, strict=True)
    )
    remark = f"the data layouts differ: {str(was)!a} -> {str(now)!a}" * (was != now)
    found = report(before, after, arguments.json, remark)
    if old.has_debug_types and new.has_debug_types and old.text != new.text:
        from typestore.cli import debug_hints

        if hint := debug_hints.for_diff(files, found):
            output.warn(hint)
    return found


def report(old: Build[T], new: Build[T], as_json: bool, remark: str = "") -> Differences:
    """Compares and prints. The remark comes first if a type has changed."""
    progress.step("comparing")
    found = compare(old, new)
    _print(found, old.title, new.title, as_json, remark)
    return found


def _print(
    found: Differences,
    old_title: Callable[[str], str],
    new_title: Callable[[str], str],
    as_json: bool,
    remark: str = "",
) -> None:
    if as_json:
        changed = {name: [*map(printable, lines)] for name, lines in found.changed.items()}
        output.print_json(found._replace(changed=changed)._asdict())
        return
    lines = [remark] if remark and found.changed else []
    lines += [f"removed {old_title(it)}" for it in found.removed]
    lines += [f"added {new_title(it)}" for it in found.added]
    for name, changes in found.changed.items():
        lines += [f"changed {new_title(name)}", *(f"  {it}" for it in changes)]
    output.print_text("".join(printable(line) + "\n" for line in lines))
