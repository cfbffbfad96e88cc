#include "layout/options.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/strings.h"
#include "cfg/paths.h"

void layout_options_init(struct layout_options *options) {
  *options = (struct layout_options){.binaries = strings_new(),
                                     .cc_paths = strings_new(),
                                     .ld_paths = strings_new(),
                                     .inputs = inputs_new(),
                                     .tsp = TSP_DEFAULTS,
                                     .cloning = {.hot_percentile = 80,
                                                 .max_length = 6,
                                                 .min_flow_ratio = 0.8,
                                                 .min_initial_gain = -100,
                                                 .min_final_gain = 10,
                                                 .byte_penalty = 1,
                                                 .cache_penalty = 0.6},
                                     .splits_functions = true,
                                     .reorders_blocks = true,
                                     .text_only = true,
                                     .max_cluster_bytes = 2 << 20};
}

void layout_options_clear(struct layout_options *options) {
  g_ptr_array_unref(options->binaries);
  g_ptr_array_unref(options->cc_paths);
  g_ptr_array_unref(options->ld_paths);
  g_array_unref(options->inputs);
  g_free(options->input.recorded_name);
  g_free(options->input.recorded_id);
  g_free(options->prefetch_path);
  g_free(options->dot_folder);
}

enum type {
  MESSAGE,
  FLAG,
  CHOICE,
  INTEGER, // from `low` to `high`
  REAL,
  TEXT,
  NAME, // one more in an array
  INPUT,
  INPUT_TYPE, // is told from the content
  FORMAT,
  FIXED, // a number or a flag that can only be `low`, or a text that can only be empty
};

struct field {
  const char *name;
  enum type type;
  size_t offset;
  double low, high;
  const char *reason;
};

#define AT(member) .offset = offsetof(struct layout_options, member)
#define UP_TO(limit) .high = (limit)
#define LAYOUT "code_layout_params."
#define PATHS "path_profile_options."
#define NO_MODEL .reason = "turboprop has no learned model"
#define NO_TIMES .reason = "turboprop estimates the cache pressure of a clone from counts, not from times"

static const struct field fields[] = {
    {"binary_name", NAME, AT(binaries)},
    {"cluster_out_name", NAME, AT(cc_paths)},
    {"symbol_order_out_name", NAME, AT(ld_paths)},
    {"profile_names", INPUT, AT(inputs)},
    {"input_profiles", .type = MESSAGE},
    {"input_profiles.name", INPUT, AT(inputs)},
    {"input_profiles.type", .type = INPUT_TYPE},
    {"profiled_binary_name", TEXT, AT(input.recorded_name)},
    {"profiled_build_id", TEXT, AT(input.recorded_id)},
    {"ignore_build_id", FLAG, AT(input.ignore_build_id)},
    {"cluster_out_version", FORMAT, AT(format_v1)},
    {"output_module_name", CHOICE, AT(writes_modules)},
    {"filter_non_text_functions", FLAG, AT(text_only)},
    {"write_cfg_profile", CHOICE, AT(writes_counts)},
    {"write_bb_hash", FLAG, AT(writes_hashes)},
    {"prefetch_directives_path", TEXT, AT(prefetch_path)},
    {"verbose_cluster_output", FLAG, AT(verbose)},
    {"cfg_dump_dir_name", TEXT, AT(dot_folder)},
    {"cfg_dump_file_name", FIXED, .reason = "graphs are dumped for Graphviz, by cfg_dump_dir_name"},
    {"http", FIXED, .reason = "turboprop serves no status page"},
    {"code_layout_params", .type = MESSAGE},
    {LAYOUT "fallthrough_weight", INTEGER, AT(tsp.fall_through_weight), UP_TO(G_MAXUINT32)},
    {LAYOUT "forward_jump_weight", INTEGER, AT(tsp.forward_weight), UP_TO(G_MAXUINT32)},
    {LAYOUT "backward_jump_weight", INTEGER, AT(tsp.backward_weight), UP_TO(G_MAXUINT32)},
    {LAYOUT "forward_jump_distance", INTEGER, AT(tsp.forward_reach), UP_TO(G_MAXUINT32)},
    {LAYOUT "backward_jump_distance", INTEGER, AT(tsp.backward_reach), UP_TO(G_MAXUINT32)},
    {LAYOUT "always_fallthrough_branch_weight", INTEGER, AT(tsp.only_fall_through_bonus), G_MININT32,
     G_MAXINT32, NULL},
    {LAYOUT "always_taken_nonfallthrough_branch_weight", INTEGER, AT(tsp.only_taken_bonus), G_MININT32,
     G_MAXINT32, NULL},
    {LAYOUT "chain_split", FLAG, AT(tsp.cuts_chains)},
    {LAYOUT "chain_split_threshold", INTEGER, AT(tsp.cut_anywhere_limit), UP_TO(G_MAXUINT32)},
    {LAYOUT "call_chain_clustering", CHOICE, AT(call_chains)},
    {LAYOUT "cluster_merge_size_threshold", INTEGER, AT(max_cluster_bytes), UP_TO(G_MAXUINT32)},
    {LAYOUT "split_functions", FLAG, AT(splits_functions)},
    {LAYOUT "reorder_hot_blocks", FLAG, AT(reorders_blocks)},
    {LAYOUT "inter_function_reordering", FLAG, AT(across_functions)},
    {LAYOUT "use_ml", FIXED, NO_MODEL},
    {LAYOUT "log_decisions", FIXED, NO_MODEL},
    {LAYOUT "split_all_basic_blocks", FIXED, .low = 1, NO_MODEL},
    {LAYOUT "policy_path", FIXED, NO_MODEL},
    {LAYOUT "training_log_path", FIXED, NO_MODEL},
    {LAYOUT "workspace_path", FIXED, NO_MODEL},
    {"path_profile_options", .type = MESSAGE},
    {PATHS "enable_cloning", FLAG, AT(cloning.enabled)},
    {PATHS "hot_cutoff_percentile", INTEGER, AT(cloning.hot_percentile), UP_TO(100)},
    {PATHS "max_path_length", INTEGER, AT(cloning.max_length), 1, MAX_PATH_BLOCKS - 2, NULL},
    {PATHS "min_flow_ratio", REAL, AT(cloning.min_flow_ratio), UP_TO(1)},
    {PATHS "min_initial_cloning_score", REAL, AT(cloning.min_initial_gain), -G_MAXFLOAT, G_MAXFLOAT, NULL},
    {PATHS "min_final_cloning_score", REAL, AT(cloning.min_final_gain), -G_MAXFLOAT, G_MAXFLOAT, NULL},
    {PATHS "base_penalty_factor", REAL, AT(cloning.byte_penalty), UP_TO(G_MAXFLOAT)},
    {PATHS "icache_penalty_factor", REAL, AT(cloning.cache_penalty), UP_TO(G_MAXFLOAT)},
    {PATHS "clone_indirect_branch_blocks", FLAG, AT(cloning.clones_indirect_branches)},
    {PATHS "max_icache_penalty_interval_millis", FIXED, .low = 10000, NO_TIMES},
    {PATHS "max_time_diff_in_path_buffer_millis", FIXED, .low = 1000, NO_TIMES},
};

struct parser {
  GScanner *scanner;
  struct layout_options *options;
  const char *origin;
};

static _Noreturn void fail(const struct parser *parser, const char *name, const char *problem) {
  fatal_usage("%s, line %u, column %u: %s%s%s%s.", parser->origin, g_scanner_cur_line(parser->scanner),
              g_scanner_cur_position(parser->scanner), name ? "`" : "", name ? name : "", name ? "` " : "",
              problem);
}

static bool accept(struct parser *parser, int token) {
  if (g_scanner_peek_next_token(parser->scanner) != (GTokenType)token)
    return false;
  g_scanner_get_next_token(parser->scanner);
  return true;
}

// The place of the next word in `words`, or -1.
static int take_word(struct parser *parser, const char *const *words) {
  if (!accept(parser, G_TOKEN_IDENTIFIER))
    return -1;
  for (int i = 0; words[i]; i++)
    if (g_str_equal(words[i], parser->scanner->value.v_identifier))
      return i;
  return -1;
}

static bool take_number(struct parser *parser, double *number) {
  double sign = accept(parser, '-') ? -1 : 1;
  if (accept(parser, G_TOKEN_INT))
    *number = sign * (double)parser->scanner->value.v_int64;
  else if (accept(parser, G_TOKEN_FLOAT))
    *number = sign * parser->scanner->value.v_float;
  else
    return false;
  return true;
}

// A flag is a number too. Returns -1 for anything else.
static double take_flag(struct parser *parser) {
  double number = 0;
  if (take_number(parser, &number))
    return number;
  int word = take_word(parser, STRINGS("false", "true", "False", "True", "f", "t"));
  return word < 0 ? -1 : word % 2;
}

static void set_text(struct parser *parser, const struct field *field, void *value) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (g_scanner_peek_next_token(parser->scanner) != G_TOKEN_STRING)
    fail(parser, field->name, "takes a text in quotes");
  while (accept(parser, G_TOKEN_STRING))
    g_string_append(text, parser->scanner->value.v_string);
  if (field->type == TEXT) {
    g_free(*(char **)value);
    *(char **)value = text->len ? g_strdup(text->str) : NULL;
  } else if (field->type == NAME) {
    strings_add(*(GPtrArray **)value, text->str);
  } else {
    array_add(*(GArray **)value, struct input, g_strdup(text->str), 1);
  }
}

static void set_number(struct parser *parser, const struct field *field, void *value) {
  double number = 0;
  if (!take_number(parser, &number) || !(number >= field->low && number <= field->high) ||
      (field->type == INTEGER && number != (double)(int64_t)number)) {
    g_autofree char *range = g_strdup_printf("takes a %snumber from %.10g to %.10g",
                                             field->type == INTEGER ? "whole " : "", field->low, field->high);
    fail(parser, field->name, range);
  }
  if (field->type == INTEGER)
    *(int64_t *)value = (int64_t)number;
  else
    *(double *)value = number;
}

static void set_flag(struct parser *parser, const struct field *field, void *value) {
  double flag = take_flag(parser);
  if (flag != 0 && flag != 1)
    fail(parser, field->name, "takes true or false");
  if (field->type == FLAG)
    *(bool *)value = flag == 1;
  else
    *(enum choice *)value = flag == 1 ? CHOICE_YES : CHOICE_NO;
}

static void check_fixed(struct parser *parser, const struct field *field) {
  if (accept(parser, G_TOKEN_STRING) ? *parser->scanner->value.v_string != '\0'
                                     : take_flag(parser) != field->low) {
    g_autofree char *problem = g_strdup_printf("cannot be honoured: %s. Leave it out", field->reason);
    fail(parser, field->name, problem);
  }
}

// An enumerator by its name or its number. `names` starts with that of number 1.
static int take_enumerator(struct parser *parser, const struct field *field, const char *const *names) {
  double number = 0;
  int index = take_number(parser, &number)
                  ? (number >= 1 && number <= g_strv_length((char **)names) ? (int)number - 1 : -1)
                  : take_word(parser, names);
  if (index < 0) {
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    g_autofree char *problem = g_strconcat("takes one of ", list, NULL);
    fail(parser, field->name, problem);
  }
  return index;
}

static void parse_message(struct parser *parser, const char *prefix, int end);

static void parse_value(struct parser *parser, const struct field *field) {
  void *value = (char *)parser->options + field->offset;
  if (field->type == MESSAGE) {
    g_autofree char *prefix = g_strconcat(field->name, ".", NULL);
    bool braces = accept(parser, '{');
    if (!braces && !accept(parser, '<'))
      fail(parser, field->name, "takes its fields in braces");
    parse_message(parser, prefix, braces ? '}' : '>');
  } else if (field->type == FLAG || field->type == CHOICE) {
    set_flag(parser, field, value);
  } else if (field->type == INTEGER || field->type == REAL) {
    set_number(parser, field, value);
  } else if (field->type == FIXED) {
    check_fixed(parser, field);
  } else if (field->type == INPUT_TYPE) {
    take_enumerator(parser, field, STRINGS("PERF_LBR", "PERF_SPE", "FREQUENCIES_PROTO"));
  } else if (field->type == FORMAT) {
    *(enum choice *)value =
        take_enumerator(parser, field, STRINGS("VERSION_0", "VERSION_1", "LATEST")) ? CHOICE_YES : CHOICE_NO;
  } else {
    set_text(parser, field, value);
  }
}

static void parse_message(struct parser *parser, const char *prefix, int end) {
  while (!accept(parser, end)) {
    if (g_scanner_get_next_token(parser->scanner) != G_TOKEN_IDENTIFIER)
      fail(parser, NULL,
           end ? "a field's name or a closing brace must come here" : "a field's name must come here");
    g_autofree char *name = g_strconcat(prefix, parser->scanner->value.v_identifier, NULL);
    const struct field *field = fields;
    while (!g_str_equal(field->name, name))
      if (++field == fields + G_N_ELEMENTS(fields))
        fail(parser, name, "is not an option. The manual of `layout` lists them");
    if (!accept(parser, ':') && field->type != MESSAGE)
      fail(parser, name, "needs a colon before its value");
    if (!accept(parser, '[')) {
      parse_value(parser, field);
    } else {
      for (; !accept(parser, ']'); accept(parser, ','))
        parse_value(parser, field);
    }
    if (!accept(parser, ','))
      accept(parser, ';');
  }
}

void layout_options_parse(struct layout_options *options, const char *text, const char *origin) {
  g_autoptr(GScanner) scanner = g_scanner_new(NULL);
  scanner->config->scan_identifier_1char = scanner->config->store_int64 = TRUE;
  g_scanner_input_text(scanner, text, (guint)strlen(text));
  parse_message(&(struct parser){scanner, options, origin}, "", G_TOKEN_EOF);
}
