"""Builds a program, half in C and half with llvmlite, whose halves call each other.

The sender of a value fills in each scalar, and the receiver prints each one's bytes on a line.
"""

import platform
import re
import struct
from random import Random

from llvmlite import binding, ir

from tests.c.clang import clangs_answers
from tests.c.source import FLAGS, declare, definitions
from tests.c.values import HALVES, half_of, is_float, leaves
from tests.support import run, tool
from typestore import c
from typestore.interop import llvmlite as interop

# The program has no libc, so it starts, writes and exits by itself.
_RUNTIME = r"""
static long system_call(long x86, long other, long narrow, long a, long b, long c) {
#if __x86_64__
    __asm__ volatile("syscall" : "+a"(x86) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return x86;
#elif __i386__
    __asm__ volatile("int $0x80" : "+a"(narrow) : "b"(a), "c"(b), "d"(c) : "memory");
    return narrow;
#elif __arm__
    register long n __asm__("r7") = narrow, r0 __asm__("r0") = a, r1 __asm__("r1") = b,
        r2 __asm__("r2") = c;
    __asm__ volatile("svc 0" : "+r"(r0) : "r"(n), "r"(r1), "r"(r2) : "memory");
    return r0;
#elif __aarch64__
    register long n __asm__("x8") = other, r0 __asm__("x0") = a, r1 __asm__("x1") = b,
        r2 __asm__("x2") = c;
    __asm__ volatile("svc 0" : "+r"(r0) : "r"(n), "r"(r1), "r"(r2) : "memory");
    return r0;
#elif __powerpc64__
    register long n __asm__("r0") = narrow, r3 __asm__("r3") = a, r4 __asm__("r4") = b,
        r5 __asm__("r5") = c;
    __asm__ volatile("sc" : "+r"(n), "+r"(r3), "+r"(r4), "+r"(r5) : : "r6", "r7", "r8", "r9",
        "r10", "r11", "r12", "cr0", "ctr", "xer", "memory");
    return r3;
#else
    register long n __asm__("a7") = other, r0 __asm__("a0") = a, r1 __asm__("a1") = b,
        r2 __asm__("a2") = c;
    __asm__ volatile("ecall" : "+r"(r0) : "r"(n), "r"(r1), "r"(r2) : "memory");
    return r0;
#endif
}
void *memcpy(char *to, const char *from, unsigned long size) {
    while (size--) to[size] = from[size];
    return to;
}
void *memset(char *to, int byte, unsigned long size) {
    while (size--) to[size] = byte;
    return to;
}
void load(unsigned long size, char *from, char *to) __asm__("__atomic_load");
void load(unsigned long size, char *from, char *to) { memcpy(to, from, size); }
/* Without float registers, this widens a variadic `float`, which is a normal number here. */
unsigned long long __extendsfdf2(unsigned a) {
    return (a & 1ULL << 31) << 32 | ((a & ~(1ULL << 31)) + (896ULL << 23)) << 29;
}
#if __x86_64__ || __riscv
/* Where LLVM has held a `__bf16` as a `float`, nothing needs rounding. */
_Float16 __truncsfbf2(float a) { return ((_Float16 *)&a)[1]; }
#endif
#if __arm__
unsigned long long __aeabi_f2d(unsigned a) { return __extendsfdf2(a); }
#define COPY(n) void __aeabi_memcpy##n(char *to, char *from, int size) { memcpy(to, from, size); }
#define CLEAR(n) void __aeabi_memclr##n(char *to, int size) { memset(to, 0, size); }
COPY() COPY(4) COPY(8) CLEAR() CLEAR(4) CLEAR(8)
#endif
void print(unsigned char *data, int size) {
    char line[129];
    for (int n = 0; n < 2 * size; n++)
        line[n] = "0123456789abcdef"[data[n / 2] >> (~n & 1) * 4 & 15];
    line[2 * size] = '\n';
    system_call(1, 64, 4, 1, (long)line, 2 * size + 1);
}
void run_all(void);
#if __x86_64__ || __i386__
__attribute__((force_align_arg_pointer))
#endif
void _start(void) { run_all(); system_call(60, 93, 1, 0, 0, 0); }
"""
_EMULATORS = {"i686": "i386", "armv7": "arm", "thumbv7em": "arm", "powerpc64le": "ppc64le"}
_INT = ir.IntType(32)
# The caller and the callee. The last is a control: if it fails, the fault is clang's.
DIRECTIONS = [("ours", "c"), ("c", "ours"), ("c", "c")]


class Case:
    """One prototype, and the values that are sent through it."""

    def __init__(self, abi, number, function, extra, directions=DIRECTIONS):
        self.directions = directions
        self.abi, self.prefix, self.function = abi, f"k{number}_", function
        self.call, self.types = abi.lower_call(function, extra=extra), [*function.params, *extra]
        self.fixed, random = len(function.params), Random(number)
        self.sent = [list(leaves(abi, t, random)) for t in self.types]
        self.returned = list(leaves(abi, function.result, random))
        self.is_void = abi.lower(function.result) is function.context.void

    def expected(self, caller, callee):
        """Each line that the call prints, with a description. Our callee reads no variadics."""
        arguments = self.sent if callee == "c" else self.sent[: self.fixed]
        named = [(f"a{n}", it) for n, sent in enumerate(arguments) for it in self._arrived(n, sent)]
        named += [("r", it) for it in self.returned]
        title = f"{self.prefix}: {caller} calls {callee}"
        return [(f"{title}: {it.in_c(name)}", it.data.hex()) for name, it in named]

    def _arrived(self, position, sent):
        """C widens a variadic argument that is smaller than `int` or `double`."""
        t = self.types[position]
        if (
            position < self.fixed
            or not sent
            or sent[0].path
            or not isinstance(t, c.Scalar | c.Enum)
        ):
            return sent
        data = sent[0].data
        if t.name == "float":
            name, data = "double", struct.pack("<d", *struct.unpack("<f", data))
        elif len(data) < 4 and not is_float(t):
            value = int.from_bytes(data, "little", signed=self.abi.is_signed(t))
            name, data = "int", struct.pack("<i", value)
        else:
            return sent
        return [sent[0]._replace(type=c.Scalar(t.context, name), data=data)]

    def in_c(self):
        k, function = self.prefix, self.function
        params = [declare(t, f"a{n}", k) for n, t in enumerate(function.params)]
        params = ", ".join(params + ["..."] * function.variadic) or "void"
        result = "" if self.is_void else declare(_plain(function.result), "r", k)
        lines = [definitions([function, *self.types], k), declare(function, f"{k}ours", k) + ";"]
        lines.append(declare(function.result, "@", k).replace("@", f"{k}c({params})") + " {")
        if function.variadic:
            lines.append(f"__builtin_va_list rest; __builtin_va_start(rest, a{self.fixed - 1});")
        for n, t in enumerate(self.types):
            arrived = self._arrived(n, self.sent[n])
            if n >= self.fixed:
                t = arrived[0].type if arrived and not arrived[0].path else t
                lines.append(
                    f"{declare(t, f'a{n}', k)} = __builtin_va_arg(rest, {declare(t, '', k)});"
                )
            lines += self._print_in_c(f"a{n}", arrived)
        if result:
            lines += [f"{result};", *self._fill_in_c("r", self.returned), "return r;"]
        lines.append(f"}}\nvoid {k}c_calls({declare(function, '(*callee)', k)}) {{")
        for n, t in enumerate(self.types):
            lines.append(f"{declare(_plain(t), f'a{n}', k)};")
            lines += self._fill_in_c(f"a{n}", self.sent[n])
        arguments = ", ".join(f"a{n}" for n in range(len(self.types)))
        kept = result and f"{declare(function.result, 'r', k)} = "
        lines.append(f"{kept}callee({arguments});")
        return "\n".join([*lines, *self._print_in_c("r", self.returned), "}\n"])

    def _fill_in_c(self, name, sent):
        for it in sent:
            data = f"{{ char data[64]; {declare(_plain(it.type), 'v', self.prefix)}; }}"
            value = f"(union {data}){{{{{', '.join(map(str, it.data))}}}}}.v"
            yield f"{self._place(name, it)} = {value};"

    def _print_in_c(self, name, sent):
        for it in sent:
            variable = declare(_plain(it.type), "v", self.prefix)
            yield f"{{ {variable} = {self._place(name, it)}; print(&v, {len(it.data)}); }}"

    def _place(self, name, leaf):
        if isinstance(leaf.type, c.Atomic):
            leaf = leaf._replace(path=(*leaf.path, leaf.type.type))
        return leaf.in_c(name, self.prefix)

    def build(self, module):
        """Adds the callee `ours` and the caller `ours_calls`."""
        ours = interop.declare_c(module, self.call, f"{self.prefix}ours")
        builder = ir.IRBuilder(ours.append_basic_block())
        for n, value in enumerate(interop.parameters_c(builder, self.call)):
            self._print(builder, self.types[n], value, self.sent[n])
        result = self.function.result
        value = None if self.is_void else self._fill(builder, result, self.returned)
        interop.return_c(builder, self.call, value)

        signature = ir.FunctionType(ir.VoidType(), [ir.PointerType()])
        caller = ir.Function(module, signature, f"{self.prefix}ours_calls")
        entry, body = caller.append_basic_block(), caller.append_basic_block()
        ir.IRBuilder(entry).branch(body)
        builder = ir.IRBuilder(body)
        arguments = [self._fill(builder, *it) for it in zip(self.types, self.sent, strict=True)]
        direct = interop.declare_c(module, self.call, f"{self.prefix}c")
        callee = direct if len(self.types) % 2 else caller.args[0]
        value = interop.call_c(builder, self.call, callee, arguments)
        self._print(builder, result, value, self.returned)
        builder.ret_void()

    def _fill(self, builder, t, sent):
        if sent and not sent[0].path:
            return self._constant(builder, sent[0])
        slot = interop.alloca(builder, self.abi, t)
        for leaf in sent:
            value, last = self._constant(builder, leaf), leaf.path[-1]
            owner, address = self._follow(builder, t, slot, leaf.path[:-1])
            if isinstance(owner, c.Record) and not isinstance(leaf.type, c.Atomic):
                interop.store_member(builder, self.abi, owner, address, last, value)
            else:
                builder.store(value, self._follow(builder, owner, address, [last])[1], align=1)
        return slot

    def _print(self, builder, t, whole, sent):
        for leaf in sent:
            value = whole
            if leaf.path:
                owner, address = self._follow(builder, t, whole, leaf.path[:-1])
                if isinstance(owner, c.Record) and not isinstance(leaf.type, c.Atomic):
                    value = interop.load_member(builder, self.abi, owner, address, leaf.path[-1])
                else:
                    address = self._follow(builder, owner, address, leaf.path[-1:])[1]
                    value = builder.load(address, align=1, typ=self._held(builder, leaf.type))
            slot = interop.alloca(builder, self.abi, leaf.type)
            builder.store(value, slot)
            builder.call(builder.module.globals["print"], [slot, _INT(len(leaf.data))])

    def _follow(self, builder, t, address, path):
        for step in path:
            if isinstance(t, c.Atomic):
                t = t.type
            elif isinstance(t, c.Record):
                address = interop.member_address(builder, self.abi, t, address, step)
                t = _type_of_member(t, step)
            else:
                # In bytes, since the module may have no layout.
                index, t = HALVES.index(step) if step in HALVES else step, half_of(t) or t.element
                offset = index * self.abi.size_of(t)
                address = interop.gep(builder, t.context.i8, address, [offset])
                address.type = ir.PointerType()
        return t, address

    def _held(self, builder, t):
        return interop.to_llvmlite(self.abi.lower(t), builder.module.context)

    def _constant(self, builder, leaf):
        number = ir.IntType(8 * len(leaf.data))(int.from_bytes(leaf.data, "little"))
        cast = builder.inttoptr if isinstance(_plain(leaf.type), c.Pointer) else builder.bitcast
        return cast(number, self._held(builder, leaf.type))


def _plain(t):
    """A variable of this type needs no atomic load or store, for which there is no library."""
    return t.type if isinstance(t, c.Atomic) else t


def _type_of_member(record, name):
    for it in record.members:
        if it.name == name:
            return it.type
        if it.name is None and it.bits is None and (inner := _type_of_member(it.type, name)):
            return inner
    return None


def readable(abi, extra):
    """clang's `va_arg` skips a record of only unnamed bit-fields, though its caller passes one."""
    return [t for t in extra if any(leaves(abi, t, Random(0)))]


def runnable(abi, calls):
    """A case for each call that clang can compile, and that is not refused."""
    calls = [(function, readable(abi, extra)) for function, extra in calls]
    answers = clangs_answers(abi.triple, calls)
    kept = [(number, it) for number, it in enumerate(calls) if answers[number]]
    return [
        Case(abi, n, f, extra)
        for n, (f, extra) in kept
        if not abi.lower_call(f, extra=extra).dispute
    ]


def sources(cases):
    """The C half and the LLVM half. All cases must be of one context, so that names differ."""
    module = ir.Module(context=ir.Context())
    module.triple = cases[0].abi.triple
    ir.Function(module, ir.FunctionType(ir.VoidType(), [ir.PointerType(), _INT]), "print")
    lines, calls = ["void print(void *, int);"], []
    for it in cases:
        it.build(module)
        lines += [it.in_c(), f"void {it.prefix}ours_calls(void *);"]
        calls += [f"{it.prefix}{a}_calls({it.prefix}{b});" for a, b in it.directions]
    return "\n".join([*lines, "void run_all(void) {", *calls, "}"]), str(module)


def optimized(text, triple, level=2):
    """The module after llvmlite's optimizer, and a target machine that was given no options."""
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    # llvmlite picks the code model by the host, and i686 has no large one.
    options = {"codemodel": "small"} if triple.startswith(("i686", "thumb")) else {}
    machine = binding.Target.from_triple(triple).create_target_machine(**options)
    module = binding.parse_assembly(text)
    module.verify()
    if level:
        passes = binding.create_pass_builder(machine, binding.PipelineTuningOptions(level))
        passes.getModulePassManager().run(module, passes)
    return module, machine


def linux_on(machine):
    """A machine is an architecture, or the triple of one with no system, which qemu runs too."""
    if "-" in machine:
        return machine
    return f"{machine}-unknown-linux-gnu{'eabihf' * (machine == 'armv7')}"


def execute(cases, folder, machine, level="-O0"):
    """The lines that the program prints on a Linux machine, such as "riscv64"."""
    triple, linux = cases[0].abi.triple, c.Abi.for_target(linux_on(machine)).triple
    in_c, ours = sources(cases)
    options = [*FLAGS, level, "-fno-stack-protector", "-S", "-emit-llvm", "-o-", "-"]
    theirs = run("clang-22", f"--target={triple}", *options, input=in_c).decode()
    for name, text in (("theirs.ll", theirs), ("ours.ll", ours)):
        (folder / name).write_text(text if triple == linux else _without_target(text))
    return link_and_run(folder, ["theirs.ll", "ours.ll"], machine, level)


def execute_with_llvmlite(cases, folder, machine, compiler, level=2, keeps_layout=True):
    """As `execute`, but llvmlite compiles our half, and this command the C half."""
    in_c, ours = sources(cases)
    if not keeps_layout:
        ours = re.sub(r"^target datalayout.*", "", ours, flags=re.MULTILINE)
    module, target = optimized(ours, c.Abi.for_target(linux_on(machine)).triple, level)
    (folder / "ours.o").write_bytes(target.emit_object(module))
    run(*compiler, "-fno-stack-protector", "-c", "-", "-o", folder / "theirs.o", input=in_c)
    return link_and_run(folder, ["theirs.o", "ours.o"], machine, "-O0")


def link_and_run(folder, names, machine, level):
    tool("ld.lld-22")
    linux = linux_on(machine)
    (folder / "runtime.c").write_text(_RUNTIME)
    files = [folder / name for name in (*names, "runtime.c")]
    linking = ["-static", "-nostdlib", "-ffreestanding", "--ld-path=ld.lld-22", "-w"]
    linking += ["-fomit-frame-pointer"] * linux.startswith("thumb")  # `r7` names the system call.
    run("clang-22", f"--target={linux}", level, *linking, *files, "-o", folder / "program")
    machine = machine.partition("-")[0]
    emulator = [] if machine == platform.machine() else [f"qemu-{_EMULATORS.get(machine, machine)}"]
    return run(*emulator, folder / "program").decode().splitlines()


def _without_target(text):
    """Both halves have the same LLVM signatures, so they agree on any machine."""
    return re.sub(r'^target .*|"target-\w+"="[^"]*"', "", text, flags=re.MULTILINE)


def losses(cases, printed):
    """What did not arrive, by direction."""
    expected = [(way, *line) for it in cases for way in it.directions for line in it.expected(*way)]
    lost = {way: [] for way in DIRECTIONS}
    for (way, what, wanted), found in zip(expected, printed, strict=True):
        if found != wanted:
            lost[way].append(f"{what} is {found}, not {wanted}")
    return lost
