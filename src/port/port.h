// Rewriting a frontend profile so that it fits the same sources on another target.
#pragma once

#include "base/json.h"
#include "port/inventory.h"

struct port_request {
  struct inventory_request sources;
  const char *merger, *demangler;
  const char *profile, *output;
  const char *remapping_path; // may be NULL
};

// Stops the program unless the file is a frontend profile.
void port_require_portable(const char *profile);

// Returns the report that docs/formats.md defines. `paired`, unless NULL, gets the target's records in text
// form.
json_t *port_profile(const struct port_request *request, char **paired);
