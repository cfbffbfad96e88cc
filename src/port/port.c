#include "port/port.h"

#include "base/arrays.h"
#include "base/demangle.h"
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "pgo/profile_text.h"
#include "pgo/profiles.h"
#include "port/names.h"
#include "port/summary.h"

#include <inttypes.h>
#include <stdio.h>

void port_require_portable(const char *profile) {
  enum profile_kind kind = profile_kind_of(profile);
  if (kind == PROFILE_NONE)
    fatal("%s is %s. Name a frontend profile of clang, or the profiles folder of `turboprop optimize "
          "--portable`.",
          profile, path_exists(profile) ? "no profile of clang" : "not there");
  if (kind != PROFILE_FRONTEND)
    fatal("%s is an IR profile. Its counters are placed after the target's ABI and first optimizations have "
          "shaped the code, so they fit no other target.\nRecord one that does with `turboprop optimize "
          "--portable`, or compile with -fprofile-instr-generate -mllvm -system-headers-coverage -mllvm "
          "-enable-value-profiling.",
          profile);
}

static void ported_clear(void *item) {
  g_ptr_array_unref(((struct ported *)item)->partners);
}

static char *identity(const char *name, uint64_t hash) {
  return g_strdup_printf("%" PRIu64 " %s", hash, name);
}

// Each record gets the place that its function has on this machine.
static GArray *read_records(char *text, const struct inventory *trained) {
  g_autoptr(GHashTable) places = string_set_new();
  array_for (const struct definition, definition, trained->definitions)
    g_hash_table_insert(places, identity(definition->name, definition->hash), (char *)definition->place);
  GArray *records = array_new_owning(struct ported, ported_clear);
  for (struct profile_record record; profile_take_record(&text, &record);) {
    g_autofree char *key = identity(record.name, record.hash);
    const char *place = g_hash_table_lookup(places, key);
    array_add(records, struct ported,
              .definition = {record.name, place ? place : "", record.hash, record.counter_count},
              .partners = g_ptr_array_new(), .count = record.count, .values = record.values,
              .is_of_sources = place || trained->failed);
  }
  return records;
}

static void name_items(GArray *items, const char *demangler, GStringChunk *strings) {
  g_autoptr(GPtrArray) names = strings_new();
  array_for (const struct ported, item, items)
    strings_add(names, item->definition.name);
  g_autoptr(GPtrArray) demangled = demangle_all(demangler, names);
  guint i = 0;
  array_for (struct ported, item, items) {
    item->shown_name = g_string_chunk_insert(strings, demangled->pdata[i++]);
    g_autofree char *plain = name_without_abi(item->shown_name);
    item->variant = name_variant(item->definition.name);
    item->plain_name = g_string_chunk_insert(strings, plain);
  }
}

// The targets of indirect calls are the lines NAME:COUNT.
static void append_record(GString *text, const char *name, const struct ported *record,
                          GHashTable *new_names) {
  g_string_append_printf(text, "%s\n# Func Hash:\n%" PRIu64 "\n%" PRIu64 "\n", name, record->definition.hash,
                         record->definition.counters);
  g_autofree char *values = g_strdup(record->values);
  char *rest = values;
  for (char *line; (line = take_line(&rest));) {
    char *colon = *line == '#' ? NULL : strrchr(line, ':');
    g_autofree char *callee = colon ? g_strndup(line, (size_t)(colon - line)) : NULL;
    const char *new_name = callee ? g_hash_table_lookup(new_names, callee) : NULL;
    g_string_append_printf(text, "%s%s\n", new_name ? new_name : "", new_name ? colon : line);
  }
  g_string_append_c(text, '\n');
}

// Records of one name are added up by the merge. Those that have no partner stay, as they set what counts as
// hot.
static void write_profile(const struct port_request *request, const GArray *records, char **paired) {
  g_autoptr(GHashTable) new_names = g_hash_table_new(g_str_hash, g_str_equal);
  array_for (const struct ported, record, records)
    if (record->fate == FATE_RENAMED)
      g_hash_table_insert(new_names, (char *)record->definition.name,
                          (char *)((struct ported *)record->partners->pdata[0])->definition.name);
  g_autoptr(GString) text = g_string_new(NULL);
  array_for (const struct ported, record, records)
    for (guint i = 0; i < record->partners->len; i++)
      append_record(text, ((struct ported *)record->partners->pdata[i])->definition.name, record, new_names);
  g_autoptr(GString) rest = g_string_new(NULL);
  array_for (const struct ported, record, records)
    if (!record->partners->len)
      append_record(rest, record->definition.name, record, new_names);
  if (!text->len)
    fatal("no function of these sources is in %s. Give the compile_commands.json of the program that was "
          "trained.",
          request->profile);

  g_autofree char *id = g_uuid_string_random(), *path = path_join(request->sources.cache, id);
  if (paired)
    *paired = g_strdup(text->str);
  file_write(path, g_string_append(text, rest->str)->str, -1);
  profile_write_indexed(request->merger, path, request->output);
  path_remove(path);
}

static int by_length(const void *left, const void *right) {
  const char *a = *(const char *const *)left, *b = *(const char *const *)right;
  return strlen(a) != strlen(b) ? COMPARE(strlen(a), strlen(b)) : strcmp(a, b);
}

// Whole names are paired, as a rule for a type would give overloads each other's counts. A name must come
// before those that hold it, as a lambda's does. The format cannot add counts up, or rename a static
// function.
static void write_remapping(const char *path, const GArray *functions) {
  g_autoptr(GPtrArray) lines = strings_new();
  array_for (const struct ported, function, functions) {
    const struct ported *record = function->partners->len == 1 ? function->partners->pdata[0] : NULL;
    if (record && function->fate == FATE_RENAMED && g_str_has_prefix(function->definition.name, "_Z") &&
        g_str_has_prefix(record->definition.name, "_Z"))
      strings_addf(lines, "encoding %s %s", record->definition.name + 2, function->definition.name + 2);
  }
  g_ptr_array_sort(lines, by_length);
  g_ptr_array_insert(lines, 0,
                     g_strdup("# For -fprofile-remapping-file, with the profile as it was trained."));
  file_write_lines(path, lines);
}

json_t *port_profile(const struct port_request *request, char **paired) {
  g_autofree char *text = profile_as_text(request->merger, request->profile);
  g_auto(inventory_t) target;
  inventory_take(&target, &request->sources);
  struct inventory_request here = request->sources;
  here.target = NULL;
  g_auto(inventory_t) trained;
  inventory_take(&trained, &here);

  g_autoptr(GArray) records = read_records(text, &trained);
  g_autoptr(GArray) functions = array_new_owning(struct ported, ported_clear);
  array_for (const struct definition, definition, target.definitions)
    array_add(functions, struct ported, .definition = *definition, .partners = g_ptr_array_new());
  g_autoptr(GStringChunk) strings = g_string_chunk_new(BUFSIZ);
  name_items(records, request->demangler, strings);
  name_items(functions, request->demangler, strings);
  pair_functions(records, functions);
  write_profile(request, records, paired);
  if (request->remapping_path)
    write_remapping(request->remapping_path, functions);

  json_t *report =
      json_pack("{s:i,s:o,s:{s:i,s:i,s:i}}", "version", 1, "target", json_text(request->sources.target),
                "compiles", "all", request->sources.commands->len, "cached", target.cached,
                "failed_for_this_machine", trained.failed);
  port_summarize(report, records, functions);
  return report;
}
