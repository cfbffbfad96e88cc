// The events of a perf.data file. Each one's attribute says which fields its samples have.
#pragma once

#include "input/perf/tally.h"

struct events {
  GArray *attributes;
  struct pair_counts by_id; // from an event's ID and 0 to its index plus one
  uint64_t *statistics;
};

struct sample_fields {
  int process, thread;
  uint64_t time; // 0 if the records have none
  const struct stack_entry *stack;
  uint64_t stack_length;
  bool filtered; // the stack has only some kinds of branch, so the code between two did not just run straight
};

void events_init(struct events *events, uint64_t *statistics);
void events_clear(struct events *events);

// Takes a perf_event_attr. Returns false if it is damaged.
bool events_add(struct events *events, struct cursor *attribute);

// The IDs of the event with that index, 8 bytes each.
void events_add_ids(struct events *events, guint index, struct cursor ids);

// `body` is a SAMPLE record after its header. Returns false if it is damaged.
bool events_parse_sample(const struct events *events, struct cursor body, struct sample_fields *fields);

// The time that ends any other record of the kernel's, or 0.
uint64_t events_record_time(const struct events *events, struct cursor body);
