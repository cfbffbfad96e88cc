#include "elf/address_map.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/sort.h"
#include "elf/section.h"

#include <gelf.h>
#include <stdlib.h>

enum { SECTION_MAP_VERSION_0 = 0x6fff4c08, SECTION_MAP = 0x6fff4c0a, NEWEST_VERSION = 5 };
enum { FIRST_VERSION_WITH_CALLS = 3, FIRST_VERSION_WITH_CALL_ENDS = 5, MAX_BLOCK_ID = (1 << 24) - 1 };

enum feature {
  HAS_ENTRY_COUNT = 1 << 0,
  HAS_FREQUENCIES = 1 << 1,
  HAS_SUCCESSORS = 1 << 2,
  HAS_SEVERAL_RANGES = 1 << 3,
  OMITS_BLOCKS = 1 << 4,
  HAS_CALLSITES = 1 << 5,
  HAS_HASHES = 1 << 6,
  HAS_POST_LINK_COUNTS = 1 << 7,
  KNOWN_FEATURES = (1 << 8) - 1,
};

struct decoder {
  const char *path;
  struct cursor cursor;
  unsigned version, features; // of the current record
  GArray *functions, *ranges;
  struct block *blocks; // has room for as many as the sections could hold
  size_t block_room;
  uint32_t block_count;
  GArray *hashes, *call_ends; // NULL unless asked for
};

static uint32_t read_field(struct cursor *cursor) {
  uint64_t value = cursor_uleb(cursor);
  cursor->failed |= value > UINT32_MAX;
  return (uint32_t)value;
}

static void decode_block(struct decoder *decoder, struct cursor *cursor, struct range *range) {
  struct block block = {.range = decoder->ranges->len};
  uint32_t id = decoder->version >= 2 ? read_field(cursor) : decoder->block_count - range->first_block;
  block.id = id & MAX_BLOCK_ID;
  block.address = (decoder->version >= 1 ? range->end : range->start) + read_field(cursor);
  uint32_t calls = decoder->features & HAS_CALLSITES ? read_field(cursor) : 0;
  for (uint32_t i = 0; i < calls && !cursor->failed; i++) {
    block.size += read_field(cursor);
    // Older maps have the start of each call. Its second byte serves as well.
    if (decoder->call_ends)
      array_add(decoder->call_ends, struct call_end, decoder->block_count,
                block.size + (decoder->version < FIRST_VERSION_WITH_CALL_ENDS));
  }
  block.size += read_field(cursor);
  block.flags = read_field(cursor) & (BLOCK_MAY_CALL - 1);
  if (calls || decoder->version < FIRST_VERSION_WITH_CALLS)
    block.flags |= BLOCK_MAY_CALL;
  if (decoder->features & HAS_HASHES) {
    uint64_t hash = cursor_unsigned(cursor, sizeof hash);
    if (decoder->hashes)
      g_array_append_val(g_array_set_size(decoder->hashes, decoder->block_count), hash);
  }
  cursor->failed |=
      block.address < range->end || block.address + block.size < block.address || id > MAX_BLOCK_ID;
  range->end = block.address + block.size;
  decoder->blocks[decoder->block_count++] = block;
}

static void decode_range(struct decoder *decoder) {
  struct cursor cursor = decoder->cursor; // a copy stays in registers
  struct range range = {.function = decoder->functions->len, .first_block = decoder->block_count};
  range.start = range.end = cursor_unsigned(&cursor, sizeof(uint64_t));
  uint32_t count = read_field(&cursor);
  for (uint32_t i = 0; i < count && !(decoder->features & OMITS_BLOCKS) && !cursor.failed; i++)
    decode_block(decoder, &cursor, &range);
  decoder->cursor = cursor;
  range.block_count = decoder->block_count - range.first_block;
  if (range.block_count)
    g_array_append_val(decoder->ranges, range);
}

static void decode_block_analysis(struct decoder *decoder, struct block *block) {
  struct cursor *cursor = &decoder->cursor;
  bool post_link = decoder->features & HAS_POST_LINK_COUNTS;
  if (decoder->features & HAS_FREQUENCIES) {
    block->frequency = (float)cursor_uleb(cursor);
    if (post_link)
      cursor_uleb(cursor);
  }
  if (decoder->features & HAS_SUCCESSORS)
    for (uint64_t fields = (uint64_t)read_field(cursor) * (post_link ? 3 : 2); fields && !cursor->failed;
         fields--)
      cursor_uleb(cursor);
}

static void decode_version(struct decoder *decoder) {
  decoder->version = cursor_byte(&decoder->cursor);
  if (decoder->version > NEWEST_VERSION)
    fatal("%s has an address map of version %u, and the newest known is %d. Build with clang 22 or older.",
          decoder->path, decoder->version, NEWEST_VERSION);
  decoder->features = (unsigned)cursor_unsigned(&decoder->cursor, decoder->version >= 5 ? 2 : 1);
  unsigned unknown = decoder->features & ~(unsigned)KNOWN_FEATURES;
  if (unknown)
    fatal("the address map of %s uses feature bit %d, which is not known. Build without that feature.",
          decoder->path, __builtin_ctz(unknown));
}

static void decode_function(struct decoder *decoder) {
  struct cursor *cursor = &decoder->cursor;
  struct function function = {.first_range = decoder->ranges->len, .first_block = decoder->block_count};
  guint calls_before = decoder->call_ends ? decoder->call_ends->len : 0;
  uint32_t ranges = decoder->features & HAS_SEVERAL_RANGES ? read_field(cursor) : 1;
  for (uint32_t i = 0; i < ranges && !cursor->failed; i++)
    decode_range(decoder);
  if (decoder->features & HAS_ENTRY_COUNT)
    function.entry_count = cursor_uleb(cursor);
  if (decoder->features & (HAS_FREQUENCIES | HAS_SUCCESSORS))
    for (uint32_t i = function.first_block; i < decoder->block_count; i++)
      decode_block_analysis(decoder, &decoder->blocks[i]);
  function.has_hashes = decoder->features & HAS_HASHES;

  function.range_count = decoder->ranges->len - function.first_range;
  function.block_count = decoder->block_count - function.first_block;
  // Some linkers leave the records of discarded functions at address 0.
  if (function.block_count && array_items(decoder->ranges, struct range)[function.first_range].start) {
    g_array_append_val(decoder->functions, function);
  } else {
    g_array_set_size(decoder->ranges, function.first_range);
    decoder->block_count = function.first_block;
    if (decoder->call_ends)
      g_array_set_size(decoder->call_ends, calls_before);
  }
}

static Elf_Scn *next_map_section(const struct binary *binary, Elf_Scn *section, GElf_Shdr *header) {
  while ((section = elf_nextscn(binary->elf, section)))
    if (gelf_getshdr(section, header) &&
        (header->sh_type == SECTION_MAP || header->sh_type == SECTION_MAP_VERSION_0))
      break;
  return section;
}

bool address_map_exists(const struct binary *binary) {
  GElf_Shdr header;
  return next_map_section(binary, NULL, &header) != NULL;
}

static void decode_section(struct decoder *decoder, GBytes *contents, bool has_versions) {
  size_t size = 0;
  const uint8_t *bytes = g_bytes_get_data(contents, &size);
  decoder->cursor = (struct cursor){.data = bytes, .size = size};
  decoder->version = decoder->features = 0;
  while (cursor_left(&decoder->cursor)) {
    size_t record = decoder->cursor.position;
    if (has_versions)
      decode_version(decoder);
    decode_function(decoder);
    if (decoder->cursor.failed)
      fatal("the address map of %s is damaged in the record at byte %zu. Build or copy the binary again.",
            decoder->path, record);
  }
}

static void decode_sections(struct decoder *decoder, const struct binary *binary) {
  enum { MIN_BLOCK_BYTES = 3 };
  g_autoptr(sections_t) sections = sections_new(binary);
  g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = next_map_section(binary, section, &header));) {
    g_ptr_array_add(contents, sections_contents(sections, section));
    decoder->block_room += g_bytes_get_size(contents->pdata[contents->len - 1]) / MIN_BLOCK_BYTES + 1;
  }
  if (decoder->block_room >= NO_BLOCK)
    fatal("the address map of %s is larger than the limit of 12 GiB.", decoder->path);
  decoder->blocks = table_new(decoder->block_room * sizeof(struct block));
  guint next = 0;
  for (Elf_Scn *section = NULL; (section = next_map_section(binary, section, &header));)
    decode_section(decoder, contents->pdata[next++], header.sh_type == SECTION_MAP);
}

static void index_ranges(struct address_map *map) {
  g_autofree struct sort_key *keys = g_new(struct sort_key, map->range_count);
  // An empty range goes ahead of another at its address, which is then the one that a search finds.
  uint32_t count = 0;
  for (int filled = 0; filled <= 1; filled++)
    for (uint32_t i = 0; i < map->range_count; i++)
      if ((map->ranges[i].end > map->ranges[i].start) == filled)
        keys[count++] = (struct sort_key){map->ranges[i].start, i};
  sort_keys(keys, count);
  map->ranges_by_address = g_new(uint32_t, count);
  map->range_starts = g_new(uint64_t, count);
  for (uint32_t i = 0; i < count; i++) {
    map->ranges_by_address[i] = keys[i].index;
    map->range_starts[i] = keys[i].key;
  }
}

static void attach_names(struct address_map *map) {
  const struct symbol *symbols = array_items(map->symbols, struct symbol);
  guint next = 0;
  for (uint32_t i = 0; i < map->range_count; i++) {
    const struct range *range = &map->ranges[map->ranges_by_address[i]];
    struct function *function = &map->functions[range->function];
    while (next < map->symbols->len && symbols[next].address < range->start)
      next++;
    if (map->ranges_by_address[i] != function->first_range)
      continue;
    for (guint k = next; k < map->symbols->len && symbols[k].address == range->start; k++) {
      function->names = &symbols[next];
      function->name_count++;
    }
  }
}

static struct address_map *read_map(const struct binary *binary, bool details) {
  struct decoder decoder = {.path = binary->path,
                            .functions = array_new(struct function),
                            .ranges = array_new(struct range),
                            .hashes = details ? array_new(uint64_t) : NULL,
                            .call_ends = details ? array_new(struct call_end) : NULL};
  decode_sections(&decoder, binary);
  if (!decoder.ranges->len)
    fatal("%s has no basic block address map.\nCompile it with clang's -fbasic-block-address-map or, under "
          "LTO, link it with -Wl,--lto-basic-block-address-map. llvm-strip removes the map.",
          binary->path);

  struct address_map *map = g_new0(struct address_map, 1);
  map->function_count = decoder.functions->len;
  map->range_count = decoder.ranges->len;
  map->block_count = decoder.block_count;
  map->hashes = decoder.hashes;
  map->call_ends = decoder.call_ends;
  map->functions = (void *)g_array_free(decoder.functions, FALSE);
  map->ranges = (void *)g_array_free(decoder.ranges, FALSE);
  map->blocks = decoder.blocks;
  map->block_room = decoder.block_room;
  map->symbols = symbols_of_functions(binary);
  index_ranges(map);
  attach_names(map);
  return map;
}

struct address_map *address_map_read(const struct binary *binary) {
  return read_map(binary, false);
}

struct address_map *address_map_read_details(const struct binary *binary) {
  return read_map(binary, true);
}

void address_map_free(struct address_map *map) {
  g_clear_pointer(&map->hashes, g_array_unref);
  g_clear_pointer(&map->call_ends, g_array_unref);
  g_free(map->range_starts);
  g_array_unref(map->symbols);
  g_free(map->ranges_by_address);
  table_free(map->blocks, map->block_room * sizeof *map->blocks);
  g_free(map->ranges);
  g_free(map->functions);
  g_free(map);
}

static uint32_t last_block_starting_by(const struct address_map *map, uint64_t address) {
  uint32_t index = 0;
  for (uint32_t count = map->range_count; count > 1; count -= count / 2)
    index += map->range_starts[index + count / 2] <= address ? count / 2 : 0;
  const struct range *range = &map->ranges[map->ranges_by_address[index]];
  uint32_t block = range->first_block;
  for (uint32_t count = range->block_count; count > 1; count -= count / 2)
    block += map->blocks[block + count / 2].address <= address ? count / 2 : 0;
  return map->blocks[block].address <= address ? block : NO_BLOCK;
}

uint32_t address_map_block_at(const struct address_map *map, uint64_t address) {
  uint32_t block = last_block_starting_by(map, address);
  return block != NO_BLOCK && address - map->blocks[block].address < map->blocks[block].size ? block
                                                                                             : NO_BLOCK;
}

uint32_t address_map_branch_target(const struct address_map *map, uint64_t address) {
  uint32_t block = last_block_starting_by(map, address);
  if (block == NO_BLOCK || address - map->blocks[block].address > map->blocks[block].size)
    return NO_BLOCK;
  uint32_t first = map->ranges[map->blocks[block].range].first_block;
  while (block > first && map->blocks[block - 1].address == address &&
         !block_is_unreachable(&map->blocks[block - 1]))
    block--;
  return block;
}

uint32_t address_map_calls_before(const struct address_map *map, uint32_t block, uint64_t address) {
  const struct call_end *calls = array_items(map->call_ends, struct call_end);
  guint first = 0, end = map->call_ends->len;
  while (first < end) {
    guint middle = first + (end - first) / 2;
    if (calls[middle].block < block)
      first = middle + 1;
    else
      end = middle;
  }
  while (end < map->call_ends->len && calls[end].block == block &&
         map->blocks[block].address + calls[end].offset <= address)
    end++;
  return end - first;
}
