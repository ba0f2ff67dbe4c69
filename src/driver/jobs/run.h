#pragma once

// `strop run`: a model's outputs on a target, and how they compare with expected ones.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/build.h"
#include "results/difference.h"

namespace strop::driver {

struct RunOptions {
  /// A recording or a folder that made several calls needs no `frames`.
  bool stacks_calls() const;

  NamedArrays inputs;   ///< Seeded if there are none. A whole signal for a streamed model.
  bool frames = false;  ///< Inputs and outputs are consecutive calls, stacked on a new first axis.
  bool traced = false;
  std::vector<size_t> restarts;  ///< The later calls that start from the initial state, in order.
  bool wants_notes = true;       ///< Finding them takes a pass over the weights.
};

struct RunResult {
  Tensors outputs;  ///< In the source model's order, layout and types.
  Trace trace;
  std::vector<std::string> notes;  ///< On steps that may not give the reference's result.
};

/// The outputs of consecutive calls. Those at `restarts` start from the initial state again.
std::vector<Tensors> run_restarting(Executable& executable, std::span<const Tensors> calls,
                                    std::span<const size_t> restarts);

RunResult run(const Build& build, const RunOptions& options);

/// Makes `outputs` what the model's own runtime gives. Those in float16 get its precision. A single
/// call's lose their spare rows, and the outputs that were added to count the real ones.
void restore_source_form(const Model& model, Tensors& outputs, bool stacks_calls);

/// How each output differs from its expected array. A float array is compared with what a quantized
/// output stands for. Fails if the arrays are too few, too many or of another shape.
std::vector<Difference> check_outputs(const Model& model, const Tensors& outputs,
                                      const NamedArrays& expected,
                                      std::optional<Tolerance> tolerance);

}  // namespace strop::driver
