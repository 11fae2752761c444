/**
 * Python for gdb, which alone knows a type's offsets and a Fortran array's present bounds. Types are written as
 * `TypeEntry`s, so that they become layouts as recorded ones do.
 */
export const LOCATE_SCRIPT = String.raw`
BOOLEAN, COMPLEX, FLOAT, SIGNED, UNSIGNED = 2, 3, 4, 5, 7
ENCODINGS = {gdb.TYPE_CODE_BOOL: BOOLEAN, gdb.TYPE_CODE_COMPLEX: COMPLEX, gdb.TYPE_CODE_FLT: FLOAT}
RECORDS = {gdb.TYPE_CODE_STRUCT: "struct", gdb.TYPE_CODE_UNION: "union"}
INTEGERS = (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_ENUM)
types = {}

def entry_of(type):
    code = type.code
    if code == gdb.TYPE_CODE_TYPEDEF:
        return {"kind": "alias", "target": describe(type.target())}
    if code == gdb.TYPE_CODE_ARRAY:
        return {"kind": "array", "target": describe(type.target()), "dimensions": [length_of(type)]}
    if code == gdb.TYPE_CODE_STRING:
        return {"kind": "string"}
    if code == gdb.TYPE_CODE_PTR or code in REFERENCES:
        return {"kind": "pointer"}
    if code in RECORDS:
        # A static member has no place, and an allocatable component's elements lie elsewhere.
        fields = [field for field in type.fields()
                  if getattr(field, "bitpos", None) is not None and not getattr(field.type, "dynamic", False)]
        return {"kind": RECORDS[code], "members": [
            {"name": "" if field.is_base_class else field.name or "", "type": describe(field.type),
             "bitOffset": field.bitpos, "bitWidth": field.bitsize or None} for field in fields]}
    if code in INTEGERS:
        signed = int(gdb.Value(b"\xff" * min(type.sizeof, 8), type)) < 0 if type.sizeof <= 8 else "unsigned" not in str(type)
        entry = {"kind": "base", "encoding": SIGNED if signed else UNSIGNED}
        if code == gdb.TYPE_CODE_ENUM:
            entry.update(kind="enum", enumerators=[
                {"name": field.name.split("::")[-1], "value": str(field.enumval)} for field in type.fields()])
        return entry
    return {"kind": "base", "encoding": ENCODINGS[code]} if code in ENCODINGS else {"kind": "other"}

def describe(type):
    name = type.name or ""
    key = "%s %s %s" % (name or len(types), type.code, type.sizeof)
    if key not in types:
        types[key] = None
        types[key] = dict(entry_of(type), name=name, size=type.sizeof or 0)
    return key

def require_contiguous(expression, type):
    bounds, cell = bounds_of(type)
    def address(moved):
        subscripts = ",".join(str(low + (index == moved)) for index, (low, _) in enumerate(bounds))
        return int(evaluate("(%s)(%s)" % (expression, subscripts)).address)
    stride = cell.sizeof
    for index, (low, high) in enumerate(bounds):
        if high > low and address(index) - address(None) != stride:
            raise Refusal("It is a section whose elements are not adjacent. Inspect the whole array, in the caller.")
        stride *= high - low + 1

def locate(expression, count):
    types.clear()
    value = referent(evaluate(expression))
    type = value.type.strip_typedefs()
    if type.code == gdb.TYPE_CODE_PTR and getattr(type.target(), "dynamic", False):
        value = value.dereference()
        type = value.type.strip_typedefs()
    origin = None
    if is_standard(type, "array"):
        value = array_in(value)
        type = value.type.strip_typedefs()
    if is_standard(type, "vector"):
        if type.template_argument(0).code == gdb.TYPE_CODE_BOOL:
            raise Refusal("A std::vector<bool> holds bits, not elements. Look at it in the Variables view.")
        ends = ends_of(value)
        address, element, length = ends[0], type.template_argument(0), int(ends[1] - ends[0])
    elif type.code == gdb.TYPE_CODE_PTR:
        if value.is_optimized_out:
            raise Refusal("It is optimised out. Build with -O0 or -Og.")
        address, element, length = value, type.target(), None
        if element.strip_typedefs().code == gdb.TYPE_CODE_VOID:
            element = gdb.lookup_type("unsigned char")
    elif type.code == gdb.TYPE_CODE_ARRAY:
        address, element, length = value.address, type.target(), length_of(type) or None
        if in_fortran():
            if not is_present(value):
                raise Refusal("It is not allocated.")
            origin = [low for low, _ in bounds_of(type)[0]]
            if length and address is not None:
                require_contiguous(expression, type)
    else:
        address, element, length = value.address, value.type, 1
    if address is None:
        raise Refusal("It has no place in memory. Name a variable, and build with -O0 or -Og.")
    if count:
        length = int(evaluate(count))
    if int(address) == 0 and length != 0:
        raise Refusal("It is a null pointer.")
    return {"address": "0x%x" % int(address), "element": describe(element), "count": length, "origin": origin, "types": types}
`;
