// cc_profile.txt and ld_profile.txt. docs/formats.md describes both.
#include "base/files.h"
#include "layout/layout.h"

#include <inttypes.h>

// An older compiler ignores a "v1" file, and stops at a "g" line.
enum { FIRST_LLVM_WITH_V1 = 18, FIRST_LLVM_WITH_GRAPH = 22 };

static void append_graph(GString *text, const struct cfg *cfg, uint32_t index) {
  const struct address_map *map = cfg->map;
  const struct function *function = &map->functions[index];
  size_t edge_count = 0, next = 0;
  const struct pair_count *edges = cfg_function_edges(cfg, index, &edge_count);
  g_string_append_c(text, 'g');
  for (uint32_t block = function->first_block; block < function->first_block + function->block_count;
       block++) {
    g_string_append_printf(text, " %u:%" PRIu64, map->blocks[block].id, cfg->block_counts[block]);
    for (; next < edge_count && edges[next].from == block; next++)
      g_string_append_printf(text, ",%u:%" PRIu64, map->blocks[edges[next].to].id, edges[next].count);
  }
  g_string_append_c(text, '\n');
}

static GString *compiler_text(const struct layout *layout, unsigned llvm_version) {
  const struct address_map *map = layout->cfg->map;
  bool v1 = llvm_version >= FIRST_LLVM_WITH_V1;
  GString *text = g_string_new(v1 ? "v1\n" : "");
  for (uint32_t i = 0; i < layout->function_count; i++) {
    const struct function_layout *hot = &layout->functions[i];
    const struct function *function = &map->functions[hot->function];
    g_string_append_printf(text, "%s%s", v1 ? "f " : "!", function->names[0].name);
    for (uint32_t k = 1; k < function->name_count; k++)
      g_string_append_printf(text, "%c%s", v1 ? ' ' : '/', function->names[k].name);
    g_string_append(text, v1 ? "\nc" : "\n!!");
    for (uint32_t k = 0; k < hot->block_count; k++)
      g_string_append_printf(text, k ? " %u" : "%u", map->blocks[hot->blocks[k]].id);
    g_string_append_c(text, '\n');
    if (llvm_version >= FIRST_LLVM_WITH_GRAPH)
      append_graph(text, layout->cfg, hot->function);
  }
  return text;
}

static GString *linker_text(const struct layout *layout) {
  GString *text = g_string_new(NULL);
  g_autoptr(GString) cold = g_string_new(NULL);
  for (uint32_t i = 0; i < layout->function_count; i++) {
    const struct function *function = &layout->cfg->map->functions[layout->functions[i].function];
    for (uint32_t k = 0; k < function->name_count; k++) {
      g_string_append_printf(text, "%s\n", function->names[k].name);
      if (layout->functions[i].block_count < function->block_count)
        g_string_append_printf(cold, "%s.cold\n", function->names[k].name);
    }
  }
  return g_string_append(text, cold->str);
}

void layout_write(const struct layout *layout, unsigned llvm_version, const char *cc_path,
                  const char *ld_path) {
  g_autoptr(GString) compiler = compiler_text(layout, llvm_version);
  g_autoptr(GString) linker = linker_text(layout);
  file_write(cc_path, compiler->str, (gssize)compiler->len);
  file_write(ld_path, linker->str, (gssize)linker->len);
}
