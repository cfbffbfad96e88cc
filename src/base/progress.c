#include "base/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { TERMINAL_TICK_SECONDS = 1, LOG_TICK_SECONDS = 30 };

static struct {
  const char *label;
  double start;
  GThread *ticker;
  GAsyncQueue *stop;
} step;

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static const char *erase_line(void) {
  return isatty(STDERR_FILENO) ? "\r\033[K" : "";
}

static void show_clock(void) {
  fprintf(stderr, "%s%s ... %.0f s%s", erase_line(), step.label, seconds_now() - step.start,
          isatty(STDERR_FILENO) ? "" : "\n");
}

static void *tick(void *unused) {
  guint64 seconds = isatty(STDERR_FILENO) ? TERMINAL_TICK_SECONDS : LOG_TICK_SECONDS;
  while (!g_async_queue_timeout_pop(step.stop, seconds * G_USEC_PER_SEC))
    show_clock();
  return unused;
}

void progress_resume(void) {
  step.stop = g_async_queue_new();
  step.ticker = g_thread_new("progress", tick, NULL);
}

void progress_begin(const char *label) {
  step.label = label;
  step.start = seconds_now();
  show_clock();
  progress_resume();
}

void progress_pause(void) {
  if (!step.ticker)
    return;
  g_async_queue_push(step.stop, &step);
  g_thread_join(g_steal_pointer(&step.ticker));
  g_async_queue_unref(step.stop);
  fputs(erase_line(), stderr);
}

double progress_end(void) {
  progress_pause();
  double seconds = seconds_now() - step.start;
  fprintf(stderr, "%s: done in %.1f s\n", step.label, seconds);
  return seconds;
}

void progress_note(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  fprintf(stderr, "%s%s\n", erase_line(), message);
}
