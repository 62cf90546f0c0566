# cython: boundscheck=False, wraparound=False, nonecheck=False
"""The compiled build's fields. `slots.py` says what each function does.

The first six fields lie in the object, and are read by the same kind of descriptor as `__slots__`,
for which the interpreter makes no call. Every class has the same six, so a class can inherit from
any others. A lookup hashes and compares the call's arguments in place, and builds no key.
"""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport Py_EQ, PyObject, PyObject_RichCompareBool, PyTypeObject
from cpython.tuple cimport PyTuple_New
from libc.stdint cimport uint64_t

from typestore.engine.storage cimport Storage
from typestore.engine.table cimport HAS_GIL, Key, mix

import sys

from typestore.kinds import values

cdef extern from "structmember.h":
    """
    #define new_instance(kind, empty) ((PyTypeObject*)kind)->tp_new((PyTypeObject*)kind, empty, NULL)
    #define mro_of(object) (Py_TYPE(object)->tp_mro)
    #define dict_of(kind) (((PyTypeObject*)kind)->tp_dict)
    #define set_vectorcall(kind, call) (((PyTypeObject*)kind)->tp_vectorcall = (vectorcallfunc)call)
    #define use_vectorcall(metaclass) \\
        (((PyTypeObject*)metaclass)->tp_vectorcall_offset = offsetof(PyTypeObject, tp_vectorcall), \\
         ((PyTypeObject*)metaclass)->tp_flags |= Py_TPFLAGS_HAVE_VECTORCALL)
    """
    ctypedef struct PyMemberDef:
        const char* name
        int type
        Py_ssize_t offset
        int flags
        const char* doc
    const int T_OBJECT_EX, READONLY
    object new_instance(object, tuple)
    PyObject* mro_of(object)
    PyObject* dict_of(object)
    void set_vectorcall(object, void*)
    void use_vectorcall(object)
    object PyDescr_NewMember(PyTypeObject*, PyMemberDef*)
    PyObject* _PyType_Lookup(PyTypeObject*, object)
    void PyType_Modified(PyTypeObject*)
    PyObject** PySequence_Fast_ITEMS(PyObject*)
    Py_ssize_t PySequence_Fast_GET_SIZE(PyObject*)
    Py_ssize_t PyVectorcall_NARGS(size_t)
    void PyTuple_SET_ITEM(object, Py_ssize_t, PyObject*)
    void Py_SETREF(PyObject*, PyObject*)
    PyObject* Py_NewRef(PyObject*)

cdef enum:
    INLINE = 6
    SMALL_KEY = 64
    MOST_BOUND = 16

cdef int MAX_DEPTH = values.MAX_DEPTH
cdef Py_ssize_t MAX_PARTS = values.MAX_PARTS
cdef Py_ssize_t ANY_NUMBER = 1 << 30
cdef PyMemberDef members[INLINE]
cdef list MEMBER_NAMES = [b"__field%d__" % position for position in range(INLINE)]
# The rest of a call that has found no type.
cdef object finish_call = None


@cython.final
cdef class _InstanceCheck:
    """One class's `__instancecheck__`, bound once and for all."""

    cdef object kind, bound

    def __init__(self, kind):
        self.kind, self.bound = kind, self.check

    def check(self, instance, /):
        cdef PyObject** classes = PySequence_Fast_ITEMS(mro_of(instance))
        cdef Py_ssize_t at
        for at in range(PySequence_Fast_GET_SIZE(mro_of(instance))):
            if classes[at] == <PyObject*>self.kind:
                return True
            if classes[at] == <PyObject*>Storage:  # It comes after every kind.
                return False
        # Something else may claim a `__class__` that it does not have, as a mock does.
        return type.__instancecheck__(self.kind, instance)

    def __reduce__(self):
        return _InstanceCheck, (self.kind,)


@cython.final
cdef class _InstanceCheckFinder:
    cdef object metaclass

    def __init__(self, metaclass):
        self.metaclass = metaclass

    def __get__(self, kind, metaclass):
        if kind is None:
            return type.__instancecheck__
        if metaclass is self.metaclass:
            check = class_attribute(kind, "__instance_check__")
            if type(check) is _InstanceCheck and (<_InstanceCheck>check).kind is kind:
                return (<_InstanceCheck>check).bound
        return super(self.metaclass, kind).__instancecheck__


cdef quick_call(kind, PyObject** arguments, size_t flagged_count, PyObject* keyword_names):
    """Python calls this in place of `__call__`, and builds no tuple or dict for it."""
    cdef Py_ssize_t at, count = PyVectorcall_NARGS(flagged_count)
    cdef dict keywords = None
    if keyword_names != NULL:
        keywords = {}
        for at in range(len(<tuple>keyword_names)):
            keywords[(<tuple>keyword_names)[at]] = <object>arguments[count + at]
    elif count and arguments[0].ob_type == <PyTypeObject*>Context:
        found = find_key(<Context>arguments[0], kind, Key(arguments + 1, count - 1))
        if found is not None and (<Fields>found)._depth == 0:
            return found
    cdef tuple given = PyTuple_New(count)
    for at in range(count):
        PyTuple_SET_ITEM(given, at, Py_NewRef(arguments[at]))
    return finish_call(kind, given, keywords)


cdef class Signature:
    pass


cdef call_with_defaults(kind, PyObject** arguments, size_t flagged_count, PyObject* keyword_names):
    """The `quick_call` of a class that has defaults."""
    cdef PyObject* bound[MOST_BOUND]
    cdef Signature signature = class_attribute(kind, "_parameters")
    cdef Py_ssize_t at, count = PyVectorcall_NARGS(flagged_count), wanted = len(signature.names)
    cdef Py_ssize_t required = wanted - len(signature.last_values)
    if keyword_names != NULL or not required <= count < wanted <= MOST_BOUND:
        return quick_call(kind, arguments, flagged_count, keyword_names)
    for at in range(wanted):
        bound[at] = arguments[at] if at < count else <PyObject*>signature.last_values[at - required]
    return quick_call(kind, bound, wanted, NULL)


def speed_up(metaclass, finish):
    global finish_call
    finish_call = finish
    metaclass.__instancecheck__ = _InstanceCheckFinder(metaclass)
    use_vectorcall(metaclass)


def prepare_class(kind):
    kind.__instance_check__ = _InstanceCheck(kind)
    # A metaclass that is derived from ours may have a `__call__` of its own.
    if type(vars(type(kind)).get("__instancecheck__")) is _InstanceCheckFinder:
        if kind._parameters.last_values:
            set_vectorcall(kind, <void*>call_with_defaults)
        else:
            set_vectorcall(kind, <void*>quick_call)


cpdef class_attribute(kind, name):
    cdef PyObject* found = _PyType_Lookup(<PyTypeObject*>kind, name) if HAS_GIL else NULL
    return getattr(kind, name, None) if found == NULL else <object>found


cdef class Fields(Type):
    @property
    def _values(self):
        cdef PyObject** fields = inline_fields(<PyObject*>self)
        cdef Py_ssize_t at
        first = tuple([<object>fields[at] for at in range(INLINE) if fields[at] != NULL])
        return first if self.later is None else first + self.later

    def __table_key__(self):
        key = (None, *self._values)
        return hash_of_checked(type(self), key_in(key))


cdef inline PyObject** inline_fields(PyObject* node) noexcept:
    """They are the first attributes that `Fields` adds to `Type`."""
    return <PyObject**>(<char*>node + sizeof(Type))


@cython.final
cdef class _LaterField:
    cdef Py_ssize_t position

    def __init__(self, position):
        self.position = position

    @cython.boundscheck(True)
    @cython.nonecheck(True)
    def __get__(self, node, kind):
        return self if node is None else (<Fields?>node).later[self.position - INLINE]

    def __set__(self, node, value):
        raise AttributeError("readonly attribute")

    def __delete__(self, node):
        raise AttributeError("readonly attribute")

    def __reduce__(self):
        return _LaterField, (self.position,)


cdef add_descriptors():
    """They are attributes of `Fields`, since that is how pickle finds a descriptor."""
    cdef Py_ssize_t at
    cdef bytes name
    for at, name in enumerate(MEMBER_NAMES):
        members[at] = PyMemberDef(
            name, T_OBJECT_EX, sizeof(Type) + at * sizeof(PyObject*), READONLY, "A field of the key."
        )
        descriptor = PyDescr_NewMember(<PyTypeObject*>Fields, &members[at])
        (<dict>dict_of(Fields))[sys.intern(name.decode())] = descriptor
    PyType_Modified(<PyTypeObject*>Fields)


add_descriptors()


def field(position):
    return getattr(Fields, f"__field{position}__") if position < INLINE else _LaterField(position)


cdef struct Collected:
    PyObject* types[SMALL_KEY]
    Py_ssize_t count, parts
    # A tuple that holds just the types so far, if there is one.
    PyObject* holder


cpdef tuple types_if_plain(Context context, tuple key):
    cdef Collected found
    cdef Py_ssize_t at
    found.count, found.parts, found.holder = 0, 0, NULL
    if not collect(<PyObject*>context, key_in(key), &found):
        return None
    # A tuple that is shared is one object less for the garbage collector to walk.
    if found.holder != NULL:
        return <tuple>found.holder
    if found.count == 1:
        return context._as_children(<object>found.types[0])
    cdef tuple types = PyTuple_New(found.count)
    for at in range(found.count):
        PyTuple_SET_ITEM(types, at, Py_NewRef(found.types[at]))
    return types


cdef bint collect(PyObject* context, Key key, Collected* found) noexcept:
    cdef PyObject* item
    cdef Py_ssize_t at, before, length
    found.parts += key.count
    if found.parts > SMALL_KEY:
        return False
    for at in range(key.count):
        item = key.values[at]
        if item.ob_type == <PyTypeObject*>tuple:
            before, length = found.parts, PySequence_Fast_GET_SIZE(item)
            is_first = found.count == 0
            if not collect(context, Key(PySequence_Fast_ITEMS(item), length), found):
                return False
            if is_first and found.count == length == found.parts - before:
                found.holder = item
        elif item.ob_type == <PyTypeObject*>int or item.ob_type == <PyTypeObject*>str:
            pass
        elif isinstance(<object>item, Type):
            if <PyObject*>(<Type>item)._context != context or not (<Type>item)._roles:
                return False
            found.types[found.count], found.holder = item, NULL
            found.count += 1
        elif item != <PyObject*>None and item.ob_type != <PyTypeObject*>bool:
            return False
    return True


cpdef Fields new_type(kind, tuple key):
    cdef Fields node = <Fields>new_instance(kind, ())
    cdef PyObject** fields = inline_fields(<PyObject*>node)
    cdef Py_ssize_t at, count = len(key) - 1
    for at in range(INLINE):
        Py_SETREF(fields[at], Py_NewRef(<PyObject*>key[1 + at]) if at < count else NULL)
    if count > INLINE:
        node.later = key[1 + INLINE :]
    return node


cpdef find(Context context, kind, tuple key):
    return find_key(context, kind, key_in(key))


cpdef add(Context context, Fields node, tuple key):
    cdef uint64_t hash = hash_of_checked(type(node), key_in(key))
    return context._table.add_by_fields(node, hash, has_key, key_in(key))


cpdef bint are_same(one, other) except -1:
    return same(<PyObject*>one, <PyObject*>other)


cpdef bint differ_only_in_types(Fields one, Fields other) except -1:
    cdef PyObject** ours = inline_fields(<PyObject*>one)
    cdef PyObject** theirs = inline_fields(<PyObject*>other)
    cdef Py_ssize_t at
    for at in range(INLINE):
        if ours[at] != theirs[at] and not same_outline(ours[at], theirs[at]):
            return False
    return same_outline(<PyObject*>one.later, <PyObject*>other.later)


cdef bint same_outline(PyObject* one, PyObject* other) except -1:
    cdef Py_ssize_t at
    if one == other:
        return True
    if is_type(one):
        return is_type(other)
    if one.ob_type != <PyTypeObject*>tuple or other.ob_type != <PyTypeObject*>tuple:
        return same(one, other)
    if PySequence_Fast_GET_SIZE(one) != PySequence_Fast_GET_SIZE(other):
        return False
    for at in range(PySequence_Fast_GET_SIZE(one)):
        if not same_outline(PySequence_Fast_ITEMS(one)[at], PySequence_Fast_ITEMS(other)[at]):
            return False
    return True


cdef inline bint is_type(PyObject* stored) noexcept:
    """A checked value can be nothing else, so no bases need to be walked."""
    return not (
        stored.ob_type == <PyTypeObject*>tuple
        or stored.ob_type == <PyTypeObject*>str
        or stored.ob_type == <PyTypeObject*>int
        or stored.ob_type == <PyTypeObject*>bool
        or stored == <PyObject*>None
    )


cpdef tuple key_with_types(Context context, Fields node, list types):
    cdef PyObject** fields = inline_fields(<PyObject*>node)
    cdef Py_ssize_t at, count = 0, used = 0
    while count < INLINE and fields[count] != NULL:
        count += 1
    cdef tuple key = PyTuple_New(1 + count)
    PyTuple_SET_ITEM(key, 0, Py_NewRef(<PyObject*>context))
    for at in range(count):
        value = with_types(fields[at], types, &used)
        PyTuple_SET_ITEM(key, 1 + at, Py_NewRef(<PyObject*>value))
    return key if node.later is None else key + with_types(<PyObject*>node.later, types, &used)


@cython.boundscheck(True)
cdef with_types(PyObject* stored, list types, Py_ssize_t* used):
    cdef Py_ssize_t at
    if is_type(stored):
        used[0] += 1
        return types[used[0] - 1]
    if stored.ob_type != <PyTypeObject*>tuple:
        return <object>stored
    cdef tuple items = PyTuple_New(PySequence_Fast_GET_SIZE(stored))
    cdef bint has_changed = False
    for at in range(len(items)):
        item = with_types(PySequence_Fast_ITEMS(stored)[at], types, used)
        has_changed |= <PyObject*>item != PySequence_Fast_ITEMS(stored)[at]
        PyTuple_SET_ITEM(items, at, Py_NewRef(<PyObject*>item))
    # The instances of a generic struct then share the fields that have no parameter.
    return items if has_changed else <object>stored


cdef inline Key key_in(tuple arguments) noexcept:
    return Key(PySequence_Fast_ITEMS(<PyObject*>arguments) + 1, len(arguments) - 1)


cdef inline find_key(Context context, kind, Key key):
    cdef Py_ssize_t parts_left = MAX_PARTS
    cdef uint64_t hash = hash_of(kind, key, &parts_left)
    return None if parts_left < 0 else context._table.find_by_fields(kind, hash, has_key, key)


cdef inline uint64_t hash_of_checked(kind, Key key) except? 0:
    cdef Py_ssize_t parts_left = ANY_NUMBER
    return hash_of(kind, key, &parts_left)


cdef inline uint64_t hash_of(kind, Key key, Py_ssize_t* parts_left) except? 0:
    """32 bits. If it leaves fewer than no parts, the key has to go through a `Checker` first."""
    cdef uint64_t start = mix(key.count, <size_t><PyObject*>kind)
    return mix(mix_all(start, key.values, key.count, MAX_DEPTH, parts_left), 0) >> 32


cdef uint64_t mix_all(
    uint64_t result, PyObject** items, Py_ssize_t count, int depth, Py_ssize_t* parts_left
) except? 0:
    """It runs no Python code, so under the GIL no list can change meanwhile."""
    cdef PyObject* item
    cdef Py_ssize_t at, length
    cdef long long number
    cdef int is_large
    parts_left[0] -= count
    for at in range(count):
        if parts_left[0] < 0:
            break
        item = items[at]
        if item.ob_type == <PyTypeObject*>int:
            number = PyLong_AsLongLongAndOverflow(<object>item, &is_large)
            # Python's own hash of an integer is its remainder by 2**61 - 1.
            result = mix(result, hash(hex(<object>item)) if is_large else number)
        elif item.ob_type == <PyTypeObject*>str:
            result = mix(result, hash(<object>item))
        elif is_sequence(item):
            if depth == 0 or not (HAS_GIL or item.ob_type == <PyTypeObject*>tuple):
                parts_left[0] = -1
                break
            length = PySequence_Fast_GET_SIZE(item)
            result = mix_all(
                mix(result, ~length), PySequence_Fast_ITEMS(item), length, depth - 1, parts_left
            )
        else:
            # Types, None, True and False. Anything else is the same as no stored value.
            result = mix(result, <size_t>item)
    return result


cdef inline bint is_sequence(PyObject* value) noexcept:
    return value.ob_type == <PyTypeObject*>tuple or value.ob_type == <PyTypeObject*>list


cdef bint has_key(PyObject* node, Key key) except -1:
    """The key may have any number of values."""
    cdef PyObject** fields = inline_fields(node)
    cdef PyObject* later = <PyObject*>(<Fields>node).later
    if later != <PyObject*>None:
        return (
            key.count == INLINE + PySequence_Fast_GET_SIZE(later)
            and all_same(fields, key.values, INLINE)
            and all_same(PySequence_Fast_ITEMS(later), key.values + INLINE, key.count - INLINE)
        )
    if key.count > INLINE or (key.count < INLINE and fields[key.count] != NULL):
        return False
    return (not key.count or fields[key.count - 1] != NULL) and all_same(
        fields, key.values, key.count
    )


cdef inline bint all_same(PyObject** stored, PyObject** given, Py_ssize_t count) except -1:
    cdef Py_ssize_t at
    for at in range(count):
        if stored[at] != given[at] and not same(stored[at], given[at]):
            return False
    return True


cdef bint same(PyObject* stored, PyObject* given) except -1:
    cdef Py_ssize_t length
    if stored.ob_type == <PyTypeObject*>tuple and is_sequence(given):
        length = PySequence_Fast_GET_SIZE(stored)
        return length == PySequence_Fast_GET_SIZE(given) and all_same(
            PySequence_Fast_ITEMS(stored), PySequence_Fast_ITEMS(given), length
        )
    if stored.ob_type != given.ob_type:
        return False
    if stored.ob_type == <PyTypeObject*>int or stored.ob_type == <PyTypeObject*>str:
        return PyObject_RichCompareBool(<object>stored, <object>given, Py_EQ)
    return stored == given
