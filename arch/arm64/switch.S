/*
 * void weft_arch_switch(void **save, void *sp)
 *
 * Pushes the registers that AAPCS64 preserves across a call, stores the stack pointer in *save, and
 * pops the same from sp. Nothing in weft changes the floating-point control register.
 */
	.text
	.globl weft_arch_switch
	.hidden weft_arch_switch
	.type weft_arch_switch, %function
	.p2align 4
weft_arch_switch:
	sub sp, sp, #160
	stp x19, x20, [sp, #0]
	stp x21, x22, [sp, #16]
	stp x23, x24, [sp, #32]
	stp x25, x26, [sp, #48]
	stp x27, x28, [sp, #64]
	stp x29, x30, [sp, #80]
	stp d8, d9, [sp, #96]
	stp d10, d11, [sp, #112]
	stp d12, d13, [sp, #128]
	stp d14, d15, [sp, #144]
	mov x2, sp
	str x2, [x0]
	mov sp, x1
	ldp x19, x20, [sp, #0]
	ldp x21, x22, [sp, #16]
	ldp x23, x24, [sp, #32]
	ldp x25, x26, [sp, #48]
	ldp x27, x28, [sp, #64]
	ldp x29, x30, [sp, #80]
	ldp d8, d9, [sp, #96]
	ldp d10, d11, [sp, #112]
	ldp d12, d13, [sp, #128]
	ldp d14, d15, [sp, #144]
	add sp, sp, #160
	ret
	.size weft_arch_switch, . - weft_arch_switch

	.section .note.GNU-stack, "", %progbits
