/** What RankScope's other Python for gdb builds on. All of it is one module, `rankscope`. */
export const BASE_SCRIPT = String.raw`
import gdb, json, re

REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)

class Refusal(Exception):
    pass

def respond(function, arguments):
    # The limit guards against fetching a huge value, and these functions fetch none.
    limit = gdb.parameter("max-value-size")
    gdb.execute("set max-value-size unlimited")
    try:
        reply = {"result": function(*json.loads(arguments))}
    except (gdb.error, Refusal) as error:
        reply = {"error": str(error)}
    finally:
        gdb.execute("set max-value-size %s" % (limit or "unlimited"))
    print("\n" + json.dumps(reply))

def in_fortran():
    return "fortran" in gdb.execute("show language", to_string=True)

def evaluate(expression):
    return gdb.parse_and_eval(spell(expression) if in_fortran() else expression)

def referent(value):
    return value.referenced_value() if value.type.strip_typedefs().code in REFERENCES else value

def read(address, size):
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""

def length_of(array):
    low, high = array.range()
    return max(0, high - low + 1)

# The bounds of each dimension, the fastest first, and the type of an element.
def bounds_of(type):
    bounds = []
    while type.code == gdb.TYPE_CODE_ARRAY:
        bounds.insert(0, type.range())
        type = type.target().strip_typedefs()
    return bounds, type

def is_present(fortran_array):
    return not str(fortran_array.type).rstrip().endswith((":)", "<not allocated>", "<not associated>"))

def is_standard(type, *templates):
    return re.match(r"std::(__1::)?(%s)<" % "|".join(templates), type.name or "") is not None

def array_in(standard_array):
    fields = standard_array.type.strip_typedefs().fields()
    return standard_array[[field for field in fields if not field.is_base_class][0]]

def ends_of(vector):
    if vector.type.strip_typedefs().name.startswith("std::__1::"):
        return vector["__begin_"], vector["__end_"]
    return vector["_M_impl"]["_M_start"], vector["_M_impl"]["_M_finish"]
`;
