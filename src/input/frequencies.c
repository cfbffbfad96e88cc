// The FREQUENCIES_PROTO input of Google's converter: a protocol buffer whose field 1 repeats taken branches
// {source, target, count}, and field 2 branches that were not taken {address, count}. It is one message of
// any length, which a protobuf library would hold in memory whole.
#include "input/reader.h"

enum { TAKEN = 1, NOT_TAKEN = 2, MAX_FIELD_BYTES = 4096 };
enum wire_type { VARINT = 0, FIXED_64 = 1, DELIMITED = 2, FIXED_32 = 5 };

struct field {
  uint64_t number, value;
  struct cursor message; // `data` is NULL unless the field is one
};

static struct field take_field(struct cursor *cursor) {
  uint64_t tag = cursor_uleb(cursor);
  struct field field = {.number = tag >> 3};
  if (tag % 8 == VARINT)
    field.value = cursor_uleb(cursor);
  else if (tag % 8 == DELIMITED)
    field.message = cursor_part(cursor, cursor_uleb(cursor));
  else if (tag % 8 == FIXED_64 || tag % 8 == FIXED_32)
    cursor_take(cursor, tag % 8 == FIXED_64 ? 8 : 4);
  else
    cursor->failed = true;
  cursor->failed |= !field.number;
  return field;
}

// Its first byte may be a line feed, but no text has one of these control characters next.
static bool recognises(const struct stream *stream) {
  struct cursor cursor = stream_unread(stream);
  uint8_t tag = cursor_byte(&cursor), length = cursor_byte(&cursor), inner = cursor_byte(&cursor);
  return (tag == (TAKEN << 3 | DELIMITED) || tag == (NOT_TAKEN << 3 | DELIMITED)) && length < 0x80 &&
         (inner == 1 << 3 || inner == 2 << 3 || inner == 3 << 3);
}

static bool read_branch(struct reading *reading, struct subject *subject, struct field *branch) {
  uint64_t values[4] = {0};
  while (cursor_left(&branch->message) && !branch->message.failed) {
    struct field field = take_field(&branch->message);
    if (field.number < G_N_ELEMENTS(values))
      values[field.number] = field.value;
  }
  uint64_t from = subject_address(subject, values[1]), count = values[branch->number == TAKEN ? 3 : 2];
  if (branch->number == TAKEN)
    reading_count(reading, &subject->branches.lone_taken, from, subject_address(subject, values[2]), count);
  else
    reading_count(reading, &subject->branches.not_taken, from, 0, count);
  return branch->message.data && !branch->message.failed && count <= INT64_MAX;
}

static void read_frequencies(struct reading *reading) {
  struct subject *subject = reading_sole_subject(reading);
  struct stream *stream = &reading->stream;
  while (stream_need(stream, MAX_FIELD_BYTES) || stream_unread(stream).size) {
    struct cursor cursor = stream_unread(stream);
    struct field field = take_field(&cursor);
    bool known = field.number == TAKEN || field.number == NOT_TAKEN;
    if (cursor.failed || (known && !read_branch(reading, subject, &field)))
      stream_fail_at_byte(stream, "the protocol buffer is damaged or cut short. Make it again.");
    reading->statistics[UNKNOWN_RECORDS] += !known;
    stream->start += cursor.position;
  }
}

const struct reader frequencies_reader = {"frequencies protobuf", recognises, read_frequencies};
