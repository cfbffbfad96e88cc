#include "input/recording.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "input/input.h"

#include <inttypes.h>

#define SIGNATURE "turboprop-recording "
#define VERSION "1"
#define BINARY "binary "
#define END "end"

// The build ID, or for a binary without one a digest of the file.
static char *identity(const struct binary *binary) {
  return *binary->build_id ? g_strdup(binary->build_id) : file_digest(binary->path);
}

GString *recording_begin(void) {
  return g_string_new(SIGNATURE VERSION "\n");
}

static void add_pairs(GString *recording, char kind, const struct pair_counts *counts) {
  g_autoptr(GArray) pairs = pair_counts_sorted(counts);
  for (guint i = 0; i < pairs->len; i++) {
    const struct pair_count *pair = &array_items(pairs, struct pair_count)[i];
    g_string_append_printf(recording, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n", kind, pair->from, pair->to,
                           pair->count);
  }
}

void recording_add(GString *recording, const struct binary *binary, const struct branches *branches) {
  g_autofree char *id = identity(binary);
  g_autofree char *name = g_strescape(path_name(binary->path), NULL);
  g_string_append_printf(recording, BINARY "%s %s\n", id, name);
  add_pairs(recording, 'b', &branches->taken);
  add_pairs(recording, 'r', &branches->runs);
}

void recording_end(GString *recording) {
  g_string_append(recording, END "\n");
}

static bool recognises(const struct stream *stream) {
  return stream_starts_with(stream, SIGNATURE);
}

static void read_count(const struct stream *stream, const char *line, struct branches *branches) {
  const char *next = line + 1;
  uint64_t from = 0, to = 0;
  guint64 count = 0;
  if ((*line != 'b' && *line != 'r') || *next++ != ' ' || !parse_hex(&next, &from) || *next++ != ' ' ||
      !parse_hex(&next, &to) || *next++ != ' ' ||
      !g_ascii_string_to_unsigned(next, 10, 0, G_MAXINT64, &count, NULL))
    stream_fail(stream, "the line is damaged. Record again.");
  pair_counts_add(*line == 'b' ? &branches->taken : &branches->runs, from, to, count);
}

static void read_recording(struct stream *stream, const struct binary *binary, struct branches *branches) {
  if (!g_str_equal(stream_line(stream), SIGNATURE VERSION))
    stream_fail(stream, "this version of the recording format is not known. Use a newer turboprop.");

  g_autofree char *id = identity(binary);
  g_autofree char *own_header = g_strconcat(BINARY, id, " ", NULL);
  g_autoptr(GString) recorded = g_string_new(NULL);
  bool wanted = false, found = false, ended = false;
  uint64_t counts = 0;
  for (const char *line; (line = stream_line(stream));) {
    if (!*line || g_str_equal(line, SIGNATURE VERSION))
      continue;
    ended = g_str_equal(line, END);
    if (g_str_has_prefix(line, BINARY)) {
      wanted = g_str_has_prefix(line, own_header);
      found |= wanted;
      g_string_append_printf(recorded, "\n  %s", line);
    } else if (wanted && !ended) {
      read_count(stream, line, branches);
      counts++;
    }
  }
  if (!ended)
    stream_fail(stream, "the recording is cut short. Copy it again, or record again.");
  if (!found)
    fatal("%s is not a recording of %s, whose ID is %s. It holds:%s\nIf the binary was rebuilt since, record "
          "again.",
          stream->name, binary->path, id, recorded->str);
  if (!counts)
    fatal("no code of %s ran in the recording %s. Record a command that runs it.", binary->path,
          stream->name);
}

const struct reader recording_reader = {recognises, read_recording};
