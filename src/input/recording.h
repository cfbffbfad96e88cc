// The file that `turboprop record` writes. docs/formats.md defines it.
#pragma once

#include "elf/binary.h"
#include "input/branches.h"

GString *recording_begin(void);
// `traces` holds arrays of struct branch_record.
void recording_add(GString *recording, const struct binary *binary, const struct branches *branches,
                   const GPtrArray *traces);
void recording_end(GString *recording);
