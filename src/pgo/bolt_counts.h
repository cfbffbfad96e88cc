// BOLT's instrumented binaries write a whole profile for each process, which for a large program that is run
// thousands of times would fill the disk. So those are merged while the training runs.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Watches `folder` for the files of `binaries` binaries. `merger` is merge-fdata. The paths are borrowed.
struct bolt_counts *bolt_counts_watch(const char *merger, const char *folder, guint binaries,
                                      const char *log);

// What -instrumentation-file must be for a binary.
char *bolt_counts_file(const char *folder, guint binary);

// Writes each binary's sum to its path in `outputs`, and frees `counts`. Returns false if one has no counts.
bool bolt_counts_finish(struct bolt_counts *counts, const GPtrArray *outputs);
