// What the linker's stand-in leaves for the pipeline, in LINKS_FOLDER/BUILD-ID.
#pragma once

#include <glib.h>

#define LINK_OUTPUT "output" // a target's link only: the output, before the build could strip or move it

struct link_record {
  char *folder;
  char *directory, *output;
  gint64 size;
  gboolean has_outside_bitcode;
  GPtrArray *arguments;             // without the flags of any stage
  GPtrArray *units;                 // the marks in the output, without UNIT_MARK
  GPtrArray *libraries, *strangers; // as in struct link_inputs
  GPtrArray *kept;                  // inputs that have a copy in the folder, named by their position here
};

void link_record_write(const struct link_record *record);

// NULL if no link of the last build made a binary with this ID.
struct link_record *link_record_read(const char *work, const char *build_id);

void link_record_free(struct link_record *record);
typedef struct link_record link_record_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(link_record_t, link_record_free)

// Copies the kept inputs aside, and later puts back those that the build or the training removed or changed.
void link_record_keep_inputs(const struct link_record *record);
void link_record_restore_inputs(const struct link_record *record);
