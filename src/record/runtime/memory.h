// The memory that the injected runtime shares with the recorder:
//
//   runtime | private page | lane 0 | lane 1 | ... | bursts
//
// The lanes and bursts are one shared mapping of the counter file, so that nothing is lost however a process
// ends. Each lane has every counter, and a running thread has a lane to itself, so that no increment needs a
// lock.
#pragma once

#define PAGE_BYTES 4096
#define RUNTIME_BYTES 8192
#define PRIVATE_PAGE_OFFSET RUNTIME_BYTES
#define LANES_OFFSET (PRIVATE_PAGE_OFFSET + PAGE_BYTES)

// The first 8-byte words of a lane.
#define LANE_OWNER_WORD 0
#define LANE_COUNTDOWN_WORD 1 // steps until the next burst; below zero within one
#define LANE_BURST_WORD 2     // the offset of that burst
// These are kept in lane 0 alone.
#define LANE_TICKET_WORD 8
#define LANE_MAPPED_WORD 9 // is not zero in the file
#define LANE_BURSTS_SEEN_WORD 10
#define LANE_HEADER_WORDS 16

// A lane has a hash table of indirect calls for each binary. A slot is a key, with the target in the high
// half and the source in the low, and a count. A call that finds no slot in so many is left out.
#define CALL_SLOT_WORDS 2
#define CALL_SLOT_BYTES 16
#define CALL_PROBES 32

// A burst is the 32-bit numbers of the steps that one thread passed, and a zero.
#define BURST_COUNT 8192
#define BURST_STEPS 128
#define BURST_BYTES 512

// Where the parameters are in the runtime. Those that are places count from its start.
#define PARAMETER_RESUME 0
#define PARAMETER_LANE_BYTES 8
#define PARAMETER_LANE_COUNT 16
#define PARAMETER_START_COUNTER 24
#define PARAMETER_FILE_BYTES 32
#define PARAMETER_ADDRESS 40 // of the runtime, in the ELF file
#define PARAMETER_CALLS 48
#define PARAMETER_CALL_MASK 56
#define PARAMETER_BURSTS 64
#define PARAMETER_PATH PAGE_BYTES

// And its entry points.
#define RUNTIME_LANE_CHECK 128
#define RUNTIME_START 512
#define RUNTIME_COUNT_CALL 1024
#define RUNTIME_COUNT_DOWN_AND_STEP 1280
#define RUNTIME_STEP 1344
