#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "target/measurement.h"

namespace strop {

/// Which values a run returns.
enum class Capture {
  Outputs,
  OutputsAndLogits,  ///< The outputs, then the values of `final_logits(graph)`.
};

/// A graph built for a target.
class Executable {
 public:
  virtual ~Executable() = default;

  /// Needs no outside program.
  virtual Schedule schedule() const = 0;

  /// Runs consecutive calls, starting from the initial state, and returns each one's results.
  virtual std::vector<Tensors> run(std::span<const Tensors> calls, Capture capture) = 0;

  virtual Measurement measure(const Tensors& inputs) = 0;

  /// A target that by design does not compute as the reference does (other integer rounding,
  /// narrower floats) checks each such operator against its declared bound here, on `inputs`.
  /// Nothing is returned where the usual end-to-end tolerance applies.
  virtual std::optional<Verification> verify_inexact_operators(const Tensors& /*inputs*/) {
    return std::nullopt;
  }
};

class Target {
 public:
  virtual ~Target() = default;

  /// Why this target cannot do `node`, or nothing if it can.
  virtual std::optional<std::string> why_unsupported(const Node& node) const = 0;

  /// False where `Executable::run` is not available, and the costs are another tool's estimate.
  virtual bool can_run() const { return true; }

  /// `graph` has been through the passes, and all its nodes are supported.
  virtual std::unique_ptr<Executable> build(Graph graph) const = 0;
};

}  // namespace strop
