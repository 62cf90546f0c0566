# cython: nonecheck=False, cdivision=True
"""The compiled build's numbers and bytes. `memory.py` says what each method does.

No other module touches a pointer, and each access here is checked against the size.
"""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.dict cimport PyDict_Copy, PyDict_Next, PyDict_SetItem
from cpython.exc cimport PyErr_Clear
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_Check
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.float cimport FLT_MAX
from libc.math cimport fabs, ldexp
from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from typestore.values.bits import bytes_in

cdef extern from "Python.h":
    """
    static inline uint64_t byte_swapped(uint64_t x) {
      x = (x & 0x00FF00FF00FF00FFULL) << 8 | (x >> 8 & 0x00FF00FF00FF00FFULL);
      x = (x & 0x0000FFFF0000FFFFULL) << 16 | (x >> 16 & 0x0000FFFF0000FFFFULL);
      return x << 32 | x >> 32;
    }
    """
    const bint PY_BIG_ENDIAN
    uint64_t byte_swapped(uint64_t)
    # Declared here so that they raise nothing.
    unsigned long long as_unsigned "PyLong_AsUnsignedLongLong"(object)
    void* PyErr_Occurred()

cdef enum:
    # From this size on, the system's fresh pages are zero without being written.
    LARGE = 65536


@cython.final
cdef class Word:
    def __init__(
        self, int bits, bint is_big_endian, int fraction_bits=0, int width=0, bint is_signed=False,
        bint is_boolean=False, low=0, high=0, uint64_t align=1,
    ):
        self.bits, self.is_big_endian, self.fraction_bits = bits, is_big_endian, fraction_bits
        self.width, self.is_signed, self.is_boolean = width, is_signed, is_boolean
        self.low, self.span, self.misaligned = low & 0xFFFF_FFFF_FFFF_FFFF, high - low, align - 1


@cython.final
cdef class Block:
    def __cinit__(self, form, members, Py_ssize_t count, int64_t stride=0, bint is_bytes=False):
        cdef Py_ssize_t at = 0
        self._kept = tuple([tuple(it) for it in members])
        self.form, self.count, self.stride, self.is_bytes = form, count, stride, is_bytes
        if len(self._kept) != (1 if stride else count):
            raise ValueError("an array has one member, and a struct as many as its count")
        self.members = <Member*>PyMem_Malloc(len(self._kept) * sizeof(Member))
        if self.members == NULL:
            raise MemoryError
        for key, inner, offset in self._kept:
            self.members[at].key, self.members[at].offset = <PyObject*>key, offset
            self.members[at].is_word = type(inner) is Word
            self.members[at].inner = <PyObject*>(inner if type(inner) is Word else <Block?>inner)
            at += 1
        if form is dict:
            self.blank = dict.fromkeys([it[0] for it in self._kept])

    def __dealloc__(self):
        PyMem_Free(self.members)


cdef inline uint64_t ones(int count) noexcept:
    return ~<uint64_t>0 >> 64 - count


cdef inline uint64_t load(unsigned char* start, int64_t offset, Word word) noexcept:
    cdef unsigned char* at = start + (offset >> 3)
    cdef int bits = word.bits, skipped = offset & 7, done = 0, taken
    cdef uint64_t result = 0
    cdef uint32_t four
    cdef uint16_t two
    if not skipped and bits >= 8 and not bits & bits - 1:
        if bits == 32:
            memcpy(&four, at, 4)
            result = four
        elif bits == 64:
            memcpy(&result, at, 8)
        elif bits == 16:
            memcpy(&two, at, 2)
            result = two
        else:
            return at[0]
        return result if word.is_big_endian == PY_BIG_ENDIAN else byte_swapped(result) >> 64 - bits
    while done < bits:
        taken = min(8 - skipped, bits - done)
        if word.is_big_endian:
            result = result << taken | at[0] >> 8 - skipped - taken & ones(taken)
        else:
            result |= (at[0] >> skipped & ones(taken)) << done
        at, done, skipped = at + 1, done + taken, 0
    return result


cdef inline void store(unsigned char* start, int64_t offset, Word word, uint64_t number) noexcept:
    cdef unsigned char* at = start + (offset >> 3)
    cdef int bits = word.bits, skipped = offset & 7, done = 0, taken, shift
    cdef uint64_t piece
    cdef uint32_t four
    cdef uint16_t two
    if not skipped and bits >= 8 and not bits & bits - 1:
        if word.is_big_endian != PY_BIG_ENDIAN:
            number = byte_swapped(number) >> 64 - bits
        four, two = <uint32_t>number, <uint16_t>number
        if bits == 32:
            memcpy(at, &four, 4)
        elif bits == 64:
            memcpy(at, &number, 8)
        elif bits == 16:
            memcpy(at, &two, 2)
        else:
            at[0] = <unsigned char>number
        return
    while done < bits:
        taken = min(8 - skipped, bits - done)
        shift = 8 - skipped - taken if word.is_big_endian else skipped
        piece = number >> (bits - done - taken if word.is_big_endian else done) & ones(taken)
        at[0] = <unsigned char>(at[0] & ~(ones(taken) << shift) | piece << shift)
        at, done, skipped = at + 1, done + taken, 0


cdef inline double widened(Word word, uint64_t bits) noexcept:
    """The processor has no half or bfloat, and would change the bits of a NaN."""
    cdef int fraction_bits = word.fraction_bits, exponent_bits = word.bits - 1 - fraction_bits
    cdef uint64_t fraction, exponent, sign, bias
    cdef double result
    cdef uint32_t four = <uint32_t>bits
    cdef float single
    if word.bits == 32:
        memcpy(&single, &four, 4)
        if single == single:
            return single
    if word.bits < 64:
        sign, fraction = bits >> word.bits - 1, bits & ones(fraction_bits)
        exponent, bias = bits >> fraction_bits & ones(exponent_bits), ones(exponent_bits - 1)
        if not exponent:
            result = ldexp(<double>fraction, 1 - <int>bias - fraction_bits) if fraction else 0.0
            return -result if sign else result
        exponent = 0x7FF if exponent == ones(exponent_bits) else exponent + 1023 - bias
        bits = sign << 63 | exponent << 52 | fraction << 52 - fraction_bits
    memcpy(&result, &bits, 8)
    return result


cdef inline bint narrow(Word word, double number, uint64_t* result) noexcept:
    """Rounds to the nearest, and a tie to the even one. False if that overflows."""
    cdef uint32_t four
    cdef float single
    if word.bits == 32 and fabs(number) <= FLT_MAX:
        single = <float>number
        memcpy(&four, &single, 4)
        result[0] = four
        return True
    memcpy(result, &number, 8)
    if word.bits == 64:
        return True
    cdef int fraction_bits = word.fraction_bits, exponent_bits = word.bits - 1 - fraction_bits
    cdef int exponent = result[0] >> 52 & 0x7FF, shift = 52 - fraction_bits
    cdef uint64_t fraction = result[0] & ones(52), size
    cdef uint64_t infinity = ones(exponent_bits) << fraction_bits
    if exponent == 0x7FF:
        size = infinity | (fraction >> shift or <uint64_t>(fraction != 0) << fraction_bits - 1)
    else:
        exponent += <int>ones(exponent_bits - 1) - 1023
        if exponent < 1:
            shift, exponent = min(shift + 1 - exponent, 63), 1
        fraction |= <uint64_t>1 << 52
        # The leading bit carries into the exponent.
        size = fraction + ones(shift - 1) + (fraction >> shift & 1) >> shift
        size += <uint64_t>(exponent - 1) << fraction_bits
        if size >= infinity:
            return False
    result[0] = result[0] >> 63 << word.bits - 1 | size
    return True


cdef inline decode(Word word, uint64_t bits):
    if word.fraction_bits:
        return widened(word, bits)
    if bits > ones(word.width):
        return None
    if word.is_signed and bits >> word.width - 1:
        bits |= ~ones(word.width)
    if bits - word.low > word.span or bits & word.misaligned:
        return None
    if word.is_boolean:
        return bits != 0
    if word.is_signed or not bits >> 63:
        return <int64_t>bits
    return bits


cdef inline bint encode(Word word, value, uint64_t* result) except -1:
    cdef int overflow = 0
    cdef int64_t number
    if not PyLong_Check(value):
        if not (word.fraction_bits and PyFloat_Check(value)):
            return False
        return narrow(word, PyFloat_AS_DOUBLE(value), result)
    number = PyLong_AsLongLongAndOverflow(value, &overflow)
    if word.fraction_bits:  # A larger int would be rounded twice.
        if overflow or not -(<int64_t>1 << 53) <= number <= <int64_t>1 << 53:
            return False
        return narrow(word, <double>number, result)
    result[0] = <uint64_t>number
    if overflow > 0 and not word.is_signed:
        result[0] = as_unsigned(value)
        if PyErr_Occurred():
            PyErr_Clear()
            return False
    elif overflow or (number < 0 and not word.is_signed):
        return False
    if result[0] - word.low > word.span or result[0] & word.misaligned:
        return False
    result[0] &= ones(word.width)
    return True


cdef inline int check(Memory memory, int64_t offset, int64_t bits) except -1:
    if offset < 0 or bits < 0 or bits > 8 * memory.size - offset:
        raise IndexError("a part lies outside the bytes of its value")
    return 0


cdef inline read(Memory memory, Word word, int64_t offset):
    check(memory, offset, word.bits)
    return decode(word, load(memory._start, offset, word))


cdef inline bint write(Memory memory, Word word, int64_t offset, value) except -1:
    cdef uint64_t bits = 0
    if not encode(word, value, &bits):
        return False
    check(memory, offset, word.bits)
    store(memory._start, offset, word, bits)
    return True


cdef read_block(Memory memory, Block block, int64_t start, Py_ssize_t count):
    cdef Member* member = block.members
    cdef Py_ssize_t at
    if block.form is bytes:
        return memory.get_bytes(start, count)
    if block.stride:
        found = PyList_New(count)
    else:
        found = PyTuple_New(count) if block.blank is None else PyDict_Copy(block.blank)
    for at in range(count):
        if member.is_word:
            item = read(memory, <Word>member.inner, start + member.offset)
        else:
            item = read_block(
                memory, <Block>member.inner, start + member.offset, (<Block>member.inner).count
            )
        if item is None:
            return None
        if block.stride:
            Py_INCREF(item)
            PyList_SET_ITEM(found, at, item)
        elif block.blank is None:
            Py_INCREF(item)
            PyTuple_SET_ITEM(found, at, item)
        else:
            PyDict_SetItem(found, <object>member.key, item)
        start, member = start + block.stride, member + (block.stride == 0)
    return found


cdef bint write_block(Memory memory, Block block, int64_t start, Py_ssize_t count, value) except -1:
    cdef Member* member = block.members
    cdef Py_ssize_t at, position = 0
    cdef PyObject* key
    cdef PyObject* following
    cdef bint is_written, is_dict = type(value) is dict and not block.stride
    if type(value) is bytes and block.is_bytes and len(<bytes>value) <= count:
        memory.set_bytes(start, value)
        return True
    if not (is_dict or type(value) is list or type(value) is tuple) or len(value) != count:
        return False
    for at in range(count):
        if is_dict:
            with cython.critical_section(value):
                if PyDict_Next(value, &position, &key, &following) and key == member.key:
                    item = <object>following  # Keys that come in order need no lookup.
                else:
                    item = (<dict>value).get(<object>member.key)
        else:
            item = (<list>value)[at] if type(value) is list else (<tuple>value)[at]
        if member.is_word:
            is_written = write(memory, <Word>member.inner, start + member.offset, item)
        else:
            is_written = write_block(
                memory, <Block>member.inner, start + member.offset, (<Block>member.inner).count, item
            )
        if not is_written:
            return False
        start, member = start + block.stride, member + (block.stride == 0)
    return True


@cython.final
@cython.freelist(4)
@cython.no_gc
cdef class Memory:
    cdef int view(self, data) except -1:
        if type(data) is bytes:
            self._owned = <bytes>data
            self._start, self.size = <unsigned char*>PyBytes_AS_STRING(data), len(<bytes>data)
            return 0
        try:
            PyObject_GetBuffer(data, &self._viewed, PyBUF_SIMPLE)
        except (BufferError, TypeError, ValueError):
            return self.view(bytes(bytes_in(data)))
        self._start, self.size = <unsigned char*>self._viewed.buf, self._viewed.len
        return 0

    cdef void release(self) noexcept:
        self.size = 0
        if self._owned is None:
            PyBuffer_Release(&self._viewed)

    cdef int resize(self, int64_t size) except -1:
        cdef bytes made = bytes(size) if size >= LARGE else PyBytes_FromStringAndSize(NULL, size)
        cdef unsigned char* start = <unsigned char*>PyBytes_AS_STRING(made)
        if size < LARGE:
            memset(start, 0, size)
        if self.size:
            memcpy(start, self._start, min(size, self.size))
        self._owned, self._start, self.size = made, start, size
        return 0

    cdef bytes packed(self):
        return self._owned

    cpdef bytes get_bytes(self, int64_t offset, int64_t length):
        check(self, offset & ~7, 8 * length)
        return PyBytes_FromStringAndSize(<char*>self._start + (offset >> 3), length)

    cpdef set_bytes(self, int64_t offset, data):
        cdef Py_buffer source
        PyObject_GetBuffer(data, &source, PyBUF_SIMPLE)
        try:
            check(self, offset & ~7, 8 * <int64_t>source.len)
            memcpy(self._start + (offset >> 3), source.buf, source.len)
        finally:
            PyBuffer_Release(&source)

    cdef read(self, Word word, int64_t offset):
        return read(self, word, offset)

    cdef bint write(self, Word word, int64_t offset, value) except -1:
        return write(self, word, offset, value)

    cdef read_block(self, Block block, int64_t start, Py_ssize_t count):
        return read_block(self, block, start, count)

    cdef bint write_block(self, Block block, int64_t start, Py_ssize_t count, value) except -1:
        return write_block(self, block, start, count, value)
