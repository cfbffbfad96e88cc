// The text of `perf script -F pid,brstack --show-mmap-events`. Other columns may stand beside the stack. For
// Arm SPE each line has one branch, which may be marked as not taken.
#include "base/arrays.h"
#include "base/error.h"
#include "base/progress.h"
#include "input/perf/sampler.h"
#include "input/text.h"

#include <inttypes.h>
#include <stdlib.h>

#define EVENT "PERF_RECORD_"
#define NOT_A_LINE "this is not a line of `perf script -F pid,brstack --show-mmap-events`."

struct script {
  struct sampler sampler;
  bool saw_event, has_process_column;
  int process;       // of the last sample
  bool awaits_stack; // a call chain stands between a sample's first line and its stack
  bool in_call_chain;
};

static bool recognises(const struct stream *stream) {
  struct cursor start = stream_unread(stream);
  return !memchr(start.data, 0, MIN(start.size, 512));
}

static int parse_process(const char *text) {
  return (int)strtol(text, NULL, 10);
}

// "PID/TID" or "PID:TID".
static int parse_thread(struct script *script, const char *text) {
  char *end = NULL;
  int process = (int)strtol(text, &end, 10);
  if (*end == '/' || *end == ':')
    processes_name_thread(script->sampler.processes, parse_process(end + 1), process);
  return process;
}

// "PID/TID: [START(LENGTH) @ OFFSET ...]: PROTECTION PATH". "..." is "<BUILD ID>" or "DEVICE INODE
// GENERATION".
static bool read_mapping(struct script *script, char *text) {
  const char *next = strchr(text, '[');
  char *close = next ? strstr(next, "]: ") : NULL;
  const char *protection = close ? close + strlen("]: ") : NULL;
  const char *path = close ? strchr(protection, ' ') : NULL;
  if (!path)
    return false;
  struct mapping mapping = {.process = parse_thread(script, text),
                            .path = path + 1,
                            .is_data = !memchr(protection, 'x', (size_t)(path - protection))};
  next++;
  if (!parse_hex(&next, &mapping.start) || *next++ != '(' || !parse_hex(&next, &mapping.length) ||
      !g_str_has_prefix(next, ") @ "))
    return false;
  next += strlen(") @ ");
  if (!parse_hex(&next, &mapping.file_offset))
    return false;
  if (g_str_has_prefix(next, " <") && close[-1] == '>') {
    close[-1] = '\0';
    mapping.build_id = next[2] ? next + 2 : NULL;
  } else if (*next == ' ') {
    mapping.inode = strtoull(skip_word(next + 1), NULL, 10);
  }
  mappings_add(script->sampler.mappings, &mapping);
  return true;
}

static bool read_event(struct script *script, char *event) {
  struct processes *processes = script->sampler.processes;
  if (g_str_has_prefix(event, "MMAP")) {
    char *fields = strchr(event, ' ');
    return fields && read_mapping(script, fields);
  }
  if (g_str_has_prefix(event, "FORK(")) {
    const char *parent = strstr(event, "):(");
    if (!parent)
      return false;
    processes_fork(processes, parse_thread(script, event + strlen("FORK(")),
                   parse_process(parent + strlen("):(")), 0);
  } else if (g_str_has_prefix(event, "COMM") && strchr(event, ':')) {
    int process = parse_thread(script, strrchr(event, ':') + 1);
    if (g_str_has_prefix(event, "COMM exec:"))
      processes_exec(processes, process, 0);
  }
  return true;
}

static inline const char *next_word(const char *text) {
  for (text = skip_word(text); *text && (unsigned char)*text <= ' ';)
    text++;
  return text;
}

// "PID" or "PID/TID". An `ip` column in the same place is hexadecimal and mostly larger than any ID.
static bool is_process(const char *word) {
  enum { MAX_DIGITS = 7 };
  const char *end = word + (*word == '-');
  uint64_t number = 0;
  return parse_decimal(&end, &number) && end - word <= MAX_DIGITS && (is_space(*end) || *end == '/');
}

static bool starts_entry(const char *word) {
  return word[0] == '0' && word[1] == 'x';
}

// An address and the slash after it. With `-F dso`, "(PATH)" stands between the two.
G_ALWAYS_INLINE static inline bool parse_address(const char **text, uint64_t *address) {
  if (!parse_hex(text, address))
    return false;
  const char *path_end = **text == '(' ? strstr(*text, ")/") : NULL;
  if (path_end)
    *text = path_end + 1;
  return *(*text)++ == '/';
}

// "FROM/TO/P/...", where an N after the P marks a branch that was not taken. That goes into `flags`.
// Each word's end is found from its start, so that the processor need not wait for the numbers to go on.
static bool parse_stack(const char *word, GArray *entries, size_t *count) {
  size_t found = 0;
  for (const char *next; *word; word = next) {
    next = next_word(word);
    uint64_t from = 0, to = 0;
    if (!starts_entry(word))
      continue;
    if (!parse_address(&word, &from) || !parse_address(&word, &to))
      return false;
    if (G_UNLIKELY(word > next))
      next = next_word(word); // a path had a space
    if (found == entries->len)
      g_array_set_size(entries, 2 * entries->len + 1);
    array_items(entries, struct stack_entry)[found++] =
        (struct stack_entry){from, to, word[0] && word[1] == 'N'};
  }
  *count = found;
  return true;
}

static void count_line(const void *context, struct worker *worker, const struct sample *sample,
                       struct windows windows) {
  const struct script *script = context;
  size_t count = 0, taken = 0;
  if (!parse_stack(sample->data, worker->stack, &count))
    fatal("%s:%" PRIu64 ": " NOT_A_LINE, script->sampler.reading->stream.name, sample->detail);
  struct stack_entry *stack = array_items(worker->stack, struct stack_entry);
  // SPE may add an entry with no source, for the target of the branch before.
  if ((count == 2 && !stack[1].from && stack[1].to) || (count == 1 && stack[0].flags)) {
    tally_lone(worker->tally, windows, (struct branch_record){stack[0].from, stack[0].to}, !stack[0].flags);
    return;
  }
  for (size_t i = 0; i < count; i++)
    if (!stack[i].flags && taken++ != i)
      stack[taken - 1] = stack[i];
  tally_statistics(worker->tally)[RECORDS] += count - taken;
  tally_statistics(worker->tally)[RECORDS_NOT_TAKEN] += count - taken;
  tally_stack(worker->tally, windows, stack, taken);
}

static void count_stackless(struct script *script, struct worker *worker) {
  if (script->awaits_stack)
    tally_stack(worker->tally, (struct windows){0}, NULL, 0);
  script->awaits_stack = script->in_call_chain = false;
}

// Whether the samples have a process column shows in the event lines: there it is the only number.
static bool read_line(struct script *script, struct worker *worker, char *line) {
  const char *word = skip_spaces(line), *process = NULL;
  for (; *word && !starts_entry(word) && !(*word == 'P' && g_str_has_prefix(word, EVENT));
       word = next_word(word))
    if (!process && is_process(word))
      process = word;
  if (*word == 'P') {
    script->saw_event = true;
    script->has_process_column |= process != NULL;
    return read_event(script, (char *)word + strlen(EVENT));
  }
  if (!*word && *line == '\t' && script->awaits_stack)
    return script->in_call_chain = true;
  if (!script->in_call_chain || !*word) {
    count_stackless(script, worker);
    script->process = process && script->has_process_column
                          ? processes_owner(script->sampler.processes, parse_process(process))
                          : ANY_PROCESS;
  }
  script->awaits_stack = !*word;
  script->in_call_chain = false;
  size_t count = 0;
  const struct stream *stream = &script->sampler.reading->stream;
  if (stream->line_was_cut && !parse_stack(word, worker->stack, &count))
    return false;
  if (*word)
    worker_add(worker, word, stream->line_number, sampler_windows(&script->sampler, script->process, 0));
  return true;
}

static bool take_turn(void *context, struct worker *worker) {
  struct script *script = context;
  struct reading *reading = script->sampler.reading;
  struct stream *stream = &reading->stream;
  stream_move_to(stream, worker->buffers[0]);
  stream_fill(stream);
  for (char *line; (line = stream_buffered_line(stream));) {
    if (read_line(script, worker, line))
      continue;
    if (!stream->line_was_cut)
      stream_fail(stream, NOT_A_LINE);
    reading->statistics[BYTES_CUT_OFF] = strlen(line);
    progress_note("%s ends in the middle of a line, which is left out", stream->name);
  }
  if (stream->ended)
    count_stackless(script, worker);
  return !stream->ended;
}

static void script_clear(struct script *script) {
  sampler_clear(&script->sampler);
}
typedef struct script script_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(script_t, script_clear)

static void read_script(struct reading *reading) {
  static const struct sample_format format = {take_turn, count_line};
  g_auto(script_t) script = {0};
  sampler_init(&script.sampler, reading);
  sampler_run(&script.sampler, &format, &script);
  sampler_explain(
      &script.sampler,
      script.saw_event
          ? "`perf record -b` and print with `perf script -F pid,brstack --show-mmap-events`"
          : "`perf record -b`. If it is not perf's text, see the formats in `turboprop layout --help`");
}

const struct reader perf_script_reader = {"perf script", recognises, read_script};
