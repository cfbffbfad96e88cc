#include "input/perf/spe.h"

enum {
  PADDING = 0x00,
  END = 0x01,
  TIMESTAMP = 0x71,
  BRANCH_OPERATION = 0x4a,
  ADDRESS = 0xb0,
  COUNTER = 0x98
};
enum { INSTRUCTION_ADDRESS, TARGET_ADDRESS };
enum { EVENT_RETIRED = 1 << 1, EVENT_NOT_TAKEN = 1 << 6 };

// The top byte holds the exception level. Above level 0 it is a kernel address, which starts with ones.
static uint64_t address_of(uint64_t payload) {
  const uint64_t top_byte = 0xffULL << 56;
  return payload >> 61 & 3 && payload >> 55 & 1 ? payload | top_byte : payload & ~top_byte;
}

// `extended` says that a prefix has moved an address or a counter past the indices that are known.
static bool apply(struct spe_record *record, uint8_t header, bool extended, uint64_t payload) {
  if ((header & 0xf8) == ADDRESS) {
    if (!extended && (header & 7) == INSTRUCTION_ADDRESS)
      record->address = address_of(payload);
    else if (!extended && (header & 7) == TARGET_ADDRESS)
      record->target = address_of(payload);
  } else if (header == TIMESTAMP) {
    record->timestamp = payload;
  } else if ((header & 0xfc) == 0x64) { // context
    record->thread = (int)payload;
    record->has_thread = true;
  } else if ((header & 0xfc) == 0x48) { // operation
    record->is_branch = header == BRANCH_OPERATION;
    record->is_conditional = payload & 1;
  } else if ((header & 0xcf) == 0x42) { // events
    record->retired = payload & EVENT_RETIRED;
    record->not_taken = payload & EVENT_NOT_TAKEN;
  } else {
    return (header & 0xf8) == COUNTER || (header & 0xcf) == 0x43; // or the data's source
  }
  return true;
}

enum spe_step spe_decode(struct cursor *packets, struct spe_record *record) {
  for (struct cursor next = *packets; cursor_left(&next); *packets = next) {
    uint8_t header = cursor_byte(&next), prefix = 0;
    if ((header & 0xfc) == 0x20) {
      prefix = header;
      header = cursor_byte(&next);
    }
    uint64_t payload = header > END ? cursor_unsigned(&next, 1U << (header >> 4 & 3)) : 0;
    if (next.failed)
      break;
    if (header > END && !apply(record, header, prefix & 3, payload))
      return SPE_DAMAGED;
    if (header == END || header == TIMESTAMP) {
      *packets = next;
      return SPE_RECORD_DONE;
    }
  }
  return SPE_NEEDS_MORE;
}
