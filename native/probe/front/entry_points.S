// The preloaded library's exports: MPI_X and PMPI_X for each function in the table, since Fortran bindings
// call the second. Each is one jump, so arguments of any ABI and the caller's return address pass untouched.

        .set    slot, 0

.macro  entry_point name
        .text
        .globl  \name
        .type   \name, @function
\name:  .cfi_startproc
        movl    $slot, %r11d
        jmp     *rankscope_targets + 8 * slot(%rip)
        .cfi_endproc
        .size   \name, . - \name
        .data
        .quad   first_call
        .set    slot, slot + 1
.endm

        .data
        .balign 8
        .globl  rankscope_targets
        .hidden rankscope_targets
rankscope_targets:

#define MPI_FUNCTION(name, ...) entry_point name; entry_point P##name
#include "probe/mpi/functions.def"

// No intercepted function takes a floating-point argument, so six registers are all there is to save.
        .text
first_call:
        .cfi_startproc
.irp    register, rdi, rsi, rdx, rcx, r8, r9, rax
        pushq   %\register
        .cfi_adjust_cfa_offset 8
.endr
        movl    %r11d, %edi
        call    rankscope_resolve
        movq    %rax, %r11
.irp    register, rax, r9, r8, rcx, rdx, rsi, rdi
        popq    %\register
        .cfi_adjust_cfa_offset -8
.endr
        jmp     *%r11
        .cfi_endproc
