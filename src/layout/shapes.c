#include "layout/shapes.h"

#include "base/arrays.h"
#include "base/strings.h"

#include <inttypes.h>
#include <xxhash.h>

// The bytes themselves hold addresses and line numbers, which edits to other functions change.
static uint64_t shape_of(const struct address_map *map, const struct function *function) {
  uint64_t hash = 0;
  for (uint32_t i = 0; i < function->block_count; i++) {
    const struct block *block = &map->blocks[function->first_block + i];
    const uint32_t facts[] = {block->id, block->size, block->flags};
    hash = XXH3_64bits_withSeed(facts, sizeof facts, hash);
  }
  return hash;
}

GPtrArray *shapes_of(const struct layout *layout) {
  const struct address_map *map = layout->cfg->map;
  GPtrArray *lines = strings_new();
  array_for (const struct function_layout, laid_out, layout->functions) {
    const struct function *function = layout_function(layout, laid_out);
    double bytes_run = 0;
    for (uint32_t node = 0; node < laid_out->graph->nodes->len; node++)
      bytes_run +=
          (double)graph_node(laid_out->graph, node)->count * node_block(map, laid_out->graph, node)->size;
    if (laid_out->clusters->len)
      strings_addf(lines, "%016" PRIx64 " %.0f %s", shape_of(map, function), bytes_run,
                   function->names->name);
  }
  return lines;
}

static bool has_blocks(const struct address_map *map, const struct function *function,
                       const struct stored_function *stored) {
  g_autoptr(GHashTable) lacking = stored_function_blocks(stored);
  for (uint32_t i = 0; i < function->block_count; i++)
    g_hash_table_remove(lacking, GUINT_TO_POINTER(map->blocks[function->first_block + i].id));
  return g_hash_table_size(lacking) == 0;
}

struct fitting {
  const struct address_map *map;
  GHashTable *by_name;
  GHashTable *new_names;
  GHashTable *taken; // LLVM stops at a function that is listed twice
};

// The function of the map that a stored one has become, or NULL. One of the very same name comes first.
static const struct function *successor_of(const struct fitting *fitting,
                                           const struct stored_function *stored, const uint64_t *shape) {
  g_autofree char *name = lasting_name(stored->names[0]);
  const GPtrArray *namesakes = g_hash_table_lookup(fitting->by_name, name);
  const struct function *found = NULL;
  for (guint i = 0; namesakes && i < namesakes->len; i++) {
    const struct function *function = namesakes->pdata[i];
    bool fits =
        shape ? shape_of(fitting->map, function) == *shape : has_blocks(fitting->map, function, stored);
    if (fits && (!found || function_has_name(function, stored->names[0])))
      found = function;
  }
  return found;
}

static bool adopt_names(struct fitting *fitting, struct stored_function *stored,
                        const struct function *function) {
  const char *name = function->names->name;
  if (!g_hash_table_add(fitting->taken, g_strconcat(name, " ", stored->module, NULL)))
    return false;
  g_hash_table_insert(fitting->new_names, g_strdup(stored->names[0]), (char *)name);
  g_strfreev(stored->names);
  stored->names = g_new0(char *, function->name_count + 1);
  for (uint32_t i = 0; i < function->name_count; i++)
    stored->names[i] = g_strdup(function->names[i].name);
  return true;
}

static void rename_symbols(GPtrArray *symbols, GHashTable *new_names) {
  for (guint i = 0; i < symbols->len; i++) {
    g_autofree char *old = symbols->pdata[i];
    const char *part = g_str_has_suffix(old, ".cold") ? strrchr(old, '.') : strstr(old, ".__part.");
    g_autofree char *function = part ? g_strndup(old, (size_t)(part - old)) : g_strdup(old);
    const char *name = g_hash_table_lookup(new_names, function);
    symbols->pdata[i] = g_strconcat(name ? name : function, part, NULL);
  }
}

static bool read_shape(const char *line, const char *name, uint64_t *shape, double *work) {
  char *next = NULL;
  *shape = g_ascii_strtoull(line, &next, 16);
  *work = g_ascii_strtod(next, &next);
  return *next == ' ' && g_str_equal(next + 1, name) && *work >= 0 && *work <= G_MAXFLOAT;
}

bool shapes_fit(struct stored_layout *layout, const GPtrArray *shapes, const struct address_map *map,
                shape_visitor *visit, void *context) {
  if (shapes && shapes->len != layout->functions->len)
    return false;
  g_autoptr(GHashTable) by_name = functions_by_lasting_name(map);
  g_autoptr(GHashTable) new_names = string_set_new();
  g_autoptr(GHashTable) taken = string_set_new();
  struct fitting fitting = {map, by_name, new_names, taken};
  guint listed = layout->functions->len, kept = 0;
  for (guint i = 0; i < listed; i++) {
    struct stored_function *stored = layout->functions->pdata[i];
    uint64_t shape = 0;
    double work = 1;
    if (shapes && !read_shape(shapes->pdata[i], stored->names[0], &shape, &work))
      return false;
    const struct function *function = successor_of(&fitting, stored, shapes ? &shape : NULL);
    bool fits = function && adopt_names(&fitting, stored, function);
    visit(stored->names[0], work, fits, context);
    if (fits) {
      layout->functions->pdata[i] = layout->functions->pdata[kept];
      layout->functions->pdata[kept++] = stored;
    }
  }
  g_ptr_array_set_size(layout->functions, (gint)kept);
  rename_symbols(layout->symbols, new_names);
  return true;
}
