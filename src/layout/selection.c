// The compiler finds a function by any of its names, and static functions may share one. An `m` line tells
// them apart, where the debug information has their source files. Otherwise a second entry for a name is
// fatal there, so the hottest function keeps the name.
#include "layout/selection.h"

#include "base/arrays.h"
#include "base/error.h"
#include "elf/units.h"

struct name_use {
  uint64_t address; // of one function of that name
  bool is_shared;
};

static bool is_in_text(const struct binary *binary, const struct symbol *symbol) {
  const char *name = section_name(binary->elf, elf_getscn(binary->elf, symbol->section));
  return g_str_equal(name, ".text") || g_str_has_prefix(name, ".text.") || g_str_equal(name, ".ltext") ||
         g_str_has_prefix(name, ".ltext.");
}

// Both files are split at white space, with no way to quote it.
static bool is_writable(const char *name) {
  return name && !strpbrk(name, " \t\r\n");
}

static bool has_writable_names(const struct function *function) {
  for (uint32_t i = 0; i < function->name_count; i++)
    if (!is_writable(function->names[i].name))
      return false;
  return function->name_count;
}

static void mark_ambiguous(const struct address_map *map, GArray *functions) {
  g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
  array_for (const struct function_layout, candidate, functions) {
    const struct function *function = &map->functions[candidate->graph->function];
    for (uint32_t i = 0; i < function->name_count; i++)
      g_hash_table_insert(
          uses, (char *)function->names[i].name,
          g_memdup2(&(struct name_use){function->names[i].address, false}, sizeof(struct name_use)));
  }
  array_for (const struct symbol, symbol, map->symbols) {
    struct name_use *use = g_hash_table_lookup(uses, symbol->name);
    if (use && use->address != symbol->address)
      use->is_shared = true;
  }
  array_for (struct function_layout, candidate, functions) {
    const struct function *function = &map->functions[candidate->graph->function];
    for (uint32_t i = 0; i < function->name_count; i++)
      candidate->is_ambiguous |=
          ((struct name_use *)g_hash_table_lookup(uses, function->names[i].name))->is_shared;
  }
}

static void name_modules(const struct layout_request *request, GArray *functions) {
  bool all = request->options->writes_modules == CHOICE_YES, found = false;
  g_autoptr(units_t) units = NULL;
  array_for (struct function_layout, function, functions) {
    if (!all && !function->is_ambiguous)
      continue;
    if (!units)
      units = units_read(request->binary);
    const char *name = units_name_at(units, function_address(request->cfg->map, function->graph->function));
    function->module = is_writable(name) ? g_strdup(name) : NULL;
    found |= function->module != NULL;
  }
  if (all && !found)
    fatal("output_module_name cannot be honoured: %s has no debug information that names the source files of "
          "its hot functions. Build it with -gline-tables-only, and link it.",
          request->binary->path);
}

static int by_falling_count(const void *left, const void *right) {
  const struct graph *a = (*(struct function_layout *const *)left)->graph,
                     *b = (*(struct function_layout *const *)right)->graph;
  return COMPARE(graph_count(b), graph_count(a));
}

// An entry claims "NAME MODULE", and "NAME" against an entry with no module, which claims "NAME " against
// all.
static bool claim_names(GHashTable *claims, const struct function *function, const char *module) {
  for (int claiming = 0; claiming <= 1; claiming++)
    for (uint32_t i = 0; i < function->name_count; i++) {
      const char *name = function->names[i].name;
      g_autofree char *exact = g_strconcat(name, " ", module, NULL),
                      *everywhere = g_strconcat(name, " ", NULL);
      if (claiming) {
        g_hash_table_add(claims, g_steal_pointer(&exact));
        g_hash_table_add(claims, g_strdup(name));
      } else if (g_hash_table_contains(claims, module ? exact : name) ||
                 g_hash_table_contains(claims, everywhere)) {
        return false;
      }
    }
  return true;
}

static uint32_t drop_namesakes(const struct address_map *map, GArray *functions) {
  g_autoptr(GPtrArray) rivals = g_ptr_array_new();
  array_for (struct function_layout, function, functions)
    if (function->is_ambiguous)
      g_ptr_array_add(rivals, function);
  g_ptr_array_sort(rivals, by_falling_count);
  g_autoptr(GHashTable) claims = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < rivals->len; i++) {
    struct function_layout *function = rivals->pdata[i];
    if (claim_names(claims, &map->functions[function->graph->function], function->module)) {
      function->is_ambiguous = !function->module;
    } else {
      g_free(function->module);
      function->graph = NULL;
    }
  }
  guint kept = 0, before = functions->len;
  array_for (const struct function_layout, function, functions)
    if (function->graph)
      array_items(functions, struct function_layout)[kept++] = *function;
  g_array_set_size(functions, kept);
  return before - kept;
}

GArray *select_functions(const struct layout_request *request, struct left_out *left_out) {
  const struct address_map *map = request->cfg->map;
  GArray *functions = array_new(struct function_layout);
  for (uint32_t i = 0; i < map->function_count; i++) {
    if (!request->cfg->graphs[i])
      continue;
    if (!has_writable_names(&map->functions[i]))
      left_out->unnamed++;
    else if (request->options->text_only && !is_in_text(request->binary, map->functions[i].names))
      left_out->outside_text++;
    else
      array_add(functions, struct function_layout, .graph = request->cfg->graphs[i]);
  }
  mark_ambiguous(map, functions);
  if (request->can_name_modules && request->options->writes_modules != CHOICE_NO)
    name_modules(request, functions);
  left_out->namesakes = drop_namesakes(map, functions);
  return functions;
}
