"""`typestore diff`."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase

from typestore.cli import inputs, output, progress, targets
from typestore.engine.uniquer import has_user_kinds
from typestore.formats import loading
from typestore.formats.loading import Loaded
from typestore.formats.printable import printable
from typestore.layout.base import Layout
from typestore.reports.catalog import count, numbered
from typestore.reports.comparing import Build, Differences, compare
from typestore.reports.type_catalog import TypeCatalog, surely_unchanged
from typestore.types.context import Context
from typestore.types.spelling import brief
from typestore.types.types import Type

_MOST_REASONS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="A", help="the old build: " + inputs.FILE_HELP)
    parser.add_argument("new", metavar="B", help="the new build")
    targets.add_target_or_source(parser)
    parser.add_argument(
        "--skip",
        metavar="NAME",
        action="append",
        default=[],
        help="for C: accept that this declaration or file cannot be compared; it may be a glob",
    )
    inputs.add_json(parser)
    inputs.add_c_options(parser)


def run(arguments: argparse.Namespace) -> int:
    paths = (arguments.old, arguments.new)
    inputs.refuse_stdin_twice(paths)
    contents = [inputs.read(path) for path in paths]
    if any(map(inputs.is_c_source, paths, contents)):
        return _diff_c(arguments, paths, contents)
    if arguments.flags:
        raise output.UsageError("what follows -- is for clang, but neither file is C source")
    files = [(inputs.load(path, contents.pop(0)), path) for path in paths]
    found = (_diff_records if arguments.source else _diff_types)(arguments, files)
    return output.FINDINGS if any(found) else output.SUCCESS


def _diff_c(arguments: argparse.Namespace, paths: Sequence[str], contents: Sequence[bytes]) -> int:
    from typestore.cli.header_diff import differences, read_both

    for path, data in zip(paths, contents, strict=True):
        if loading.is_recognized(data) or path.lower().endswith((".ll", ".mlir")):
            raise output.UsageError(
                f"C source is compared only with C source, and {inputs.title(path)} is not C"
            )
    sides, doubts = read_both(paths, contents, arguments)
    progress.step("comparing")
    found, skipped = differences(*sides)
    not_compared = {
        name: reason
        for name, reason in (doubts | skipped).items()
        if not any(fnmatchcase(name, inputs.as_utf_8(it)) for it in arguments.skip)
    }
    _print(found, str, str, arguments.json, not_compared=not_compared)
    for name in list(not_compared)[:_MOST_REASONS]:
        output.warn(printable(f"{name} is not compared: {not_compared[name]}"))
    if any(found):
        return output.FINDINGS
    if not_compared:
        raise output.UsageError(
            f"no change was found, but {count(len(not_compared), 'name')} could not be compared; "
            "to accept that, give --skip NAME for each"
        )
    return output.SUCCESS


def _diff_records(arguments: argparse.Namespace, files: list[tuple[Loaded, str]]) -> Differences:
    from typestore.cli.debug_records import require_records

    builds = []
    for loaded, path in files:
        with inputs.blaming(path):
            builds.append(Build(require_records(loaded, path)))
    progress.step("comparing")
    found = compare(*builds)
    _print(found, builds[0].title, builds[1].title, arguments.json)
    return found


def _diff_types(arguments: argparse.Namespace, files: list[tuple[Loaded, str]]) -> Differences:
    (old, _), (new, _) = files
    was, now = (targets.chosen(*it, arguments.target) for it in files)
    # A file that names no target is taken to be for the other's, so that only real changes show.
    was, now = was or now, now or was
    progress.step("laying out")
    sides, same = [_compared_types(it.context) for it in (old, new)], set[str]()
    if str(was) == str(now) and not (has_user_kinds(old.context) or has_user_kinds(new.context)):
        same = surely_unchanged(*sides)
    before, after = (
        Build(TypeCatalog(layout, {name: t for name, t in types.items() if name not in same}))
        for layout, types in zip((was, now), sides, strict=True)
    )
    progress.step("comparing")
    found = compare(before, after)
    if _have_debug_types_to_compare(arguments, old, new):
        from typestore.cli import debug_hints

        found.changed.update(debug_hints.hidden_changes(files, found))
    _print(found, before.title, after.title, arguments.json, _remark(was, now))
    if was is None and found.changed:
        output.warn("neither file names a target; give --target to see where members moved")
    return found


def _compared_types(context: Context) -> dict[str, Type]:
    """A record with no name goes by its spelling, unless it is a part of a named type."""
    named = inputs.named_types(context, with_enums=True)
    unused = inputs.unused_records(context, named.values())
    return (
        numbered([*named.items(), *[(brief(it, 2000), it) for it in unused]]) if unused else named
    )


def _have_debug_types_to_compare(arguments: argparse.Namespace, old: Loaded, new: Loaded) -> bool:
    if not (old.has_debug_types and new.has_debug_types) or old.text == new.text:
        return False
    # They hold the sizes of the files' own targets, which `--target` sets aside.
    return arguments.target is None or old.target() == new.target()


def _remark(was: Layout | None, now: Layout | None) -> str:
    if str(was) != str(now):
        return f"the data layouts differ: {str(was)!a} -> {str(now)!a}"
    if was and now and was.triple and now.triple and was != now:
        return f"the targets differ: {was.triple} -> {now.triple}"
    return ""


def _print(
    found: Differences,
    old_title: Callable[[str], str],
    new_title: Callable[[str], str],
    as_json: bool,
    remark: str = "",
    not_compared: Mapping[str, str] | None = None,
) -> None:
    """The remark comes first if a type has changed."""
    if as_json:
        changed = {name: [*map(printable, lines)] for name, lines in found.changed.items()}
        report = found._replace(changed=changed)._asdict()
        output.print_json(report | {"not_compared": not_compared} if not_compared else report)
        return
    lines = [remark] if remark and found.changed else []
    lines += [f"removed {old_title(it)}" for it in found.removed]
    lines += [f"added {new_title(it)}" for it in found.added]
    for name, changes in found.changed.items():
        lines += [f"changed {new_title(name)}", *(f"  {it}" for it in changes)]
    output.print_text("".join(printable(line) + "\n" for line in lines))
