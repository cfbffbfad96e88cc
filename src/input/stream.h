// A file or a pipe, read in pieces, so that memory does not grow with its length.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct stream {
  const char *name;
  int descriptor;
  char *buffer;
  size_t start, end; // of the unread bytes in the buffer
  uint64_t line_number;
  bool line_was_cut; // the last line had no line ending
};

// "-" is standard input. A byte order mark is skipped.
void stream_open(struct stream *stream, const char *path);
void stream_close(struct stream *stream);

bool stream_starts_with(const struct stream *stream, const char *text);

// The next line, without trailing white space, or NULL at the end. It is valid until the next call.
char *stream_line(struct stream *stream);

// Stops the program with the name of the stream and the number of its current line.
_Noreturn void stream_fail(const struct stream *stream, const char *problem);

// Reads hexadecimal digits, with or without "0x", and moves `*text` past them.
bool parse_hex(const char **text, uint64_t *value);
