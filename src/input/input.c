#include "input/input.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/json.h"
#include "base/progress.h"
#include "input/reader.h"

#include <inttypes.h>

// perf script text has no signature, so it comes last.
static const struct reader *const readers[] = {&recording_reader,   &branch_list_reader, &perf_data_reader,
                                               &frequencies_reader, &aggregated_reader,  &perf_script_reader};

// An oddity is also said on standard error.
static const struct {
  const char *key, *oddity;
} statistics[STATISTIC_COUNT] = {
    [SAMPLES] = {"samples", NULL},
    [SAMPLES_USED] = {"samples_used", NULL},
    [SAMPLES_OUTSIDE] = {"samples_outside", NULL},
    [SAMPLES_WITHOUT_BRANCHES] = {"samples_without_branches", NULL},
    [SAMPLES_FILTERED] = {"samples_filtered", "samples left out because they hold only some kinds of branch"},
    [RECORDS] = {"branches", NULL},
    [RECORDS_USED] = {"branches_used", NULL},
    [RECORDS_OUTSIDE] = {"branches_outside", NULL},
    [RECORDS_IN_KERNEL] = {"branches_in_kernel", "branches dropped for a kernel address"},
    [RECORDS_REPEATED] = {"branches_repeated", "repeated top entries dropped"},
    [RECORDS_FILTERED] = {"branches_filtered", NULL},
    [RECORDS_NOT_TAKEN] = {"branches_not_taken", NULL},
    [BACKWARD_RUNS] = {"backward_ranges", "backward ranges dropped"},
    [MAPPINGS] = {"mappings", NULL},
    [MAPPINGS_USED] = {"mappings_used", NULL},
    [LOST_BY_PROFILER] = {"lost_by_profiler", "records that the profiler lost"},
    [BYTES_CUT_OFF] = {"bytes_cut_off", NULL},
    [UNKNOWN_RECORDS] = {"unknown_records", "records of an unknown type skipped"},
    [UNKNOWN_FLAGS] = {"unknown_flags", "events and samples with unknown flag bits"},
    [LARGER_ATTRIBUTES] = {"larger_attributes", "attributes larger than any known"},
    [EXTRA_EVENTS] = {"extra_events", "events besides the first"},
    [EMPTY_BUILD_IDS] = {"empty_build_ids", "empty build ID entries skipped"},
};

static const struct reader *choose_reader(const struct stream *stream) {
  if (!stream_unread(stream).size)
    fatal("%s is empty. Record again.", stream->name);
  for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
    if (readers[i]->recognises(stream))
      return readers[i];
  fatal("%s is in no known profile format. `turboprop layout --help` lists them.\nIf it is compressed or in "
        "UTF-16, pipe it in unpacked and in UTF-8, with --profile -.",
        stream->name);
}

static json_t *report(const struct reading *reading, const struct reader *reader) {
  json_t *result = json_pack("{s:o,s:s,s:f}", "file", json_text(reading->stream.name), "format",
                             reader->format, "weight", reading->weight);
  for (int i = 0; i < STATISTIC_COUNT; i++) {
    json_object_set_new(result, statistics[i].key, json_count(reading->statistics[i]));
    if (statistics[i].oddity && reading->statistics[i])
      progress_note("%s: %s: %" PRIu64, reading->stream.name, statistics[i].oddity, reading->statistics[i]);
  }
  return result;
}

static void reading_clear(struct reading *reading) {
  for (size_t i = 0; i < reading->subject_count; i++) {
    branches_clear(&reading->subjects[i].branches);
    g_free(reading->problems[i]);
  }
  g_free(reading->subjects);
  g_free(reading->problems);
  stream_close(&reading->stream);
}
typedef struct reading reading_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reading_t, reading_clear)

// For each subject that the input says nothing of, puts the reason into `problems`. Returns the statistics.
static json_t *read_input(const struct input *input, const struct input_options *options,
                          struct subject *subjects, size_t count, char **problems) {
  g_auto(reading_t) reading = {.options = options,
                               .weight = input->weight,
                               .subjects = g_memdup2(subjects, count * sizeof *subjects),
                               .problems = g_new0(char *, count),
                               .subject_count = count};
  for (size_t i = 0; i < count; i++)
    reading.subjects[i].branches = (struct branches){0};
  stream_open(&reading.stream, input->path);
  const struct reader *reader = choose_reader(&reading.stream);
  reader->read(&reading);
  for (size_t i = 0; i < count; i++) {
    if (reading.problems[i])
      problems[i] = g_steal_pointer(&reading.problems[i]);
    else if (!branches_are_empty(&reading.subjects[i].branches))
      branches_absorb(&subjects[i].branches, &reading.subjects[i].branches, input->weight);
    else
      problems[i] =
          g_strdup_printf("none of the %" PRIu64 " branches in %s is inside %s. Its addresses must be those "
                          "of that ELF file, as objdump shows them.",
                          reading.statistics[RECORDS], reading.stream.name, subjects[i].binary->path);
  }
  return report(&reading, reader);
}

json_t *inputs_read(const GArray *inputs, const struct input_options *options, struct subject *subjects,
                    size_t subject_count, char **problem) {
  g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free); // for each input and subject
  g_ptr_array_set_size(reasons, (int)(inputs->len * subject_count));
  char **problems = (char **)reasons->pdata;
  json_t *results = json_array();
  for (guint i = 0; i < inputs->len; i++)
    json_array_append_new(results, read_input(&array_items(inputs, struct input)[i], options, subjects,
                                              subject_count, problems + i * subject_count));
  for (size_t k = 0; k < subject_count && !*problem; k++)
    if (branches_are_empty(&subjects[k].branches))
      *problem = g_strdup(problems[k]);
  // Among the recordings of a fleet, one may well be of an idle machine or an older build.
  for (guint i = 0; i < inputs->len; i++) {
    size_t unserved = 0;
    for (size_t k = 0; k < subject_count; k++)
      unserved += problems[i * subject_count + k] != NULL;
    json_object_set_new(json_array_get(results, i), "used", json_boolean(unserved < subject_count));
    if (unserved == subject_count && !*problem)
      progress_note("an input is left out: %s", problems[i * subject_count]);
  }
  return results;
}
