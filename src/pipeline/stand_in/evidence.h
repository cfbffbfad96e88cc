// What a compile shows of the profile that it was given.
#pragma once

#include "pipeline/stand_in/stand_in.h"

// Runs the compiler, and lists the functions whose counts it accepted in ACCEPTED_FOLDER. Returns its status.
int compile_with_evidence(const struct build_plan *plan, GPtrArray *command, const char *unit);

// The links of a cross build are not seen, so its objects are examined as they are made.
void require_bitcode(const struct build_plan *plan, const char *object);
