#include "input/sampler.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"

#include <inttypes.h>

// Run-time addresses in [start, end) are the binary's, moved by `bias`.
struct window {
  uint64_t start, end, bias;
};

struct sampler {
  const struct binary *binary;
  struct branches *branches;
  GHashTable *processes;  // process ID to an array of struct window
  GHashTable *path_known; // path to whether it is the binary
  GArray *fixed;          // the windows of a binary that is not relocatable, for input with no mappings
  char *other_build;      // the ID of a file that has the binary's name and is not it
  uint64_t mappings, own_mappings, samples, records, own_records;
};

static void free_windows(void *windows) {
  g_array_unref(windows);
}

static GArray *windows_of(struct sampler *sampler, int process) {
  GArray *windows = g_hash_table_lookup(sampler->processes, GINT_TO_POINTER(process));
  if (!windows) {
    windows = array_new(struct window);
    g_hash_table_insert(sampler->processes, GINT_TO_POINTER(process), windows);
  }
  return windows;
}

static bool is_code(const Elf64_Phdr *segment) {
  return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

struct sampler *sampler_new(const struct binary *binary, struct branches *branches) {
  struct sampler *sampler = g_new(struct sampler, 1);
  *sampler = (struct sampler){.binary = binary,
                              .branches = branches,
                              .processes = g_hash_table_new_full(NULL, NULL, NULL, free_windows),
                              .path_known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              .fixed = array_new(struct window)};
  for (size_t i = 0; i < binary->segment_count; i++) {
    const Elf64_Phdr *segment = &binary->segments[i];
    if (binary->header->e_type == ET_EXEC && is_code(segment))
      array_add(sampler->fixed, struct window, segment->p_vaddr, segment->p_vaddr + segment->p_memsz, 0);
  }
  return sampler;
}

// A build ID decides where there is one: the profiler's, or that of the file now at the path. Failing
// that, the name does.
static bool is_own_file(struct sampler *sampler, const struct mapping *mapping) {
  const struct binary *binary = sampler->binary;
  g_autofree char *resolved = path_resolve(binary->path);
  const char *name = path_name(mapping->path);
  bool same_name = g_str_equal(name, path_name(binary->path)) || g_str_equal(name, path_name(resolved));
  if (!*binary->build_id)
    return same_name;
  if (!mapping->build_id) {
    g_autofree char *id_on_disk = build_id_of(mapping->path);
    return same_name || g_str_equal(id_on_disk, binary->build_id);
  }
  // perf pads a short ID with zeros.
  bool same_id = g_str_has_prefix(mapping->build_id, binary->build_id);
  if (same_name && !same_id && !sampler->other_build)
    sampler->other_build = g_strdup(mapping->build_id);
  return same_id;
}

static bool is_own_mapping(struct sampler *sampler, const struct mapping *mapping) {
  char *key = g_strconcat(mapping->path, "\n", mapping->build_id, NULL);
  void *known = NULL;
  if (!g_hash_table_lookup_extended(sampler->path_known, key, NULL, &known))
    known = GINT_TO_POINTER(is_own_file(sampler, mapping));
  g_hash_table_insert(sampler->path_known, key, known);
  return known != NULL;
}

static void unmap(GArray *windows, uint64_t start, uint64_t end) {
  for (guint i = windows->len; i-- > 0;) {
    struct window old = array_items(windows, struct window)[i];
    if (old.end <= start || end <= old.start)
      continue;
    g_array_remove_index(windows, i);
    if (old.start < start)
      array_add(windows, struct window, old.start, start, old.bias);
    if (end < old.end)
      array_add(windows, struct window, end, old.end, old.bias);
  }
}

static void map_into(struct sampler *sampler, GArray *windows, const struct mapping *mapping, bool own) {
  unmap(windows, mapping->start, mapping->start + mapping->length);
  for (size_t i = 0; own && i < sampler->binary->segment_count; i++) {
    const Elf64_Phdr *segment = &sampler->binary->segments[i];
    uint64_t first = MAX(segment->p_offset, mapping->file_offset);
    uint64_t last = MIN(segment->p_offset + segment->p_filesz, mapping->file_offset + mapping->length);
    uint64_t file_start = mapping->start - mapping->file_offset;
    if (is_code(segment) && first < last)
      array_add(windows, struct window, file_start + first, file_start + last,
                file_start + segment->p_offset - segment->p_vaddr);
  }
}

void sampler_map(struct sampler *sampler, int process, const struct mapping *mapping) {
  bool own = is_own_mapping(sampler, mapping);
  sampler->mappings++;
  sampler->own_mappings += own;
  // Anonymous memory over the text is the same code, moved onto huge pages.
  if (g_str_has_prefix(mapping->path, "//anon") || g_str_has_prefix(mapping->path, "/anon_hugepage"))
    return;
  map_into(sampler, windows_of(sampler, process), mapping, own);
  if (own)
    map_into(sampler, windows_of(sampler, ANY_PROCESS), mapping, own);
}

void sampler_fork(struct sampler *sampler, int child, int parent) {
  if (child != parent)
    g_hash_table_insert(sampler->processes, GINT_TO_POINTER(child),
                        g_array_copy(windows_of(sampler, parent)));
}

void sampler_exec(struct sampler *sampler, int process) {
  g_hash_table_remove(sampler->processes, GINT_TO_POINTER(process));
}

static uint64_t translate(const GArray *windows, uint64_t address) {
  for (guint i = 0; i < windows->len; i++) {
    const struct window *window = &array_items(windows, struct window)[i];
    if (window->start <= address && address < window->end)
      return address - window->bias;
  }
  return OUTSIDE_BINARY;
}

void sampler_sample(struct sampler *sampler, int process, const struct branch_record *records, size_t count) {
  const GArray *windows = sampler->mappings ? windows_of(sampler, process) : sampler->fixed;
  sampler->samples++;
  sampler->records += count;
  uint64_t run_start = OUTSIDE_BINARY;
  for (size_t i = count; i-- > 0;) {
    uint64_t from = translate(windows, records[i].from), to = translate(windows, records[i].to);
    if (from != OUTSIDE_BINARY || to != OUTSIDE_BINARY) {
      sampler->own_records++;
      pair_counts_add(&sampler->branches->taken, from, to, 1);
    }
    if (run_start != OUTSIDE_BINARY && run_start <= from)
      pair_counts_add(&sampler->branches->runs, run_start, from, 1);
    run_start = to;
  }
}

static void explain_emptiness(const struct sampler *sampler, const char *input) {
  const char *path = sampler->binary->path;
  if (!sampler->records)
    fatal("%s has %" PRIu64 " sample lines and no branch records.\nRecord with `perf record -b` and print "
          "with `perf script -F pid,brstack --show-mmap-events`, or use `turboprop record`.",
          input, sampler->samples);
  if (sampler->other_build)
    fatal("%s was rebuilt since %s was recorded: its build ID is %s, and the recorded one is %s. Record "
          "again.",
          path, input, sampler->binary->build_id, sampler->other_build);
  if (!sampler->mappings && !sampler->fixed->len)
    fatal("%s does not say where %s was loaded. Give `perf script` the option --show-mmap-events.", input,
          path);
  if (sampler->mappings && !sampler->own_mappings)
    fatal("none of the %" PRIu64 " mappings in %s is %s. Record a command that runs it; if the file was "
          "renamed, give it its recorded name or record with --buildid-mmap.",
          sampler->mappings, input, path);
  fatal("none of the %" PRIu64 " branch records in the %" PRIu64 " samples of %s is inside %s. Record a "
        "longer run of it.",
        sampler->records, sampler->samples, input, path);
}

void sampler_finish(struct sampler *sampler, const char *input_name) {
  if (!sampler->own_records)
    explain_emptiness(sampler, input_name);
  g_hash_table_unref(sampler->processes);
  g_hash_table_unref(sampler->path_known);
  g_array_unref(sampler->fixed);
  g_free(sampler->other_build);
  g_free(sampler);
}
