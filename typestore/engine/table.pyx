# cython: boundscheck=False, wraparound=False, nonecheck=False, cdivision=True
"""The compiled build's table. `table.py` says what each method does.

The nodes are in a list, in the order of their making. Each built-in kind has its own index, so that
the index stays small enough for the cache. An index is an array of slots, probed linearly. A slot
holds 32 bits of the key's hash and the node's position in the list, so to grow an index touches
no node. A lookup reads its tuple or list in place, and allocates nothing.

Nothing here runs Python code or starts the collector between a probe and a store: labels are
None, integers, strings and tuples of those. So under the GIL each method is atomic. Without the
GIL, writers take the table's own lock, and readers take none. A reader that races with a writer
may miss a node. It then calls `add`, which probes again under the lock.

That lock is a mutex. A critical section would not do: Python suspends one whenever the thread waits
for another lock, such as the list's, and a second writer could then add the same key.
"""

cimport cython
from cpython.list cimport PyList_GetSlice
from cpython.mem cimport PyMem_Calloc, PyMem_Free
from cpython.object cimport PyObject, PyTypeObject
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from typestore.engine.storage cimport Storage

cdef extern from "Python.h":
    """
    #ifdef Py_GIL_DISABLED
      #define load_slot(slot) _Py_atomic_load_uint64_acquire(slot)
      #define store_slot(slot, value) _Py_atomic_store_uint64_release(slot, value)
      #define load_pointer(place) _Py_atomic_load_ptr_acquire(place)
      #define store_pointer(place, value) _Py_atomic_store_ptr_release(place, value)
      #define item_of(list, position) PyList_GetItemRef(list, position)
    #else
      #define load_slot(slot) (*(slot))
      #define store_slot(slot, value) (*(slot) = (value))
      #define load_pointer(place) (*(void**)(place))
      #define store_pointer(place, value) (*(void**)(place) = (value))
      #define item_of(list, position) Py_NewRef(PyList_GET_ITEM(list, position))
    #endif
    #if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
      #define defer_counting(object) PyUnstable_Object_EnableDeferredRefcount(object)
    #else
      #define defer_counting(object) ((void)0)
    #endif
    """
    void defer_counting(object)
    unsigned long PyThread_get_thread_ident()
    uint64_t load_slot(uint64_t*)
    void store_slot(uint64_t*, uint64_t)
    void* load_pointer(void*)
    void store_pointer(void*, void*)
    # The list is borrowed: a reference count that every hit wrote would make threads take turns.
    object item_of(PyObject*, Py_ssize_t)
    PyObject** PySequence_Fast_ITEMS(PyObject*)
    Py_ssize_t PySequence_Fast_GET_SIZE(PyObject*)

import sys

from typestore.engine.states import BY_CONTENT, BY_FIELDS

KEEPS_THE_GIL = bool(HAS_GIL) and sys.implementation.name == "cpython"


cdef inline uint64_t hash_of(label, bint flag, PyObject* first, PyObject* rest) except? 0:
    """32 bits. The children count by their addresses, so they are not read."""
    cdef uint64_t result = flag if label is None else mix(flag, <uint64_t>hash(label))
    cdef PyObject** items = PySequence_Fast_ITEMS(rest)
    cdef Py_ssize_t at
    if first != NULL:
        result = mix(result, <size_t>first)
    for at in range(PySequence_Fast_GET_SIZE(rest)):
        result = mix(result, <size_t>items[at])
    return mix(result, 0) >> 32


cdef inline bint has_children(Storage node, PyObject* first, PyObject* rest) noexcept:
    cdef PyObject** theirs = PySequence_Fast_ITEMS(<PyObject*>node._children)
    cdef PyObject** ours = PySequence_Fast_ITEMS(rest)
    cdef Py_ssize_t at, count = PySequence_Fast_GET_SIZE(rest), skipped = first != NULL
    if PySequence_Fast_GET_SIZE(<PyObject*>node._children) != skipped + count:
        return False
    for at in range(count):
        if theirs[skipped + at] != ours[at]:
            return False
    return not skipped or theirs[0] == first


cdef inline void put(Index* index, uint64_t slot) noexcept:
    cdef size_t at = (slot >> 32) & index.mask
    while index.slots[at]:
        at = (at + 1) & index.mask
    store_slot(&index.slots[at], slot)
    index.used += 1


cdef void free_index(Index* index) noexcept:
    if index != NULL:
        free_index(index.replaced)
        PyMem_Free(index)


cpdef unsigned long current_thread() noexcept:
    return PyThread_get_thread_ident()


def share_between_threads(owner):
    defer_counting(owner)


cdef inline bint is_node(PyObject* value) noexcept:
    """A class that has `Storage`'s fields has it among its first bases, which are quick to walk."""
    cdef PyTypeObject* kind = value.ob_type
    while kind != NULL and kind != <PyTypeObject*>Storage:
        kind = kind.tp_base
    return kind != NULL


cpdef Py_ssize_t first_invalid_child(owner, tuple children, int role, Py_ssize_t start) noexcept:
    cdef PyObject** items = PySequence_Fast_ITEMS(<PyObject*>children)
    cdef PyObject* child
    # To test a class walks its bases, so that is done only when the class changes.
    cdef PyTypeObject* tested = NULL
    cdef Py_ssize_t at
    for at in range(start, PySequence_Fast_GET_SIZE(<PyObject*>children)):
        child = items[at]
        if child.ob_type != tested:
            if not is_node(child):
                return at
            tested = child.ob_type
        if (<Storage>child)._context is not owner or not (<Storage>child)._roles & role:
            return at
    return -1


@cython.final
cdef class Table:
    def __cinit__(self):
        self._nodes = []

    def __dealloc__(self):
        for number in range(INDEX_COUNT + 1):
            free_index(self._indexes[number])

    cpdef find(self, kind, label, bint flag, children):
        return self._find(kind, label, flag, NULL, children)

    cpdef find_with_first_child(self, kind, label, bint flag, first, rest):
        return self._find(kind, label, flag, <PyObject*>first, rest)

    cdef find_by_fields(self, kind, uint64_t hash, HasKey has_key, Key key):
        cdef Index* index = <Index*>load_pointer(&self._indexes[INDEX_COUNT])
        if index == NULL:
            return None
        cdef size_t at = hash & index.mask
        cdef uint64_t slot = load_slot(&index.slots[at])
        while slot:
            if slot >> 32 == hash:
                found = item_of(<PyObject*>self._nodes, <uint32_t>slot - 1)
                if type(found) is kind and has_key(<PyObject*>found, key):
                    return found
            at = (at + 1) & index.mask
            slot = load_slot(&index.slots[at])
        return None

    cpdef add(self, Storage node):
        cdef Index* index
        cdef int number
        cdef uint64_t hash = hash_of(node._label, node._flag, NULL, <PyObject*>node._children)
        lock_writes(&self._lock)
        try:
            number = self._number_of(type(node))
            index = self._index_with_room(number)
            if self._kinds[number] == NULL:
                store_pointer(&self._kinds[number], (<PyObject*>node).ob_type)
            found = self._probe(
                index, hash, type(node), node._label, node._flag, NULL, node._children
            )
            if found is not None:
                return found
            self._store(index, hash, node)
        finally:
            unlock_writes(&self._lock)
        return node

    cdef add_by_fields(self, Storage node, uint64_t hash, HasKey has_key, Key key):
        lock_writes(&self._lock)
        try:
            found = self.find_by_fields(type(node), hash, has_key, key)
            if found is not None:
                return found
            self._store(self._index_with_room(INDEX_COUNT), hash, node)
        finally:
            unlock_writes(&self._lock)
        return node

    cpdef append(self, Storage node):
        lock_writes(&self._lock)
        try:
            self._nodes.append(node)
        finally:
            unlock_writes(&self._lock)

    def drop(self, set dropped, Py_ssize_t mark):
        cdef Py_ssize_t position
        cdef Storage node
        cdef uint64_t hash = 0
        cdef int number
        for position in range(mark, len(self._nodes)):
            node = item_of(<PyObject*>self._nodes, position)
            if node not in dropped:
                continue
            number = -1
            if node._keying == BY_FIELDS:
                number, hash = INDEX_COUNT, node.__table_key__()
            elif node._keying == BY_CONTENT:
                number = self._number_of(type(node))
                hash = hash_of(node._label, node._flag, NULL, <PyObject*>node._children)
            lock_writes(&self._lock)
            try:
                if number >= 0:
                    self._unindex(number, hash, position)
                # The positions of the later nodes stand in slots, so a gap is left.
                self._nodes[position] = None
                self._dropped += 1
            finally:
                unlock_writes(&self._lock)
        # Without the GIL, a reader may still be about to look at a gap.
        while HAS_GIL and len(self._nodes) > mark and self._nodes[len(self._nodes) - 1] is None:
            self._nodes.pop()
            self._dropped -= 1

    def after_fork(self):
        memset(&self._lock, 0, sizeof(WriteLock))

    cpdef Py_ssize_t mark(self):
        return len(self._nodes)

    cpdef list since(self, Py_ssize_t mark):
        cdef list nodes = PyList_GetSlice(self._nodes, mark, PY_SSIZE_T_MAX)
        return [node for node in nodes if node is not None] if self._dropped else nodes

    cdef inline _find(self, kind, label, bint flag, PyObject* first, rest):
        cdef Index* index = <Index*>load_pointer(&self._indexes[self._number_of(kind)])
        if type(rest) is not tuple and type(rest) is not list:
            raise TypeError("the children must be a tuple or a list")
        if index == NULL:
            return None
        if HAS_GIL or type(rest) is tuple:
            return self._probe(
                index, hash_of(label, flag, first, <PyObject*>rest), kind, label, flag, first, rest
            )
        with cython.critical_section(rest):
            return self._probe(
                index, hash_of(label, flag, first, <PyObject*>rest), kind, label, flag, first, rest
            )

    cdef inline _probe(
        self, Index* index, uint64_t hash, kind, label, bint flag, PyObject* first, rest
    ):
        cdef size_t at = hash & index.mask
        cdef uint64_t slot = load_slot(&index.slots[at])
        while slot:
            if slot >> 32 == hash:
                found = item_of(<PyObject*>self._nodes, <uint32_t>slot - 1)
                if (
                    type(found) is kind
                    and (<Storage>found)._flag == flag
                    and has_children(<Storage>found, first, <PyObject*>rest)
                    and ((<Storage>found)._label is label or (<Storage>found)._label == label)
                ):
                    return found
            at = (at + 1) & index.mask
            slot = load_slot(&index.slots[at])
        return None

    cdef inline int _number_of(self, kind) noexcept:
        """The kind's index, or one that is free. If none is, it shares another kind's."""
        cdef unsigned int number = (mix(0, <size_t><void*>kind) >> 32) % INDEX_COUNT
        cdef int left = INDEX_COUNT
        cdef void* other = load_pointer(&self._kinds[number])
        while other != <void*>kind and other != NULL and left:
            number, left = (number + 1) % INDEX_COUNT, left - 1
            other = load_pointer(&self._kinds[number])
        return number

    cdef inline Index* _index_with_room(self, int number) except NULL:
        cdef Index* index = self._indexes[number]
        return index if index != NULL and index.used * 3 < index.mask * 2 else self._grow(number)

    cdef Index* _grow(self, int number) except NULL:
        cdef Index* old = self._indexes[number]
        cdef size_t at, size = 16 if old == NULL else 2 * (old.mask + 1)
        cdef Index* new = <Index*>PyMem_Calloc(1, sizeof(Index) + size * sizeof(uint64_t))
        if new == NULL:
            raise MemoryError
        new.mask, new.slots = size - 1, <uint64_t*>(new + 1)
        for at in range(0 if old == NULL else old.mask + 1):
            if old.slots[at]:
                put(new, old.slots[at])
        if HAS_GIL:
            PyMem_Free(old)
        else:
            new.replaced = old  # A reader may still be probing it.
        store_pointer(&self._indexes[number], new)
        return new

    cdef inline int _store(self, Index* index, uint64_t hash, Storage node) except -1:
        cdef uint64_t count = PySequence_Fast_GET_SIZE(<PyObject*>self._nodes) + 1
        if count >> 32:
            raise MemoryError("a context holds fewer than 2**32 nodes")
        self._nodes.append(node)
        put(index, hash << 32 | count)
        return 0

    cdef void _unindex(self, int number, uint64_t hash, size_t position) noexcept:
        """Empties a node's slot, and moves back the later slots that probed past it."""
        cdef Index* index = self._indexes[number]
        cdef size_t home, gap = hash & index.mask, at
        while index.slots[gap] != hash << 32 | (position + 1):
            if not index.slots[gap]:
                return
            gap = (gap + 1) & index.mask
        at = (gap + 1) & index.mask
        while index.slots[at]:
            home = (index.slots[at] >> 32) & index.mask
            if (at - home) & index.mask >= (at - gap) & index.mask:
                store_slot(&index.slots[gap], index.slots[at])
                gap = at
            at = (at + 1) & index.mask
        store_slot(&index.slots[gap], 0)
        index.used -= 1
