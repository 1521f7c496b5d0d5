// Leaving a signal stack. A handler needs one to pass on a stack overflow, but serving a guest's fault can
// run the GL driver, which would overrun the few KiB that runtimes give it.
#ifndef TXS_MEMORY_TRACKING_LINUX_SIGNAL_STACK_H
#define TXS_MEMORY_TRACKING_LINUX_SIGNAL_STACK_H

#include <ucontext.h>

// From a signal handler: calls a function on the stack of the code that the signal interrupted.
void txs_call_on_interrupted_stack(const ucontext_t *context, void (*function)(void *argument),
                                   void *argument);

#endif
