/**
 * Fortran reserves no names, but gdb's parser does: `rank`, `size`, `kind`, `real` and more with each version.
 * `spell` replaces a variable or component of such a name by a call that finds it without the parser.
 */
export const FORTRAN_NAMES_SCRIPT = String.raw`
TOKEN = re.compile(r"""\s*(?:'[^']*'|"[^"]*"|\.[a-z]+\.|\d\w*|[a-z_$]\w*(?:::\w+)*|\S)""", re.I)
reserved = {}
escaped = []

class Named(gdb.Function):
    def invoke(self, index, parent=None):
        name = escaped[int(index)]
        try:
            if parent is None:
                return gdb.selected_frame().read_var(name)
            return referent(parent)[name]
        except (gdb.error, ValueError) as error:
            raise gdb.GdbError(str(error))

Named("_rankscope_name")

def is_reserved(name):
    if name not in reserved:
        try:
            gdb.parse_and_eval(name)
            reserved[name] = False
        except gdb.error as error:
            reserved[name] = "syntax error" in str(error) or "type name" in str(error)
    return reserved[name]

def is_variable(name, has_subscripts):
    try:
        symbol = gdb.lookup_symbol(name)[0]
    except (gdb.error, RuntimeError):
        return False
    if symbol is None or not (symbol.is_variable or symbol.is_argument or symbol.is_constant):
        return False
    # size(u) stays the intrinsic beside a scalar of that name.
    return not has_subscripts or symbol.type.strip_typedefs().code not in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_FLT)

def escape(name, parent=""):
    if name not in escaped:
        escaped.append(name)
    return "$_rankscope_name(%d%s)" % (escaped.index(name), parent and ", " + parent)

def spell(expression):
    spaced = TOKEN.findall(expression)
    tokens = [token.strip() for token in spaced]
    spelled = []
    # For each open parenthesis, where the designator such as a(i)%b has begun.
    starts = [0]
    for previous, token, following, original in zip([""] + tokens, tokens, tokens[1:] + [""], spaced):
        name, text = token.lower(), original
        if token[0].isalpha() and previous == "%":
            if is_reserved(name):
                text = escape(name, "".join(spelled[starts[-1]:-1]))
                del spelled[starts[-1]:]
        elif token[0].isalpha() or token[0] in "_$":
            starts[-1] = len(spelled)
            if token[0].isalpha() and is_reserved(name) and is_variable(name, following == "("):
                text = escape(name)
        elif token == "(":
            if not re.match(r"[\w$)]", previous):
                starts[-1] = len(spelled)
            starts.append(len(spelled) + 1)
        elif token == ")" and len(starts) > 1:
            starts.pop()
        elif token == ":":
            # gdb would read i:j as one name.
            text = " : "
        spelled.append(text)
    return "".join(spelled)
`;
