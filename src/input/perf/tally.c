#include "input/perf/tally.h"

#include "base/error.h"

// Offsets below FIRST_CODE are no code. The last two stand where the start of the run would.
enum { ELSEWHERE, IN_KERNEL, LONE_TAKEN, LONE_NOT_TAKEN, FIRST_CODE };

enum { INITIAL_BITS = 12, GROUP = 64 };

struct slot {
  uint64_t branch; // the source in the high half
  uint32_t run_start, count;
};

struct tally {
  struct reading *reading;
  const struct span *spans;
  unsigned worker;
  struct slot *slots; // a count of zero marks a free slot
  unsigned bits;
  size_t size;
  struct pair_counts wraps; // how often a slot's count has passed WRAP
  bool saw_runs;
  GArray *trace;
  uint64_t statistics[STATISTIC_COUNT];
};

static const uint32_t WRAP = 1U << 31;

struct span *spans_new(const struct reading *reading) {
  g_autofree struct span *spans = g_new(struct span, reading->subject_count);
  uint32_t offset = FIRST_CODE;
  for (size_t i = 0; i < reading->subject_count; i++) {
    const struct binary *binary = reading->subjects[i].binary;
    uint64_t low = UINT64_MAX, high = 0;
    for (const Elf64_Phdr *segment = binary->segments; segment < binary->segments + binary->segment_count;
         segment++)
      if (segment_is_code(segment)) {
        low = MIN(low, segment->p_vaddr);
        high = MAX(high, saturating_add(segment->p_vaddr, segment->p_filesz));
      }
    uint64_t length = high > low ? high - low : 0;
    if (length > UINT32_MAX - offset)
      fatal("with %s, the code spans more than the limit of 4 GiB. Convert fewer binaries at a time.",
            binary->path);
    spans[i] = (struct span){low, offset, (uint32_t)length};
    offset += spans[i].length;
  }
  return g_steal_pointer(&spans);
}

struct tally *tally_new(struct reading *reading, const struct span *spans, unsigned worker) {
  struct tally *tally = g_new(struct tally, 1);
  *tally = (struct tally){.reading = reading,
                          .spans = spans,
                          .worker = worker,
                          .slots = g_new0(struct slot, 1 << INITIAL_BITS),
                          .bits = INITIAL_BITS};
  for (size_t i = 0; i < reading->subject_count && !tally->trace; i++)
    if (reading->subjects[i].visit_trace)
      tally->trace = g_array_new(FALSE, FALSE, sizeof(struct branch_record));
  return tally;
}

void tally_free(struct tally *tally) {
  g_clear_pointer(&tally->trace, g_array_unref);
  pair_counts_clear(&tally->wraps);
  g_free(tally->slots);
  g_free(tally);
}

uint64_t *tally_statistics(struct tally *tally) {
  return tally->statistics;
}

static inline uint32_t translate(struct windows windows, uint64_t address) {
  uint32_t offset = (uint32_t)(address >> 63); // IN_KERNEL or ELSEWHERE
  for (size_t i = 0; i < windows.count; i++) {
    uint64_t distance = address - windows.items[i].start;
    offset = distance < windows.items[i].length ? windows.items[i].offset + (uint32_t)distance : offset;
  }
  return offset;
}

bool windows_hold(struct windows windows, uint64_t address) {
  return translate(windows, address) >= FIRST_CODE;
}

static inline size_t home_of(const struct tally *tally, uint64_t branch, uint32_t run_start) {
  return (branch + run_start * 0x9e3779b97f4a7c15U) * 0xd6e8feb86659fd93U >> (64 - tally->bits);
}

static inline struct slot *find_slot(const struct tally *tally, uint64_t branch, uint32_t run_start) {
  for (size_t i = home_of(tally, branch, run_start);; i = (i + 1) & (((size_t)1 << tally->bits) - 1)) {
    struct slot *slot = &tally->slots[i];
    if ((slot->branch == branch && slot->run_start == run_start) || !slot->count)
      return slot;
  }
}

static void grow(struct tally *tally) {
  g_autofree struct slot *old = tally->slots;
  size_t old_capacity = (size_t)1 << tally->bits++;
  tally->slots = g_new0(struct slot, 2 * old_capacity);
  for (size_t i = 0; i < old_capacity; i++)
    if (old[i].count)
      *find_slot(tally, old[i].branch, old[i].run_start) = old[i];
}

G_GNUC_NO_INLINE static void count_slowly(struct tally *tally, uint64_t branch, uint32_t run_start) {
  struct slot *slot = find_slot(tally, branch, run_start);
  tally->size += !slot->count;
  *slot = (struct slot){branch, run_start, slot->count + 1};
  if (slot->count > WRAP) {
    slot->count -= WRAP;
    pair_counts_add(&tally->wraps, branch, run_start, 1);
  }
  if (2 * tally->size > (size_t)1 << tally->bits)
    grow(tally);
}

static inline void count(struct tally *tally, uint64_t branch, uint32_t run_start) {
  struct slot *slot = find_slot(tally, branch, run_start);
  if (G_LIKELY(slot->count - 1 < WRAP - 1))
    slot->count++;
  else
    count_slowly(tally, branch, run_start);
}

static uint64_t address_in(const struct span *span, uint32_t offset) {
  return offset - span->offset < span->length ? span->low + (offset - span->offset) : OUTSIDE_BINARY;
}

static void show_trace(struct tally *tally, struct windows windows, const struct stack_entry *stack,
                       size_t length) {
  struct branch_record *trace = (void *)g_array_set_size(tally->trace, (guint)length)->data;
  for (size_t k = 0; k < tally->reading->subject_count; k++) {
    const struct subject *subject = &tally->reading->subjects[k];
    for (size_t i = 0; i < length; i++)
      trace[length - 1 - i] =
          (struct branch_record){address_in(&tally->spans[k], translate(windows, stack[i].from)),
                                 address_in(&tally->spans[k], translate(windows, stack[i].to))};
    if (subject->visit_trace)
      subject->visit_trace(subject->trace_context, tally->worker, trace, length, tally->reading->weight);
  }
}

// Returns the largest offset. All slots of a group are asked for before the first is needed.
static inline uint32_t count_stack(struct tally *tally, struct windows windows,
                                   const struct stack_entry *stack, size_t length) {
  uint32_t run_start = ELSEWHERE, largest = 0;
  while (length) {
    uint64_t branches[GROUP];
    size_t size = MIN(length, GROUP);
    for (uint32_t i = 0, start = run_start; i < size; i++) {
      length--;
      uint32_t from = translate(windows, stack[length].from), to = translate(windows, stack[length].to);
      largest = MAX(largest, MAX(from, to));
      branches[i] = (uint64_t)from << 32 | to;
      __builtin_prefetch(&tally->slots[home_of(tally, branches[i], start)]);
      start = to;
    }
    for (size_t i = 0; i < size; i++) {
      count(tally, branches[i], run_start);
      run_start = (uint32_t)branches[i];
    }
  }
  return largest;
}

static void count_sample(struct tally *tally, enum statistic kind, size_t records) {
  tally->statistics[SAMPLES]++;
  tally->statistics[kind]++;
  tally->statistics[RECORDS] += records;
}

// Some processors store the newest branch twice. A short loop looks the same, and is kept.
static bool repeats_top(const struct stack_entry *stack, size_t length) {
  enum { LONGEST_LOOP = 4096 };
  return length > 1 && stack[0].from == stack[1].from && stack[0].to == stack[1].to &&
         stack[0].from - stack[0].to > LONGEST_LOOP;
}

void tally_stack(struct tally *tally, struct windows windows, const struct stack_entry *stack,
                 size_t length) {
  size_t repeated = repeats_top(stack, length) && !tally->reading->options->keeps_repeats;
  tally->statistics[RECORDS_REPEATED] += repeated;
  tally->saw_runs |= length > 1;
  // With a constant for the usual case, the loop over the windows goes away.
  uint32_t largest = windows.count == 1 ? count_stack(tally, (struct windows){windows.items, 1},
                                                      stack + repeated, length - repeated)
                                        : count_stack(tally, windows, stack + repeated, length - repeated);
  count_sample(tally,
               !length                 ? SAMPLES_WITHOUT_BRANCHES
               : largest >= FIRST_CODE ? SAMPLES_USED
                                       : SAMPLES_OUTSIDE,
               length);
  if (tally->trace && length > 1 && largest >= FIRST_CODE)
    show_trace(tally, windows, stack + repeated, length - repeated);
}

void tally_lone(struct tally *tally, struct windows windows, struct branch_record branch, bool taken) {
  uint32_t from = translate(windows, branch.from), to = taken ? translate(windows, branch.to) : ELSEWHERE;
  count(tally, (uint64_t)from << 32 | to, taken ? LONE_TAKEN : LONE_NOT_TAKEN);
  count_sample(tally, MAX(from, to) >= FIRST_CODE ? SAMPLES_USED : SAMPLES_OUTSIDE, 1);
}

// A profile in which no sample has two branches says nothing of runs, so all its branches are lone ones.
static void hand_over(const struct tally *tally, const struct slot *slot, uint64_t count, bool has_runs) {
  struct reading *reading = tally->reading;
  uint32_t from = (uint32_t)(slot->branch >> 32), to = (uint32_t)slot->branch;
  enum statistic fate = from == IN_KERNEL || to == IN_KERNEL ? RECORDS_IN_KERNEL
                        : slot->branch                       ? RECORDS_USED
                                                             : RECORDS_OUTSIDE;
  reading->statistics[fate] += count;
  for (size_t i = 0; i < reading->subject_count; i++) {
    struct branches *branches = &reading->subjects[i].branches;
    uint64_t source = address_in(&tally->spans[i], from), target = address_in(&tally->spans[i], to);
    reading_run(reading, &reading->subjects[i], address_in(&tally->spans[i], slot->run_start), source, count);
    if (fate != RECORDS_USED || (source == OUTSIDE_BINARY && target == OUTSIDE_BINARY))
      continue;
    if (slot->run_start == LONE_NOT_TAKEN)
      pair_counts_add(&branches->not_taken, source, 0, count);
    else
      pair_counts_add(slot->run_start == LONE_TAKEN || !has_runs ? &branches->lone_taken : &branches->taken,
                      source, target, count);
  }
}

void tallies_finish(struct tally *const *tallies, size_t count) {
  bool has_runs = false;
  for (size_t k = 0; k < count; k++)
    has_runs |= tallies[k]->saw_runs;
  for (size_t k = 0; k < count; k++) {
    const struct tally *tally = tallies[k];
    for (const struct slot *slot = tally->slots; slot < tally->slots + ((size_t)1 << tally->bits); slot++)
      if (slot->count)
        hand_over(tally, slot,
                  slot->count + WRAP * pair_counts_get(&tally->wraps, slot->branch, slot->run_start),
                  has_runs);
    for (int i = 0; i < STATISTIC_COUNT; i++)
      tally->reading->statistics[i] += tally->statistics[i];
  }
}
