// The container of perf.data: its header, in file and in pipe mode, and the run of records. Some records are
// followed by a payload: a hardware trace, or a part of one zstd stream that holds more records.
#include "base/arrays.h"
#include "base/error.h"
#include "base/progress.h"
#include "input/perf/records.h"

#include <inttypes.h>
#include <unistd.h>
#include <zstd.h>

#define DAMAGED "the recording is damaged here. Copy it again, or record again."

enum {
  PIPE_HEADER_SIZE = 16,
  BUILD_ID_FEATURE = 2,
  FOLDER_FEATURE = 24,
  MAX_TABLE_BYTES = 64 << 20,
  MAX_RECORD_BYTES = 1 << 16
};

struct extent {
  uint64_t offset, size;
};

struct file_header {
  uint64_t magic, size, attribute_size;
  struct extent attributes, data, unused;
  uint64_t features;
};

struct data {
  struct records records;
  struct stream *stream, unpacked;
  struct file_header header;
  uint64_t end; // of the records; UINT64_MAX if the header does not say
  enum { SKIPPED, SPE, PACKED } payload;
  uint64_t payload_left, padding;
  struct spe_record spe;
  ZSTD_DStream *unpacker;
  bool unpacker_has_more;
};

static void data_clear(struct data *data) {
  records_clear(&data->records);
  ZSTD_freeDStream(data->unpacker);
}
typedef struct data data_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(data_t, data_clear)

static bool recognises(const struct stream *stream) {
  if (stream_starts_with(stream, "2ELIFREP") || stream_starts_with(stream, "PERFFILE"))
    fatal("%s is from a big-endian machine or a very old perf. Pipe in the text of `perf script`.",
          stream->name);
  return stream_starts_with(stream, "PERFILE2");
}

static bool skip_to(struct stream *stream, uint64_t position) {
  while (stream->received < position) {
    stream->start = stream->end;
    if (!stream_fill(stream))
      return false;
  }
  if (position < stream_position(stream))
    return false;
  stream->start += position - stream_position(stream);
  return true;
}

// Reads from a file at any place, and from a pipe only forward. Gives what there is of the extent.
static GBytes *read_extent(struct stream *stream, struct extent extent, bool can_seek) {
  GByteArray *bytes = g_byte_array_new();
  guint size = (guint)MIN(extent.size, MAX_TABLE_BYTES);
  if (can_seek) {
    ssize_t got =
        pread(stream->descriptor, g_byte_array_set_size(bytes, size)->data, size, (off_t)extent.offset);
    g_byte_array_set_size(bytes, (guint)MAX(got, 0));
  }
  while (!can_seek && bytes->len < size && skip_to(stream, extent.offset + bytes->len) &&
         stream_need(stream, 1))
    g_byte_array_append(bytes, stream_unread(stream).data,
                        (guint)MIN(stream_unread(stream).size, size - bytes->len));
  return g_byte_array_free_to_bytes(bytes);
}

static struct cursor cursor_of(GBytes *bytes) {
  size_t size = 0;
  const uint8_t *start = g_bytes_get_data(bytes, &size);
  return (struct cursor){.data = start ? start : (const uint8_t *)"", .size = size};
}

static struct extent take_extent(struct cursor *cursor) {
  uint64_t offset = cursor_unsigned(cursor, sizeof offset);
  return (struct extent){offset, cursor_unsigned(cursor, sizeof offset)};
}

// Returns false if the record is not all there. One that is too short to be any has type 0.
static inline bool take_record(struct cursor *cursor, struct perf_event_header *header, struct cursor *body) {
  if (cursor_left(cursor) < sizeof *header)
    return false;
  memcpy(header, cursor_take(cursor, sizeof *header), sizeof *header);
  if (header->size < sizeof *header)
    *header = (struct perf_event_header){.size = sizeof *header};
  *body = cursor_part(cursor, header->size - sizeof *header);
  return !body->failed;
}

// The table follows the records, in an index with an entry for each feature that the header names.
static void read_build_ids(struct data *data, bool can_seek) {
  if (!(data->header.features >> BUILD_ID_FEATURE & 1) || data->end == UINT64_MAX)
    return;
  uint64_t entry =
      data->end + sizeof(struct extent) * (uint64_t)__builtin_popcountll(data->header.features & 3);
  g_autoptr(GBytes) index =
      read_extent(data->stream, (struct extent){entry, sizeof(struct extent)}, can_seek);
  struct cursor cursor = cursor_of(index), body;
  g_autoptr(GBytes) table = read_extent(data->stream, take_extent(&cursor), can_seek);
  cursor = cursor_of(table);
  for (struct perf_event_header header; take_record(&cursor, &header, &body) && body.size;) {
    header.type = RECORD_BUILD_ID;
    records_add(&data->records, NULL, &header, body);
  }
}

// The events' IDs lie ahead of their attributes, so a pipe's are taken from a copy of all before the records.
static void read_attributes(struct data *data, bool can_seek) {
  const struct file_header *header = &data->header;
  g_autoptr(GBytes) front =
      can_seek ? NULL : read_extent(data->stream, (struct extent){0, header->data.offset}, false);
  g_autoptr(GBytes) table = can_seek ? read_extent(data->stream, header->attributes, true) : NULL;
  struct cursor cursor = cursor_of(can_seek ? table : front);
  cursor_take(&cursor, can_seek ? 0 : header->attributes.offset);
  cursor = cursor_part(&cursor, header->attributes.size);
  for (guint index = 0; index == 0 || cursor_left(&cursor); index++) {
    struct cursor entry = cursor_part(&cursor, header->attribute_size);
    if (!events_add(&data->records.events, &entry))
      fatal("%s, byte %" PRIu64 ": " DAMAGED, data->stream->name,
            header->attributes.offset + index * header->attribute_size);
    entry.position = entry.size - sizeof(struct extent);
    struct extent place = take_extent(&entry);
    g_autoptr(GBytes) own = can_seek ? read_extent(data->stream, place, true) : NULL;
    struct cursor ids = cursor_of(can_seek ? own : front);
    cursor_take(&ids, can_seek ? 0 : place.offset);
    events_add_ids(&data->records.events, index, cursor_part(&ids, place.size));
  }
}

static void read_header(struct data *data, bool can_seek) {
  struct stream *stream = data->stream;
  struct file_header *header = &data->header;
  memcpy(header, stream_unread(stream).data, MIN(stream_unread(stream).size, sizeof *header));
  if (header->size == PIPE_HEADER_SIZE)
    *header = (struct file_header){.data.offset = PIPE_HEADER_SIZE};
  else if (header->features >> FOLDER_FEATURE & 1)
    fatal("%s is part of a recording made with --threads. Pipe in the text of `perf script`.", stream->name);
  else
    read_attributes(data, can_seek);
  // A perf that was killed leaves a size of 0.
  data->end = header->data.size ? saturating_add(header->data.offset, header->data.size) : UINT64_MAX;
  if (!skip_to(stream, header->data.offset))
    stream_fail_at_byte(stream, "the recording ends before its first record. Record again.");
  if (can_seek)
    read_build_ids(data, true);
}

static inline struct cursor unread_records(const struct data *data) {
  struct cursor unread = stream_unread(data->stream);
  uint64_t position = stream_position(data->stream);
  unread.size = position < data->end ? MIN(unread.size, data->end - position) : 0;
  return unread;
}

// Returns how many bytes of the record are not payload.
static size_t start_payload(struct data *data, const struct perf_event_header *header, struct cursor *body) {
  data->payload = SKIPPED;
  if (header->type == RECORD_TRACING_DATA) {
    data->payload_left = cursor_unsigned(body, sizeof(uint32_t));
  } else if (header->type == RECORD_TRACE) {
    data->payload = data->records.has_spe ? SPE : SKIPPED;
    data->payload_left = cursor_unsigned(body, sizeof(uint64_t));
    cursor_take(body, 2 * sizeof(uint64_t) + sizeof(uint32_t));
    data->records.trace_thread = (int)cursor_unsigned(body, sizeof(uint32_t));
    data->spe = (struct spe_record){0};
  } else {
    data->payload = PACKED;
    data->payload_left =
        header->type == RECORD_COMPRESSED_2 ? cursor_unsigned(body, sizeof(uint64_t)) : body->size;
    body->failed |= data->payload_left > cursor_left(body);
    data->padding = cursor_left(body) - data->payload_left;
    data->unpacker_has_more = true;
    return sizeof *header + body->position;
  }
  return header->size;
}

static bool has_payload(uint32_t type) {
  return type == RECORD_TRACE || type == RECORD_TRACING_DATA || type == RECORD_COMPRESSED ||
         type == RECORD_COMPRESSED_2;
}

// These two return whether they got anywhere with what is in the buffer.
static bool read_record(struct data *data, struct worker *worker) {
  struct cursor unread = unread_records(data), body;
  struct perf_event_header header;
  if (!take_record(&unread, &header, &body))
    return false;
  size_t size = has_payload(header.type) ? start_payload(data, &header, &body) : header.size;
  if (body.failed || (!has_payload(header.type) && !records_add(&data->records, worker, &header, body)))
    stream_fail_at_byte(data->stream, DAMAGED);
  data->stream->start += size;
  return true;
}

static bool read_payload(struct data *data, struct worker *worker) {
  struct cursor payload = unread_records(data);
  bool is_whole = payload.size >= data->payload_left;
  payload.size = MIN(payload.size, data->payload_left);
  enum spe_step step = SPE_NEEDS_MORE;
  for (; data->payload == SPE && (step = spe_decode(&payload, &data->spe)) == SPE_RECORD_DONE;
       data->spe = (struct spe_record){0})
    records_add_spe(&data->records, worker, &data->spe);
  size_t size =
      step != SPE_DAMAGED && (data->payload == SKIPPED || is_whole) ? payload.size : payload.position;
  data->stream->start += size;
  data->payload_left -= size;
  if (step == SPE_DAMAGED)
    stream_fail_at_byte(data->stream, "this is no packet of Arm SPE, so " DAMAGED);
  return size;
}

static void unpack_piece(struct data *data, struct worker *worker) {
  struct stream *unpacked = &data->unpacked;
  stream_move_to(unpacked, worker->buffers[1]);
  ZSTD_inBuffer input = {stream_unread(data->stream).data, data->payload_left, 0};
  ZSTD_outBuffer output = {0};
  output.dst = stream_space(unpacked, &output.size);
  if (!data->unpacker)
    data->unpacker = ZSTD_createDStream();
  if (ZSTD_isError(ZSTD_decompressStream(data->unpacker, &output, &input)))
    stream_fail_at_byte(data->stream, "the compressed data cannot be unpacked, so " DAMAGED);
  stream_received(unpacked, output.pos);
  data->unpacker_has_more = output.pos == output.size;

  struct perf_event_header header;
  for (struct cursor unread = stream_unread(unpacked), body; take_record(&unread, &header, &body);
       unpacked->start += header.size)
    if (has_payload(header.type) || !records_add(&data->records, worker, &header, body))
      stream_fail_at_byte(data->stream, "a compressed record makes no sense, so " DAMAGED);
  data->payload_left -= input.pos;
  data->stream->start += input.pos;
  if (!data->payload_left && !data->unpacker_has_more)
    data->stream->start += data->padding;
}

static bool is_unpacking(const struct data *data) {
  return data->payload == PACKED && (data->payload_left || data->unpacker_has_more);
}

static bool take_turn(void *context, struct worker *worker) {
  struct data *data = context;
  struct stream *stream = data->stream;
  if (is_unpacking(data)) {
    unpack_piece(data, worker);
    return true;
  }
  stream_move_to(stream, worker->buffers[0]);
  if (stream_unread(stream).size < MAX_RECORD_BYTES)
    stream_fill(stream);
  while (!is_unpacking(data) && (data->payload_left ? read_payload : read_record)(data, worker))
    ;
  if (is_unpacking(data) || (!stream->ended && stream->received < data->end))
    return true;
  records_finish(&data->records, worker);
  return false;
}

static void count_sample(G_GNUC_UNUSED const void *context, struct worker *worker,
                         const struct sample *sample, struct windows windows) {
  tally_stack(worker->tally, windows, sample->data, sample->detail);
}

static void state_loss(struct data *data, struct reading *reading) {
  uint64_t position = stream_position(data->stream);
  bool is_pipe_mode = !data->header.size, knows_end = data->end != UINT64_MAX;
  if (knows_end && position < data->end && data->stream->received >= data->end)
    stream_fail_at_byte(data->stream, DAMAGED);
  uint64_t lost =
      knows_end ? data->end - position : MAX(stream_unread(data->stream).size, data->payload_left);
  reading->statistics[BYTES_CUT_OFF] = lost += data->unpacked.end - data->unpacked.start;
  if (lost || (!knows_end && !is_pipe_mode))
    progress_note("%s is cut short at byte %" PRIu64
                  ", as when perf is killed. Its complete records are used; %s%" PRIu64 " bytes are lost",
                  data->stream->name, position, knows_end ? "" : "at least ", lost);
}

static void read_data(struct reading *reading) {
  static const struct sample_format format = {take_turn, count_sample};
  g_auto(data_t) data = {.stream = &reading->stream};
  records_init(&data.records, reading);
  bool can_seek = lseek(data.stream->descriptor, 0, SEEK_CUR) == (off_t)data.stream->received;
  read_header(&data, can_seek);
  sampler_run(&data.records.sampler, &format, &data);
  state_loss(&data, reading);
  if (!can_seek) {
    read_build_ids(&data, false);
    skip_to(data.stream, UINT64_MAX); // or the writer would die of a broken pipe
  }
  sampler_explain(&data.records.sampler,
                  data.records.has_spe ? "`perf record -e arm_spe_0/branch_filter=1/u`" : "`perf record -b`");
}

const struct reader perf_data_reader = {"perf.data", recognises, read_data};
