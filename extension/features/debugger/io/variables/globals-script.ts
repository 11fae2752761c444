/** Lists the variables outside functions that the frame's source file defines or uses. */
export const GLOBALS_SCRIPT = String.raw`
def names_of_locals():
    try:
        block = gdb.selected_frame().block()
    except RuntimeError:
        return set()
    names = set()
    while not (block.is_static or block.is_global):
        names.update(symbol.name for symbol in block)
        block = block.superblock
    return names

def globals_of_file():
    try:
        block = gdb.selected_frame().block()
    except RuntimeError:
        return []
    found, hidden = [], names_of_locals()
    for symbol in list(block.static_block) + list(block.global_block):
        if not symbol.is_variable or symbol.symtab is None:
            continue
        name = symbol.name
        if not re.fullmatch(r"[\w:]+", name):
            expression = "'%s'" % name
        else:
            expression = "::" + name if name in hidden else name
        found.append({"name": name, "expression": expression, "file": symbol.symtab.fullname()})
    return found
`;
