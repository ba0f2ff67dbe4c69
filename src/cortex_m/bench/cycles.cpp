#include "cortex_m/bench/cycles.h"

#include <array>
#include <cmath>

#include "cortex_m/bench/thumb.h"
#include "support/arithmetic.h"
#include "support/error.h"

namespace strop::cortex_m {
namespace {

// Whether `second` can start a cycle before `first` ends.
using Overlap = bool (*)(InstructionKind first, InstructionKind second);

bool never_overlap(InstructionKind /*first*/, InstructionKind /*second*/) { return false; }

// A load's data phase is the next access's address phase.
bool accesses_are_pipelined(InstructionKind first, InstructionKind second) {
  return first == InstructionKind::Load &&
         (second == InstructionKind::Load || second == InstructionKind::Store);
}

// There are two arithmetic units and two load ports, and one of everything else.
bool issue_together(InstructionKind first, InstructionKind second) {
  return first != second || first == InstructionKind::Simple || first == InstructionKind::Load;
}

// A vector instruction holds its unit for two cycles, and leaves the others free in the second.
bool beats_overlap(InstructionKind first, InstructionKind second) {
  using enum InstructionKind;
  if (first == VectorMultiply || first == VectorSimple) return second != first;
  const bool second_uses_memory = second == VectorMemory || second == VectorGather ||
                                  second == Load || second == Store || second == Multiple;
  return first == VectorMemory && !second_uses_memory;
}

// In cycles. Where a time depends on the operands, this is the middle of its range.
struct CoreTiming {
  std::string_view core;
  int load = 1;
  int store = 1;
  int multiple_start = 1;  // Before the first word.
  int words_per_cycle = 1;
  int jump = 1;  // On top of the instruction's own.
  int divide = 7;
  int float_multiply_add = 3;
  int float_divide = 14;
  Overlap overlap = never_overlap;
  bool overlaps_only_in_pairs = false;
  double typical_cycles_per_instruction = 1;
};

// The M0+ and M4 rows follow those cores' technical reference manuals, and the M55 row its software
// optimization guide. Arm publishes no such table for the M7 and M33: their rows follow the
// descriptions of their pipelines.
constexpr std::array<CoreTiming, 5> kCoreTimings = {{
    {.core = "cortex-m0plus", .load = 2, .store = 2, .typical_cycles_per_instruction = 1.4},
    {.core = "cortex-m4",
     .load = 2,
     .jump = 2,
     .overlap = accesses_are_pipelined,
     .typical_cycles_per_instruction = 1.35},
    {.core = "cortex-m7",
     .multiple_start = 0,
     .words_per_cycle = 2,
     .jump = 0,
     .overlap = issue_together,
     .overlaps_only_in_pairs = true,
     .typical_cycles_per_instruction = 0.75},
    {.core = "cortex-m33",
     .load = 2,
     .overlap = accesses_are_pipelined,
     .typical_cycles_per_instruction = 1.3},
    {.core = "cortex-m55",
     .multiple_start = 0,
     .words_per_cycle = 2,
     .jump = 2,
     .float_multiply_add = 1,
     .overlap = beats_overlap,
     .typical_cycles_per_instruction = 1.3},
}};

const CoreTiming& timing_of(const Core& core) {
  for (const CoreTiming& timing : kCoreTimings) {
    if (timing.core == core.name) return timing;
  }
  fail_internally("a core has no timings");
}

std::int64_t cycles_alone(const Instruction& instruction, const CoreTiming& timing) {
  constexpr int kVectorCycles = 2;
  switch (instruction.kind) {
    using enum InstructionKind;
    case Load: return timing.load;
    case Store: return timing.store;
    case Multiple:
      return timing.multiple_start + ceil_div(instruction.accesses, timing.words_per_cycle);
    case Divide: return timing.divide;
    case FloatMultiplyAdd: return timing.float_multiply_add;
    case FloatDivide: return timing.float_divide;
    case LoopEnd: return 0;
    case VectorGather: return instruction.accesses;
    case VectorMemory:
    case VectorMultiply:
    case VectorSimple: return kVectorCycles;
    case Simple:
    case Multiply:
    case Branch:
    case Float: break;
  }
  return 1;
}

std::int64_t block_cycles(const ExecutedBlock& block, const CoreTiming& timing) {
  std::int64_t cycles = 0;
  InstructionKind previous = InstructionKind::Simple;
  bool previous_can_overlap = false;
  for (const std::uint32_t encoding : block.instructions) {
    const Instruction instruction = classify_instruction(encoding);
    const bool overlaps = previous_can_overlap && timing.overlap(previous, instruction.kind);
    cycles += cycles_alone(instruction, timing) - (overlaps ? 1 : 0);
    previous = instruction.kind;
    previous_can_overlap = !(overlaps && timing.overlaps_only_in_pairs);
  }
  const int jump = previous == InstructionKind::LoopEnd ? 0 : timing.jump;
  return block.runs * cycles + block.jumps * jump;
}

}  // namespace

std::int64_t estimate_cycles(const Profile& profile, const Core& core) {
  const CoreTiming& timing = timing_of(core);
  std::int64_t cycles = 0;
  for (const ExecutedBlock& block : profile) cycles += block_cycles(block, timing);
  return cycles;
}

std::int64_t estimate_cycles(std::int64_t instructions, const Core& core) {
  return std::llround(static_cast<double>(instructions) *
                      timing_of(core).typical_cycles_per_instruction);
}

}  // namespace strop::cortex_m
