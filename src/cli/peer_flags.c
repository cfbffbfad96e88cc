#include "cli/peer_flags.h"

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"

#define LAYOUT(field) "code_layout_params { " field ": @ }"

static const struct peer_flag {
  const char *name;
  enum {
    RENAMED, // `meaning` is the option's name here
    SWITCH,  // for the next three, it is the text for --propeller_options, with @ for the value
    NUMBER,
    TEXT,
    MODE,   // a switch that adds that text when it is on
    ONE_OF, // changes nothing; `meaning` has the values that it may have
  } kind;
  const char *meaning;
} flags[] = {
    {"out", RENAMED, "cc_profile"},
    {"propeller_symorder", RENAMED, "ld_profile"},
    {"format", ONE_OF, "propeller"},
    {"profiler", ONE_OF, "perf perf_spe"},
    {"profile_type", ONE_OF, "PERF_LBR PERF_SPE FREQUENCIES_PROTO"},
    {"logtostderr", MODE, ""},
    {"alsologtostderr", MODE, ""},
    {"stderrthreshold", TEXT, ""},
    {"ignore_build_id", SWITCH, "ignore_build_id: @"},
    {"http", SWITCH, "http: @"},
    {"use_ml", SWITCH, LAYOUT("use_ml")},
    {"log_decisions", SWITCH, LAYOUT("log_decisions")},
    {"training_log", TEXT, LAYOUT("training_log_path")},
    {"propeller_cfg_dump_dir", TEXT, "cfg_dump_dir_name: @"},
    {"propeller_verbose_cluster_output", SWITCH, "verbose_cluster_output: @"},
    {"propeller_output_module_name", SWITCH, "output_module_name: @"},
    {"propeller_cluster_encoding_version", NUMBER, "cluster_out_version: @"},
    {"propeller_chain_split", SWITCH, LAYOUT("chain_split")},
    {"propeller_chain_split_threshold", NUMBER, LAYOUT("chain_split_threshold")},
    {"propeller_call_chain_clustering", SWITCH, LAYOUT("call_chain_clustering")},
    {"propeller_inter_function_ordering", SWITCH, LAYOUT("inter_function_reordering")},
    {"propeller_forward_jump_distance", NUMBER, LAYOUT("forward_jump_distance")},
    {"propeller_backward_jump_distance", NUMBER, LAYOUT("backward_jump_distance")},
    {"propeller_split_only", MODE, "code_layout_params { reorder_hot_blocks: false }"},
    {"propeller_layout_only", MODE, "code_layout_params { split_functions: false }"},
};

bool is_peer_name(const char *program) {
  return g_strv_contains(STRINGS("generate_propeller_profiles", "create_llvm_prof"), path_name(program));
}

static bool is_switch(const struct peer_flag *flag) {
  return flag->kind == SWITCH || flag->kind == MODE;
}

// A switch is turned off by "no" before its name.
static const struct peer_flag *find_flag(const char *name) {
  for (const struct peer_flag *flag = flags; flag < flags + G_N_ELEMENTS(flags); flag++)
    if (g_str_equal(name, flag->name) ||
        (is_switch(flag) && g_str_has_prefix(name, "no") && g_str_equal(name + 2, flag->name)))
      return flag;
  return NULL;
}

static const GOptionEntry *find_entry(const GOptionEntry *entries, const char *name) {
  while (entries->long_name && !g_str_equal(entries->long_name, name))
    entries++;
  return entries->long_name ? entries : NULL;
}

static char *value_text(const struct peer_flag *flag, const char *value) {
  g_autofree char *lower = g_ascii_strdown(value, -1), *escaped = g_strescape(value, NULL);
  bool on = g_strv_contains(STRINGS("true", "t", "yes", "y", "1"), lower);
  if (is_switch(flag) && !on && !g_strv_contains(STRINGS("false", "f", "no", "n", "0"), lower))
    fatal_usage("--%s takes true or false.", flag->name);
  if (flag->kind == NUMBER && !g_ascii_string_to_unsigned(value, 10, 0, G_MAXUINT32, NULL, NULL))
    fatal_usage("--%s takes a whole number.", flag->name);
  return is_switch(flag)      ? g_strdup(on ? "true" : "false")
         : flag->kind == TEXT ? g_strdup_printf("\"%s\"", escaped)
                              : g_strdup(value);
}

static void translate(GPtrArray *arguments, const struct peer_flag *flag, const char *value) {
  g_autofree char *text = value_text(flag, value);
  g_auto(GStrv) parts = g_strsplit(flag->meaning, flag->kind == ONE_OF ? " " : "@", -1);
  if (flag->kind == RENAMED) {
    strings_addf(arguments, "--%s=%s", flag->meaning, value);
  } else if (flag->kind == ONE_OF) {
    if (!g_strv_contains((const char *const *)parts, value))
      fatal_usage("--%s=%s cannot be honoured. It takes one of: %s.", flag->name, value, flag->meaning);
  } else if (flag->kind != MODE || g_str_equal(text, "true")) {
    g_autofree char *options = g_strjoinv(text, parts);
    strings_addf(arguments, "--propeller_options=%s", options);
  }
}

char **translate_peer_flags(char *const *argv, const GOptionEntry *entries) {
  GPtrArray *arguments = strings_of(*argv);
  for (char *const *next = argv + 1; *next; next++) {
    // Their flags may have one dash or two.
    const char *word = *next + strspn(*next, "-"), *equals = strchr(word, '=');
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const struct peer_flag *flag = word > *next ? find_flag(name) : NULL;
    const GOptionEntry *entry = word > *next ? find_entry(entries, name) : NULL;
    bool needs_value = !equals && (flag ? !is_switch(flag) : entry && entry->arg != G_OPTION_ARG_NONE);
    if (needs_value && !next[1])
      fatal_usage("--%s needs a value. See `turboprop layout --help`.", name);
    const char *value = equals ? equals + 1 : needs_value ? *++next : NULL;
    if (flag)
      translate(arguments, flag, value ? value : g_str_equal(name, flag->name) ? "true" : "false");
    else if (entry)
      strings_addf(arguments, "--%s%s%s", name, value ? "=" : "", value ? value : "");
    else
      strings_add(arguments, *next);
  }
  return (char **)g_ptr_array_free(arguments, FALSE);
}
