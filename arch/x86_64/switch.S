/*
 * void weft_arch_switch(void **save, void *sp)
 *
 * Pushes the registers that the System V ABI preserves across a call, stores the stack pointer in
 * *save, and pops the same from sp. Nothing in weft changes the floating-point control words.
 */
	.text
	.globl weft_arch_switch
	.hidden weft_arch_switch
	.type weft_arch_switch, @function
	.p2align 4
weft_arch_switch:
	pushq %rbp
	pushq %rbx
	pushq %r12
	pushq %r13
	pushq %r14
	pushq %r15
	movq %rsp, (%rdi)
	movq %rsi, %rsp
	popq %r15
	popq %r14
	popq %r13
	popq %r12
	popq %rbx
	popq %rbp
	ret
	.size weft_arch_switch, . - weft_arch_switch

	.section .note.GNU-stack, "", @progbits
