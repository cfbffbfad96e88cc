// Turns a sampling profiler's events into branches. It follows where each process has the binary mapped,
// as the kernel does, and walks each stack of branch records.
#pragma once

#include "elf/binary.h"
#include "input/branches.h"

// For samples and mappings that name no process.
#define ANY_PROCESS (-2)

struct branch_record {
  uint64_t from, to;
};

struct mapping {
  uint64_t start, length, file_offset;
  const char *path;
  const char *build_id; // NULL if the profiler gave none
};

struct sampler *sampler_new(const struct binary *binary, struct branches *branches);
void sampler_map(struct sampler *sampler, int process, const struct mapping *mapping);
void sampler_fork(struct sampler *sampler, int child, int parent);
void sampler_exec(struct sampler *sampler, int process);

// The records are newest first.
void sampler_sample(struct sampler *sampler, int process, const struct branch_record *records, size_t count);

// Frees the sampler. Stops the program, with the cause, if no branch was in the binary.
void sampler_finish(struct sampler *sampler, const char *input_name);
