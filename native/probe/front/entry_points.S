// Set number SET of the entry points. Each is one jump, so arguments of any ABI and the caller's return address
// pass untouched. Their names are local: they serve a debugger, and no look-up finds them.

#include "probe/front/entry_points.h"

        .set    entry, SET * RANKSCOPE_SET_SIZE

.macro  jump
#ifdef __aarch64__
        mov     w16, entry
        adrp    x17, rankscope_targets + 8 * entry
        add     x17, x17, :lo12:rankscope_targets + 8 * entry
        ldar    x17, [x17]  // The wrapper must see all that was stored before its address.
        br      x17         // A function that guards its entry with `bti c` accepts only x16 and x17.
#else
        movl    $entry, %r11d
        jmp     *rankscope_targets + 8 * entry(%rip)
#endif
        .balign RANKSCOPE_ENTRY_BYTES
        .set    entry, entry + 1
.endm

.macro  entry_point name
        .type   \name, @function
\name:  jump
        .size   \name, . - \name
.endm

.macro  start_of_set number
        .globl  rankscope_entry_points_\number
        .hidden rankscope_entry_points_\number
rankscope_entry_points_\number:
.endm

        .text
        .balign RANKSCOPE_ENTRY_BYTES
        .cfi_startproc
        start_of_set SET

#if SET >= RANKSCOPE_SETS
#define RANKSCOPE_OPENCL_FUNCTION(name, ...) entry_point name
#include "probe/opencl/functions.def"
#else
#define MPI_FUNCTION(name, ...) entry_point name
#include "probe/mpi/functions.def"

.rept   (SET + 1) * RANKSCOPE_SET_SIZE - entry
        jump
.endr
#endif
        .cfi_endproc
