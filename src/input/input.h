// Branch profiles, in any format. A format is a file that defines a struct reader.
#pragma once

#include "elf/binary.h"
#include "input/branches.h"
#include "input/stream.h"

struct reader {
  bool (*recognises)(const struct stream *stream);
  void (*read)(struct stream *stream, const struct binary *binary, struct branches *branches);
};

extern const struct reader recording_reader, perf_script_reader;

// Adds what the profile at `path` says of `binary`. A profile that says nothing of it is an error.
void input_read(const char *path, const struct binary *binary, struct branches *branches);
