#include "bench/counters.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
  const char *name;
  uint32_t type;
  uint64_t config;
} events[EVENTS] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"instruction_cache_misses", PERF_TYPE_HW_CACHE,
     PERF_COUNT_HW_CACHE_L1I | PERF_COUNT_HW_CACHE_RESULT_MISS << 16},
    {"page_faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
};

const char *event_name(int event) {
  return events[event].name;
}

// This process's own counter never starts. Each child's starts at its exec, and is added here when it ends.
void event_counters_open(struct event_counters *counters) {
  for (int i = 0; i < EVENTS; i++) {
    struct perf_event_attr attributes = {.type = events[i].type,
                                         .size = sizeof attributes,
                                         .config = events[i].config,
                                         .disabled = 1,
                                         .inherit = 1,
                                         .enable_on_exec = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    counters->descriptors[i] =
        (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  }
}

void event_counters_finish(struct event_counters *counters, double counts[EVENTS]) {
  for (int i = 0; i < EVENTS; i++) {
    uint64_t count = 0;
    int descriptor = counters->descriptors[i];
    counts[i] = descriptor >= 0 && read(descriptor, &count, sizeof count) == sizeof count ? (double)count
                                                                                          : (double)NAN;
    if (descriptor >= 0)
      close(descriptor);
  }
}
