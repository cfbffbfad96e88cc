#include "pipeline/variant.h"

#include <glib.h>

static const struct {
  const char *name, *flags[5];
} code_sizes[CODE_SIZES] = {
    {"usual", {NULL}},
    // A hot call must save four times as much to be inlined.
    {"compact",
     {"-mllvm", "-inline-savings-multiplier=2", "-mllvm", "-inline-savings-profitable-multiplier=1"}},
    // Nothing is optimized for size, and 99.95% of the counts are hot in place of 99%.
    {"roomy", {"-mllvm", "-pgso=false", "-mllvm", "-profile-summary-cutoff-hot=999500"}},
};

const char *code_size_name(enum code_size size) {
  return code_sizes[size].name;
}

enum code_size code_size_named(const char *name) {
  enum code_size size = 0;
  while (size < CODE_SIZES && g_strcmp0(name, code_size_name(size)) != 0)
    size++;
  return size;
}

const char *const *code_size_flags(enum code_size size) {
  return code_sizes[size].flags;
}
