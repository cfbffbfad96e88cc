// The names and weights of the inputs.
#include "base/arrays.h"
#include "base/error.h"
#include "input/input.h"
#include "input/stream.h"
#include "input/text.h"

static const double MIN_WEIGHT = 1e-9, MAX_WEIGHT = 1e9;

static void clear_input(void *input) {
  g_free(((struct input *)input)->path);
}

GArray *inputs_new(void) {
  return array_new_owning(struct input, clear_input);
}

// Returns what follows "WEIGHT,", or NULL.
static const char *take_weight(const char *text, double *weight) {
  char *end = NULL;
  double number = g_ascii_strtod(text, &end);
  if (end == text || *skip_spaces(end) != ',')
    return NULL;
  *weight = number;
  return skip_spaces(skip_spaces(end) + 1);
}

static bool is_weight(double weight) {
  return weight >= MIN_WEIGHT && weight <= MAX_WEIGHT;
}

static void add_listed(GArray *inputs, const char *list, double list_weight) {
  g_auto(stream_t) stream = {0};
  stream_open(&stream, list);
  guint before = inputs->len;
  for (const char *line; (line = stream_line(&stream));) {
    double weight = 1;
    const char *path = take_weight(line, &weight);
    if (!is_weight(weight) || (path && !*path))
      stream_fail(&stream, "a line is FILE or WEIGHT,FILE, with a weight from 1e-9 to 1e9.");
    array_add(inputs, struct input, g_strdup(path ? path : line), weight * list_weight);
  }
  if (inputs->len == before)
    fatal("the list %s names no profile. Put a file's name on each line.", stream.name);
}

void inputs_add(GArray *inputs, const char *name, double weight) {
  if (*name == '@')
    add_listed(inputs, name + 1, weight);
  else
    array_add(inputs, struct input, g_strdup(name), weight);
}

bool inputs_add_weighted(GArray *inputs, const char *text) {
  double weight = 0;
  const char *name = take_weight(text, &weight);
  if (!name || !*name || !is_weight(weight))
    return false;
  inputs_add(inputs, name, weight);
  return true;
}
