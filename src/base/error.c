#include "base/error.h"

#include "base/progress.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

G_GNUC_PRINTF(2, 0) static void print_error(const char *detail, const char *format, va_list arguments) {
  // Never unlocked: of threads that fail at once, one speaks.
  static GMutex speaking;
  g_mutex_lock(&speaking);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  progress_pause();
  fprintf(stderr, "turboprop: error: %s%s%s\n", message, detail ? ": " : "", detail ? detail : "");
}

// Work in progress is abandoned, not freed, so only at_quick_exit handlers run.
static _Noreturn void stop(int status) {
  fflush(stdout);
  quick_exit(status);
}

void fatal(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_error(NULL, format, arguments);
  va_end(arguments);
  stop(EXIT_FAILURE);
}

void fatal_errno(const char *format, ...) {
  const char *detail = g_strerror(errno);
  va_list arguments;
  va_start(arguments, format);
  print_error(detail, format, arguments);
  va_end(arguments);
  stop(EXIT_FAILURE);
}

void fatal_usage(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_error(NULL, format, arguments);
  va_end(arguments);
  stop(EXIT_USAGE);
}
