// Where an entry point leads until its target is known, with its number in r11 or x16. A function that the table does
// not know may take floating-point arguments, so those registers are saved too.

        .text
        .globl  rankscope_first_call
        .hidden rankscope_first_call
        .type   rankscope_first_call, @function
rankscope_first_call:
        .cfi_startproc
#ifdef __aarch64__
        stp     x29, x30, [sp, -224]!
        .cfi_def_cfa_offset 224
        .cfi_offset x29, -224
        .cfi_offset x30, -216
        mov     x29, sp
.macro  arguments one, pair
        \pair   x0, x1, [sp, 16]
        \pair   x2, x3, [sp, 32]
        \pair   x4, x5, [sp, 48]
        \pair   x6, x7, [sp, 64]
        \one    x8, [sp, 80]
        \pair   q0, q1, [sp, 96]
        \pair   q2, q3, [sp, 128]
        \pair   q4, q5, [sp, 160]
        \pair   q6, q7, [sp, 192]
.endm
        arguments str, stp
        mov     w0, w16
        bl      rankscope_resolve
        mov     x17, x0
        arguments ldr, ldp
        ldp     x29, x30, [sp], 224
        .cfi_restore x29
        .cfi_restore x30
        .cfi_def_cfa_offset 0
        br      x17
#else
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
#endif
        .cfi_endproc
        .size   rankscope_first_call, . - rankscope_first_call
