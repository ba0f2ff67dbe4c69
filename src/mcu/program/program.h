#pragma once

// The way in to the compiler, and what comes out of it.

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "mcu/mcu.h"
#include "mcu/plan/plan.h"

namespace strop::mcu {

/// Where a tensor lies.
struct ArenaTensor {
  std::string name;
  TensorType type;
  Location location;
};

/// The input of a final softmax, which is whole in the arena just before `step` runs.
struct Logits {
  ArenaTensor placement;
  int step = 0;
};

/// A function that a step calls, for one of its nodes or for several that follow each other.
struct StepKernel {
  std::string function;
  size_t nodes = 1;
};

/// The bands of a chain that firmware can run one by one.
struct BandRange {
  std::int64_t first = 0;
  std::int64_t count = 1;
};

/// The C for one model, and all that is known of it without building it.
///
/// With `Options::name` "kws", the files are kws.h and kws.c. `kws_reset(arena)` always exists, and
/// must come before the first run of a model that has state. `kws_run` does nothing but call
/// `static void kws_step_K(int8_t *arena)` for each step K in turn, and those are never inlined.
/// A step that checks indices returns an `int`, as `kws_run` does.
/// Steps share the functions and arrays that they have in common. With several memories, all these
/// functions take a struct in place of the arena: see handle.h.
struct Program {
  std::vector<OutputFile> files;  ///< The source, then the header.
  Schedule schedule;              ///< With each step's estimated cycles and flash.

  /// Per step: the functions and arrays that it is the first to use, its own function included.
  std::vector<std::vector<std::string>> step_symbols;

  std::vector<std::vector<StepKernel>> step_kernels;
  std::set<size_t> steps_that_check_indices;
  std::int64_t stack_bytes = 0;  ///< At most.
  std::vector<Memory> memories;  ///< The arena, then the schedule's other ones.

  /// For a stepwise program: the chains, by their steps, and the step of each call of
  /// `kws_run_step`.
  std::map<size_t, BandRange> bands_by_step;
  std::optional<std::vector<size_t>> step_by_call;

  /// The macro that places each array which is not among the other weights.
  std::map<std::string, std::string> section_macro_by_array;

  /// libm reduces a large angle with hundreds of bytes of stack, which most runs never touch.
  bool stack_depends_on_data = false;

  // For a header.
  std::string self_test_declaration;        ///< If there is a self-test.
  std::string header_digest;                ///< What the source expects of `NAME_HEADER_DIGEST`.
  std::string needs;                        ///< Lines of a comment that lists what the code needs.
  std::set<std::string_view> needed_words;  ///< The `if_code_has` of each requirement that holds.
  bool has_state = false;
  std::optional<Stream> stream;
  ClassNames classes;

  std::vector<ArenaTensor> inputs;  ///< A run overwrites those in an arena.
  std::vector<ArenaTensor> outputs;
  std::vector<Logits> logits;  ///< In the order of `final_logits`.

  TradeOff estimate;                 ///< Of this plan. Its RAM and flash are bounds.
  MemoryUse least;                   ///< The bounds from below.
  std::vector<TradeOff> trade_offs;  ///< The plans worth choosing from, this one among them.

  /// Where only a build can tell whether this plan fits the budget: a smaller one, if it does not.
  std::shared_ptr<const Program> fallback;
};

/// Plans and writes `graph`, which has been through the passes. The same arguments always give the
/// same bytes.
Program generate(const Graph& graph, const Options& options);

}  // namespace strop::mcu
