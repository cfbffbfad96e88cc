#include "input/stream.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_SIZE = 1 << 20, MAX_HEX_DIGITS = 16 };

// Fills the buffer behind its unread bytes. Returns whether anything was added.
static bool refill(struct stream *stream) {
  size_t unread = stream->end - stream->start;
  memmove(stream->buffer, stream->buffer + stream->start, unread);
  stream->start = 0;
  stream->end = unread;
  for (ssize_t size = 1; size > 0 && stream->end < BUFFER_SIZE; stream->end += (size_t)size) {
    size =
        TEMP_FAILURE_RETRY(read(stream->descriptor, stream->buffer + stream->end, BUFFER_SIZE - stream->end));
    if (size < 0)
      fatal_errno("cannot read %s", stream->name);
  }
  return stream->end > unread;
}

void stream_open(struct stream *stream, const char *path) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  bool standard = g_str_equal(path, "-");
  *stream = (struct stream){.name = standard ? "standard input" : path,
                            .descriptor = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC)};
  if (stream->descriptor < 0)
    fatal_errno("cannot read %s", stream->name);
  stream->buffer = g_malloc(BUFFER_SIZE + 1);
  refill(stream);
  if (stream_starts_with(stream, byte_order_mark))
    stream->start = strlen(byte_order_mark);
}

void stream_close(struct stream *stream) {
  close(stream->descriptor);
  g_free(stream->buffer);
}

bool stream_starts_with(const struct stream *stream, const char *text) {
  return stream->end - stream->start >= strlen(text) &&
         memcmp(stream->buffer + stream->start, text, strlen(text)) == 0;
}

char *stream_line(struct stream *stream) {
  char *end = NULL;
  do
    end = memchr(stream->buffer + stream->start, '\n', stream->end - stream->start);
  while (!end && refill(stream));
  if (stream->start == stream->end)
    return NULL;
  stream->line_number++;
  if (!end && stream->end == BUFFER_SIZE)
    stream_fail(stream, "the line is longer than 1 MiB, so this is not a text profile");

  char *line = stream->buffer + stream->start;
  stream->line_was_cut = !end;
  stream->start = end ? (size_t)(end + 1 - stream->buffer) : stream->end;
  if (!end)
    end = stream->buffer + stream->end;
  while (end > line && g_ascii_isspace(end[-1]))
    end--;
  *end = '\0';
  return line;
}

void stream_fail(const struct stream *stream, const char *problem) {
  fatal("%s:%" PRIu64 ": %s", stream->name, stream->line_number, problem);
}

bool parse_hex(const char **text, uint64_t *value) {
  const char *digits = *text + ((*text)[0] == '0' && (*text)[1] == 'x' ? 2 : 0);
  const char *next = digits;
  uint64_t sum = 0;
  // A letter has bit 6 set, and its low bits count from 1.
  for (; g_ascii_isxdigit(*next); next++)
    sum = sum << 4 | (uint64_t)((*next & 0xf) + 9 * (*next >> 6));
  *text = next;
  *value = sum;
  return next > digits && next - digits <= MAX_HEX_DIGITS;
}
