// A file or a pipe, read in pieces, so that memory does not grow with its length.
#pragma once

#include "base/cursor.h"

#include <glib.h>

struct stream {
  const char *name;
  int descriptor;
  char *buffer, *own_buffer;
  size_t start, end; // of the unread bytes in the buffer
  uint64_t received; // bytes so far, the unread ones too
  uint64_t line_number;
  bool ended;        // the file has no more than what the buffer holds
  bool line_was_cut; // the last line had no line ending
};

// "-" is standard input. A byte order mark is skipped.
void stream_open(struct stream *stream, const char *path);
void stream_close(struct stream *stream);
typedef struct stream stream_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(stream_t, stream_close)

static inline struct cursor stream_unread(const struct stream *stream) {
  return (struct cursor){.data = (const uint8_t *)stream->buffer + stream->start,
                         .size = stream->end - stream->start};
}

// The place in the file of the first unread byte.
static inline uint64_t stream_position(const struct stream *stream) {
  return stream->received - (stream->end - stream->start);
}

// Reads another piece, which moves the unread bytes. Returns whether anything was added.
bool stream_fill(struct stream *stream);

// Reads until `size` bytes are unread, if there are so many. At most a buffer's worth.
bool stream_need(struct stream *stream, size_t size);

// Threads that take turns at a stream each bring a buffer, so that what one has taken stays as it is while
// the next reads on. A stream with no file behind it is filled by writing at `stream_space`.
char *stream_buffer_new(void);
void stream_move_to(struct stream *stream, char *buffer);
char *stream_space(struct stream *stream, size_t *size);
void stream_received(struct stream *stream, size_t size);

bool stream_starts_with(const struct stream *stream, const char *text);

// The next line that has anything but white space or a # comment, trimmed, or NULL at the end. It is valid
// until the stream is filled, and so until the next call.
char *stream_line(struct stream *stream);

// The same, but only from what is in the buffer, and with leading white space.
char *stream_buffered_line(struct stream *stream);

// Where the first line that stream_line would give starts, without taking it. It ends in '\n' or a NUL.
const char *stream_first_line(const struct stream *stream);

// These stop the program with the name of the stream and the number of its current line, or its position.
_Noreturn void stream_fail(const struct stream *stream, const char *problem);
_Noreturn void stream_fail_at_byte(const struct stream *stream, const char *problem);
