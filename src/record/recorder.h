// Exact branch counts without hardware. The recorder makes a stand-in for each binary; whatever runs the
// stand-ins adds to one counter file, which the recorder then reads.
#pragma once

#include <glib.h>
#include <stdbool.h>

enum recorder_mode {
  RECORD_BRANCHES,
  RECORD_BURSTS, // those, and short traces from all over the run
  RECORD_STARTS, // the same code as the original, which only notes that it was started
};

// Writes the stand-ins and the counter file to `folder`. Other users need only be able to enter it.
// recorder_free removes them.
struct recorder *recorder_new(const char *const *binaries, enum recorder_mode mode, const char *folder);

void recorder_free(struct recorder *recorder);
typedef struct recorder recorder_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recorder_t, recorder_free)

// The paths of the stand-ins, in the order of the binaries.
const GPtrArray *recorder_stand_ins(const struct recorder *recorder);
bool recorder_saw_start(const struct recorder *recorder, size_t binary);

// Writes what was counted as a recording, with a line of summary for each binary on standard error. Returns
// the number of branches in each binary.
guint64 *recorder_save(const struct recorder *recorder, const char *path);

// Writes the bursts as the text of `perf script`.
void recorder_save_script(const struct recorder *recorder, const char *path);
