// Carries a file inside the program, so that turboprop is one file to install.
#pragma once

#include <stdint.h>

// Defines the array `name` and the number `name_size`.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator
#define EMBED_FILE(name, path)                                                                               \
  __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n1: .balign 8\n" #name                      \
          "_size: .quad 1b - " #name "\n.popsection");                                                       \
  extern const char name[] __attribute__((visibility("hidden")));                                            \
  extern const int64_t name##_size __attribute__((visibility("hidden")))
// NOLINTEND(bugprone-macro-parentheses)
