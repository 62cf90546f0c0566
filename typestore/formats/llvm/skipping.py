"""Passes over the parts of a module that define no type.

Brackets are skipped whole, and fast. Outside them the grammar is followed token by token, for
nothing else marks where a global or a declaration ends, and stray text after one must be seen.
"""

from __future__ import annotations

import re

from typestore.formats.llvm.lexer import SPACE, LlvmScanner, group_content
from typestore.formats.scanner import CLOSERS, repeat

_GLOBAL_KINDS = {"global", "constant", "alias", "ifunc"}
_SIMPLE_CONSTANTS = {"null", "true", "false", "undef", "poison", "zeroinitializer", "none"}
_TAKE_A_STRING = {"section", "partition", "gc", "code_model"}
_TAKE_A_CONSTANT = {"prefix", "prologue", "personality"}
_GLOBAL_PROPERTIES = """
    comdat no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit sanitize_memtag
"""
_FUNCTION_PROPERTIES = """
    addrspace alignstack allockind allocsize alwaysinline argmemonly builtin cold comdat convergent
    coro_elide_safe coro_only_destroy_when_complete disable_sanitizer_instrumentation
    fn_ret_thunk_extern hot hybrid_patchable inaccessiblemem_or_argmemonly inaccessiblememonly
    inlinehint jumptable local_unnamed_addr memory minsize mustprogress naked nobuiltin nocallback
    nocf_check nocreateundeforpoison nodivergencesource noduplicate nofree noimplicitfloat noinline
    nomerge nonlazybind noprofile norecurse noredzone noreturn nosanitize_bounds
    nosanitize_coverage nosync nounwind null_pointer_is_valid optdebug optforfuzzing optnone
    optsize preallocated presplitcoroutine readnone readonly returns_twice safestack
    sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag
    sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread
    sanitize_type shadowcallstack skipprofile speculatable speculative_load_hardening ssp sspreq
    sspstrong strictfp unnamed_addr uwtable vscale_range willreturn writeonly
"""
_PROPERTIES = frozenset((_GLOBAL_PROPERTIES + _FUNCTION_PROPERTIES).split())

# A module with debug information is mostly metadata, so one match passes over many nodes. It
# stops after 1,000, since no other thread can run during a match.
_NODE = rf"!(?:\w+\({group_content('(')}\)|\{{{group_content('{')}\}})"
_METADATA_RUN = re.compile(repeat(rf"!\d+ = (?:distinct )?{_NODE}{SPACE}", "{,1000}"), re.ASCII)


def skip_entity(scanner: LlvmScanner) -> None:
    """Passes over one top-level entity, or raises if none starts here."""
    token = scanner.token
    if token == "define" or token == "declare":
        _skip_function(scanner)
    elif scanner.at_name("@"):
        _skip_global(scanner)
    elif scanner.at_name("!"):
        _skip_metadata(scanner)
    elif scanner.at_name("$"):
        _skip_name_and_equals(scanner)
        scanner.expect("comdat", "after '='")
        _skip_word(scanner, "the kind of comdat")
    elif scanner.at_name("^"):
        _skip_name_and_equals(scanner)
        _skip_word(scanner, "the kind of summary entry")
        scanner.expect(":", "after the kind of summary entry")
        _skip_brackets(scanner, "(") if scanner.token == "(" else _skip_number(scanner)
    elif scanner.accept("attributes"):
        if not scanner.at_name("#"):
            raise scanner.unexpected("an attribute group such as #0")
        _skip_name_and_equals(scanner)
        _skip_brackets(scanner, "{")
    elif token == "source_filename":
        _skip_name_and_equals(scanner)
        scanner.take_string("the file's name")
    elif scanner.accept("module"):
        scanner.expect("asm", "after module")
        scanner.take_string("the assembly")
    elif token == "uselistorder" or token == "uselistorder_bb":
        _skip_use_list_order(scanner)
    else:
        raise scanner.unexpected("a top-level entity, such as '%name = type ...'")


def skip_typed_constant(scanner: LlvmScanner) -> None:
    _skip_type(scanner)
    _skip_constant(scanner)


def skip_metadata_node(scanner: LlvmScanner) -> None:
    """Passes over `!7`, `!{...}` or `!Name(...)`."""
    if scanner.accept("!"):
        _skip_brackets(scanner, "{")
    elif not scanner.at_name("!"):
        raise scanner.unexpected("a metadata node")
    elif not scanner.advance()[1].isdigit():
        _skip_brackets(scanner, "(")


def _skip_function(scanner: LlvmScanner) -> None:
    has_body = scanner.advance() == "define"
    while not scanner.at_name("@"):
        token = scanner.token
        if token in CLOSERS:
            scanner.skip_group()
        elif token in ("*", "!") or token[:1].isalnum() or _at_name_or_string(scanner):
            if scanner.advance()[0] == '"' and scanner.accept("="):
                scanner.take_string("the attribute's value")
        else:
            raise scanner.unexpected("the function's name")
    scanner.advance()
    _skip_brackets(scanner, "(")
    while _skip_property(scanner) or (has_body and _skip_attachment(scanner)):
        pass
    if has_body:
        _skip_brackets(scanner, "{")


def _at_name_or_string(scanner: LlvmScanner) -> bool:
    return scanner.at_name("%") or scanner.at_name("!") or scanner.at_string()


def _skip_global(scanner: LlvmScanner) -> None:
    _skip_name_and_equals(scanner)
    is_external = False
    while scanner.token not in _GLOBAL_KINDS:
        is_external |= scanner.token in ("external", "extern_weak")
        _skip_word(scanner, "'global', 'constant', 'alias' or 'ifunc'")
        if scanner.token == "(":
            scanner.skip_group()
    kind = scanner.advance()
    _skip_type(scanner)
    if kind == "alias" or kind == "ifunc":
        scanner.expect(",", "after the type")
        if scanner.token not in ("bitcast", "getelementptr", "addrspacecast", "inttoptr"):
            _skip_type(scanner)
        _skip_constant(scanner)
    elif not is_external:
        _skip_constant(scanner)
    while scanner.accept(","):
        if not (_skip_property(scanner) or _skip_attachment(scanner)):
            raise scanner.unexpected("a property of the global")
    while _skip_property(scanner):
        pass


def _skip_type(scanner: LlvmScanner) -> None:
    if scanner.token in CLOSERS:
        scanner.skip_group()
    elif scanner.at_name("%"):
        scanner.advance()
    else:
        _skip_word(scanner, "a type")
    while scanner.token in ("*", "addrspace", "("):
        scanner.skip_group() if scanner.token == "(" else scanner.advance()


def _skip_constant(scanner: LlvmScanner) -> None:
    if scanner.token in ("dso_local_equivalent", "no_cfi"):
        scanner.advance()
    token = scanner.token
    if token in CLOSERS:
        scanner.skip_group()
    elif scanner.accept("c"):
        if not scanner.at_string():
            raise scanner.unexpected("a string")
        scanner.advance()
    elif token in _SIMPLE_CONSTANTS or scanner.at_name("@") or _is_number(token):
        scanner.advance()
    else:
        _skip_word(scanner, "a constant")
        while scanner.token != "(":
            is_range = scanner.token == "inrange"
            _skip_word(scanner, "the operands of the constant expression")
            if is_range:
                _skip_brackets(scanner, "(")
        scanner.skip_group()


def _skip_property(scanner: LlvmScanner) -> bool:
    """Passes over one property of a global or a function, and tells whether there was one."""
    token = scanner.token
    if token in _PROPERTIES:
        scanner.advance()
        if scanner.token == "(":
            scanner.skip_group()
    elif scanner.at_name("#"):
        scanner.advance()
    elif scanner.accept("align"):
        scanner.skip_group() if scanner.token == "(" else _skip_number(scanner)
    elif token in _TAKE_A_STRING:
        scanner.advance()
        scanner.take_string(f"the {token}")
    elif token in _TAKE_A_CONSTANT:
        scanner.advance()
        skip_typed_constant(scanner)
    elif scanner.at_string():
        scanner.advance()
        if scanner.accept("="):
            scanner.take_string("the attribute's value")
    else:
        return False
    return True


def _skip_attachment(scanner: LlvmScanner) -> bool:
    if not scanner.at_name("!"):
        return False
    scanner.advance()
    skip_metadata_node(scanner)
    return True


def _skip_metadata(scanner: LlvmScanner) -> None:
    run = _METADATA_RUN.match(scanner.text, scanner.start)
    if run is not None and run.end() > scanner.start:
        scanner.seek(run.end())
    else:
        _skip_name_and_equals(scanner)
        scanner.accept("distinct")
        skip_metadata_node(scanner)


def _skip_use_list_order(scanner: LlvmScanner) -> None:
    if scanner.advance() == "uselistorder":
        skip_typed_constant(scanner)
    else:
        _skip_constant(scanner)
        scanner.expect(",", "after the function")
        _skip_type(scanner)
    scanner.expect(",", "before the order")
    _skip_brackets(scanner, "{")


def _skip_name_and_equals(scanner: LlvmScanner) -> None:
    scanner.advance()
    scanner.expect("=", "after the name")


def _skip_brackets(scanner: LlvmScanner, opener: str) -> None:
    if scanner.token != opener:
        raise scanner.unexpected(f"'{opener}'")
    scanner.skip_group()


def _skip_word(scanner: LlvmScanner, expected: str) -> None:
    if not scanner.at_word():
        raise scanner.unexpected(expected)
    scanner.advance()


def _is_number(token: str) -> bool:
    return token.lstrip("-+us")[:1].isdigit()


def _skip_number(scanner: LlvmScanner) -> None:
    if not _is_number(scanner.token):
        raise scanner.unexpected("a number")
    scanner.advance()
