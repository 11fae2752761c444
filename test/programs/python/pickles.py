# Prints, as JSON, pickles of every protocol with the value that each should be shown as.
import collections, dataclasses, decimal, json, math, pickle, random

import numpy as np


class Plain:
    def __init__(self):
        self.mass, self.tags = 1.5, ["a"]


@dataclasses.dataclass
class Slotted:
    __slots__ = ("x",)
    x: int


class Keywords:
    def __getnewargs_ex__(self):
        return (1,), {"k": 2}


class Printing:
    def __reduce__(self):
        return print, ("executed",)


Point = collections.namedtuple("Point", "x y")


def number(value):
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return str(value) if isinstance(value, int) and abs(value) >= 2**53 else value


def shown(value):
    """The JSON of built-in values, worked out by Python itself."""
    if isinstance(value, np.ndarray):
        return shown(value.tolist())
    if isinstance(value, (list, tuple, set, frozenset)):
        return [shown(item) for item in value]
    if isinstance(value, dict):
        return {str(key): shown(item) for key, item in value.items()}
    if isinstance(value, (bytes, bytearray)):
        return {"class": type(value).__name__, "hex": value.hex()}
    if isinstance(value, complex):
        return {"real": number(value.real), "imag": number(value.imag)}
    return number(value)


def array(value, dtype, values=None):
    order = "F" if value.flags.f_contiguous and not value.flags.c_contiguous else "C"
    heading = {"class": "numpy.ndarray", "dtype": dtype, "shape": value.shape, "order": order}
    return value, {**heading, "values": shown(value) if values is None else values}


def random_value(depth):
    size = random.randrange(6)
    if depth == 0:
        text = "".join(random.choices("a'\\\n\0é€😀", k=size))
        bits = random.getrandbits(random.choice((7, 8, 16, 31, 32, 64, 2100)))
        return random.choice((None, True, bits, -bits, random.gauss(0, 1e9), text, text.encode()))
    items = [random_value(random.randrange(depth)) for _ in range(size)]
    return random.choice((items, tuple(items), {f"k{index}": item for index, item in enumerate(items)}))


random.seed(1)
shared, ring, knot = [1], [], ([],)
ring.append(ring)
knot[0].append(knot)
cube = np.arange(24).reshape(2, 3, 4)
nested = np.dtype([("id", ">i2"), ("at", [("x", "f4"), ("y", "f4")]), ("v", "u1", (2, 2)), ("name", "U3")], align=True)
built_in = [
    [0, 255, 256, 65536, -1, -(2**31), 2**31, 2**53, -(2**64), math.nan, math.inf, -math.inf, 1 - 2j, complex(math.nan, 0)],
    ["", "\ufeffé", "x" * 300, b"", bytes(range(256)) * 2, bytearray(), bytearray(b"\xff"), (), {1, 2}, frozenset([3]), set()],
    [list(range(2500)), {index: index for index in range(1001)}, [shared, shared], {"__proto__": 1}],
    *(random_value(4) for _ in range(20)),
]
cases = [(value, shown(value)) for value in built_in] + [
    (ring, [{"cycle": "list"}]),
    (knot, [[{"cycle": "tuple"}]]),
    ({(1, 2): 3}, {"class": "dict", "entries": [[[1, 2], 3]]}),
    ({1: "a", "1": "b"}, {"class": "dict", "entries": [[1, "a"], ["1", "b"]]}),
    (Plain(), {"class": "__main__.Plain", "state": {"mass": 1.5, "tags": ["a"]}}),
    (Slotted(4), {"class": "__main__.Slotted", "state": [None, {"x": 4}]}),
    (Point(1, 2), {"class": "__main__.Point", "args": [1, 2]}),
    (Printing(), {"class": "builtins.print", "args": ["executed"]}),
    (decimal.Decimal("1.10"), {"class": "decimal.Decimal", "args": ["1.10"]}),
    (collections.OrderedDict(a=1), {"class": "collections.OrderedDict", "entries": {"a": 1}}),
    (collections.deque([1, 2]), {"class": "collections.deque", "items": [1, 2]}),
    (math.sin, {"global": "math.sin"}),
    ([np.float32(0.5), np.int64(-3), np.uint64(2**63), np.bool_(True), np.str_("é")], [0.5, -3, str(2**63), True, "é"]),
    (np.complex64(1j), {"real": 0, "imag": 1}),
    *(array(cube.astype(name), name) for name in ("int8", "uint16", "int64", "float16", "float64", "complex128", "bool")),
    array(cube.T, "int64"),
    array(cube[:, ::2], "int64"),
    array(cube.transpose(1, 0, 2), "int64"),
    array(np.frombuffer(b"\0\1\1\0", ">u2"), "big-endian uint16"),
    array(np.array(math.nan), "float64"),
    array(np.zeros((2, 0)), "float64"),
    array(np.array(["a", "b😀"]), "U2"),
    array(np.array([b"a", b"bc"]), "S2"),
    array(np.array([[1, None], ["a", [2]]], object).T, "object"),
    array(np.array([5], "datetime64[s]"), "datetime64[s]", [5]),
    array(
        np.array([(7, (0.5, 1), [[1, 2], [3, 4]], "ab")], nested),
        "{id: big-endian int16, at: {x: float32, y: float32}, v: uint8[2][2], name: U3}",
        [{"id": 7, "at": {"x": 0.5, "y": 1}, "v": array(np.array([[1, 2], [3, 4]]), "uint8")[1], "name": "ab"}],
    ),
]
pickles = [(pickle.dumps(value, protocol), expected) for value, expected in cases for protocol in range(2, 6)]
pickles.append((pickle.dumps(Keywords(), 4), {"class": "__main__.Keywords", "args": [1], "keywords": {"k": 2}}))
print(json.dumps([{"hex": data.hex(), "expected": expected} for data, expected in pickles]))
