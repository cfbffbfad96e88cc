// The text of `perf script -F pid,brstack --show-mmap-events`. Other columns may stand before the stack.
#include "base/arrays.h"
#include "base/progress.h"
#include "input/input.h"
#include "input/sampler.h"

#include <stdlib.h>

#define EVENT "PERF_RECORD_"

static bool recognises(const struct stream *stream) {
  return !stream_starts_with(stream, "PERFILE2");
}

static int parse_process(const char *text) {
  return (int)strtol(text, NULL, 10);
}

// "PID/TID: [START(LENGTH) @ OFFSET ...]: PROTECTION PATH", where "..." may be "<BUILD ID>".
static bool read_mapping(struct sampler *sampler, char *text) {
  const char *next = strchr(text, '[');
  char *close = next ? strstr(next, "]: ") : NULL;
  const char *path = close ? strchr(close + 3, ' ') : NULL;
  if (!path)
    return false;
  struct mapping mapping = {.path = path + 1};
  next++;
  if (!parse_hex(&next, &mapping.start) || *next++ != '(' || !parse_hex(&next, &mapping.length) ||
      !g_str_has_prefix(next, ") @ "))
    return false;
  next += strlen(") @ ");
  if (!parse_hex(&next, &mapping.file_offset))
    return false;
  if (g_str_has_prefix(next, " <") && close[-1] == '>') {
    close[-1] = '\0';
    mapping.build_id = next + strlen(" <");
  }
  sampler_map(sampler, parse_process(text), &mapping);
  return true;
}

static bool read_event(struct sampler *sampler, char *event) {
  if (g_str_has_prefix(event, "MMAP")) {
    char *fields = strchr(event, ' ');
    return fields && read_mapping(sampler, fields);
  }
  if (g_str_has_prefix(event, "FORK(")) {
    const char *parent = strstr(event, "):(");
    if (!parent)
      return false;
    sampler_fork(sampler, parse_process(event + strlen("FORK(")), parse_process(parent + strlen("):(")));
  } else if (g_str_has_prefix(event, "COMM exec:")) {
    sampler_exec(sampler, parse_process(strrchr(event, ':') + 1));
  }
  return true;
}

// An address and the slash after it. With `-F dso`, "(PATH)" stands between the two.
static bool parse_address(const char **text, uint64_t *address) {
  if (!parse_hex(text, address))
    return false;
  const char *path_end = **text == '(' ? strstr(*text, ")/") : NULL;
  if (path_end)
    *text = path_end + 1;
  return *(*text)++ == '/';
}

static const char *skip_spaces(const char *text) {
  while (*text == ' ' || *text == '\t')
    text++;
  return text;
}

// "PID" or "PID/TID". An `ip` column in the same place is hexadecimal and mostly larger than any ID.
static bool is_process(const char *word) {
  enum { MAX_DIGITS = 7 };
  size_t digits = strspn(word, G_CSET_DIGITS);
  return digits && digits <= MAX_DIGITS && (word[digits] == ' ' || word[digits] == '/');
}

// `pid_column` says whether the lines have one, which event lines show: there it is the only number.
static bool read_sample(struct sampler *sampler, const char *line, bool pid_column, GArray *stack) {
  int process = ANY_PROCESS;
  g_array_set_size(stack, 0);
  for (const char *next = line; *next; next = skip_spaces(next + strcspn(next, " \t"))) {
    struct branch_record record;
    if (next[0] == '0' && next[1] == 'x') {
      if (!parse_address(&next, &record.from) || !parse_address(&next, &record.to))
        return false;
      g_array_append_val(stack, record);
    } else if (pid_column && process == ANY_PROCESS && !stack->len && is_process(next)) {
      process = parse_process(next);
    }
  }
  sampler_sample(sampler, process, array_items(stack, struct branch_record), stack->len);
  return true;
}

static bool has_process_column(const char *line, const char *event) {
  for (const char *next = line; next < event; next = skip_spaces(next + strcspn(next, " \t")))
    if (is_process(next))
      return true;
  return false;
}

static void read_script(struct stream *stream, const struct binary *binary, struct branches *branches) {
  struct sampler *sampler = sampler_new(binary, branches);
  g_autoptr(GArray) stack = array_new(struct branch_record);
  bool pid_column = false;
  for (char *text; (text = stream_line(stream));) {
    const char *line = skip_spaces(text);
    if (!*line || *line == '#')
      continue;
    char *event = strstr(text, EVENT);
    if (event)
      pid_column |= has_process_column(line, event);
    if (event ? read_event(sampler, event + strlen(EVENT)) : read_sample(sampler, line, pid_column, stack))
      continue;
    if (!stream->line_was_cut)
      stream_fail(stream, "this is not a line of `perf script -F pid,brstack --show-mmap-events`.");
    progress_note("%s ends in the middle of a line, which is left out", stream->name);
  }
  sampler_finish(sampler, stream->name);
}

const struct reader perf_script_reader = {recognises, read_script};
