// Carries a file inside the program, so that turboprop is one file to install.
#pragma once

// Defines the bytes from `name` up to `name_end`, followed by a NUL.
#define EMBED_FILE(name, path)                                                                               \
  __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" #name "_end: .byte 0\n.popsection");     \
  extern const char name[] __attribute__((visibility("hidden"))),                                            \
      name##_end[] __attribute__((visibility("hidden")))
