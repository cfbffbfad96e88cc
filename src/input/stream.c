#include "input/stream.h"

#include "base/error.h"
#include "input/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

// A piece fits in the processor's cache beside the tables that it is counted into.
enum { BUFFER_SIZE = 1 << 20, PIECE_SIZE = 128 << 10 };

char *stream_buffer_new(void) {
  return g_malloc(BUFFER_SIZE + TEXT_PADDING);
}

void stream_move_to(struct stream *stream, char *buffer) {
  stream->end -= stream->start;
  if (stream->end)
    memmove(buffer, stream->buffer + stream->start, stream->end);
  stream->start = 0;
  stream->buffer = buffer;
}

char *stream_space(struct stream *stream, size_t *size) {
  stream_move_to(stream, stream->buffer);
  *size = MIN(PIECE_SIZE, BUFFER_SIZE - stream->end);
  return stream->buffer + stream->end;
}

void stream_received(struct stream *stream, size_t size) {
  stream->end += size;
  stream->received += size;
  stream->buffer[stream->end] = '\0';
}

bool stream_fill(struct stream *stream) {
  size_t room = 0, added = 0;
  char *space = stream_space(stream, &room);
  while (!stream->ended && added < room) {
    ssize_t size = TEMP_FAILURE_RETRY(read(stream->descriptor, space + added, room - added));
    if (size < 0)
      fatal_errno("cannot read %s", stream->name);
    stream->ended = !size;
    added += (size_t)size;
  }
  stream_received(stream, added);
  return added;
}

bool stream_need(struct stream *stream, size_t size) {
  while (stream->end - stream->start < size)
    if (!stream_fill(stream))
      return false;
  return true;
}

void stream_open(struct stream *stream, const char *path) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  bool standard = g_str_equal(path, "-");
  *stream = (struct stream){.name = standard ? "standard input" : path,
                            .descriptor = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC)};
  if (stream->descriptor < 0)
    fatal_errno("cannot read %s", stream->name);
  // Fails on anything but a pipe, whose writer can now stay a few pieces ahead.
  fcntl(stream->descriptor, F_SETPIPE_SZ, BUFFER_SIZE);
  stream->buffer = stream->own_buffer = stream_buffer_new();
  stream_fill(stream);
  if (stream_starts_with(stream, byte_order_mark))
    stream->start = strlen(byte_order_mark);
}

void stream_close(struct stream *stream) {
  if (stream->own_buffer)
    close(stream->descriptor);
  g_free(stream->own_buffer);
}

bool stream_starts_with(const struct stream *stream, const char *text) {
  return stream->end - stream->start >= strlen(text) &&
         memcmp(stream->buffer + stream->start, text, strlen(text)) == 0;
}

static char *take_any_line(struct stream *stream) {
  char *line = stream->buffer + stream->start;
  size_t unread = stream->end - stream->start;
  char *end = memchr(line, '\n', unread);
  if (!end && unread < BUFFER_SIZE && !(stream->ended && unread))
    return NULL;
  stream->line_number++;
  if (!end && unread == BUFFER_SIZE)
    stream_fail(stream, "the line is longer than 1 MiB, so this is not a text profile.");
  stream->line_was_cut = !end;
  stream->start = end ? (size_t)(end + 1 - stream->buffer) : stream->end;
  if (!end)
    end = line + unread;
  while (end > line && g_ascii_isspace(end[-1]))
    end--;
  *end = '\0';
  if (stream->line_number == 1 && strchr(line, '\r'))
    stream_fail(stream,
                "the lines end in a carriage return alone. Save the file with Unix or Windows line endings.");
  if (!*line && end > line)
    stream_fail(stream, "the line holds NUL bytes, so the file is damaged. Make it again.");
  return line;
}

char *stream_buffered_line(struct stream *stream) {
  char *line = NULL;
  do
    line = take_any_line(stream);
  while (line && (!*line || *skip_spaces(line) == '#'));
  return line;
}

char *stream_line(struct stream *stream) {
  char *line = NULL;
  while (!(line = stream_buffered_line(stream)) && !stream->ended)
    stream_fill(stream);
  return line ? (char *)skip_spaces(line) : NULL;
}

const char *stream_first_line(const struct stream *stream) {
  const char *next = stream->buffer + stream->start;
  while (*(next += strspn(next, " \t\r\n")) == '#')
    next = strchrnul(next, '\n');
  return next;
}

void stream_fail(const struct stream *stream, const char *problem) {
  fatal("%s:%" PRIu64 ": %s", stream->name, stream->line_number, problem);
}

void stream_fail_at_byte(const struct stream *stream, const char *problem) {
  fatal("%s, byte %" PRIu64 ": %s", stream->name, stream_position(stream), problem);
}
