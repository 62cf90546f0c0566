"""The gcc of each machine, and what it can compile."""

import typestore as ts
from tests.c.programs import Case, execute_with_llvmlite, losses
from tests.c.source import declare, definitions
from tests.support import run
from typestore import c

BOTH_WAYS = [("ours", "c"), ("c", "ours")]
_COMMANDS = {
    "x86_64": "x86_64-linux-gnu-gcc",
    "aarch64": "aarch64-linux-gnu-gcc",
    "riscv64": "riscv64-linux-gnu-gcc",
    "i686": "i686-linux-gnu-gcc",
    "armv7": "arm-linux-gnueabihf-gcc",
    "powerpc64le": "powerpc64le-linux-gnu-gcc",
    "x86_64-w64-windows-gnu": "x86_64-w64-mingw32-gcc",
    "riscv32": "riscv64-linux-gnu-gcc -march=rv32gc -mabi=ilp32d",
    "riscv32-unknown-elf": "riscv64-linux-gnu-gcc -march=rv32imac -mabi=ilp32",
    "thumbv7em-none-eabi": "arm-none-eabi-gcc -mcpu=cortex-m4",
    "thumbv7em-none-eabihf": "arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard",
}
_NAMES = {"half": "_Float16", "bfloat": "__bf16"}
FLAGS = ["-xc", "-w", "-Wno-psabi", "-Wno-packed-bitfield-compat", "-fms-extensions"]


def gcc_for(machine):
    return [*_COMMANDS[machine].split(), *FLAGS, "-ffreestanding", "-fno-pic"]


def gcc_takes(machine, function, extra):
    """gcc 12 lacks C23's enums and most 16-bit floats, and wants a name before a flexible array."""
    lacking = [
        "__bf16",
        *["_Float16"] * (machine not in ("x86_64", "aarch64", "x86_64-w64-windows-gnu")),
    ]
    for t in ts.walk(function, *extra):
        if isinstance(t, c.Enum) or (isinstance(t, c.Scalar) and t.name in lacking):
            return False
        if isinstance(t, ts.VectorType) and (t.count == 3 or _NAMES.get(str(t.element)) in lacking):
            return False
        if isinstance(t, c.Record) and t.members:
            *others, last = t.members
            is_flexible = isinstance(last.type, c.Array) and last.type.count is None
            if is_flexible and not any(it.name or it.bits is None for it in others):
                return False
    return True


def lost_with_gcc(machine, abi, calls, folder):
    """The source of each call in which some scalar does not arrive, in either direction."""
    cases = [Case(abi, number, *it, BOTH_WAYS) for number, it in enumerate(calls)]
    printed = execute_with_llvmlite(cases, folder, machine, gcc_for(machine), level=0)
    lost = {line.split(":")[0] for lines in losses(cases, printed).values() for line in lines}
    return [it for it in cases if it.prefix in lost]


def laid_out_otherwise(machine, abi, records, folder):
    """The records in which gcc has another size, alignment or offset."""
    numbers, slots, values = [], [], []
    for record in records:
        name, size = declare(record, ""), abi.size_of(record)
        numbers += [(record, f"sizeof({name})", size)]
        numbers += [(record, f"__alignof__({name})", abi.align_of(record))]
        for it, offset in zip(record.members, abi.offsets_in_bits(record), strict=True):
            if it.name and it.bits is None:
                numbers.append((record, f"__builtin_offsetof({name}, {it.name})", offset // 8))
            elif it.name:  # A bit-field has no offset in C, so it is set to 1 in a slot of its own.
                room = 64 * (size // 16 + 4)
                values.append(f".s{len(slots)}.record.{it.name} = 1")
                slots.append((record, room, (1 << offset).to_bytes(room, "little")))
    members = [
        f"union {{ char room[{room}]; {declare(record, 'record')}; }} s{n};"
        for n, (record, room, _) in enumerate(slots)
    ]
    values.append(f".numbers = {{{', '.join(text for _, text, _ in numbers)}}}")
    table = f"struct {{ {' '.join(members)} int numbers[{len(numbers)}]; }} table"
    source = f"{definitions(records)}{table} = {{{', '.join(values)}}};"
    run(*gcc_for(machine), "-c", "-", "-o", folder / "table.o", input=source)
    run("llvm-objcopy-22", f"--dump-section=.data={folder / 'table'}", folder / "table.o")
    slots += [(record, 4, number.to_bytes(4, "little")) for record, _, number in numbers]
    with (folder / "table").open("rb") as data:
        return {record for record, size, wanted in slots if data.read(size) != wanted}
