// The memory that the injected runtime shares with the recorder:
//
//   runtime | private page | lane 0 | lane 1 | ...
//
// The lanes are one shared mapping of the counter file, so that nothing is lost however a process ends. Each
// lane has every counter, and a running thread has a lane to itself, so that no increment needs a lock.
#pragma once

#define PAGE_BYTES 4096
#define RUNTIME_BYTES 8192
#define PRIVATE_PAGE_OFFSET RUNTIME_BYTES
#define LANES_OFFSET (PRIVATE_PAGE_OFFSET + PAGE_BYTES)

// The first 8-byte words of a lane. The tickets are kept in lane 0 alone.
#define LANE_OWNER_WORD 0
#define LANE_TICKET_WORD 1
#define LANE_HEADER_WORDS 8

// Where the parameters are in the runtime.
#define PARAMETER_RESUME 0
#define PARAMETER_LANE_BYTES 8
#define PARAMETER_LANE_COUNT 16
#define PARAMETER_START_COUNTER 24
#define RUNTIME_LANE_CHECK 64
#define RUNTIME_START 512
#define PARAMETER_PATH PAGE_BYTES
