// The functions that sources define on a target, under the names that a frontend profile would give them.
#pragma once

#include "pgo/compile_commands.h"

#include <stdint.h>

struct definition {
  const char *name, *place; // the place is FILE:LINE, or empty
  uint64_t hash, counters;
};

struct inventory {
  GArray *definitions;  // each name and hash once, in the order of the compiles
  GPtrArray *texts;     // that those point into
  guint cached, failed; // compiles
};

struct inventory_request {
  const char *compiler, *fingerprint; // of the toolchain
  const GPtrArray *commands;
  const char *target; // NULL: this machine, for which a compile may fail
  const char *const *target_flags;
  const char *cache;
};

void inventory_take(struct inventory *inventory, const struct inventory_request *request);
void inventory_clear(struct inventory *inventory);
typedef struct inventory inventory_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(inventory_t, inventory_clear)
