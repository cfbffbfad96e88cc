// A plain list of taken branches, for tracers and hardware probes. docs/formats.md defines it.
#include "input/reader.h"
#include "input/text.h"

#define SIGNATURE "turboprop-branches"

// A long trace is shown to the visitor in stretches of this many branches.
enum { STRETCH = 4096 };

struct list {
  struct reading *reading;
  struct subject *subject; // NULL: a binary that is not wanted
  bool chosen;
  uint64_t run_start;
  struct branch_record stretch[STRETCH];
  size_t stretch_length;
};

static bool recognises(const struct stream *stream) {
  return g_str_has_prefix(stream_first_line(stream), SIGNATURE);
}

static void show_stretch(struct list *list) {
  if (list->stretch_length && list->subject->visit_trace)
    list->subject->visit_trace(list->subject->trace_context, 0, list->stretch, list->stretch_length,
                               list->reading->weight);
  list->stretch_length = 0;
}

static void break_trace(struct list *list) {
  show_stretch(list);
  list->run_start = OUTSIDE_BINARY;
}

static bool address_field(const struct list *list, const char **text, uint64_t *address) {
  *address = OUTSIDE_BINARY;
  if (**text == '-') {
    ++*text;
    return next_field(text);
  }
  uint64_t written = 0;
  if (!hex_field(text, &written))
    return false;
  if (list->subject)
    *address = subject_address(list->subject, written);
  return true;
}

static void read_branch(struct list *list, const char *line) {
  struct reading *reading = list->reading;
  if (!list->chosen)
    list->subject = reading_sole_subject(reading);
  struct branch_record branch = {0};
  uint64_t count = 1;
  bool valid = address_field(list, &line, &branch.from) && address_field(list, &line, &branch.to);
  bool counted = *line && *line != '#';
  if (!valid || (counted && !decimal_field(&line, &count)) || (*line && *line != '#'))
    stream_fail(&reading->stream,
                "a line is FROM TO or FROM TO COUNT, with hexadecimal addresses, `gap`, or `binary ID`.");
  if (!list->subject || counted) {
    break_trace(list);
    reading_count(reading, list->subject ? &list->subject->branches.lone_taken : NULL, branch.from, branch.to,
                  count);
    return;
  }
  reading_count(reading, &list->subject->branches.taken, branch.from, branch.to, 1);
  reading_run(reading, list->subject, list->run_start, branch.from, 1);
  list->run_start = branch.to;
  list->stretch[list->stretch_length++] = branch;
  if (list->stretch_length == STRETCH)
    show_stretch(list);
}

static void choose_binary(struct list *list, const char *id) {
  break_trace(list);
  list->chosen = true;
  list->subject = NULL;
  for (size_t i = 0; i < list->reading->subject_count; i++)
    if (g_ascii_strcasecmp(id, list->reading->subjects[i].binary->build_id) == 0)
      list->subject = &list->reading->subjects[i];
}

// What follows `word` and white space, or NULL.
static const char *after_word(const char *line, const char *word) {
  if (*line != *word || !g_str_has_prefix(line, word))
    return NULL;
  const char *rest = line + strlen(word);
  return next_field(&rest) ? rest : NULL;
}

static void read_list(struct reading *reading) {
  g_autofree struct list *list = g_new0(struct list, 1);
  list->reading = reading;
  for (const char *line, *rest; (line = stream_line(&reading->stream));) {
    if ((rest = after_word(line, SIGNATURE))) {
      if (!g_str_equal(rest, "1"))
        stream_fail(&reading->stream, "only version 1 of the branch list is known: `" SIGNATURE " 1`.");
      break_trace(list);
    } else if (after_word(line, "gap")) {
      break_trace(list);
    } else if ((rest = after_word(line, "binary"))) {
      choose_binary(list, rest);
    } else {
      read_branch(list, line);
    }
  }
  show_stretch(list);
}

const struct reader branch_list_reader = {"branch list", recognises, read_list};
