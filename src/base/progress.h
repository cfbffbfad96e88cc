// Progress on standard error. A running step shows its elapsed time: every second on a terminal, and
// twice a minute in a log.
#pragma once

#include <glib.h>

void progress_begin(const char *label);

// Prints the step's closing line and returns the seconds that it took.
double progress_end(void);

// Stops showing the clock, ahead of an error or a fork.
void progress_pause(void);
void progress_resume(void);

// A line of its own, at any time.
void progress_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

// Seconds on a clock that never steps.
double seconds_now(void);
