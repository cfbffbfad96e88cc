#include "pgo/profile_text.h"

#include "base/strings.h"

// The next line that is no comment, or NULL.
static char *take_value(char **text) {
  char *line = NULL;
  while ((line = take_line(text)) && (*line == '#' || *line == ':' || !*line))
    continue;
  return line;
}

// A record is its name, its hash, the number of its counters, those, any value profile, and an empty line.
bool profile_take_record(char **text, struct profile_record *record) {
  const char *name = take_value(text), *hash = take_value(text), *size = take_value(text);
  if (!size || !*text)
    return false;
  *record = (struct profile_record){name, g_ascii_strtoull(hash, NULL, 10), g_ascii_strtoull(size, NULL, 10),
                                    0, *text};
  uint64_t left = record->counter_count;
  char *line = *text;
  for (; *line && *line != '\n'; line += *line == '\n') {
    if (left && *line != '#') {
      record->count += g_ascii_strtod(line, NULL);
      left--;
    }
    line = strchrnul(line, '\n');
  }
  *text = line + (*line != '\0');
  *line = '\0';
  return true;
}
