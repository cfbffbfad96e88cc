#include "input/input.h"

#include "base/error.h"

// perf script text has no signature, so it comes last.
static const struct reader *const readers[] = {&recording_reader, &perf_script_reader};

void input_read(const char *path, const struct binary *binary, struct branches *branches) {
  struct stream stream;
  stream_open(&stream, path);
  for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
    if (readers[i]->recognises(&stream)) {
      readers[i]->read(&stream, binary, branches);
      stream_close(&stream);
      return;
    }
  }
  fatal("%s is neither a turboprop recording nor perf script text.\nTo use a perf.data file, pipe in "
        "`perf script -F pid,brstack --show-mmap-events --show-task-events`.",
        stream.name);
}
