/** Python that finds the memory under a data breakpoint, and the frame that it belongs to. */
export const DATA_SCRIPT = String.raw`
RED_ZONE = 128
watched = {}

def is_bit_field(expression):
    member = re.fullmatch(r"(.*)(?:\.|->)\s*(\w+)\s*", expression)
    if in_fortran() or member is None:
        return False
    try:
        parent = referent(evaluate(member.group(1))).type.strip_typedefs()
        return (parent.target().strip_typedefs() if parent.code == gdb.TYPE_CODE_PTR else parent)[member.group(2)].bitsize > 0
    except (gdb.error, KeyError):
        return False

def value_in_memory(expression):
    value = referent(evaluate(expression))
    if value.address is None:
        raise Refusal("It has no place in memory. If it is a variable, build with -O0.")
    if is_bit_field(expression):
        raise Refusal("It is a bit field. Break on its struct instead.")
    return value

def describe_data(expression):
    names = re.findall(r"(?<![\w.>%:])[A-Za-z_]\w*", expression.lower() if in_fortran() else expression)
    return {"size": value_in_memory(expression).type.sizeof, "isLocal": not names_of_locals().isdisjoint(names)}

# The frame whose part of the stack holds the address, or None.
def owner_of(address):
    frame = gdb.newest_frame()
    if address < int(frame.read_register("sp")) - RED_ZONE:
        return None
    was_on = gdb.parameter("backtrace past-main")
    gdb.execute("set backtrace past-main on")
    try:
        while frame.older() is not None:
            if frame.type() != gdb.INLINE_FRAME and address < int(frame.older().read_register("sp")):
                return frame
            frame = frame.older()
        return None
    finally:
        gdb.execute("set backtrace past-main " + ("on" if was_on else "off"))

def watch_data(key, expression):
    value = value_in_memory(expression)
    address = int(value.address)
    owner = owner_of(address)
    # gdb parses a watchpoint again in the language of whatever frame is current, and has no cast that suits all.
    run = gdb.Value("byte").type.target().array(max(1, value.type.sizeof) - 1)
    gdb.set_convenience_variable("_rankscope_data_%d" % key, gdb.Value(address).cast(run.pointer()))
    watched[key] = (value.type, owner)
    return {"address": "0x%x" % address, "size": value.type.sizeof, "owner": owner and (owner.name() or "its function")}

def is_in_scope(key):
    return watched[key][1].is_valid()

def format_data(key, *states):
    return [gdb.Value(bytes.fromhex(state), watched[key][0]).format_string(raw=True) for state in states]
`;
