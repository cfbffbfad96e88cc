// The contents of sections as they would be in a linked file: unpacked, and with addresses filled in.
#pragma once

#include "elf/binary.h"

struct sections *sections_new(const struct binary *binary);
void sections_free(struct sections *sections);
typedef struct sections sections_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sections_t, sections_free)

// In an object, every relocation of the section must be a 64-bit absolute one.
GBytes *sections_contents(const struct sections *sections, Elf_Scn *section);
