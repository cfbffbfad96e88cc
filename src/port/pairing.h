// Which of a profile's records belong to which of a target's functions.
#pragma once

#include "port/inventory.h"

enum fate { FATE_MATCHED, FATE_RENAMED, FATE_DIFFERENT_SOURCE, FATE_MISSING, FATES };

// A record of the profile, or a function of the target.
struct ported {
  struct definition definition;
  const char *shown_name;
  const char *plain_name; // without what differs between ABIs
  GPtrArray *partners;    // on the other side
  enum fate fate;
  char variant;
  double count; // these three are of a record
  const char *values;
  bool is_of_sources;
  bool name_is_shared; // the other side has this name, hash and place too
  bool is_ambiguous;   // of a function: nothing says which of its partners it is, so it gets their sum
};

// Both are arrays of struct ported, with no partners yet.
void pair_functions(GArray *records, GArray *functions);
