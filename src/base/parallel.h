// Work shared between threads. The calling thread takes part, so with one thread none is started.
#pragma once

#include <glib.h>

enum { MAX_THREADS = 64 };

// The default is one for each processor that this process may use, and at most 8.
void parallel_set_threads(unsigned count);
unsigned parallel_threads(void);

// Calls `work` once for each index below `count`, in no certain order, and waits for all.
typedef void parallel_work(size_t index, void *context);
void parallel_for(size_t count, parallel_work *work, void *context);

// For the child of a fork, which has none of the threads.
void parallel_forget_threads(void);

// Takes a lock that is never held for long.
void parallel_lock(GMutex *lock);
