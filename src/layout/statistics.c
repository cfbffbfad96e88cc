#include "layout/statistics.h"

#include "base/arrays.h"
#include "base/json.h"

#include <math.h>

struct totals {
  uint64_t functions, split, blocks, bytes, edges, repaired;
  uint64_t paths_cloned, blocks_cloned, bytes_cloned;
  double score_before, score_after;
};

static void add_function(struct totals *totals, const struct address_map *map,
                         const struct function_layout *function) {
  const struct graph *graph = function->graph;
  totals->functions += function->clusters->len > 0;
  totals->split += function->has_cold_part;
  totals->edges += graph->edges->len;
  totals->repaired += function->repaired;
  totals->paths_cloned += graph->clonings ? graph->clonings->len : 0;
  totals->score_before += function->score_before;
  totals->score_after += function->score_after;
  array_for (const struct node, node, graph->nodes) {
    if (!node->count)
      continue;
    totals->blocks++;
    totals->bytes += map->blocks[node->block].size;
    totals->blocks_cloned += node->clone > 0;
    totals->bytes_cloned += node->clone ? map->blocks[node->block].size : 0;
  }
}

json_t *layout_statistics(const struct layout *layout, const char *binary_path) {
  const struct address_map *map = layout->cfg->map;
  const struct cfg_statistics *seen = &layout->cfg->statistics;
  struct totals totals = {0};
  array_for (const struct function_layout, function, layout->functions)
    add_function(&totals, map, function);
  const struct {
    const char *key;
    uint64_t count;
  } counts[] = {{"functions", map->function_count},
                {"blocks", map->block_count},
                {"jumps", seen->jumps},
                {"calls", seen->calls},
                {"returns", seen->returns},
                {"unwinds", seen->unwinds},
                {"branches_to_other_code", seen->branches_away},
                {"stray_branches", seen->stray_branches},
                {"ranges", seen->ranges},
                {"ranges_not_in_a_function", seen->impossible_ranges},
                {"inferred_fall_throughs", seen->inferred_fall_throughs},
                {"repaired_counts", totals.repaired},
                {"hot_functions", totals.functions},
                {"hot_blocks", totals.blocks},
                {"hot_bytes", totals.bytes},
                {"edges", totals.edges},
                {"split_functions", totals.split},
                {"clusters", layout->clusters->len},
                {"paths_cloned", totals.paths_cloned},
                {"blocks_cloned", totals.blocks_cloned},
                {"bytes_cloned", totals.bytes_cloned},
                {"namesakes_left_out", layout->left_out.namesakes},
                {"unnamed_left_out", layout->left_out.unnamed},
                {"outside_text_left_out", layout->left_out.outside_text}};
  json_t *result = json_pack("{s:o}", "file", json_text(binary_path));
  for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
    json_object_set_new(result, counts[i].key, json_count(counts[i].count));
  json_object_set_new(result, "score_before", json_real(round(totals.score_before)));
  json_object_set_new(result, "score_after", json_real(round(totals.score_after)));
  return result;
}

static void add_paragraph(GString *text, json_t *object) {
  g_string_append_printf(text, "%s%s\n", text->len ? "\n" : "", json_string_at(object, "file"));
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach (object, key, value) {
    g_autofree char *label = g_strdelimit(g_strdup(key), "_", ' ');
    if (json_is_number(value))
      g_string_append_printf(text, "  %-28s%.15g\n", label, json_number_value(value));
    else if (!g_str_equal(key, "file"))
      g_string_append_printf(text, "  %-28s%s\n", label,
                             json_is_string(value) ? json_string_value(value)
                             : json_is_true(value) ? "yes"
                                                   : "no");
  }
}

char *statistics_text(json_t *statistics) {
  GString *text = g_string_new(NULL);
  const char *key = NULL;
  json_t *list = NULL;
  json_object_foreach (statistics, key, list)
    for (size_t i = 0; i < json_array_size(list); i++)
      add_paragraph(text, json_array_get(list, i));
  return g_string_free(text, FALSE);
}
