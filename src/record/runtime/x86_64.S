// The code that runs inside a recorded program. It is copied there as bytes, so it uses no library and no
// relocation. It changes no register but the flags and the GS base, which Linux programs leave unused: counters
// are addressed through GS, so the base is the offset of the thread's lane.
#include "record/runtime/memory.h"

#define OPEN_READ_WRITE_CLOSE_ON_EXEC 0x80002
#define PROTECT_READ_WRITE 3
#define MAP_SHARED_FIXED 0x11
#define ADVISE_WIPE_ON_FORK 18

#define AT(offset) .Lbase + (offset)(%rip)
#define PROCESS_TAG AT(PRIVATE_PAGE_OFFSET)
#define HEADER(word) AT(LANES_OFFSET + 8 * (word))
#define OWNER %gs:HEADER(LANE_OWNER_WORD)
#define COUNTDOWN %gs:HEADER(LANE_COUNTDOWN_WORD)
#define OPEN_BURST %gs:HEADER(LANE_BURST_WORD)
#define GOLDEN_RATIO 0x9e3779b97f4a7c15

	.section .rodata
	.globl recorder_runtime
	.hidden recorder_runtime
recorder_runtime:
.Lbase:
#ifdef __x86_64__
#include <asm/prctl.h>
#include <asm/unistd.h>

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
	call .Lmap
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
	lock xadd %rax, HEADER(LANE_TICKET_WORD)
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
	.irp register, rcx, rdx, rsi, rdi, r8
	push %\register
	.endr
	call .Lmap
	mov AT(PARAMETER_START_COUNTER), %rax
	lea AT(LANES_OFFSET), %rcx
	lock incq (%rcx, %rax, 8)
	.irp register, r8, rdi, rsi, rdx, rcx
	pop %\register
	.endr
	lea AT(0), %r11
	add AT(PARAMETER_RESUME), %r11
	notrack jmp *%r11

// Maps the counter file, once. An ifunc resolver or another binary's constructor may get here before the start.
.Lmap:
	cmpq $0, HEADER(LANE_MAPPED_WORD)
	jne .Lreturn
	push %r9
	push %r10
	mov $__NR_madvise, %eax
	lea PROCESS_TAG, %rdi
	mov $PAGE_BYTES, %esi
	mov $ADVISE_WIPE_ON_FORK, %edx
	syscall
	mov $__NR_open, %eax
	lea AT(PARAMETER_PATH), %rdi
	mov $OPEN_READ_WRITE_CLOSE_ON_EXEC, %esi
	syscall
	mov %rax, %r8
	mov $__NR_mmap, %eax
	lea AT(LANES_OFFSET), %rdi
	mov AT(PARAMETER_FILE_BYTES), %rsi
	mov $PROTECT_READ_WRITE, %edx
	mov $MAP_SHARED_FIXED, %r10d
	xor %r9d, %r9d
	syscall
	mov $__NR_close, %eax
	mov %r8, %rdi
	syscall
	pop %r10
	pop %r9
	cmpq $0, HEADER(LANE_MAPPED_WORD)
	jne .Lreturn
	incq HEADER(LANE_MAPPED_WORD)
	mov $__NR_write, %eax
	mov $2, %edi
	lea .Lmessage(%rip), %rsi
	mov $.Lmessage_end - .Lmessage, %edx
	syscall
.Lreturn:
	ret
.Lmessage:
	.ascii "turboprop: this process cannot open the counter file and is not recorded\n"
.Lmessage_end:

// The next two have their argument 16 bytes below the stack pointer.
#define ARGUMENT -16(%rsp)

// Counts a call to RAX, which the caller has saved at -8(%rsp), from the address in the argument.
	.org RUNTIME_COUNT_CALL
	mov %rcx, -24(%rsp)
	mov %rdx, -32(%rsp)
	lea AT(0), %rdx
	sub %rdx, %rax
	add AT(PARAMETER_ADDRESS), %rax
	cmp AT(PARAMETER_ADDRESS), %rax
	jae .Lcounted
	shl $32, %rax
	mov ARGUMENT, %ecx
	or %rcx, %rax
	movabs $GOLDEN_RATIO, %rcx
	imul %rax, %rcx
	shr $40, %rcx
	and AT(PARAMETER_CALL_MASK), %rcx
	add AT(PARAMETER_CALLS), %rcx
	add %rdx, %rcx
	mov $CALL_PROBES, %edx
.Lprobe:
	cmp %rax, %gs:(%rcx)
	jne .Lother_key
.Lcount:
	incq %gs:8(%rcx)
.Lcounted:
	mov -32(%rsp), %rdx
	mov -24(%rsp), %rcx
	mov -8(%rsp), %rax
	ret
.Lother_key:
	cmpq $0, %gs:(%rcx)
	jne .Lnext_slot
	mov %rax, %gs:(%rcx)
	jmp .Lcount
.Lnext_slot:
	add $CALL_SLOT_BYTES, %rcx
	dec %edx
	jnz .Lprobe
	jmp .Lcounted

// Adds the step in the argument to the thread's burst, and keeps the flags. The bursts are a reservoir: once it is
// full, the Nth burst takes a random one's place with a chance of BURST_COUNT in N, and is otherwise not traced.
	.org RUNTIME_COUNT_DOWN_AND_STEP
	mov %rax, -8(%rsp)
	lahf
	seto %al
	decq COUNTDOWN
	js .Lin_burst
.Lstepped:
	add $127, %al
	sahf
	mov -8(%rsp), %rax
	ret

	.org RUNTIME_STEP
	mov %rax, -8(%rsp)
	lahf
	seto %al
.Lin_burst:
	mov %rax, -24(%rsp)
	mov %rcx, -32(%rsp)
	mov %rdx, -40(%rsp)
	cmpq $-1, COUNTDOWN
	jne .Lappend
	mov $1, %ecx
	lock xadd %rcx, HEADER(LANE_BURSTS_SEEN_WORD)
	cmp $BURST_COUNT, %rcx
	jb .Lopen
	movabs $GOLDEN_RATIO, %rdx
	mov %rcx, %rax
	imul %rdx, %rax
	bswap %rax
	imul %rdx, %rax
	inc %rcx
	mul %rcx
	mov %rdx, %rcx
	cmp $BURST_COUNT, %rcx
	jae .Lrest
.Lopen:
	imul $BURST_BYTES, %rcx
	mov %rcx, OPEN_BURST
.Lappend:
	mov COUNTDOWN, %rax
	not %rax
	cmp $BURST_STEPS - 1, %rax
	jae .Lrest
	lea AT(0), %rcx
	add AT(PARAMETER_BURSTS), %rcx
	add OPEN_BURST, %rcx
	mov ARGUMENT, %edx
	mov %rdx, (%rcx, %rax, 4)
	jmp .Lappended
// For up to 1023 steps. A fixed number could keep in time with a loop.
.Lrest:
	imul $0x61c88647, HEADER(LANE_BURSTS_SEEN_WORD), %eax
	shr $22, %eax
	mov %rax, COUNTDOWN
.Lappended:
	mov -40(%rsp), %rdx
	mov -32(%rsp), %rcx
	mov -24(%rsp), %rax
	jmp .Lstepped
#endif
	.org RUNTIME_BYTES

	.section .note.GNU-stack, "", %progbits
