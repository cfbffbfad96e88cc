#include "input/perf/mappings.h"

#include "base/arrays.h"
#include "base/files.h"
#include "base/strings.h"
#include "elf/symbols.h"

#define KERNEL_NAME "[kernel.kallsyms]"

struct candidate {
  const struct binary *binary;
  const char *build_id; // empty if IDs are not to be compared
  char *resolved;       // the binary's path
  uint64_t inode;
  GHashTable *paths; // those that were taken to be the binary
  char *other_build; // the recorded ID of a file that seemed to be the binary and is not
  char *late_name;   // a path that turned out to be the binary after its mappings had passed
  bool mapped;
};

struct mappings {
  struct reading *reading;
  const struct span *spans;
  struct processes *processes;
  struct candidate *candidates;
  GHashTable *recorded_ids, *ids_on_disk; // by path
  GArray *fixed;
  uint64_t anonymous;
};

static struct window window_of(const struct span *span, uint64_t start, uint64_t address, uint64_t length) {
  return (struct window){start, (uint32_t)length, span->offset + (uint32_t)(address - span->low)};
}

struct mappings *mappings_new(struct reading *reading, const struct span *spans,
                              struct processes *processes) {
  struct mappings *mappings = g_new(struct mappings, 1);
  *mappings = (struct mappings){reading,
                                spans,
                                processes,
                                g_new0(struct candidate, reading->subject_count),
                                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                array_new(struct window),
                                0};
  const struct input_options *options = reading->options;
  for (size_t i = 0; i < reading->subject_count; i++) {
    const struct binary *binary = reading->subjects[i].binary;
    const char *id = options->recorded_id     ? options->recorded_id
                     : options->recorded_name ? ""
                                              : binary->build_id;
    struct stat status = {0};
    stat(binary->path, &status);
    mappings->candidates[i] = (struct candidate){.binary = binary,
                                                 .build_id = options->ignore_build_id ? "" : id,
                                                 .resolved = path_resolve(binary->path),
                                                 .inode = status.st_ino,
                                                 .paths = string_set_new()};
    for (const Elf64_Phdr *segment = binary->segments; segment < binary->segments + binary->segment_count;
         segment++)
      if (binary->header->e_type == ET_EXEC && segment_is_code(segment)) {
        struct window window = window_of(&spans[i], segment->p_vaddr, segment->p_vaddr, segment->p_filesz);
        g_array_append_val(mappings->fixed, window);
      }
  }
  return mappings;
}

void mappings_free(struct mappings *mappings) {
  for (size_t i = 0; i < mappings->reading->subject_count; i++) {
    g_hash_table_unref(mappings->candidates[i].paths);
    g_free(mappings->candidates[i].resolved);
    g_free(mappings->candidates[i].other_build);
    g_free(mappings->candidates[i].late_name);
  }
  g_free(mappings->candidates);
  g_hash_table_unref(mappings->recorded_ids);
  g_hash_table_unref(mappings->ids_on_disk);
  g_array_unref(mappings->fixed);
  g_free(mappings);
}

const GArray *mappings_fixed_windows(const struct mappings *mappings) {
  return mappings->fixed;
}

// perf pads a short ID with zeros, and keeps 20 bytes of a long one.
static bool is_same_id(const char *recorded, const char *id) {
  enum { MAX_DIGITS = 40 };
  size_t length = MIN(strlen(id), MAX_DIGITS);
  return g_ascii_strncasecmp(recorded, id, length) == 0 &&
         strspn(recorded + length, "0") == strlen(recorded + length);
}

// The kernel lists the module my-module.ko as "[my_module]", and it may be installed as my-module.ko.xz.
static bool is_same_module(const char *recorded, const char *file) {
  g_autofree char *a = g_strdelimit(g_strdup(recorded + (*recorded == '[')), "-", '_');
  g_autofree char *b = g_strdelimit(g_strdup(file), "-", '_');
  return g_str_equal(g_strdelimit(a, ".]", '\0'), g_strdelimit(b, ".", '\0'));
}

static bool has_own_name(const struct mappings *mappings, size_t index, const char *path) {
  const struct candidate *candidate = &mappings->candidates[index];
  const char *name = path_name(path), *given = mappings->reading->options->recorded_name;
  if (given)
    return g_str_equal(*given == '/' ? path : name, *given == '/' ? given : path_name(given));
  if (g_str_equal(path, KERNEL_NAME))
    return mappings->spans[index].low >> 63;
  if (binary_is_object(candidate->binary))
    return (*name == '[' || strstr(name, ".ko")) && is_same_module(name, path_name(candidate->binary->path));
  return g_str_equal(name, path_name(candidate->binary->path)) ||
         g_str_equal(name, path_name(candidate->resolved));
}

static const char *id_on_disk(struct mappings *mappings, const char *path) {
  char *id = g_hash_table_lookup(mappings->ids_on_disk, path);
  if (!id) {
    id = *path == '/' && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? build_id_of(path) : g_strdup("");
    g_hash_table_insert(mappings->ids_on_disk, g_strdup(path), id);
  }
  return id;
}

static void note_other_build(struct candidate *candidate, const char *id) {
  if (!candidate->other_build)
    candidate->other_build = g_strdup(id);
}

// The profiler's build ID decides where there is one. Failing that, the file has the binary's name, or the
// file now at its path has the binary's ID, or it is gone from there and the binary has its inode.
static bool is_own(struct mappings *mappings, size_t index, const struct mapping *mapping, const char *path) {
  struct candidate *candidate = &mappings->candidates[index];
  const char *id = mapping->build_id ? mapping->build_id : g_hash_table_lookup(mappings->recorded_ids, path);
  bool named = has_own_name(mappings, index, path);
  if (id && *candidate->build_id) {
    if (named && !is_same_id(id, candidate->build_id))
      note_other_build(candidate, id);
    return is_same_id(id, candidate->build_id);
  }
  if (!named && !mappings->reading->options->recorded_name)
    named = (*candidate->build_id && g_str_equal(id_on_disk(mappings, path), candidate->build_id)) ||
            (mapping->inode && mapping->inode == candidate->inode && !path_exists(path));
  if (named)
    g_hash_table_add(candidate->paths, g_strdup(path));
  return named;
}

void mappings_name_build(struct mappings *mappings, const char *path, const char *build_id) {
  g_hash_table_insert(mappings->recorded_ids, g_strdup(path), g_strdup(build_id));
  for (size_t i = 0; i < mappings->reading->subject_count; i++) {
    struct candidate *candidate = &mappings->candidates[i];
    if (!*candidate->build_id)
      continue;
    if (!is_same_id(build_id, candidate->build_id) && g_hash_table_contains(candidate->paths, path)) {
      note_other_build(candidate, build_id);
      candidate->mapped = false;
    } else if (is_same_id(build_id, candidate->build_id) && !candidate->late_name &&
               g_hash_table_contains(mappings->ids_on_disk, path)) {
      candidate->late_name = g_strdup(path);
    }
  }
}

// The kernel's mapping gives the run-time address of the symbol in its name. A module's starts with its code.
static void map_kernel(struct mappings *mappings, size_t index, const struct mapping *mapping) {
  const struct binary *binary = mappings->candidates[index].binary;
  const struct span *span = &mappings->spans[index];
  const char *symbol =
      g_str_has_prefix(mapping->path, KERNEL_NAME) ? mapping->path + strlen(KERNEL_NAME) : "";
  uint64_t linked = *symbol && mapping->file_offset ? symbol_address(binary, symbol) : 0;
  uint64_t start = linked ? span->low + (mapping->file_offset - linked) : mapping->start;
  uint64_t length = binary_is_object(binary) ? MIN(span->length, mapping->length) : span->length;
  processes_map(mappings->processes, KERNEL_PROCESS, 0, window_of(span, start, span->low, length));
}

static bool is_mapped_by(const Elf64_Phdr *segment, const struct mapping *mapping) {
  return segment_is_code(segment) && (segment->p_offset - mapping->file_offset < mapping->length ||
                                      mapping->file_offset - segment->p_offset < segment->p_filesz);
}

// A piece of one segment shows where all of it is, which finds text that was moved onto huge pages. Where
// segments share a page, only the mapped part of each can be placed.
static void map_file(struct mappings *mappings, size_t index, const struct mapping *mapping) {
  const struct binary *binary = mappings->candidates[index].binary;
  const Elf64_Phdr *end = binary->segments + binary->segment_count;
  size_t touched = 0;
  for (const Elf64_Phdr *segment = binary->segments; segment < end; segment++)
    touched += is_mapped_by(segment, mapping);
  for (const Elf64_Phdr *segment = binary->segments; segment < end; segment++) {
    uint64_t first = segment->p_offset, last = saturating_add(first, segment->p_filesz);
    if (!is_mapped_by(segment, mapping))
      continue;
    if (touched > 1) {
      first = MAX(first, mapping->file_offset);
      last = MIN(last, saturating_add(mapping->file_offset, mapping->length));
    }
    processes_map(mappings->processes, mapping->process, mapping->time,
                  window_of(&mappings->spans[index], mapping->start - mapping->file_offset + first,
                            segment->p_vaddr + (first - segment->p_offset), last - first));
  }
}

static bool is_anonymous(const char *path) {
  return g_str_has_prefix(path, "//anon") || g_str_has_prefix(path, "/anon_hugepage") ||
         g_str_has_prefix(path, "[anon") || g_str_has_prefix(path, "/memfd:") ||
         strstr(path, "/libhugetlbfs.tmp.");
}

void mappings_add(struct mappings *mappings, const struct mapping *mapping) {
  static const char deleted[] = " (deleted)";
  mappings->reading->statistics[MAPPINGS]++;
  bool in_kernel = mapping->process == KERNEL_PROCESS;
  if (mapping->is_data && !in_kernel)
    return;
  g_autofree char *path =
      g_strdup(g_str_has_prefix(mapping->path, KERNEL_NAME) ? KERNEL_NAME : mapping->path);
  if (g_str_has_suffix(path, deleted))
    path[strlen(path) - strlen(deleted)] = '\0';
  for (size_t i = 0; i < mappings->reading->subject_count; i++) {
    if (!is_own(mappings, i, mapping, path))
      continue;
    mappings->reading->statistics[MAPPINGS_USED]++;
    mappings->candidates[i].mapped = true;
    (in_kernel ? map_kernel : map_file)(mappings, i, mapping);
    return;
  }
  // Anonymous memory over the text is the same code, moved onto huge pages.
  if (is_anonymous(path))
    mappings->anonymous++;
  else if (!in_kernel)
    processes_unmap(mappings->processes, mapping->process, mapping->time, mapping->start, mapping->length);
}

char *mappings_problem(const struct mappings *mappings, size_t subject) {
  const struct candidate *candidate = &mappings->candidates[subject];
  const char *input = mappings->reading->stream.name, *path = candidate->binary->path;
  uint64_t count = mappings->reading->statistics[MAPPINGS];
  if (candidate->mapped || (!count && candidate->binary->header->e_type == ET_EXEC))
    return NULL;
  if (candidate->other_build)
    return g_strdup_printf(
        "%s was rebuilt since %s was recorded: its build ID is %s, and the recorded one is %s. Record again.",
        path, input, candidate->build_id, candidate->other_build);
  if (candidate->late_name)
    return g_strdup_printf(
        "%s says only at its end that %s ran as %s. Give the recording by its name, not through a pipe.",
        input, path, candidate->late_name);
  if (!count)
    return g_strdup_printf(
        "%s does not say where %s was loaded. Give `perf script` the option --show-mmap-events.", input,
        path);
  return g_strdup_printf(
      "none of the %" G_GUINT64_FORMAT " mappings in %s is %s. Record a command that runs it; if the file "
      "was renamed, give --profiled_binary_name.%s",
      count, input, path,
      mappings->anonymous ? "\nSome are anonymous memory. If the program moves all its text onto huge pages, "
                            "start it under perf rather than attach to it."
                          : "");
}
