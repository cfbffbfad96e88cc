#include "elf/address_map.h"

#include "base/arrays.h"
#include "base/error.h"

#include <gelf.h>
#include <stdlib.h>

enum { SECTION_MAP_VERSION_0 = 0x6fff4c08, SECTION_MAP = 0x6fff4c0a, NEWEST_VERSION = 5 };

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
  GArray *functions, *ranges, *blocks;
};

static uint32_t read_field(struct cursor *cursor) {
  uint64_t value = cursor_uleb(cursor);
  cursor->failed |= value > UINT32_MAX;
  return (uint32_t)value;
}

static void decode_range(struct decoder *decoder) {
  struct cursor *cursor = &decoder->cursor;
  struct range range = {.function = decoder->functions->len, .first_block = decoder->blocks->len};
  range.start = range.end = cursor_unsigned(cursor, sizeof(uint64_t));
  uint32_t count = read_field(cursor);
  for (uint32_t i = 0; i < count && !(decoder->features & OMITS_BLOCKS) && !cursor->failed; i++) {
    struct block block = {.range = decoder->ranges->len};
    block.id = decoder->version >= 2 ? read_field(cursor) : i;
    block.address = (decoder->version >= 1 ? range.end : range.start) + read_field(cursor);
    uint32_t calls = decoder->features & HAS_CALLSITES ? read_field(cursor) : 0;
    for (uint64_t part = 0; part <= calls && !cursor->failed; part++)
      block.size += read_field(cursor);
    block.flags = read_field(cursor);
    if (decoder->features & HAS_HASHES)
      cursor_take(cursor, sizeof(uint64_t));
    cursor->failed |= block.address < range.end;
    range.end = block.address + block.size;
    g_array_append_val(decoder->blocks, block);
  }
  range.block_count = decoder->blocks->len - range.first_block;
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
  struct function function = {.first_range = decoder->ranges->len, .first_block = decoder->blocks->len};
  uint32_t ranges = decoder->features & HAS_SEVERAL_RANGES ? read_field(cursor) : 1;
  for (uint32_t i = 0; i < ranges && !cursor->failed; i++)
    decode_range(decoder);
  if (decoder->features & HAS_ENTRY_COUNT)
    function.entry_count = cursor_uleb(cursor);
  for (guint i = function.first_block; i < decoder->blocks->len; i++)
    decode_block_analysis(decoder, &array_items(decoder->blocks, struct block)[i]);

  function.range_count = decoder->ranges->len - function.first_range;
  function.block_count = decoder->blocks->len - function.first_block;
  // Some linkers leave the records of discarded functions at address 0.
  if (function.block_count && array_items(decoder->ranges, struct range)[function.first_range].start) {
    g_array_append_val(decoder->functions, function);
  } else {
    g_array_set_size(decoder->ranges, function.first_range);
    g_array_set_size(decoder->blocks, function.first_block);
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

static void decode_section(struct decoder *decoder, Elf_Scn *section, const GElf_Shdr *header) {
  if (header->sh_flags & SHF_COMPRESSED)
    fatal("the address map of %s is compressed. Link it without --compress-sections.", decoder->path);
  decoder->cursor = section_bytes(section);
  decoder->version = decoder->features = 0;
  while (cursor_left(&decoder->cursor)) {
    size_t record = decoder->cursor.position;
    if (header->sh_type == SECTION_MAP)
      decode_version(decoder);
    decode_function(decoder);
    if (decoder->cursor.failed)
      fatal("the address map of %s is damaged in the record at byte %zu. Build or copy the binary again.",
            decoder->path, record);
  }
}

static int compare_range_starts(const void *left, const void *right, void *ranges) {
  const struct range *a = (struct range *)ranges + *(const uint32_t *)left;
  const struct range *b = (struct range *)ranges + *(const uint32_t *)right;
  if (a->start != b->start)
    return COMPARE(a->start, b->start);
  return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a, b);
}

static void index_ranges(struct address_map *map) {
  map->ranges_by_address = g_new(uint32_t, map->range_count);
  for (uint32_t i = 0; i < map->range_count; i++)
    map->ranges_by_address[i] = i;
  qsort_r(map->ranges_by_address, map->range_count, sizeof(uint32_t), compare_range_starts, map->ranges);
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

struct address_map *address_map_read(const struct binary *binary) {
  struct decoder decoder = {.path = binary->path,
                            .functions = array_new(struct function),
                            .ranges = array_new(struct range),
                            .blocks = array_new(struct block)};
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = next_map_section(binary, section, &header));)
    decode_section(&decoder, section, &header);
  if (!decoder.ranges->len)
    fatal("%s has no basic block address map.\nCompile it with clang's -fbasic-block-address-map or, under "
          "LTO, link it with -Wl,--lto-basic-block-address-map. llvm-strip removes the map.",
          binary->path);

  struct address_map *map = g_new0(struct address_map, 1);
  map->function_count = decoder.functions->len;
  map->range_count = decoder.ranges->len;
  map->block_count = decoder.blocks->len;
  map->functions = (void *)g_array_free(decoder.functions, FALSE);
  map->ranges = (void *)g_array_free(decoder.ranges, FALSE);
  map->blocks = (void *)g_array_free(decoder.blocks, FALSE);
  map->symbols = binary_functions(binary);
  index_ranges(map);
  attach_names(map);
  return map;
}

void address_map_free(struct address_map *map) {
  g_array_unref(map->symbols);
  g_free(map->ranges_by_address);
  g_free(map->blocks);
  g_free(map->ranges);
  g_free(map->functions);
  g_free(map);
}

static uint32_t last_block_starting_by(const struct address_map *map, uint64_t address) {
  uint32_t index = 0;
  for (uint32_t count = map->range_count; count > 1; count -= count / 2)
    if (map->ranges[map->ranges_by_address[index + count / 2]].start <= address)
      index += count / 2;
  const struct range *range = &map->ranges[map->ranges_by_address[index]];
  uint32_t block = range->first_block;
  for (uint32_t count = range->block_count; count > 1; count -= count / 2)
    if (map->blocks[block + count / 2].address <= address)
      block += count / 2;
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
