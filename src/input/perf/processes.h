// Where each process has the binaries mapped, at each moment, following fork and exec as the kernel does.
// Events may be given out of the order of their times, as perf.data holds them.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// The kernel's mappings are in every process. Every process's mappings are in ANY_PROCESS, which serves
// samples that name none.
enum { KERNEL_PROCESS = -1, ANY_PROCESS = -2 };

// The run-time addresses [start, start + length) hold the code from `offset` on, in the space of tally.h.
struct window {
  uint64_t start;
  uint32_t length, offset;
};

struct processes *processes_new(void);
void processes_free(struct processes *processes);

void processes_map(struct processes *processes, int process, uint64_t time, struct window window);
void processes_unmap(struct processes *processes, int process, uint64_t time, uint64_t start,
                     uint64_t length);
void processes_fork(struct processes *processes, int child, int parent, uint64_t time);
void processes_exec(struct processes *processes, int process, uint64_t time);

// A thread that was never named is its own process.
void processes_name_thread(struct processes *processes, int thread, int process);
int processes_owner(const struct processes *processes, int thread);

// An array of struct window, which do not overlap. It is valid until the next call of any of these functions.
const GArray *processes_windows(struct processes *processes, int process, uint64_t time);
