/** The function behind `Conditions`. */
export const CONDITIONS_SCRIPT = String.raw`
rank_of_inferior = {}
conditions = {}

def holds(expression):
    try:
        return bool(evaluate(expression))
    except gdb.error as error:
        if "may-call-functions" not in str(error):
            raise
    gdb.execute("set may-call-functions on")
    try:
        return bool(evaluate(expression))
    finally:
        gdb.execute("set may-call-functions off")

class Holds(gdb.Function):
    def invoke(self, key):
        ranks, expression = conditions[int(key)]
        if ranks is not None and rank_of_inferior.get(gdb.selected_inferior().num) not in ranks:
            return False
        # This makes the frame's language the current one.
        gdb.selected_frame().select()
        try:
            return not expression or holds(expression)
        except gdb.error as error:
            raise gdb.GdbError(str(error))

Holds("_rankscope_holds")
`;
