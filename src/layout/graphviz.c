#include "layout/graphviz.h"

#include "base/arrays.h"
#include "base/files.h"

#include <inttypes.h>

// Hot blocks are filled, and edges that now fall through are bold.
static GString *graph_text(const struct layout *layout, const struct function_layout *function) {
  const struct graph *graph = function->graph;
  g_autofree uint32_t *next = g_new0(uint32_t, graph->nodes->len); // 0, the entry, follows nothing
  for (guint i = 0; i < function->clusters->len; i++) {
    const GArray *nodes = ((struct cluster *)function->clusters->pdata[i])->nodes;
    for (guint k = 1; k < nodes->len; k++)
      next[array_items(nodes, uint32_t)[k - 1]] = array_items(nodes, uint32_t)[k];
  }
  g_autofree char *name = g_strescape(layout_function(layout, function)->names->name, NULL);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "digraph {\n  label=\"%s\";\n  node [shape=box];\n", name);
  for (uint32_t i = 0; i < graph->nodes->len; i++) {
    const struct node *node = graph_node(graph, i);
    const struct block *block = &layout->cfg->map->blocks[node->block];
    g_autofree char *clone = node->clone ? g_strdup_printf(".%u", node->clone) : g_strdup("");
    if (!graph_is_repeat(graph, i))
      g_string_append_printf(text, "  n%u [label=\"%u%s\\n%u bytes\\n%" PRIu64 "\"%s];\n", i, block->id,
                             clone, block->size, node->count, node->count ? ", style=filled" : "");
  }
  array_for (const struct edge, edge, graph->edges)
    g_string_append_printf(text, "  n%u -> n%u [label=%" PRIu64 "%s];\n", edge->from, edge->to, edge->count,
                           edge->to && next[edge->from] == edge->to ? ", style=bold" : "");
  return g_string_append(text, "}\n");
}

void graphviz_write(const struct layout *layout, const char *folder) {
  folder_create(folder);
  g_autoptr(GString) index = g_string_new("# name, address, nodes, clusters, score before, score after\n");
  array_for (const struct function_layout, function, layout->functions) {
    uint64_t address = function_address(layout->cfg->map, function->graph->function);
    g_autofree char *path = g_strdup_printf("%s/0x%" PRIx64 ".dot", folder, address);
    g_autoptr(GString) text = graph_text(layout, function);
    file_write(path, text->str, -1);
    g_string_append_printf(
        index, "%s 0x%" PRIx64 " %u %u %.0f %.0f\n", layout_function(layout, function)->names->name, address,
        function->graph->nodes->len, function->clusters->len, function->score_before, function->score_after);
  }
  g_autofree char *path = path_join(folder, "cfg-index.txt");
  file_write(path, index->str, -1);
}
