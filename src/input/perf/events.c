#include "input/perf/events.h"

#include "base/arrays.h"

#include <linux/perf_event.h>

// As of Linux 6.19. More is read all the same, since the kernel only ever adds at the end.
enum { KNOWN_ATTRIBUTE_SIZE = 144, KNOWN_SAMPLE_BITS = 25, KNOWN_FILTER_BITS = 20, KNOWN_ENTRY_BITS = 34 };
enum { FORMAT_LOST = 1 << 4, BRANCH_HARDWARE_INDEX = 1 << 17, WORD = sizeof(uint64_t) };

struct attribute {
  uint64_t fields, read_format, filter;
  bool in_all_records;
};

void events_init(struct events *events, uint64_t *statistics) {
  *events = (struct events){.attributes = array_new(struct attribute), .statistics = statistics};
}

void events_clear(struct events *events) {
  g_clear_pointer(&events->attributes, g_array_unref);
  pair_counts_clear(&events->by_id);
}

bool events_add(struct events *events, struct cursor *attribute) {
  struct perf_event_attr event = {0};
  struct cursor head = *attribute;
  uint64_t size = cursor_unsigned(&head, WORD) >> 32;
  struct cursor bytes = cursor_part(attribute, size ? size : PERF_ATTR_SIZE_VER0);
  if (bytes.size < PERF_ATTR_SIZE_VER0)
    return false;
  memcpy(&event, bytes.data, MIN(bytes.size, sizeof event));
  array_add(events->attributes, struct attribute, event.sample_type, event.read_format,
            event.branch_sample_type, event.sample_id_all);
  events->statistics[LARGER_ATTRIBUTES] += size > KNOWN_ATTRIBUTE_SIZE;
  events->statistics[UNKNOWN_FLAGS] +=
      event.sample_type >> KNOWN_SAMPLE_BITS || event.branch_sample_type >> KNOWN_FILTER_BITS;
  // perf adds a dummy event of its own, for the mappings.
  bool is_dummy = event.type == PERF_TYPE_SOFTWARE && event.config == PERF_COUNT_SW_DUMMY;
  events->statistics[EXTRA_EVENTS] += events->attributes->len > 1 && !is_dummy;
  return true;
}

void events_add_ids(struct events *events, guint index, struct cursor ids) {
  while (cursor_left(&ids) >= WORD) {
    uint64_t id = cursor_unsigned(&ids, WORD);
    if (!pair_counts_get(&events->by_id, id, 0))
      pair_counts_add(&events->by_id, id, 0, index + 1ULL);
  }
}

static uint64_t bytes_of(uint64_t fields, uint64_t which) {
  uint64_t size = 0;
  for (uint64_t left = fields & which; left; left &= left - 1)
    size += WORD;
  return size;
}

// perf makes sure that the ID is at the same place for all events. A record that it made up has ID 0.
static const struct attribute *attribute_by_id(const struct events *events, struct cursor body,
                                               uint64_t place) {
  cursor_take(&body, place);
  uint64_t index = pair_counts_get(&events->by_id, cursor_unsigned(&body, WORD), 0);
  return &array_items(events->attributes, struct attribute)[index ? index - 1 : 0];
}

static void skip_counters(struct cursor *body, uint64_t format) {
  uint64_t members = format & PERF_FORMAT_GROUP ? cursor_unsigned(body, WORD) : 1;
  cursor_take(body, bytes_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  cursor_take(body, MIN(members, UINT32_MAX) * (WORD + bytes_of(format, PERF_FORMAT_ID | FORMAT_LOST)));
}

static void parse_stack(const struct events *events, const struct attribute *attribute, struct cursor *body,
                        struct sample_fields *fields) {
  fields->stack_length = cursor_unsigned(body, WORD);
  if (attribute->filter & BRANCH_HARDWARE_INDEX)
    cursor_take(body, WORD);
  fields->stack =
      (const void *)cursor_take(body, MIN(fields->stack_length, UINT32_MAX) * sizeof *fields->stack);
  fields->filtered =
      attribute->filter & ~(uint64_t)(PERF_SAMPLE_BRANCH_PLM_ALL | BRANCH_HARDWARE_INDEX) &&
      (!(attribute->filter & PERF_SAMPLE_BRANCH_ANY) || attribute->filter & PERF_SAMPLE_BRANCH_CALL_STACK);
  if (fields->stack && fields->stack_length && fields->stack->flags >> KNOWN_ENTRY_BITS)
    events->statistics[UNKNOWN_FLAGS]++;
}

bool events_parse_sample(const struct events *events, struct cursor body, struct sample_fields *fields) {
  *fields = (struct sample_fields){.process = ANY_PROCESS, .thread = ANY_PROCESS};
  if (!events->attributes->len)
    return false;
  const struct attribute *attribute = array_items(events->attributes, struct attribute);
  if (events->attributes->len > 1 && attribute->fields & PERF_SAMPLE_IDENTIFIER)
    attribute = attribute_by_id(events, body, 0);
  else if (events->attributes->len > 1 && attribute->fields & PERF_SAMPLE_ID)
    attribute = attribute_by_id(
        events, body,
        bytes_of(attribute->fields, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR));

  uint64_t has = attribute->fields;
  cursor_take(&body, bytes_of(has, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP));
  if (has & PERF_SAMPLE_TID) {
    fields->process = (int)cursor_unsigned(&body, sizeof(uint32_t));
    fields->thread = (int)cursor_unsigned(&body, sizeof(uint32_t));
  }
  if (has & PERF_SAMPLE_TIME)
    fields->time = cursor_unsigned(&body, WORD);
  cursor_take(&body, bytes_of(has, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD));
  if (has & PERF_SAMPLE_READ)
    skip_counters(&body, attribute->read_format);
  if (has & PERF_SAMPLE_CALLCHAIN) {
    uint64_t frames = cursor_unsigned(&body, WORD);
    cursor_take(&body, MIN(frames, UINT32_MAX) * WORD);
  }
  if (has & PERF_SAMPLE_RAW)
    cursor_take(&body, cursor_unsigned(&body, sizeof(uint32_t)));
  if (has & PERF_SAMPLE_BRANCH_STACK)
    parse_stack(events, attribute, &body, fields);
  return !body.failed;
}

uint64_t events_record_time(const struct events *events, struct cursor body) {
  const struct attribute *attribute = array_items(events->attributes, struct attribute);
  if (!events->attributes->len || !attribute->in_all_records)
    return 0;
  if (attribute->fields & PERF_SAMPLE_IDENTIFIER)
    attribute = attribute_by_id(events, body, body.size - WORD);
  if (!(attribute->fields & PERF_SAMPLE_TIME))
    return 0;
  cursor_take(&body, body.size - bytes_of(attribute->fields, PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                                                                 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                                                 PERF_SAMPLE_IDENTIFIER));
  return cursor_unsigned(&body, WORD);
}
