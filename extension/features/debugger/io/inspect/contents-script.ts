import { HOST_ARCHITECTURE } from '../../../../core/host-architecture';

/**
 * Python that takes a value apart into what it holds, leaving out what says nothing about that: addresses,
 * capacities and padding. `contents_of` gives a scalar's text, `Elements`, `Members` or a `Target`.
 */
export const CONTENTS_SCRIPT = String.raw`
PAGE = 4096
HAS_X87 = ${HOST_ARCHITECTURE === 'x86_64' ? 'True' : 'False'}
MAX_PLAIN_BYTES = 1 << 16
OPAQUE = (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC, gdb.TYPE_CODE_METHOD)
NUMBERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_ENUM, gdb.TYPE_CODE_FLT,
           gdb.TYPE_CODE_COMPLEX)

# A sequence. "at" gives an element, and "run" the bytes of some; it is None if they have no place in memory.
class Elements:
    def __init__(self, cell, count, at, run, bounds=None, is_text=False):
        self.cell, self.count, self.at, self.run, self.is_text = cell.strip_typedefs(), count, at, run, is_text
        self.bounds = bounds or [(0, count - 1)]

    def subscript(self, index):
        parts = subscripts_of(index, self.bounds)
        return "(%s)" % ",".join(map(str, parts)) if in_fortran() else "".join("[%d]" % part for part in parts[::-1])

# "parts" are pairs of a subscript and a value. Those of a map are a key and its value.
class Members:
    def __init__(self, parts, kind):
        self.parts, self.kind = parts, kind

class Target:
    def __init__(self, value):
        self.value = value

def subscripts_of(index, bounds):
    parts = []
    for low, high in bounds:
        index, offset = divmod(index, max(1, high - low + 1))
        parts.append(low + offset)
    return parts

def elements_at(address, cell, count, bounds=None, is_text=False):
    if count < 0:
        raise Refusal("It would have %d elements. Check that it has been initialised." % count)
    size, pointer = cell.sizeof, cell.pointer()
    return Elements(cell, count, lambda index: gdb.Value(address + index * size).cast(pointer).dereference(),
                    lambda first, length: read(address + first * size, length * size), bounds, is_text)

def elements_of_array(value):
    bounds, cell = bounds_of(value.type.strip_typedefs())
    extents = [max(0, high - low + 1) for low, high in bounds]
    count, size = 1, cell.sizeof
    for extent in extents:
        count *= extent
    def at(index):
        element = value
        for subscript in subscripts_of(index, bounds)[::-1]:
            element = element[subscript]
        return element
    if count == 0 or value.address is None:
        return Elements(cell, count, at, None, bounds)
    if not in_fortran():
        return elements_at(int(value.address), cell, count, bounds, is_character(cell))
    # A section has gaps, and may run backwards.
    base, strides, index = int(at(0).address), [], 1
    for extent in extents:
        strides.append(int(at(index).address) - base if extent > 1 else index * size)
        index *= extent
    while len(extents) > 1 and strides[1] == strides[0] * extents[0]:
        extents[:2], strides[:2] = [extents[0] * extents[1]], strides[:1]
    def run(first, length):
        pieces = []
        while length > 0:
            offsets = subscripts_of(first, [(0, extent - 1) for extent in extents])
            some = min(length, extents[0] - offsets[0])
            start = base + sum(offset * stride for offset, stride in zip(offsets, strides))
            pieces.append(gather(start, strides[0], size, some))
            first, length = first + some, length - some
        return b"".join(pieces)
    return Elements(cell, count, at, run, bounds)

def gather(start, stride, size, count):
    if stride == size:
        return read(start, size * count)
    if not size < stride <= 64 * size:
        return b"".join(read(start + index * stride, size) for index in range(count))
    span, packed = read(start, stride * (count - 1) + size), bytearray(size * count)
    for offset in range(size):
        packed[offset::size] = span[offset::stride]
    return bytes(packed)

def elements_of_bits(vector, cell):
    start, finish = ends_of(vector)
    address = int(start["_M_p"])
    def run(first, length):
        word = int.from_bytes(read(address + first // 8, (first % 8 + length + 7) // 8), "little") >> first % 8
        return format(word, "0%db" % length)[::-1][:length].replace("0", "\0").replace("1", "\1").encode()
    count = 8 * (int(finish["_M_p"]) - address) + int(finish["_M_offset"])
    return Elements(cell, max(0, count), lambda index: gdb.Value(run(index, 1), cell), run)

def elements_of_deque(deque, cell):
    start, finish = ends_of(deque)
    per_block, skipped = int(start["_M_last"] - start["_M_first"]), int(start["_M_cur"] - start["_M_first"])
    blocks = int(finish["_M_node"] - start["_M_node"])
    count = blocks * per_block + int(finish["_M_cur"] - finish["_M_first"]) - skipped
    def at(index):
        block, offset = divmod(index + skipped, per_block)
        return start["_M_node"][block][offset]
    def run(first, length):
        pieces = []
        while length > 0:
            some = min(length, per_block - (first + skipped) % per_block)
            pieces.append(read(int(at(first).address), some * cell.sizeof))
            first, length = first + some, length - some
        return b"".join(pieces)
    return Elements(cell, max(0, count) if per_block > 0 else 0, at, run)

def is_character(type):
    return type.unqualified().name == "char"

def text_at(address, cell):
    length = 0
    while True:
        rest = read(address + length, PAGE - (address + length) % PAGE)
        if 0 in rest:
            return elements_at(address, cell, length + rest.index(0), None, True)
        length += len(rest)

def fields_of(type):
    # A static member is no part of the value, and the table of virtual functions has an address only.
    return [field for field in type.fields()
            if hasattr(field, "bitpos") and not field.artificial and field.name != "_vptr"]

def contents_of_pointer(pointer):
    target = pointer.type.strip_typedefs().target().strip_typedefs()
    if int(pointer) == 0:
        return "null"
    if target.code in OPAQUE or (target.code in RECORDS and not target.fields()):
        symbol = re.search("<.*>", str(pointer))
        return symbol.group() if symbol else Target(None)
    if is_character(target):
        return text_at(int(pointer), target)
    value = pointer.dereference()
    return Target(value.cast(value.dynamic_type) if target.code == gdb.TYPE_CODE_STRUCT and not in_fortran() else value)

def contents_by_printer(printer, type):
    if hasattr(printer, "children"):
        hint = printer.display_hint() if hasattr(printer, "display_hint") else None
        pairs = ((name, child if isinstance(child, gdb.Value) else gdb.Value(child)) for name, child in printer.children())
        order = "unordered " if is_standard(type, "unordered_\\w+") else ""
        if hint == "map":
            return Members(((key, value) for (_, key), (_, value) in zip(pairs, pairs)), order + "map")
        return Members(((name if name.startswith("[") else "." + name, child) for name, child in pairs), order + "list")
    shown = printer.to_string()
    if isinstance(shown, gdb.Value):
        return contents_of(shown)
    if not hasattr(shown, "length"):
        return str(shown)
    cell = shown.type.strip_typedefs().target()
    return text_at(shown.address, cell) if shown.length < 0 else elements_at(shown.address, cell, shown.length, None, True)

def contents_of_record(value, type):
    if is_standard(type, "array") and type.template_argument(1) != 0:
        return contents_of(array_in(value))
    if is_standard(type, "valarray"):
        return elements_at(int(value["_M_data"]), type.template_argument(0), int(value["_M_size"]))
    if is_standard(type, "vector", "deque"):
        cell, is_gnu = type.template_argument(0), "::__1::" not in type.name
        if is_standard(type, "vector") and cell.code != gdb.TYPE_CODE_BOOL:
            start, finish = ends_of(value)
            return elements_at(int(start), cell, int(finish - start))
        if is_gnu:
            return (elements_of_bits if is_standard(type, "vector") else elements_of_deque)(value, cell)
    printer = gdb.default_visualizer(value)
    if printer is not None:
        return contents_by_printer(printer, type)
    separator = "%" if in_fortran() else "."
    return Members((("" if field.is_base_class or not field.name else separator + field.name, value[field])
                    for field in fields_of(type)), "record")

def contents_of(value):
    value = referent(value)
    type = value.type.strip_typedefs()
    if type.code in NUMBERS:
        return str(value)
    if type.code in RECORDS:
        return contents_of_record(value, type)
    if type.code == gdb.TYPE_CODE_ARRAY:
        return elements_of_array(value) if is_present(value) else "<not allocated>"
    if type.code == gdb.TYPE_CODE_STRING and value.address is not None:
        return elements_at(int(value.address), type.target(), type.sizeof, [(1, type.sizeof)], True)
    if type.code == gdb.TYPE_CODE_PTR and not value.is_optimized_out:
        return contents_of_pointer(value)
    return str(value)

# The bits that hold a value, of a type that can be compared by its bytes. For any other type, None.
def mask_of(type):
    type = type.strip_typedefs()
    size = type.sizeof
    if not 0 < size <= MAX_PLAIN_BYTES or getattr(type, "dynamic", False):
        return None
    if HAS_X87 and re.search(r"long double|kind=10", type.name or "") and type.code in NUMBERS:
        return sum(((1 << 80) - 1) << shift for shift in range(0, 8 * size, 128))
    if type.code in NUMBERS or type.code == gdb.TYPE_CODE_STRING:
        return (1 << 8 * size) - 1
    if type.code == gdb.TYPE_CODE_ARRAY:
        mask, each = mask_of(type.target()), type.target().sizeof
        return mask and int.from_bytes(mask.to_bytes(each, "little") * (size // each), "little")
    if type.code not in RECORDS or has_printer(type):
        return None
    mask = 0
    for field in fields_of(type):
        own = (1 << field.bitsize) - 1 if field.bitsize else mask_of(field.type)
        if own is None or field.bitpos is None:
            return None
        mask |= own << field.bitpos
    return mask

def has_printer(type):
    try:
        return not is_standard(type, "array") and gdb.default_visualizer(gdb.Value(bytes(type.sizeof), type)) is not None
    except gdb.error:
        return True

# The start of the contents, in about as many characters as there is room for.
def preview(contents, room):
    if isinstance(contents, str):
        return contents
    if isinstance(contents, Target):
        return "not null" if contents.value is None else "…" if room <= 0 else preview_value(contents.value, room - 4)
    if isinstance(contents, Elements) and contents.is_text and contents.cell.sizeof == 1:
        length = min(contents.count, max(room, 16))
        text = json.dumps(contents.run(0, length).rstrip(b"\0").decode(errors="replace"), ensure_ascii=False)
        return text + ("…" if length < contents.count else "")
    if isinstance(contents, Elements):
        parts = (("", contents.at(index)) for index in range(contents.count))
    else:
        parts = contents.parts
    texts = []
    for name, value in parts:
        if room <= 0:
            texts.append("…")
            break
        if isinstance(name, gdb.Value):
            label = "[%s] = " % preview_value(name, room)
        else:
            label = name[1:] + " = " if name[:1] in (".", "%") else ""
        texts.append(label + preview_value(value, room - len(label) - 2))
        room -= len(texts[-1]) + 2
    return ("(%s)" if in_fortran() else "{%s}") % ", ".join(texts)

def preview_value(value, room):
    try:
        return preview(contents_of(value), room)
    except (gdb.error, Refusal):
        return "<unreadable>"
`;
