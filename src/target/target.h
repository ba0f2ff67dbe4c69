#pragma once

// What every target implements. driver/targets.cpp lists the targets, and the jobs that each does.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ir/class_names.h"
#include "ir/graph.h"
#include "results/artifact.h"
#include "results/measurement.h"

namespace strop {

/// Which values a run returns.
enum class Capture {
  Outputs,
  OutputsAndLogits,  ///< The outputs, then the values of `final_logits(graph)`.
};

/// What a self-test for a real board runs on, and what its log says of the model.
struct SelfTest {
  Tensors inputs;
  std::string model;
  std::int64_t macs = 0;
};

/// What the user asks of an executable's `artifact`.
struct ArtifactOptions {
  std::string name = "model";  ///< Of the files, and the prefix of what they declare.
  std::optional<SelfTest> self_test;

  /// For an NPU: the file that its own compiler writes, rather than the one that it reads.
  bool is_for_device = false;

  std::optional<Stream> stream;  ///< For a header to describe.
  ClassNames classes;            ///< Likewise.
};

/// A graph built for a target.
class Executable {
 public:
  virtual ~Executable() = default;

  /// Needs no outside program.
  virtual Schedule schedule() const = 0;

  /// Runs consecutive calls, starting from the initial state, and returns each one's results.
  virtual std::vector<Tensors> run(std::span<const Tensors> calls, Capture capture) = 0;

  /// Why `run` would fail on any input, such as a missing program, in a few words.
  virtual std::optional<std::string> why_cannot_run() const;

  virtual Measurement measure(const Tensors& inputs) = 0;

  /// The files to take away, if the target has any. Only an NPU's need an outside program. Ask for
  /// them after running, since a plan that turned out too large may by then have given way to a
  /// smaller one.
  virtual Artifact artifact() const;

  /// A target that by design does not compute as the reference does (other integer rounding,
  /// narrower floats) checks each such operator against its declared bound here, on `inputs`.
  /// Nothing is returned where the usual end-to-end tolerance applies.
  virtual std::optional<Verification> verify_inexact_operators(const Tensors& inputs);
};

class Target {
 public:
  virtual ~Target() = default;

  /// Why this target cannot do `node`, or nothing if it can.
  virtual std::optional<std::string> why_unsupported(const Node& node) const = 0;

  /// `graph` has been through the passes, and all its nodes are supported.
  virtual std::unique_ptr<Executable> build(Graph graph, const ArtifactOptions& options) const = 0;
};

}  // namespace strop
