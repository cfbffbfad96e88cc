#include "input/perf/tally.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/sse2.h"

// Offsets below FIRST_CODE are no code. The last two stand where the start of the run would.
enum { ELSEWHERE, IN_KERNEL, LONE_TAKEN, LONE_NOT_TAKEN, FIRST_CODE };

enum { SMALL_TABLE_SLOTS = 1 << 12, GROUP = 64 };

struct slot {
  uint64_t branch; // the offset of its source, and in the high half of its target
  uint32_t run_start, count;
};

struct table {
  struct slot *slots; // a count of zero marks a free slot
  size_t mask;
  int shift; // leaves of a hash as many bits as the mask has
};

struct tally {
  struct reading *reading;
  const struct span *spans;
  unsigned worker;
  struct table table;
  size_t size;
  struct pair_counts wraps; // how often a slot's count has passed WRAP
  bool saw_runs;
  GArray *trace;
  uint64_t statistics[STATISTIC_COUNT];
};

static const uint32_t WRAP = 1U << 30;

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

static struct table table_of(size_t slots) {
  return (struct table){table_new(slots * sizeof(struct slot)), slots - 1, __builtin_clzll(slots - 1)};
}

struct tally *tally_new(struct reading *reading, const struct span *spans, unsigned worker) {
  struct tally *tally = g_new(struct tally, 1);
  *tally = (struct tally){
      .reading = reading, .spans = spans, .worker = worker, .table = table_of(SMALL_TABLE_SLOTS)};
  for (size_t i = 0; i < reading->subject_count && !tally->trace; i++)
    if (reading->subjects[i].visit_trace)
      tally->trace = g_array_new(FALSE, FALSE, sizeof(struct branch_record));
  return tally;
}

void tally_free(struct tally *tally) {
  g_clear_pointer(&tally->trace, g_array_unref);
  pair_counts_clear(&tally->wraps);
  table_free(tally->table.slots, (tally->table.mask + 1) * sizeof(struct slot));
  g_free(tally);
}

uint64_t *tally_statistics(struct tally *tally) {
  return tally->statistics;
}

// Turns the four addresses of two entries into offsets at once: their low halves share one vector, and their
// high halves another.
static inline __m128i translate_two(struct windows windows, const struct stack_entry *a,
                                    const struct stack_entry *b) {
  __m128i first = _mm_loadu_si128((const void *)a), second = _mm_loadu_si128((const void *)b);
#define HALVES(x, y, half)                                                                                   \
  _mm_castps_si128(_mm_shuffle_ps(_mm_castsi128_ps(x), _mm_castsi128_ps(y),                                  \
                                  _MM_SHUFFLE(2 + (half), half, 2 + (half), half)))
  __m128i offsets = _mm_srli_epi32(HALVES(first, second, 1), 31); // IN_KERNEL or ELSEWHERE
  for (const struct window *window = windows.items; window != windows.items + windows.count; window++) {
    __m128i start = _mm_set1_epi64x((long long)window->start), sign = _mm_set1_epi32(INT32_MIN);
    __m128i from_a = _mm_sub_epi64(first, start), from_b = _mm_sub_epi64(second, start);
    __m128i distances = HALVES(from_a, from_b, 0);
    __m128i inside = _mm_and_si128(_mm_cmpeq_epi32(HALVES(from_a, from_b, 1), _mm_setzero_si128()),
                                   _mm_cmplt_epi32(_mm_xor_si128(distances, sign),
                                                   _mm_xor_si128(_mm_set1_epi32((int)window->length), sign)));
    __m128i found = _mm_add_epi32(distances, _mm_set1_epi32((int)window->offset));
    offsets = _mm_or_si128(_mm_and_si128(inside, found), _mm_andnot_si128(inside, offsets));
  }
#undef HALVES
  return offsets;
}

static uint64_t translate(struct windows windows, const struct stack_entry *entry) {
  return (uint64_t)_mm_cvtsi128_si64(translate_two(windows, entry, entry));
}

static inline uint32_t source_of(uint64_t branch) {
  return (uint32_t)branch;
}

static inline uint32_t target_of(uint64_t branch) {
  return (uint32_t)(branch >> 32);
}

static inline bool touches_code(uint64_t branch) {
  return (source_of(branch) | target_of(branch)) >= FIRST_CODE;
}

bool windows_hold(struct windows windows, const struct stack_entry *entry) {
  return touches_code(translate(windows, entry));
}

static inline size_t home_of(struct table table, uint64_t branch, uint32_t run_start) {
  return (branch + ((uint64_t)run_start << 16)) * 0x9e3779b97f4a7c15U >> table.shift;
}

static struct slot *find_slot(struct table table, uint64_t branch, uint32_t run_start) {
  for (size_t i = home_of(table, branch, run_start);; i = (i + 1) & table.mask) {
    struct slot *slot = &table.slots[i];
    if ((slot->branch == branch && slot->run_start == run_start) || !slot->count)
      return slot;
  }
}

// Small tables grow in long steps, since growing costs more than their room.
static void grow(struct table *table) {
  struct table old = *table;
  *table = table_of((old.mask + 1) * (old.mask < SMALL_TABLE_SLOTS ? 32 : 2));
  for (size_t i = 0; i <= old.mask; i++)
    if (old.slots[i].count)
      *find_slot(*table, old.slots[i].branch, old.slots[i].run_start) = old.slots[i];
  table_free(old.slots, (old.mask + 1) * sizeof *old.slots);
}

G_GNUC_NO_INLINE static void add_count(struct tally *tally, uint64_t branch, uint32_t run_start,
                                       uint32_t count) {
  struct slot *slot = find_slot(tally->table, branch, run_start);
  tally->size += !slot->count;
  *slot = (struct slot){branch, run_start, slot->count + count};
  if (slot->count > WRAP) {
    slot->count -= WRAP;
    pair_counts_add(&tally->wraps, branch, run_start, 1);
  }
}

static void make_room(struct tally *tally, size_t more) {
  while (2 * (tally->size + more) > tally->table.mask)
    grow(&tally->table);
}

static uint64_t address_in(const struct span *span, uint32_t offset) {
  return offset - span->offset < span->length ? span->low + (offset - span->offset) : OUTSIDE_BINARY;
}

static void show_trace(struct tally *tally, struct windows windows, const struct stack_entry *stack,
                       size_t length) {
  struct branch_record *trace = (void *)g_array_set_size(tally->trace, (guint)length)->data;
  for (size_t k = 0; k < tally->reading->subject_count; k++) {
    const struct subject *subject = &tally->reading->subjects[k];
    for (size_t i = 0; i < length; i++) {
      uint64_t branch = translate(windows, &stack[i]);
      trace[length - 1 - i] = (struct branch_record){address_in(&tally->spans[k], source_of(branch)),
                                                     address_in(&tally->spans[k], target_of(branch))};
    }
    if (subject->visit_trace)
      subject->visit_trace(subject->trace_context, tally->worker, trace, length, tally->reading->weight);
  }
}

// Returns all branches or-ed together. The slots of a whole group are asked for before the first is needed.
G_ALWAYS_INLINE static inline uint64_t count_stack(struct tally *tally, struct windows windows,
                                                   const struct stack_entry *stack, size_t length) {
  make_room(tally, length);
  const struct table table = tally->table;
  uint64_t seen = 0;
  for (size_t first = 0; first < length; first += GROUP) {
    // One more is translated, where the run before the oldest starts.
    uint64_t branches[GROUP + 2];
    struct slot *homes[GROUP];
    size_t size = MIN(length - first, GROUP), known = MIN(length - first, GROUP + 1);
    for (size_t i = 0; i < known; i += 2)
      _mm_storeu_si128((void *)&branches[i],
                       translate_two(windows, &stack[first + i], &stack[first + MIN(i + 1, known - 1)]));
    branches[known] = ELSEWHERE;
    for (size_t i = 0; i < size; i++) {
      seen |= branches[i];
      homes[i] = &table.slots[home_of(table, branches[i], target_of(branches[i + 1]))];
      __builtin_prefetch(homes[i], 1);
    }
    for (size_t i = 0; i < size; i++) {
      struct slot *slot = homes[i];
      if (G_LIKELY(slot->branch == branches[i] && slot->run_start == target_of(branches[i + 1]) &&
                   slot->count - 1 < WRAP - 1))
        slot->count++;
      else
        add_count(tally, branches[i], target_of(branches[i + 1]), 1);
    }
  }
  return seen;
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
  // With a copy of the one window of the usual case, the loop over them goes away and it stays in registers.
  struct window only = windows.count ? *windows.items : (struct window){0};
  uint64_t seen = windows.count <= 1
                      ? count_stack(tally, (struct windows){&only, 1}, stack + repeated, length - repeated)
                      : count_stack(tally, windows, stack + repeated, length - repeated);
  count_sample(tally,
               !length              ? SAMPLES_WITHOUT_BRANCHES
               : touches_code(seen) ? SAMPLES_USED
                                    : SAMPLES_OUTSIDE,
               length);
  if (tally->trace && length > 1 && touches_code(seen))
    show_trace(tally, windows, stack + repeated, length - repeated);
}

void tally_lone(struct tally *tally, struct windows windows, struct branch_record branch, bool taken) {
  uint64_t offsets = translate(windows, &(struct stack_entry){branch.from, taken ? branch.to : 0, 0});
  make_room(tally, 1);
  add_count(tally, offsets, taken ? LONE_TAKEN : LONE_NOT_TAKEN, 1);
  count_sample(tally, touches_code(offsets) ? SAMPLES_USED : SAMPLES_OUTSIDE, 1);
}

static void absorb(struct tally *sum, const struct tally *more) {
  for (const struct slot *slot = more->table.slots; slot <= more->table.slots + more->table.mask; slot++)
    if (slot->count) {
      make_room(sum, 1);
      add_count(sum, slot->branch, slot->run_start, slot->count);
    }
  pair_counts_for (wrap, &more->wraps)
    pair_counts_add(&sum->wraps, wrap->from, wrap->to, wrap->count);
  for (int i = 0; i < STATISTIC_COUNT; i++)
    sum->statistics[i] += more->statistics[i];
  sum->saw_runs |= more->saw_runs;
}

// A profile in which no sample has two branches says nothing of runs, so all its branches are lone ones.
static void hand_over_branch(const struct tally *tally, const struct slot *slot, uint64_t count) {
  struct reading *reading = tally->reading;
  uint32_t from = source_of(slot->branch), to = target_of(slot->branch);
  enum statistic fate = from == IN_KERNEL || to == IN_KERNEL ? RECORDS_IN_KERNEL
                        : slot->branch                       ? RECORDS_USED
                                                             : RECORDS_OUTSIDE;
  reading->statistics[fate] += count;
  for (size_t i = 0; fate == RECORDS_USED && i < reading->subject_count; i++) {
    struct branches *branches = &reading->subjects[i].branches;
    uint64_t source = address_in(&tally->spans[i], from), target = address_in(&tally->spans[i], to);
    if (source == OUTSIDE_BINARY && target == OUTSIDE_BINARY)
      continue;
    if (slot->run_start == LONE_NOT_TAKEN)
      pair_counts_add(&branches->not_taken, source, 0, count);
    else
      pair_counts_add(slot->run_start == LONE_TAKEN || !tally->saw_runs ? &branches->lone_taken
                                                                        : &branches->taken,
                      source, target, count);
  }
}

static void hand_over_run(const struct tally *tally, const struct slot *slot, uint64_t count) {
  for (size_t i = 0; i < tally->reading->subject_count; i++)
    reading_run(tally->reading, &tally->reading->subjects[i], address_in(&tally->spans[i], slot->run_start),
                address_in(&tally->spans[i], source_of(slot->branch)), count);
}

// Branches and runs go to different tables, and so can go at the same time.
static void hand_over(size_t part, void *context) {
  const struct tally *tally = context;
  for (const struct slot *slot = tally->table.slots; slot <= tally->table.slots + tally->table.mask; slot++)
    if (slot->count)
      (part ? hand_over_run : hand_over_branch)(
          tally, slot, slot->count + WRAP * pair_counts_get(&tally->wraps, slot->branch, slot->run_start));
}

void tallies_finish(struct tally *const *tallies, size_t count) {
  for (size_t i = 1; i < count; i++)
    absorb(tallies[0], tallies[i]);
  parallel_for(2, hand_over, tallies[0]);
  for (int i = 0; i < STATISTIC_COUNT; i++)
    tallies[0]->reading->statistics[i] += tallies[0]->statistics[i];
}
