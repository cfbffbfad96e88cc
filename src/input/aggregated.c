// BOLT's pre-aggregated text: "B FROM TO COUNT MISPREDICTED" is a branch, "F FIRST LAST COUNT" a run, and
// "T FROM TO LAST COUNT" a branch with the run after it.
#include "input/reader.h"
#include "input/text.h"

// An address may have a build ID and a colon before it. "X:" is outside every binary.
struct place {
  const char *id;
  size_t id_length;
  uint64_t address;
};

struct line {
  char kind;
  struct place places[3];
  uint64_t count;
};

static bool parse_place(const char **text, struct place *place) {
  const char *colon = memchr(*text, ':', (size_t)(skip_word(*text) - *text));
  *place = (struct place){*text, colon ? (size_t)(colon - *text) : 0, UINT64_MAX};
  if (colon)
    *text = colon + 1;
  if ((*text)[0] != '-' || (*text)[1] != '1')
    return hex_field(text, &place->address);
  *text += strlen("-1");
  return next_field(text);
}

static int place_count(char kind) {
  return kind == 'T' || kind == 'R' ? 3 : kind == 'S' ? 1 : 2;
}

static bool has_kind(const char *text) {
  return *text && strchr("BFfrTRSE", *text) && is_space(text[1]);
}

static bool parse_line(const char *text, struct line *line) {
  if (!has_kind(text))
    return false;
  line->kind = *text;
  text = skip_spaces(text + 1);
  if (line->kind == 'E')
    return true;
  for (int i = 0; i < place_count(line->kind); i++)
    if (!parse_place(&text, &line->places[i]))
      return false;
  uint64_t mispredicted = 0;
  return decimal_field(&text, &line->count) && (!*text || decimal_field(&text, &mispredicted)) && !*text;
}

// perf's text may start with a program of a one-letter name, but then has an event or a stack on the line.
static bool recognises(const struct stream *stream) {
  const char *first = stream_first_line(stream);
  size_t length = strcspn(first, "\n");
  return has_kind(first) && (*first == 'E' || !memchr(first, '/', length)) &&
         !g_strstr_len(first, (gssize)length, "PERF_RECORD_");
}

static uint64_t locate(const struct reading *reading, const struct subject *subject,
                       const struct place *place) {
  const char *id =
      place->id_length ? subject->binary->build_id : reading_sole_subject(reading)->binary->build_id;
  bool own = !place->id_length ||
             (strlen(id) == place->id_length && g_ascii_strncasecmp(id, place->id, place->id_length) == 0);
  return own && place->address != UINT64_MAX ? subject_address(subject, place->address) : OUTSIDE_BINARY;
}

// Returns whether the line has a branch in the subject.
static bool add_line(struct reading *reading, struct subject *subject, const struct line *line) {
  uint64_t addresses[G_N_ELEMENTS(line->places)] = {0};
  int count = place_count(line->kind);
  for (int i = 0; i < count; i++)
    addresses[i] = locate(reading, subject, &line->places[i]);
  if (line->kind != 'B')
    reading_run(reading, subject, addresses[count - 2], addresses[count - 1], line->count);
  if (strchr("Ffr", line->kind) || (addresses[0] == OUTSIDE_BINARY && addresses[1] == OUTSIDE_BINARY))
    return false;
  pair_counts_add(&subject->branches.taken, addresses[0], addresses[1], line->count);
  return true;
}

static void read_aggregated(struct reading *reading) {
  uint64_t *statistics = reading->statistics;
  for (const char *text; (text = stream_line(&reading->stream));) {
    struct line line = {0};
    if (!parse_line(text, &line))
      stream_fail(&reading->stream,
                  "this is not a line of BOLT's pre-aggregated format, such as `B 4b1 4c0 12 0`.");
    if (line.kind == 'E' || line.kind == 'S') {
      statistics[SAMPLES] += line.count;
      statistics[SAMPLES_WITHOUT_BRANCHES] += line.count;
      continue;
    }
    bool used = false;
    for (size_t i = 0; i < reading->subject_count; i++)
      used |= add_line(reading, &reading->subjects[i], &line);
    if (!strchr("Ffr", line.kind)) {
      statistics[RECORDS] += line.count;
      statistics[used ? RECORDS_USED : RECORDS_OUTSIDE] += line.count;
    }
  }
  for (size_t i = 0; i < reading->subject_count; i++) {
    struct branches *branches = &reading->subjects[i].branches;
    if (!branches->runs.size)
      pair_counts_absorb(&branches->lone_taken, &branches->taken, 1);
    if (!statistics[RECORDS] && statistics[SAMPLES] && !branches->runs.size)
      reading->problems[i] = g_strdup_printf("%s has samples and no branches. Record with `perf record -b`.",
                                             reading->stream.name);
  }
}

const struct reader aggregated_reader = {"BOLT pre-aggregated", recognises, read_aggregated};
