/**
 * Python that turns a value's contents into a tree of digests, so that ranks of any gdb can be compared without
 * sending their data. Equal contents give equal trees. Under the root are blocks of items, in the order of a walk
 * through the value. An item is a scalar, the end of a sequence, or a run of elements that is read as bytes.
 */
export const DIGESTS_SCRIPT = String.raw`
import hashlib, time

ITEMS_PER_BLOCK = 1024
KEPT_BLOCKS = 4
RUN_BYTES = 1 << 18
ELEMENTS_PER_GROUP = 256
MAX_ITEMS = 20000000
SLICE_SECONDS = 0.15
PREVIEW_CHARACTERS = 60
comparisons = {}

def digest_of(data):
    return hashlib.sha256(data).hexdigest()[:24]

# A path is a pair of its parent's and a subscript, which may be a map's key or a function that makes the text.
def name_of(path):
    parts = []
    while path:
        path, part = path
        parts.append("[%s]" % preview_value(part, 30) if isinstance(part, gdb.Value) else part() if callable(part) else part)
    name = re.sub(r"\.get\(\)(?=\x00)", "", "".join(parts[::-1]))
    name = name.replace("\x00.", "->").replace("\x00%", "%").replace("\x00", "" if in_fortran() else "[0]")
    return name if len(name) <= 120 else name[:60] + "…" + name[-50:]

# Its text is None at the end of a sequence.
class Scalar:
    def __init__(self, path, text):
        self.path, self.text, self.digest = path, text, repr(text)

class Run:
    def __init__(self, path, elements, mask, first, count, step):
        self.parent, self.elements, self.mask, self.first, self.count, self.step = path, elements, mask, first, count, step
        data, size = elements.run(first, count), elements.cell.sizeof
        if mask != (1 << 8 * size) - 1:
            wide = int.from_bytes(mask.to_bytes(size, "little") * count, "little")
            data = (int.from_bytes(data, "little") & wide).to_bytes(len(data), "little")
        self.digest = digest_of(data)

    def children(self):
        elements, end = self.elements, self.first + self.count
        if self.step:
            return [Run(self.parent, elements, self.mask, first, min(self.step, end - first), self.step // ELEMENTS_PER_GROUP)
                    for first in range(self.first, end, self.step)]
        value = gdb.Value(elements.run(self.first, 1), elements.cell)
        return [item for item in Walk().items((self.parent, elements.subscript(self.first)), contents_of(value)) if item]

class Walk:
    def __init__(self):
        self.masks, self.visited, self.gaps = {}, {}, {}

    # Without recursion, since a linked list is as deep as it is long. None among the items is a sign of life.
    def items(self, path, contents):
        stack = [(path, self.parts(path, contents))]
        while stack:
            path, parts = stack[-1]
            try:
                part = next(parts)
            except StopIteration:
                stack.pop()
                continue
            except (gdb.error, Refusal):
                if len(stack) == 1:
                    raise
                self.note("unreadable", path)
                stack.pop()
                part = Scalar(path, "<unreadable>")
            if isinstance(part, tuple):
                stack.append((part[0], self.parts_of_value(*part)))
            else:
                yield part

    def note(self, gap, path):
        if gap not in self.gaps:
            self.gaps[gap] = name_of(path)

    def parts_of_value(self, path, value):
        yield from self.parts(path, contents_of(value))

    def parts(self, path, contents):
        if isinstance(contents, str):
            if contents == "<optimized out>":
                self.note("optimised", path)
            yield Scalar(path, contents)
        elif isinstance(contents, Target):
            yield from self.parts_of_target(path, contents.value)
        elif isinstance(contents, Elements):
            yield from self.parts_of_elements(path, contents)
        else:
            yield from self.parts_of_members(path, contents)

    def parts_of_target(self, path, value):
        if value is None:
            self.note("opaque", path)
            yield Scalar(path, "not null")
            return
        key = (int(value.address), value.type.strip_typedefs().unqualified().name)
        if key in self.visited:
            yield Scalar(path, "the same as pointer %d before it" % self.visited[key])
            return
        self.visited[key] = len(self.visited) + 1
        if not in_fortran():
            self.note("pointer", path)
        yield (path, "\x00"), value

    def parts_of_elements(self, path, elements):
        cell = elements.cell
        if not cell.name or cell.name not in self.masks:
            self.masks[cell.name] = mask_of(cell)
        mask = self.masks[cell.name]
        if elements.run and mask is not None:
            step = RUN_BYTES // cell.sizeof
            for first in range(0, elements.count, step):
                yield Run(path, elements, mask, first, min(step, elements.count - first), ELEMENTS_PER_GROUP)
        else:
            for index in range(elements.count):
                yield (path, lambda index=index: elements.subscript(index)), elements.at(index)
        yield Scalar(path, None)
        if len(elements.bounds) > 1:
            yield Scalar((path, "'s shape"), " × ".join(str(high - low + 1) for low, high in elements.bounds))

    def parts_of_members(self, path, members):
        parts, is_map = members.parts, members.kind.endswith("map")
        if members.kind.startswith("unordered"):
            # Their order depends on how the container was filled.
            keyed = []
            for name, value in parts:
                keyed.append((preview_value(name if is_map else value, 1000), name, value))
                yield None
            keyed.sort(key=lambda entry: entry[0])
            parts = [(name if is_map else "[%d]" % index, value) for index, (_, name, value) in enumerate(keyed)]
        for index, (name, value) in enumerate(parts):
            if is_map:
                yield (path, "'s key %d" % index), name
            elif members.kind == "list" and name != "[%d]" % index:
                # A bitset lists the bits that are set, and a variant names its alternative.
                yield Scalar((path, "'s part %d" % index), name.lstrip("."))
            yield (path, name), value
        if members.kind != "record":
            yield Scalar(path, None)

class Comparison:
    def __init__(self, expression, count):
        self.expression, self.count = expression, count
        self.digests, self.blocks, self.seen = [], {}, 0
        self.task = self.summary()

    def contents(self):
        value = referent(evaluate(self.expression))
        type = value.type.strip_typedefs()
        if value.address is None and type.code not in RECORDS and value.is_optimized_out:
            return "<optimized out>"
        is_open = is_open_array(type)
        if not (self.count and takes_count(self.expression)):
            if is_open:
                raise Refusal("Its length is not known. Give one.")
            return contents_of(value)
        bounds, cell = bounds_of(type) if is_open else ([(0, 0)], type.target().strip_typedefs())
        cell = gdb.lookup_type("unsigned char") if cell.code == gdb.TYPE_CODE_VOID else cell
        address, count = int(value.address if is_open else value), int(evaluate(self.count))
        if address == 0 and count != 0:
            return "null"
        return elements_at(address, cell, count, bounds[:-1] + [(bounds[-1][0], bounds[-1][0] + count - 1)])

    # Gives each block when it is full, and None in between.
    def walk(self, walk):
        name = self.expression if re.fullmatch(r"[\w:.%\[\](),]+|\w+(->\w+)+", self.expression) else "(%s)" % self.expression
        block, self.seen = [], 0
        for item in walk.items((None, name), self.contents()):
            block += [item] if item else []
            self.seen += item.count if isinstance(item, Run) else 1
            if len(block) == ITEMS_PER_BLOCK:
                yield block
                block = []
            yield None
        yield block

    def summary(self):
        walk = Walk()
        for block in self.walk(walk):
            if block is not None:
                if len(self.digests) < KEPT_BLOCKS:
                    self.blocks[len(self.digests)] = block
                self.digests.append(digest_of("\n".join(item.digest for item in block).encode()))
                if len(self.digests) * ITEMS_PER_BLOCK > MAX_ITEMS:
                    raise Refusal("It has more than 20 million parts that lie apart. Compare one of its members.")
            yield
        contents = self.contents()
        return {"digest": digest_of("".join(self.digests).encode()), "gaps": walk.gaps,
                "length": contents.count if isinstance(contents, Elements) else None,
                "isScalar": isinstance(contents, str), "text": preview(contents, PREVIEW_CHARACTERS)}

    def node(self, position):
        if not position:
            return self.digests
        index = position[0]
        if index not in self.blocks:
            for block in self.walk(Walk()):
                index -= block is not None
                if index < 0:
                    self.blocks[position[0]] = block
                    break
                yield
        children = self.blocks[position[0]]
        for index in position[1:]:
            node = children[index]
            if isinstance(node, Scalar):
                return {"name": name_of(node.path), "text": node.text}
            children = node.children()
        return [child.digest for child in children]

def begin_summary(key, expression, count):
    comparisons[key] = Comparison(expression, count)
    return advance(key)

def begin_node(key, position):
    comparisons[key].task = comparisons[key].node(position)
    return advance(key)

# Works for a moment only, since gdb serves other ranks and requests too.
def advance(key):
    comparison, until = comparisons[key], time.monotonic() + SLICE_SECONDS
    try:
        while time.monotonic() < until:
            next(comparison.task)
    except StopIteration as stop:
        return {"done": stop.value}
    return {"seen": comparison.seen}

def takes_count(expression):
    type = referent(evaluate(expression)).type.strip_typedefs()
    return type.code == gdb.TYPE_CODE_PTR and not in_fortran() or is_open_array(type)

def is_open_array(type):
    return type.code == gdb.TYPE_CODE_ARRAY and str(type).endswith(("[]", "*)"))
`;
