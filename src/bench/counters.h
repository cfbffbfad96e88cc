// The kernel's and the processor's counters, over the next command that this process starts.
#pragma once

enum { EVENTS = 5 };

struct event_counters {
  int descriptors[EVENTS]; // below 0 for an event that this machine cannot count
};

const char *event_name(int event);

void event_counters_open(struct event_counters *counters);

// Gives NAN for an event that cannot be counted.
void event_counters_finish(struct event_counters *counters, double counts[EVENTS]);
