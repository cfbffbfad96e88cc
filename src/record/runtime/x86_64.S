// The code that runs inside a recorded program. It is copied there as bytes, so it uses no library and no
// relocation. It changes no register but the flags and the GS base, which Linux programs leave unused: counters
// are addressed through GS, so the base is the offset of the thread's lane.
#include "record/runtime/memory.h"

#include <asm/prctl.h>
#include <asm/unistd.h>

#define OPEN_READ_WRITE_CLOSE_ON_EXEC 0x80002
#define PROTECT_READ_WRITE 3
#define MAP_SHARED_FIXED 0x11
#define ADVISE_WIPE_ON_FORK 18

#define AT(offset) .Lbase + (offset)(%rip)
#define PROCESS_TAG AT(PRIVATE_PAGE_OFFSET)
#define OWNER %gs:AT(LANES_OFFSET + 8 * LANE_OWNER_WORD)

	.section .rodata
	.globl recorder_runtime
	.hidden recorder_runtime
recorder_runtime:
.Lbase:

// A thread's name is its process's tag combined with its thread pointer. A thread that finds another name on
// its lane is new, or has lost the lane while it slept, and takes the next one in turn.
	.org RUNTIME_LANE_CHECK
	push %rax
	mov PROCESS_TAG, %rax
	test %rax, %rax
	jz .Lclaim
	xor %fs:0, %rax
	cmp %rax, OWNER
	jne .Lclaim
	pop %rax
	ret
.Lclaim:
	.irp register, rcx, rdx, rsi, rdi, r8, r11
	push %\register
	.endr
	// A static program runs its ifunc resolvers before it has a thread pointer.
	push $0
	mov $__NR_arch_prctl, %eax
	mov $ARCH_GET_FS, %edi
	mov %rsp, %rsi
	syscall
	pop %r8
	test %r8, %r8
	jz .Lclaimed
	mov $__NR_getpid, %eax
	syscall
	shl $40, %rax
	mov %rax, PROCESS_TAG
	xor %fs:0, %rax
	mov %rax, %r8
	// Another recorded binary in this process may have claimed it.
	cmp %r8, OWNER
	je .Lclaimed
	mov $1, %eax
	lock xadd %rax, AT(LANES_OFFSET + 8 * LANE_TICKET_WORD)
	xor %edx, %edx
	divq AT(PARAMETER_LANE_COUNT)
	imul AT(PARAMETER_LANE_BYTES), %rdx
	mov $__NR_arch_prctl, %eax
	mov $ARCH_SET_GS, %edi
	mov %rdx, %rsi
	syscall
	mov %r8, OWNER
.Lclaimed:
	.irp register, r11, r8, rdi, rsi, rdx, rcx, rax
	pop %\register
	.endr
	ret

// Stands in for an executable's entry point or a library's DT_INIT.
	.org RUNTIME_START
	endbr64
	.irp register, rcx, rdx, rsi, rdi, r8, r9, r10
	push %\register
	.endr
	mov $__NR_madvise, %eax
	lea PROCESS_TAG, %rdi
	mov $PAGE_BYTES, %esi
	mov $ADVISE_WIPE_ON_FORK, %edx
	syscall
	mov $__NR_open, %eax
	lea AT(PARAMETER_PATH), %rdi
	mov $OPEN_READ_WRITE_CLOSE_ON_EXEC, %esi
	syscall
	test %rax, %rax
	js .Lcomplain
	mov %rax, %r8
	mov $__NR_mmap, %eax
	lea AT(LANES_OFFSET), %rdi
	mov AT(PARAMETER_LANE_BYTES), %rsi
	imul AT(PARAMETER_LANE_COUNT), %rsi
	mov $PROTECT_READ_WRITE, %edx
	mov $MAP_SHARED_FIXED, %r10d
	xor %r9d, %r9d
	syscall
	mov %rax, %r9
	mov $__NR_close, %eax
	mov %r8, %rdi
	syscall
	test %r9, %r9
	js .Lcomplain
	mov AT(PARAMETER_START_COUNTER), %rax
	lock incq (%r9, %rax, 8)
.Lresume:
	.irp register, r10, r9, r8, rdi, rsi, rdx, rcx
	pop %\register
	.endr
	lea AT(0), %r11
	add AT(PARAMETER_RESUME), %r11
	notrack jmp *%r11
.Lcomplain:
	mov $__NR_write, %eax
	mov $2, %edi
	lea .Lmessage(%rip), %rsi
	mov $.Lmessage_end - .Lmessage, %edx
	syscall
	jmp .Lresume
.Lmessage:
	.ascii "turboprop: this process cannot open the counter file and is not recorded\n"
.Lmessage_end:
	.org RUNTIME_BYTES

	.section .note.GNU-stack, "", @progbits
