// How the program stops. A message names the cause first, then the cure.
#pragma once

#include <glib.h>

enum { EXIT_USAGE = 2 };

// The input or the machine is at fault: exits with status 1.
_Noreturn void fatal(const char *format, ...) G_GNUC_PRINTF(1, 2);

// The same, followed by the text of errno.
_Noreturn void fatal_errno(const char *format, ...) G_GNUC_PRINTF(1, 2);

// The command line is at fault: exits with status 2.
_Noreturn void fatal_usage(const char *format, ...) G_GNUC_PRINTF(1, 2);
