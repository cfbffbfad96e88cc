// A layout as its two files have it, with no profile behind it.
#pragma once

#include "elf/address_map.h"

struct stored_function {
  char *module; // its `m` line, or NULL
  char **names;
  GPtrArray *lines; // those after its names
};

struct stored_layout {
  GPtrArray *functions;
  GPtrArray *symbols;
};

struct stored_layout *stored_layout_read(const char *cc_path, const char *ld_path);
void stored_layout_write(const struct stored_layout *layout, const char *cc_path, const char *ld_path);

// The compiler's file for the functions whose names are in the set `defined`, or NULL if none is.
char *stored_layout_for(const struct stored_layout *layout, GHashTable *defined);

// The IDs of the blocks on one of a function's lines, as uint32_t. A clone has its original's.
GArray *stored_line_blocks(const char *line);

// The set of the IDs on all its lines.
GHashTable *stored_function_blocks(const struct stored_function *function);

void stored_layout_free(struct stored_layout *layout);
typedef struct stored_layout stored_layout_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stored_layout_t, stored_layout_free)

// ThinLTO adds a hash of the module to a static function that other modules call. This is the name without
// it.
char *lasting_name(const char *name);

// From each lasting name to an array of the struct function that have it.
GHashTable *functions_by_lasting_name(const struct address_map *map);

bool function_has_name(const struct function *function, const char *name);
