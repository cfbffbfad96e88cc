// perf writes each processor's buffer in turn, so a sample can stand ahead of the mapping or the fork that it
// follows in time. A sample that is in no known window therefore waits, until two rounds of buffers have
// passed or too many wait.
#include "input/perf/records.h"

#include "base/strings.h"

enum { MAX_WAITING_BYTES = 1 << 20, NEWEST_KERNEL_RECORD = 22, NEWEST_PERF_RECORD = 86 };
enum {
  TRACE_OF_SPE = 4,
  MAX_ID_BYTES = 20,
  MISC_HAS_ID_SIZE = 1 << 15,
  MISC_MAPPING_HAS_ID = 1 << 14,
  PROTECTION_EXECUTE = 4
};

struct waiting_sample {
  uint64_t time, length;
  int64_t process;
};

void records_init(struct records *records, struct reading *reading) {
  sampler_init(&records->sampler, reading);
  events_init(&records->events, reading->statistics);
  records->waiting[0] = g_byte_array_new();
  records->waiting[1] = g_byte_array_new();
}

void records_clear(struct records *records) {
  g_clear_pointer(&records->waiting[0], g_byte_array_unref);
  g_clear_pointer(&records->waiting[1], g_byte_array_unref);
  events_clear(&records->events);
  sampler_clear(&records->sampler);
}

static void end_round(struct records *records, struct worker *worker) {
  GByteArray *older = records->waiting[0];
  for (size_t next = 0; next < older->len;) {
    const struct waiting_sample *sample = (const void *)(older->data + next);
    tally_stack(worker->tally, sampler_windows(&records->sampler, (int)sample->process, sample->time),
                (const void *)(sample + 1), sample->length);
    next += sizeof *sample + sample->length * sizeof(struct stack_entry);
  }
  records->waiting[0] = records->waiting[1];
  records->waiting[1] = g_byte_array_set_size(older, 0);
}

void records_finish(struct records *records, struct worker *worker) {
  end_round(records, worker);
  end_round(records, worker);
}

static bool should_wait(const struct sample_fields *sample, struct windows windows) {
  for (size_t i = 0; i < sample->stack_length; i++)
    if (windows_hold(windows, &sample->stack[i]))
      return false;
  return sample->time && sample->stack_length;
}

static bool add_sample(struct records *records, struct worker *worker, struct cursor body) {
  struct sample_fields sample;
  if (!events_parse_sample(&records->events, body, &sample))
    return false;
  if (records->has_spe)
    processes_name_thread(records->sampler.processes, sample.thread, sample.process);
  if (sample.filtered) {
    uint64_t *statistics = tally_statistics(worker->tally);
    statistics[SAMPLES]++;
    statistics[SAMPLES_FILTERED]++;
    statistics[RECORDS] += sample.stack_length;
    statistics[RECORDS_FILTERED] += sample.stack_length;
    return true;
  }
  // With no time, it comes after all events so far.
  struct windows windows =
      sampler_windows(&records->sampler, sample.process, sample.time ? sample.time : UINT64_MAX);
  if (!should_wait(&sample, windows)) {
    worker_add(worker, sample.stack, sample.stack_length, windows);
    return true;
  }
  struct waiting_sample waiting = {sample.time, sample.stack_length, sample.process};
  g_byte_array_append(records->waiting[1], (const void *)&waiting, sizeof waiting);
  g_byte_array_append(records->waiting[1], (const void *)sample.stack,
                      (guint)(sample.stack_length * sizeof *sample.stack));
  if (records->waiting[1]->len > MAX_WAITING_BYTES)
    end_round(records, worker);
  return true;
}

static int take_int(struct cursor *body) {
  return (int)cursor_unsigned(body, sizeof(uint32_t));
}

static uint64_t take_word(struct cursor *body) {
  return cursor_unsigned(body, sizeof(uint64_t));
}

static int take_thread(struct records *records, struct cursor *body) {
  int process = take_int(body);
  processes_name_thread(records->sampler.processes, take_int(body), process);
  return process;
}

// NULL if it is empty or all zeros.
static char *build_id_text(const uint8_t *bytes, size_t size) {
  g_autofree char *text = hex_string(bytes, bytes ? MIN(size, MAX_ID_BYTES) : 0);
  return text[strspn(text, "0")] ? g_steal_pointer(&text) : NULL;
}

static void add_mapping(struct records *records, const struct perf_event_header *header,
                        struct cursor *body) {
  struct mapping mapping = {.time = events_record_time(&records->events, *body),
                            .is_data = header->misc & PERF_RECORD_MISC_MMAP_DATA};
  g_autofree char *build_id = NULL;
  mapping.process = take_thread(records, body);
  mapping.start = take_word(body);
  mapping.length = take_word(body);
  mapping.file_offset = take_word(body);
  if (header->type == PERF_RECORD_MMAP2 && header->misc & MISC_MAPPING_HAS_ID) {
    size_t size = (uint8_t)take_int(body);
    mapping.build_id = build_id = build_id_text(cursor_take(body, MAX_ID_BYTES), size);
  } else if (header->type == PERF_RECORD_MMAP2) {
    take_word(body); // the device
    mapping.inode = take_word(body);
    take_word(body); // the inode's generation
  }
  if (header->type == PERF_RECORD_MMAP2) {
    uint32_t protection = (uint32_t)take_word(body);
    mapping.is_data |= protection && !(protection & PROTECTION_EXECUTE);
  }
  mapping.path = cursor_string(body);
  if (!body->failed)
    mappings_add(records->sampler.mappings, &mapping);
}

static void add_build_id(struct records *records, const struct perf_event_header *header,
                         struct cursor *body) {
  take_int(body);
  const uint8_t *bytes = cursor_take(body, MAX_ID_BYTES);
  size_t size = (uint8_t)take_int(body);
  g_autofree char *id = build_id_text(bytes, header->misc & MISC_HAS_ID_SIZE ? size : MAX_ID_BYTES);
  const char *path = cursor_string(body);
  if (id)
    mappings_name_build(records->sampler.mappings, path, id);
  else
    records->sampler.reading->statistics[EMPTY_BUILD_IDS]++;
}

static void add_fork(struct records *records, const struct perf_event_header *header, struct cursor *body) {
  uint64_t time = events_record_time(&records->events, *body);
  int child = take_int(body), parent = take_int(body);
  processes_name_thread(records->sampler.processes, take_int(body), child);
  // perf makes up a fork for each process that was there before it, and lists that one's mappings itself.
  if (!(header->misc & PERF_RECORD_MISC_FORK_EXEC))
    processes_fork(records->sampler.processes, child, parent, time);
}

static void add_name(struct records *records, const struct perf_event_header *header, struct cursor *body) {
  uint64_t time = events_record_time(&records->events, *body);
  int process = take_thread(records, body);
  if (header->misc & PERF_RECORD_MISC_COMM_EXEC)
    processes_exec(records->sampler.processes, process, time);
}

bool records_add(struct records *records, struct worker *worker, const struct perf_event_header *header,
                 struct cursor body) {
  uint64_t *statistics = records->sampler.reading->statistics;
  switch (header->type) {
  case PERF_RECORD_SAMPLE:
    return add_sample(records, worker, body);
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
    add_mapping(records, header, &body);
    break;
  case PERF_RECORD_FORK:
    add_fork(records, header, &body);
    break;
  case PERF_RECORD_COMM:
    add_name(records, header, &body);
    break;
  case PERF_RECORD_LOST:
    take_word(&body);
    statistics[LOST_BY_PROFILER] += take_word(&body);
    break;
  case RECORD_ATTRIBUTE:
    if (!events_add(&records->events, &body))
      return false;
    events_add_ids(&records->events, records->events.attributes->len - 1, body);
    break;
  case RECORD_BUILD_ID:
    add_build_id(records, header, &body);
    break;
  case RECORD_ROUND_END:
    end_round(records, worker);
    break;
  case RECORD_TRACE_INFO:
    records->has_spe = take_int(&body) == TRACE_OF_SPE;
    break;
  case RECORD_TIME_CONVERSION:
    records->time_shift = take_word(&body) % 64;
    records->time_multiplier = take_word(&body);
    records->time_zero = take_word(&body);
    break;
  default:
    statistics[UNKNOWN_RECORDS] +=
        header->type > (header->type < RECORD_ATTRIBUTE ? NEWEST_KERNEL_RECORD : NEWEST_PERF_RECORD);
    return header->type != 0;
  }
  return !body.failed;
}

static uint64_t spe_time(const struct records *records, uint64_t cycles) {
  if (!cycles || !records->time_multiplier)
    return UINT64_MAX;
  uint64_t shift = records->time_shift, remainder = cycles & ((1ULL << shift) - 1);
  return records->time_zero + (cycles >> shift) * records->time_multiplier +
         (remainder * records->time_multiplier >> shift);
}

void records_add_spe(struct records *records, struct worker *worker, const struct spe_record *record) {
  if (!record->is_branch || !record->retired) {
    tally_stack(worker->tally, (struct windows){0}, NULL, 0);
    return;
  }
  int thread = record->has_thread ? record->thread : records->trace_thread;
  int process = thread < 0 ? ANY_PROCESS : processes_owner(records->sampler.processes, thread);
  // Some cores also mark unconditional branches as not taken.
  tally_lone(worker->tally, sampler_windows(&records->sampler, process, spe_time(records, record->timestamp)),
             (struct branch_record){record->address, record->target},
             !(record->is_conditional && record->not_taken));
}
