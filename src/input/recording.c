#include "input/recording.h"

#include "base/arrays.h"
#include "base/files.h"
#include "base/strings.h"
#include "input/reader.h"
#include "input/text.h"

#include <inttypes.h>

#define SIGNATURE "turboprop-recording "
#define VERSION "1"
#define BINARY "binary "
#define END "end"
#define DAMAGED "the line is damaged. Record again."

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

void recording_add(GString *recording, const struct binary *binary, const struct branches *branches,
                   const GPtrArray *traces) {
  g_autofree char *id = identity(binary);
  g_autofree char *name = g_strescape(path_name(binary->path), NULL);
  g_string_append_printf(recording, BINARY "%s %s\n", id, name);
  add_pairs(recording, 'b', &branches->taken);
  add_pairs(recording, 'r', &branches->runs);
  for (guint i = 0; i < traces->len; i++) {
    g_string_append_c(recording, 't');
    array_for (const struct branch_record, branch, (const GArray *)traces->pdata[i]) {
      append_hex(g_string_append_c(recording, ' '), branch->from);
      append_hex(g_string_append_c(recording, ' '), branch->to);
    }
    g_string_append_c(recording, '\n');
  }
}

void recording_end(GString *recording) {
  g_string_append(recording, END "\n");
}

static bool recognises(const struct stream *stream) {
  return g_str_has_prefix(stream_first_line(stream), SIGNATURE);
}

static void read_trace(struct reading *reading, const char *line, struct subject *subject) {
  g_autoptr(GArray) trace = array_new(struct branch_record);
  for (const char *next = skip_spaces(line + 1); *next;) {
    struct branch_record branch;
    if (!hex_field(&next, &branch.from) || !hex_field(&next, &branch.to))
      stream_fail(&reading->stream, DAMAGED);
    g_array_append_val(trace, branch);
  }
  if (subject && subject->visit_trace)
    subject->visit_trace(subject->trace_context, 0, array_items(trace, struct branch_record), trace->len,
                         reading->weight);
}

static void read_count(struct reading *reading, const char *line, struct subject *subject) {
  const char *next = line + 1;
  uint64_t from = 0, to = 0, count = 0;
  if ((*line != 'b' && *line != 'r') || !next_field(&next) || !hex_field(&next, &from) ||
      !hex_field(&next, &to) || !decimal_field(&next, &count) || *next)
    stream_fail(&reading->stream, DAMAGED);
  if (*line == 'b')
    reading_count(reading, subject ? &subject->branches.taken : NULL, from, to, count);
  else if (subject)
    reading_run(reading, subject, from, to, count);
}

// `headers` has the line that opens each binary of the recording.
static void explain_absence(struct reading *reading, size_t index, const char *id, const char *headers) {
  const struct subject *subject = &reading->subjects[index];
  g_autofree char *own_header = g_strconcat(BINARY, id, " ", NULL);
  if (!strstr(headers, own_header))
    reading->problems[index] = g_strdup_printf("%s is not a recording of %s, whose ID is %s. It holds:%s\nIf "
                                               "the binary was rebuilt since, record again.",
                                               reading->stream.name, subject->binary->path, id, headers);
  else if (!subject->branches.taken.size)
    reading->problems[index] =
        g_strdup_printf("no code of %s ran in the recording %s. Record a command that runs it.",
                        subject->binary->path, reading->stream.name);
}

static void read_recording(struct reading *reading) {
  struct stream *stream = &reading->stream;
  g_auto(GStrv) ids = g_new0(char *, reading->subject_count + 1);
  for (size_t i = 0; i < reading->subject_count; i++)
    ids[i] = identity(reading->subjects[i].binary);
  g_autoptr(GString) headers = g_string_new(NULL);
  struct subject *subject = NULL;
  bool ended = false;
  for (const char *line; (line = stream_line(stream));) {
    ended = g_str_equal(line, END);
    if (g_str_has_prefix(line, SIGNATURE)) {
      if (!g_str_equal(line, SIGNATURE VERSION))
        stream_fail(stream, "this version of the recording format is not known. Use a newer turboprop.");
    } else if (g_str_has_prefix(line, BINARY)) {
      const char *id = line + strlen(BINARY);
      subject = NULL;
      for (size_t i = 0; ids[i]; i++)
        if (g_str_has_prefix(id, ids[i]) && id[strlen(ids[i])] == ' ')
          subject = &reading->subjects[i];
      g_string_append_printf(headers, "\n  %s", line);
    } else if (!ended && !stream->line_was_cut) {
      (*line == 't' ? read_trace : read_count)(reading, line, subject);
    }
  }
  if (!ended)
    stream_fail(stream, "the recording is cut short. Copy it again, or record again.");
  for (size_t i = 0; ids[i]; i++)
    explain_absence(reading, i, ids[i], headers->str);
}

const struct reader recording_reader = {"turboprop recording", recognises, read_recording};
