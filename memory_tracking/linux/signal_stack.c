#include "memory_tracking/linux/signal_stack.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

// The System V ABI for x86-64 lets a function keep data this far below its stack pointer.
#define RED_ZONE_B 128U

// Calls function(argument) with the stack pointer at `top`. The frame pointer keeps the way back.
void txs_switch_stack(void *argument, void (*function)(void *argument), uintptr_t top);

#if defined(__x86_64__)
#define STACK_POINTER(context) ((context)->uc_mcontext.gregs[REG_RSP])
#define SWITCH_STACK                                                                                         \
    "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"                                             \
    "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"                                                           \
    "mov %rdx, %rsp; call *%rsi; leave; ret\n"
#elif defined(__aarch64__)
#define STACK_POINTER(context) ((context)->uc_mcontext.sp)
#define SWITCH_STACK                                                                                         \
    "stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset x30, -8\n"          \
    "mov x29, sp; .cfi_def_cfa_register x29\n"                                                               \
    "mov sp, x2; blr x1; mov sp, x29; ldp x29, x30, [sp], 16; ret\n"
#else
#error "The tracker supports x86-64 and AArch64. Configure with -DTEXSYNC_TRACKER=OFF."
#endif

__asm__(".pushsection .text; .p2align 4\n"
        ".globl txs_switch_stack; .hidden txs_switch_stack; .type txs_switch_stack, %function\n"
        "txs_switch_stack: .cfi_startproc\n" SWITCH_STACK ".cfi_endproc; .popsection\n");

struct call {
    void (*function)(void *argument);
    void *argument;
    sigset_t blocked;
};

// The kernel now takes the signal stack for unused, and would put the next signal's frame over ours.
static void call_without_signal_stack(void *argument)
{
    const struct call *call = argument;
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    pthread_sigmask(SIG_SETMASK, &call->blocked, NULL);
    call->function(call->argument);
}

static bool holds(const stack_t *stack, uintptr_t address)
{
    return address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

void txs_call_on_interrupted_stack(const ucontext_t *context, void (*function)(void *argument),
                                   void *argument)
{
    const stack_t *signal_stack = &context->uc_stack;
    uintptr_t interrupted = (uintptr_t)STACK_POINTER(context);
    if (!holds(signal_stack, (uintptr_t)__builtin_frame_address(0)) || holds(signal_stack, interrupted)) {
        function(argument);
        return;
    }
    struct call call = {.function = function, .argument = argument};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &call.blocked);
    txs_switch_stack(&call, call_without_signal_stack, (interrupted - RED_ZONE_B) & ~(uintptr_t)15);
    sigaltstack(signal_stack, NULL);
}
