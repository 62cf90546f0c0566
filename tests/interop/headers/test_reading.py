"""What `parse_header` gives for each feature of C, and for bad input."""

import ctypes
import errno
import gc
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import typestore as ts
from typestore import c
from typestore.formats import archive
from typestore.interop.clang import parse_header
from typestore.interop.ctypes import to_ctypes

LINUX = c.Abi.for_target("x86_64-linux-gnu")


def read(text, target="x86_64-linux-gnu", ctx=None, flags=()):
    return parse_header(ctx or ts.Context(), text, c.Abi.for_target(target), flags=flags)


def spelled(mapping):
    return {name: str(t) for name, t in mapping.items()}


def test_each_mapping():
    header = read("""
        typedef const struct node { struct node *next; enum mode { R = 1, W } mode; } node;
        struct hidden;
        extern volatile int counts[];
        extern volatile int counts[4];
        int open_it(const char *restrict, ...) __asm__("open64");
        void sort(node all[], int n, int sizes[n], int compare(node *));
        #define BOTH (R | W)
    """)
    assert spelled(header.types) == {
        "struct node": "struct node",
        "enum mode": "enum mode",
        "node": "struct node",
        "struct hidden": "struct hidden",
    }
    assert spelled(header.functions) == {
        "open_it": "int (char *, ...)",
        "sort": "void (struct node *, int, int *, int (*)(struct node *))",
    }
    assert spelled(header.variables) == {"counts": "int [4]"}
    assert dict(header.symbols) == {"open_it": "open64", "sort": "sort", "counts": "counts"}
    assert header.constants == {"R": 1, "W": 2, "BOTH": 3}
    assert header.skipped == {} and header.types["struct hidden"].body is None
    with pytest.raises(TypeError):
        header.types["other"] = header.types["node"]
    with pytest.raises(KeyError, match="no type 'hidden'; it has the type 'struct hidden'"):
        header.types["hidden"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("typedef enum __attribute__((packed)) { A = -1 } t;", "signed char"),
        ("typedef enum : unsigned short { A } t;", "unsigned short"),
        ("typedef enum { A = 1L << 40 } t;", "unsigned long"),
        ("typedef int t __attribute__((mode(TI)));", "__int128"),
        ("typedef float t __attribute__((mode(DF)));", "double"),
        ("typedef _Complex float t[2][3];", "float _Complex [2][3]"),
        ("typedef __typeof__(sizeof 0) t;", "unsigned long"),
        ("typedef int (*t)();", "void *"),
        ("typedef void t;", "void"),
    ],
)
def test_typedefs(text, expected):
    t = read(text).types["t"]
    assert str(t.integer if "enum" in text else t) == expected


def test_flags_that_change_types_are_followed_or_noticed():
    text = "typedef char t; enum e { A }; struct s { char a; int b; };"
    header = read(text, flags=["-funsigned-char", "-fshort-enums", "-fpack-struct=2"])
    assert str(header.types["t"]) == str(header.types["enum e"].integer) == "unsigned char"
    assert LINUX.size_of(header.types["struct s"]) == 6


@pytest.mark.parametrize(
    ("text", "packed", "align", "pack", "aligns"),
    [
        ("struct s { char a; int b; } __attribute__((packed));", True, None, None, [None, None]),
        ("#pragma pack(2)\nstruct s { char a; int b; };", False, None, 2, [None, None]),
        ("struct s { _Alignas(long) char align, aligned; };", False, None, None, [8, 8]),
        ("struct s { int a; } __attribute__((aligned(1 << 6)));", False, 64, None, [None]),
        ("struct __attribute__((aligned(32))) s; struct s { int a; };", False, 32, None, [None]),
        (
            "struct s { short a; int b __attribute__((packed)); int c; };",
            *(True, None, None, [2, None, 4]),
        ),
        (
            "struct t { int a[8]; }; struct s { char a __attribute__((aligned(sizeof(struct t)))); };",  # noqa: E501
            *(False, None, None, [32]),
        ),
    ],
)
def test_attributes(text, packed, align, pack, aligns):
    record = read(text).types["struct s"]
    assert (record.packed, record.align, record.pack) == (packed, align, pack)
    assert [it.align for it in record.members] == aligns


LACKING = "typedef _BitInt(7) v;"


@pytest.mark.parametrize(
    ("text", "name", "reason"),
    [
        (LACKING + "struct s { v lanes[2]; };", "struct s", "member 'lanes' has `_BitInt"),
        (
            LACKING + "struct s { v a; }; struct s f(void);",
            "f",
            "returns struct s by value: member",
        ),
        (LACKING + "struct s { v a; }; extern struct s all[2];", "all", "holds struct s by value"),
        ("typedef _Bool t __attribute__((ext_vector_type(8)));", "t", "a vector of `_Bool`"),
        ("typedef enum : __int128 { A } t;", "t", "128 bits"),
        (
            "union __attribute__((transparent_union)) u { int a[2], b[2]; }; void f(union u);",
            *("f", "starts with an array"),
        ),
        (
            "typedef float v __attribute__((vector_size(32)));"
            '__attribute__((target("avx"))) v f(v);',
            *("f", "`target` attribute"),
        ),
        ("void _mm_pause(void);", "_mm_pause", "builtin"),
        ("int __attribute__((ms_abi)) f(int);", "f", "calling convention"),
        ("struct s { int (__attribute__((ms_abi)) *f)(int); };", "struct s", "calling convention"),
        ("static inline int f(void) { return 1; }", "f", "static inline"),
        ("static const int n = 1;", "n", "static"),
        ("extern _Thread_local int n;", "n", "thread-local"),
        ("int f();", "f", "no prototype"),
        ("struct s; void f(struct s);", "f", "incomplete"),
        ("void f(int n, int a[n][n]);", "f", "variable length"),
        ("void f(struct s { int a; } *);", "f", "parameter list"),
        ("struct s { int a; }; typedef void t(struct s { char b; } *);", "t", "parameter list"),
        ("int __attribute__((overloadable)) f(int);", "f", "overloadable"),
        ("void f(void *const p __attribute__((pass_object_size(0))));", "f", "hidden parameter"),
        ("typedef int t __attribute__((aligned(8)));", "t", "alignment 8"),
        ("typedef _BitInt(7) t;", "t", "_BitInt"),
        ("extern __fp16 n;", "n", "__fp16"),
        ("extern _Complex int n;", "n", "_Complex int"),
        ("extern int __seg_gs *n;", "n", "address space"),
        ("struct __attribute__((ms_struct)) s { int a : 1; char b : 1; };", "struct s", "bit 32"),
    ],
)
def test_what_is_skipped(text, name, reason):
    ctx = ts.Context()
    header, before = read(text, ctx=ctx), ctx.stats()
    assert reason in header.skipped[name] and name in list(header.skipped)
    for mapping in (header.types, header.functions, header.variables, header.symbols):
        assert name not in mapping and name not in list(mapping)
        with pytest.raises(ts.UnsupportedTypeError, match=reason):
            mapping[name]
    assert ctx.stats() == before


def test_what_only_i686_has_or_lacks():
    with pytest.raises(ts.ParseError, match="__int128 is not supported"):
        read("__int128 wide;", "i686-linux-gnu")
    text = (
        "int __attribute__((regparm(2))) a(int); int __attribute__((stdcall)) b(int); int d(int);"
    )
    header = read(text, "i686-linux-gnu")
    assert list(header.functions) == ["d"] and list(header.skipped) == ["a", "b"]


def test_a_pack_that_only_the_passing_would_show_is_not_guessed():
    text = "#pragma pack(8)\nstruct s { __int128 a; } __attribute__((aligned(16)));"
    assert "#pragma pack" in read(text, "aarch64-linux-gnu").skipped["struct s"]


def test_a_pointer_to_a_skipped_record_points_at_an_incomplete_one():
    header = read(LACKING + "struct s { v a; }; struct t { struct s *p; }; void f(struct s *);")
    pointer = header.types["struct t"].members[0].type
    assert pointer.pointee.body is None and header.functions["f"].params == (pointer,)


def test_old_style_definitions_have_promoted_parameters():
    header = read("int f(a, b) char a; float b; { return 0; } int g(long); int g();")
    assert spelled(header.functions) == {"f": "int (int, double)", "g": "int (long)"}


def test_symbols_on_apples_systems_lack_the_underscore():
    text = 'int a(void), b(void) __asm__("_b$INODE64"), d(void) __asm__("raw");'
    assert read(text, "arm64-apple-darwin").symbols == {"a": "a", "b": "b$INODE64", "d": "\1raw"}


@pytest.mark.parametrize(
    ("target", "parameter"),
    [
        ("x86_64-linux-gnu", "struct __va_list_tag *"),
        ("aarch64-linux-gnu", "struct __va_list"),
        ("arm64-apple-darwin", "char *"),
    ],
)
def test_va_list(target, parameter):
    header = read("#include <stdarg.h>\nvoid f(va_list);", target)
    assert str(header.functions["f"].params[0]) == parameter
    assert c.Abi.for_target(target).size_of(header.types["va_list"]) in (8, 24, 32)


def test_constants():
    header = read(
        r"""
        enum { LOW = -2147483647 - 1, SELF, LAST, HUGE = 0xffffffffu };
        #define SELF SELF
        #define BEGIN do {
        #define LAST (LAST - 1)
        #define OPEN (
        #define SIZE sizeof(struct { long a[3]; })
        #define END }
        #define LETTER '\n'
        #define MAX (~0ull)
        #define WIDE (-((__int128)1 << 100) - 1)
        #define SHIFT(n) (1 << (n))
        #define CALL SHIFT(
        #define BIT SHIFT(FROM_FLAG)
        #define GONE 1
        #undef GONE
        #define AGAIN 1
        #undef AGAIN
        #define AGAIN 2
        #define EMPTY
        #define TEXT "text"
        #define REAL 1.5
        #define NOWHERE ((void *)0)
        #define LIST 1, 2
        #define STATEMENT 1;
        #define LINE __LINE__
        #define SECOND __TIME__[7]
        #define PATH_SIZE sizeof(__FILE__)
        #define TYPO LOWW
        #define TYPE unsigned
        #define DIVIDED (1 / 0)
        #define TOO_LONG 99999999999999999999999
        extern int variable;
        #define VARIABLE variable
        #define TRUE ((_Bool)2)
        """,
        flags=["-DFROM_FLAG=4", "-Wall", "-Werror", "-Wfatal-errors"],
    )
    low = -(2**31)
    enumerators = {"LOW": low, "SELF": low + 1, "LAST": low + 1, "HUGE": 2**32 - 1}
    macros = {"SIZE": 24, "LETTER": 10, "MAX": 2**64 - 1, "WIDE": -(2**100) - 1, "BIT": 16}
    others = {"AGAIN": 2, "TRUE": 1, "TEXT": b"text", "REAL": 1.5, "NOWHERE": 0}
    assert header.constants == {**enumerators, **macros, **others}


def test_constants_that_are_no_integers():
    header = read(
        r"""
        #define SPELLED(x) #x
        #define STR(x) SPELLED(x)
        #define VERSION ("v" STR(1.2) "\0é\xff\\n\n\"")
        #define CAST ((const unsigned char *)u8"a")
        #define CHOSEN (1 ? "a" : "b")
        #define ALSO __builtin_choose_expr(0, "a", "b")
        #define REST ("abc" + 1)
        #define WIDE L"a"
        #define LINE STR(__LINE__)
        #define NAME __func__
        #define THIRD (1.0f / 3)
        #define HALF 0.5L
        #define ZERO 0.0L
        #define ENDLESS __builtin_infl()
        #define TOO_LARGE 1e400L
        #define TOO_SMALL 1e-400L
        #define FAILED ((void *)-1)
        #define HANDLER ((void (*)(int))1)
        void f(void);
        #define ADDRESS f
        static const unsigned long long FLAG = 1ULL << 40, NEXT = FLAG << 1;
        static const double RATIO = 0.25;
        static int changing = 1;
        static const volatile int device = 1;
        static const int TABLE[] = {1};
        """
    )
    assert header.constants == {
        "FLAG": 2**40,
        "NEXT": 2**41,
        "RATIO": 0.25,
        "FAILED": 2**64 - 1,
        "HANDLER": 1,
        "VERSION": b'v1.2\0\xc3\xa9\xff\\n\n"',
        "CAST": b"a",
        "THIRD": ctypes.c_float(1 / 3).value,
        "HALF": 0.5,
        "ZERO": 0.0,
        "ENDLESS": float("inf"),
    }


def test_only_a_builtin_with_no_address_is_skipped():
    header = read("void _mm_pause(void), _exit(int), _own(void); unsigned long long __rdtsc(void);")
    assert list(header.functions) == ["_exit", "_own"]


def test_enums_vectors_and_atomics():
    text = """
        typedef enum { LOW = -1, HIGH = 1 } level;
        enum big { TOP = 0xffffffffu };
        typedef unsigned lanes __attribute__((vector_size(8)));
        struct s { enum { A, B } kind : 2; _Atomic(struct { char a[3]; }) odd; const _Float16 h; };
    """
    header = parse_header(ts.Context(), text, c.Abi.for_target(LINUX.triple, "clang"))
    assert header.types["level"].enumerators == (("LOW", -1), ("HIGH", 1))
    assert LINUX.type_layout(header.types["enum big"]).enumerators == (("TOP", 2**32 - 1),)
    assert list(LINUX.unpack(header.types["lanes"], b"\xff" * 8)) == [2**32 - 1] * 2
    spellings = [str(it.type) for it in header.types["struct s"].members]
    assert spellings == ["enum s.kind", "_Atomic(struct s.odd)", "_Float16"]
    assert LINUX.offsets_in_bits(header.types["struct s"]) == (0, 32, 64)


BIG = '__attribute__((scalar_storage_order("big-endian")))'


@pytest.mark.parametrize(
    "text",
    [
        f"struct {BIG} s {{ int a; }};",
        f"#define BE {BIG.replace('scalar_storage_order', '__scalar_storage_order__')}\n"
        "struct s { int a; } BE;",
        f"struct s {{ int a; }}; typedef struct s t {BIG};",
        "#pragma scalar_storage_order big-endian\nstruct s { int a; };\n"
        "#pragma scalar_storage_order default",
        '_Pragma("scalar_storage_order big-endian") struct s { int a; };'
        '_Pragma("scalar_storage_order little-endian")',
    ],
)
def test_a_record_in_the_other_byte_order_is_skipped(text, tmp_path):
    (tmp_path / "a.h").write_text(
        f"struct before {{ int a; }};\n{text}\nstruct after {{ int a; }};"
    )
    flags = ["-isystem", str(tmp_path), "-w"]
    header = read("#include <a.h>\nstruct holder { struct s it; };", flags=flags)
    assert list(header.types) == ["struct before", "struct after"]
    assert "scalar_storage_order" in header.skipped["struct s"]
    for abi in (ts.DataLayout.for_target("s390x-linux"), c.Abi.for_target("x86_64-linux", "clang")):
        assert "struct s" in parse_header(ts.Context(), "#include <a.h>", abi, flags=flags).types


def test_a_later_lookup_reads_the_files_as_they_were(tmp_path, monkeypatch):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/a.h").write_text('#pragma once\n#include "b.h"\n#define A (B + 1)\n')
    (tmp_path / "include/b.h").write_text("#pragma once\nenum { B = 1 };")
    monkeypatch.chdir(tmp_path)
    first, second = (read("#include <a.h>\n#include <b.h>", flags=["-Iinclude"]) for _ in "12")
    (tmp_path / "include/b.h").write_text("enum { B = 7 };")
    assert first.constants == {"B": 1, "A": 2}
    (tmp_path / "include").rename(tmp_path / "moved")
    monkeypatch.chdir("/")
    assert second.constants == {"B": 1, "A": 2}


NAMELESS = """
    typedef struct { union { int a; struct { char b; }; }; struct { int c; } *d, e; } *P, T;
    typedef struct { long f; } *handle;
    extern union { int g; } global;
    struct same { int h; }; typedef struct { char i; } same;
"""


def test_nameless_records_are_named_after_their_own_declaration():
    ctx = ts.Context()
    header = read(NAMELESS, ctx=ctx)
    roots = [*header.types.values(), header.variables["global"]]
    assert {it.name for root in roots for it in ts.walk(root) if isinstance(it, c.Record)} == {
        *("T", "T.0", "T.0.0", "T.d", "typeof.handle", "typeof.global", "same", "typedef.same")
    }
    other = read("typedef struct { char z; } *first;" + NAMELESS, ctx=ctx)
    assert other.types["handle"] is header.types["handle"] is not other.types["first"]
    assert other.types["P"].pointee is header.types["T"]


def test_an_undeclared_tag_is_not_the_typedef_of_that_name():
    header = read("typedef struct { int a; } T; void f(struct T *);")
    assert header.types["T"].members and header.functions["f"].params[0].pointee.body is None


def test_two_headers_share_a_context_which_can_be_archived():
    ctx = ts.Context()
    stat = parse_header(ctx, "#include <sys/stat.h>").types["struct stat"]
    timespec = parse_header(ctx, "#include <time.h>").types["struct timespec"]
    assert timespec in [it.type for it in stat.members]
    loaded = archive.loads(archive.dumps(ctx))
    assert ts.fingerprint(c.Record(loaded, "stat")) == ts.fingerprint(stat)


def test_only_what_is_looked_up_enters_the_context():
    ctx = ts.Context()
    header = read("struct a { struct b *p; }; struct b { int n; }; struct z { int n; };", ctx=ctx)
    assert len(header.types) == 3 and "c.record" not in ctx.stats()
    gc.collect()
    assert header.types["struct a"].members[0].type.pointee.members[0].name == "n"
    assert ctx.stats()["c.record"] == 2


CLASHING = (
    "struct new { float x; }; struct s { long a; }; struct all { struct new n; struct s *p; };"
)


def test_a_clash_changes_nothing():
    ctx = ts.Context()
    early = read(CLASHING, ctx=ctx)
    read("struct s { int a; }; struct new;", ctx=ctx).types["struct s"]
    declared = c.Record(ctx, "new")
    before = archive.dumps(ctx), ctx.stats()
    for attempt in (lambda: read(CLASHING, ctx=ctx), *[lambda: early.types["struct all"]] * 2):
        with pytest.raises(ts.RedefinitionError, match=r"struct s .* 'a'.* another context"):
            attempt()
        assert (archive.dumps(ctx), ctx.stats()) == before and declared.body is None
    assert early.types["struct new"] is declared and LINUX.size_of(declared) == 4


def test_a_skipped_record_clashes_if_its_size_or_alignment_differs():
    ctx, text = (
        ts.Context(),
        "struct s { _Complex short a, b[0]; } __attribute__((aligned(4))); void f(struct s *);",
    )
    early = read(text, ctx=ctx)
    read("struct s { long a; };", ctx=ctx).types["struct s"]
    for attempt in (lambda: read(text, ctx=ctx), lambda: early.functions["f"]):
        with pytest.raises(ts.RedefinitionError, match=r"struct s has size 8 .* but 4 and 4"):
            attempt()
    stand_in = c.Record(ts.Context(), "s")
    stand_in.define([c.Member("a", c.Scalar(stand_in.context, "int"))])
    assert read(text, ctx=stand_in.context).functions["f"].params[0].pointee is stand_in


@pytest.mark.parametrize("is_declared", [False, True])
def test_a_lookup_in_a_failed_transaction_is_made_again(is_declared):
    ctx = ts.Context()
    header = read("struct s { int a; struct s *next; }; int f(struct s *);", ctx=ctx)
    if is_declared:
        c.Record(ctx, "s")
    with pytest.raises(KeyboardInterrupt), ctx.transaction():
        with ctx.transaction():
            header.types["struct s"]
        raise KeyboardInterrupt
    assert header.functions["f"].params[0].pointee is c.Record(ctx, "s")
    assert LINUX.size_of(header.types["struct s"]) == 16


def test_a_lookup_that_waits_for_a_transaction_does_not_block_it():
    ctx, found = ts.Context(), []
    header = read("struct s { int a; }; struct t { int b; };", ctx=ctx)
    has_begun = threading.Event()
    waiting = threading.Thread(target=lambda: found.append(header.types["struct s"]), daemon=True)

    def look_up_in_a_transaction():
        with ctx.transaction():
            waiting.start()
            has_begun.set()
            waiting.join(0.2)
            found.append(header.types["struct t"])

    first = threading.Thread(target=look_up_in_a_transaction, daemon=True)
    first.start()
    assert has_begun.wait(20)
    for thread in (first, waiting):
        thread.join(20)
    assert [it.name for it in found] == ["t", "s"]


def test_an_error_has_clangs_message_file_and_line(tmp_path):
    (tmp_path / "bad.h").write_bytes("\ufeffint a;\r\n/* é */ strange b;\r\n".encode())
    with pytest.raises(ts.ParseError, match=r"bad\.h: unknown type name 'strange'") as caught:
        read("#include <bad.h>", flags=["-I", str(tmp_path)])
    assert (caught.value.line, caught.value.column) == (2, 9)


@pytest.mark.parametrize(
    ("text", "flags", "error", "message"),
    [
        ("\n#include <absent.h>", [], ts.ParseError, "line 2.*'absent.h' file not found; give"),
        ("", ["-include", "absent.h"], ts.ParseError, "'absent.h' file not found"),
        ("#include <vector>", [], ts.ParseError, "only C can be read"),
        ("class A { public: int a; };", [], ts.ParseError, "only C can be read"),
        ("namespace a { int b; }", [], ts.ParseError, "only C can be read"),
        ("int f(void) { return absent; }", [], ts.ParseError, "undeclared identifier"),
        ("#error \x1b[2J", [], ts.ParseError, r"\\x1b"),
        ("int \ud800;", [], ts.ParseError, "column 5: this character has no UTF-8 form"),
        ("", ["-x", "c++"], ts.UnsupportedTypeError, "only C can be read"),
        ("", ["-std=c++17"], ts.UnsupportedTypeError, "only C can be read"),
        ("", ["--no-such-flag"], ts.UnsupportedTypeError, "--no-such-flag"),
        ("", ["-std=c3000"], ts.UnsupportedTypeError, "c3000"),
        ("", ["-m32"], ts.UnsupportedTypeError, "choose the target with the Abi"),
        ("", ["-mlong-double-128"], ts.UnsupportedTypeError, "how values are passed"),
        ("", "-DA", TypeError, "list"),
        ("", [1], TypeError, "flag"),
        (None, [], TypeError, "C source"),
    ],
)
def test_bad_input(text, flags, error, message):
    ctx = ts.Context()
    before = ctx.stats()
    with pytest.raises(error, match=message):
        read(text, ctx=ctx, flags=flags)
    assert ctx.stats() == before


def test_depth_and_sharing_cost_no_stack_and_no_doubling():
    lines = ["typedef int p0, f0(void); struct s0 { char a; };"]
    lines += [f"typedef p{n} *p{n + 1};" for n in range(1100)]
    lines += [f"struct r{n} {{ struct r{n + 1} *next; }};" for n in range(1100)]
    lines += [f"typedef void f{n + 1}(f{n} *, f{n} *);" for n in range(16)]
    lines += [f"struct s{n + 1} {{ struct s{n} a, b; }};" for n in range(40)]
    header = read("\n".join(lines))
    assert len(list(ts.walk(header.types["p1100"]))) == 1101
    assert len(list(ts.walk(header.types["struct r0"]))) == 2201
    assert len(list(ts.walk(header.types["f16"]))) == 35
    assert "too many members or levels" in header.skipped["struct s40"]


def test_threads_may_share_a_header():
    header = read("".join(f"struct s{n} {{ struct s{n ^ 1} *p; }};" for n in range(40)))
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: dict(header.types), range(4))
    assert others == [first] * 3 and all(it.members for it in first.values())


def test_stat_through_ctypes_sets_errno():
    header = parse_header(ts.Context(), "#include <sys/stat.h>\n#include <unistd.h>")
    libc, status = ctypes.CDLL(None), to_ctypes(header.types["struct stat"])()
    stat, close = (
        to_ctypes(header.functions[it], use_errno=True)((header.symbols[it], libc))
        for it in ("stat", "close")
    )
    assert stat(os.fsencode(__file__), status) == 0 and status.st_size == os.path.getsize(__file__)
    assert (stat(b"/no/such/file", status), ctypes.get_errno()) == (-1, errno.ENOENT)
    assert (close(-1), ctypes.get_errno()) == (-1, errno.EBADF)
    plain = to_ctypes(header.functions["stat"])(("stat", libc))
    assert (plain(b"/no/such/file", status), ctypes.get_errno()) == (-1, errno.EBADF)
    assert type(stat) is to_ctypes(header.functions["stat"], use_errno=True)
    with pytest.raises(ts.UnsupportedTypeError, match="use_errno is for a function"):
        to_ctypes(header.types["struct stat"], use_errno=True)


@pytest.mark.parametrize(
    ("setup", "advice"),
    [
        ("sys.modules['clang'] = None", "pip install 'typestore[headers]'"),
        ("os.environ['LIBCLANG_PATH'] = 'nowhere'", "libclang1-22"),
        ("os.environ['LIBCLANG_PATH'] = os.__file__", "libclang1-22"),
    ],
)
def test_without_clang_the_message_says_what_to_install(setup, advice):
    program = f"""if True:
        import os, sys
        {setup}
        import typestore.interop.clang
        typestore.interop.clang.parse_header(typestore.Context(), "")
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    last = done.stderr.splitlines()[-1]
    assert last.startswith("ImportError") and advice in last
