// Which compile unit an address belongs to, by the debug information.
#pragma once

#include "elf/binary.h"

struct units *units_read(const struct binary *binary);
void units_free(struct units *units);
typedef struct units units_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(units_t, units_free)

// The unit's source file as it was given to the compiler, or NULL. It lives as long as `units`.
const char *units_name_at(const struct units *units, uint64_t address);
