"""Compares a Header with what the clang-22 program says of the same source."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import run
from typestore import c

_HINTS = re.compile(
    r" (noundef|dso_local|dead_on_unwind|dead_on_return|writable|noalias|nonnull|extern_weak"
    r"|#\d+)\b"
)
_FIELD = re.compile(r"^ *(\d+)(?::(\d+)-(\d+)|:-)? \|( +).*?(\w*)$", re.MULTILINE)


def declared(source, abi, flags=()):
    """The names of the defined records and of the prototypes, which clang lists by itself."""
    options = ["-fsyntax-only", "-Xclang", "-ast-dump"]
    dump = _clang(source, abi, *flags, *options)
    records = set(re.findall(r"RecordDecl .* ((?:struct|union) \w+) definition$", dump, re.M))
    typedefs = re.findall(r"^.-TypedefDecl .* (\w+) '(?:struct|union) \1'", dump, re.M)
    records |= {it for it in typedefs if f"struct {it}" not in records} - set(
        re.findall(r"RecordDecl .* (?:struct|union) (\w+)(?: definition)?$", dump, re.M)
    )
    functions = re.findall(r"^.-FunctionDecl (?!.* implicit ).*? (\w+) '.*'(.*)$", dump, re.M)
    static = {name for name, rest in functions if "static" in rest}
    return records, {name for name, _ in functions} - static


def faults(header, source, abi, records, functions, flags=()):
    """Each of these records and functions that the header has otherwise than clang."""
    lines = [source, "#pragma pack()"]
    for number, name in enumerate([*records, *functions]):
        lines.append(f"#undef {name.split()[-1]}")
        if name in records:
            lines.append(f"struct probe{number} {{ {name} it; }}; int n{number} = ")
            lines.append(f"sizeof(struct probe{number});")
        else:
            lines.append(f"void *probe{number} = {name};")
    with TemporaryDirectory() as folder:
        path = Path(folder, "module.ll")
        options = ["-fno-builtin", "-Xclang", "-fdump-record-layouts", "-S", "-emit-llvm"]
        dump = _clang("\n".join(lines), abi, *flags, *options, "-o", path)
        module = _HINTS.sub("", path.read_text())
    layouts = dict(re.findall(r"\| struct probe(\d+)\n.*\n((?:.+\n)+)", dump))
    symbols = dict(re.findall(r"^@probe(\d+) = .*? ptr @(\S+),", module, re.M))
    declarations = {it[1]: it[0] for it in re.finditer(r"^declare .*?@(\S+?)\(.*", module, re.M)}
    found = {}
    for number, name in enumerate([*records, *functions]):
        if name in records:
            ours, theirs = _layout(header.types[name], abi), _dumped(layouts[str(number)])
        else:
            call = abi.lower_call(header.functions[name])
            ours = _plain(call.declaration(header.symbols[name]))
            theirs = _plain(declarations[symbols[str(number)]])
        if ours != theirs:
            found[name] = ours, theirs
    return found


def _plain(declaration):
    """Without the hints of `alloc_align`, and the numbers that tell LLVM's struct names apart."""
    declaration = re.sub(r"^declare align \d+ ", "declare ", declaration)
    return re.sub(r"(%(?:struct|union)\.\w+)\.\d+\b", r"\1", declaration)


def _clang(source, abi, *options):
    target = f"--target={abi.triple}"
    return run("clang-22", target, "-w", "-xc", *options, "-", input=source).decode()


def _layout(record, abi):
    return abi.size_of(record), abi.align_of(record), list(_members(record, abi, 0, 0))


def _members(record, abi, start, depth):
    for member, offset in zip(record.members, abi.offsets_in_bits(record), strict=True):
        if member.bits != 0:
            yield depth, member.name or "", start + offset, member.bits
        if isinstance(member.type, c.Record):
            yield from _members(member.type, abi, start + offset, depth + 1)


def _dumped(text):
    size, align = re.search(r"sizeof=(\d+),.*?align=(\d+)", text).groups()
    members = []
    for field in _FIELD.finditer(text):
        byte, first, last, indent, name = field.groups()
        if ":- |" not in field[0]:
            bits = int(last) - int(first) + 1 if first else None
            members.append(((len(indent) - 5) // 2, name, 8 * int(byte) + int(first or 0), bits))
    return int(size), int(align), members
