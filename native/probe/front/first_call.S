// Where an entry point leads until its target is known, with its number in r11. A function that the table does
// not know may take floating-point arguments, so those registers are saved too.

        .text
        .globl  rankscope_first_call
        .hidden rankscope_first_call
        .type   rankscope_first_call, @function
rankscope_first_call:
        .cfi_startproc
.irp    register, rdi, rsi, rdx, rcx, r8, r9, rax
        pushq   %\register
        .cfi_adjust_cfa_offset 8
.endr
        subq    $128, %rsp
        .cfi_adjust_cfa_offset 128
.irp    number, 0, 1, 2, 3, 4, 5, 6, 7
        movups  %xmm\number, 16 * \number(%rsp)
.endr
        movl    %r11d, %edi
        call    rankscope_resolve
        movq    %rax, %r11
.irp    number, 0, 1, 2, 3, 4, 5, 6, 7
        movups  16 * \number(%rsp), %xmm\number
.endr
        addq    $128, %rsp
        .cfi_adjust_cfa_offset -128
.irp    register, rax, r9, r8, rcx, rdx, rsi, rdi
        popq    %\register
        .cfi_adjust_cfa_offset -8
.endr
        jmp     *%r11
        .cfi_endproc
        .size   rankscope_first_call, . - rankscope_first_call
