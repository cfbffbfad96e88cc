#include "record/recorder.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/strings.h"
#include "input/perf/script.h"
#include "input/recording.h"
#include "record/collect.h"
#include "record/image.h"
#include "record/runtime/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

// More lanes than processors, so that a thread seldom has to take one from another.
enum { LANES_PER_PROCESSOR = 4, MIN_LANES = 16, MAX_LANES = 128 };

struct recorded {
  struct binary *binary;
  struct address_map *map;
  struct shadow shadow;
};

struct recorder {
  struct recorded *subjects;
  size_t count;
  GPtrArray *stand_ins;
  char *counter_path;
  int counter_file;
  size_t lane_bytes, lane_count, file_bytes;
  GArray *steps; // NULL unless bursts are traced
};

static size_t start_counter(size_t binary) {
  return LANE_HEADER_WORDS + binary;
}

// Any user may write the file, and only those who can read a stand-in know its name.
static char *create_counter_file(struct recorder *recorder, const char *folder) {
  g_autofree char *name = g_uuid_string_random();
  g_autofree char *absolute = path_resolve(folder);
  char *path = path_join(absolute, name);
  recorder->counter_file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (recorder->counter_file < 0 || fchmod(recorder->counter_file, 0666) != 0 ||
      ftruncate(recorder->counter_file, (off_t)recorder->file_bytes) != 0 ||
      pwrite(recorder->counter_file, "\1", 1, LANE_MAPPED_WORD * sizeof(uint64_t)) != 1)
    fatal_errno("cannot create %s", path);
  return path;
}

struct recorder *recorder_new(const char *const *binaries, enum recorder_mode mode, const char *folder) {
  struct recorder *recorder = g_new0(struct recorder, 1);
  recorder->count = g_strv_length((char **)binaries);
  recorder->subjects = g_new0(struct recorded, recorder->count);
  recorder->steps = mode == RECORD_BURSTS ? array_new(struct step_point) : NULL;
  uint32_t next_counter = (uint32_t)start_counter(recorder->count);
  for (size_t i = 0; i < recorder->count; i++) {
    struct recorded *subject = &recorder->subjects[i];
    subject->binary = binary_open(binaries[i]);
    subject->map = mode != RECORD_STARTS ? address_map_read(subject->binary) : NULL;
    shadow_build(&subject->shadow, subject->binary, subject->map, &next_counter, recorder->steps);
  }

  recorder->lane_bytes = round_up(next_counter * sizeof(uint64_t), PAGE_BYTES);
  recorder->lane_count = CLAMP(LANES_PER_PROCESSOR * g_get_num_processors(), MIN_LANES, MAX_LANES);
  recorder->file_bytes =
      recorder->lane_bytes * recorder->lane_count + (recorder->steps ? BURST_COUNT * BURST_BYTES : 0);
  recorder->counter_path = create_counter_file(recorder, folder);
  recorder->stand_ins = strings_new();
  for (size_t i = 0; i < recorder->count; i++) {
    strings_addf(recorder->stand_ins, "%s/binary-%zu", folder, i);
    struct runtime_parameters parameters = {.lane_bytes = recorder->lane_bytes,
                                            .lane_count = recorder->lane_count,
                                            .file_bytes = recorder->file_bytes,
                                            .start_counter = start_counter(i),
                                            .first_call_counter =
                                                recorder->subjects[i].shadow.first_call_counter,
                                            .call_slots = recorder->subjects[i].shadow.call_slots,
                                            .counter_file = recorder->counter_path};
    image_write(&recorder->subjects[i].shadow, parameters, recorder->stand_ins->pdata[i]);
  }
  return recorder;
}

void recorder_free(struct recorder *recorder) {
  for (size_t i = 0; i < recorder->count; i++) {
    struct recorded *subject = &recorder->subjects[i];
    shadow_clear(&subject->shadow);
    g_clear_pointer(&subject->map, address_map_free);
    binary_close(subject->binary);
    unlink(recorder->stand_ins->pdata[i]);
  }
  close(recorder->counter_file);
  unlink(recorder->counter_path);
  g_free(recorder->counter_path);
  g_clear_pointer(&recorder->steps, g_array_unref);
  g_ptr_array_unref(recorder->stand_ins);
  g_free(recorder->subjects);
  g_free(recorder);
}

const GPtrArray *recorder_stand_ins(const struct recorder *recorder) {
  return recorder->stand_ins;
}

static void read_words(const struct recorder *recorder, size_t offset, void *words, size_t size) {
  if (pread(recorder->counter_file, words, size, (off_t)offset) != (ssize_t)size)
    fatal("the counter file was damaged while the command ran. Record again.");
}

static uint64_t read_word(const struct recorder *recorder, size_t index) {
  uint64_t word = 0;
  read_words(recorder, index * sizeof word, &word, sizeof word);
  return word;
}

bool recorder_saw_start(const struct recorder *recorder, size_t binary) {
  return read_word(recorder, start_counter(binary)) > 0;
}

// Also adds up each binary's indirect calls, which are in other slots in each lane.
static uint64_t *sum_lanes(const struct recorder *recorder, struct pair_counts *indirect_calls) {
  uint64_t *sums = g_malloc0(recorder->lane_bytes);
  g_autofree uint64_t *lane = g_malloc(recorder->lane_bytes);
  uint64_t tickets = read_word(recorder, LANE_TICKET_WORD);
  for (size_t i = 0; i < CLAMP(tickets, 1, recorder->lane_count); i++) {
    read_words(recorder, i * recorder->lane_bytes, lane, recorder->lane_bytes);
    for (size_t k = 0; k < recorder->lane_bytes / sizeof *lane; k++)
      sums[k] += lane[k];
    for (size_t k = 0; k < recorder->count; k++)
      collect_indirect_calls(&recorder->subjects[k].shadow, lane, &indirect_calls[k]);
  }
  return sums;
}

// An array of arrays of struct branch_record.
static GPtrArray *read_traces(const struct recorder *recorder, const struct recorded *subject) {
  size_t count = recorder->steps ? MIN(read_word(recorder, LANE_BURSTS_SEEN_WORD), BURST_COUNT) : 0;
  GPtrArray *traces = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (size_t i = 0; i < count; i++) {
    uint32_t burst[BURST_STEPS];
    read_words(recorder, recorder->lane_bytes * recorder->lane_count + i * BURST_BYTES, burst, sizeof burst);
    burst_to_traces(recorder->steps, subject->map, burst, traces);
  }
  return traces;
}

void recorder_save_script(const struct recorder *recorder, const char *path) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < recorder->count; i++) {
    g_autoptr(GPtrArray) traces = read_traces(recorder, &recorder->subjects[i]);
    perf_script_add(text, recorder->subjects[i].binary, (unsigned)i, traces);
  }
  file_write(path, text->str, (gssize)text->len);
}

guint64 *recorder_save(const struct recorder *recorder, const char *path) {
  guint64 *taken = g_new0(guint64, recorder->count);
  g_autofree struct pair_counts *indirect_calls = g_new0(struct pair_counts, recorder->count);
  g_autofree uint64_t *counters = sum_lanes(recorder, indirect_calls);
  g_autoptr(GString) recording = recording_begin();
  for (size_t i = 0; i < recorder->count; i++) {
    const struct recorded *subject = &recorder->subjects[i];
    g_auto(branches_t) branches = {0};
    collect_branches(&subject->shadow, counters, &indirect_calls[i], &branches);
    g_autoptr(GPtrArray) traces = read_traces(recorder, subject);
    recording_add(recording, subject->binary, &branches, traces);
    pair_counts_for (branch, &branches.taken)
      taken[i] += branch->count;
    progress_note("  %s: %" PRIu64 " branches in %" PRIu64
                  " start(s); %u of %u functions were left as they are, uncounted",
                  path_name(subject->binary->path), taken[i], counters[start_counter(i)],
                  subject->shadow.uncopied_count, subject->shadow.function_count);
  }
  recording_end(recording);
  file_write(path, recording->str, (gssize)recording->len);
  return taken;
}
