#include "record/bursts.h"

#include "base/arrays.h"
#include "input/input.h"
#include "record/runtime/memory.h"

uint32_t steps_add(GArray *steps, const struct code *code, uint32_t instruction) {
  const struct piece *piece = &code->pieces[code->piece_of[instruction]];
  const struct instruction *first = &code->instructions[instruction], *exit = first;
  while (exit < piece_end(code, piece) && !(exit->traits & TRAIT_CALLS))
    exit++;
  // A system call is no branch.
  bool is_plain = exit->control == CONTROL_OPAQUE_CALL && !(exit->traits & TRAIT_CALLS);
  bool jumps_within = exit == piece_end(code, piece) && piece->taken != NONE;
  array_add(steps, struct step_point, .map = code->map, .address = (uint32_t)first->address,
            .return_address = instruction && first[-1].traits & TRAIT_CALLS
                                  ? (uint32_t)(first[-1].address + first[-1].length)
                                  : 0,
            .exit = (uint32_t)exit->address,
            .target = (uint32_t)(jumps_within ? piece_address(code, piece->taken) : exit->target),
            .next = piece->next == NONE ? 0 : (uint32_t)piece_address(code, piece->next),
            .control = is_plain ? CONTROL_PLAIN : exit->control, .is_entry = !instruction,
            .is_landing_pad = instruction == piece->first && piece->is_landing_pad);
  return steps->len;
}

// Where the branch at the exit of `from` went, if it went straight to `to`; otherwise 0.
static uint32_t direct_target(const struct step_point *from, const struct step_point *to) {
  switch (from->control) {
  case CONTROL_STOP:
    return to->return_address;
  case CONTROL_OPAQUE_CALL:
    return to->is_entry ? to->address : 0;
  case CONTROL_INDIRECT_JUMP:
    return to->is_entry || block_function(to->map, address_map_block_at(to->map, to->address)) ==
                               block_function(to->map, address_map_block_at(to->map, from->exit))
               ? to->address
               : 0;
  default:
    return from->control != CONTROL_PLAIN && from->target == to->address ? to->address : 0;
  }
}

// Returns false if the one cannot follow the other, as when a signal came between.
static bool add_branches(const struct step_point *from, const struct step_point *to, bool adjacent,
                         GArray *trace) {
  bool may_fall = from->control == CONTROL_PLAIN || from->control == CONTROL_BRANCH;
  if (adjacent && may_fall && from->next == to->address)
    return true;
  uint32_t target = adjacent ? direct_target(from, to) : 0;
  if (target) {
    array_add(trace, struct branch_record, from->exit, target);
    return true;
  }
  bool is_direct =
      from->control == CONTROL_CALL || from->control == CONTROL_BRANCH || from->control == CONTROL_JUMP;
  bool may_leave = from->control != CONTROL_PLAIN &&
                   (!is_direct || address_map_block_at(from->map, from->target) == NO_BLOCK);
  target = to->is_entry || to->is_landing_pad ? to->address : to->return_address;
  if (!may_leave || !target)
    return false;
  array_add(trace, struct branch_record, from->exit, OUTSIDE_BINARY);
  array_add(trace, struct branch_record, OUTSIDE_BINARY, target);
  return true;
}

static void end_trace(GArray *trace, GPtrArray *traces) {
  if (trace->len > 1)
    g_ptr_array_add(traces, g_array_copy(trace));
  g_array_set_size(trace, 0);
}

void burst_to_traces(const GArray *steps, const struct address_map *map, const uint32_t *burst,
                     GPtrArray *traces) {
  g_autoptr(GArray) trace = array_new(struct branch_record);
  const struct step_point *previous = NULL;
  bool adjacent = false;
  for (size_t i = 0; i < BURST_STEPS && burst[i] && burst[i] <= steps->len; i++) {
    const struct step_point *step = &array_items(steps, struct step_point)[burst[i] - 1];
    if (step->map == map && previous && !add_branches(previous, step, adjacent, trace))
      end_trace(trace, traces);
    adjacent = step->map == map;
    previous = adjacent ? step : previous;
  }
  end_trace(trace, traces);
}
