#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cpu/arena.h"
#include "cpu/registry.h"
#include "cpu/timeline.h"
#include "ir/graph.h"

namespace strop::cpu {

/// A graph made ready for this CPU: an ordered list of steps over one arena. One thread at a time
/// may use it.
class Plan {
 public:
  /// `graph` has been through the passes. Fails on bad options, or a node that nothing can run.
  Plan(Graph graph, const HostOptions& options, Providers providers = built_in_providers());
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  /// One inference, which also advances the state. There is one buffer for each of the graph's
  /// inputs and outputs, of exactly its size and at any alignment. Allocates nothing.
  void run(std::span<const void* const> inputs, std::span<void* const> outputs);

  /// The same for tensors, which must have the inputs' types.
  Tensors run(const Tensors& inputs);

  /// The values of `final_logits(graph())` in the last run.
  Tensors logits();

  /// Returns to the initial state.
  void reset();

  /// `tracer` gets the events of each run until another, or null, is attached. A build without
  /// tracing has no `Operator` events; `require_tracing` tells the user so.
  void attach(Tracer* tracer);

  Schedule schedule() const;
  const Graph& graph() const { return graph_; }
  const Choices& choices() const { return choices_; }
  std::span<const Stage> stages() const { return stages_; }
  ThreadPool& threads() { return resources_.threads; }

 private:
  /// Bytes that cross the arena's edge on each run.
  template <typename Pointer>
  struct Port {
    Pointer address;
    size_t bytes;
  };

  void open_ports();
  void copy_in(std::span<const void* const> inputs);
  void copy_out(std::span<void* const> outputs);

  Graph graph_;
  Providers providers_;
  Candidates candidates_;
  Choices choices_;
  Resources resources_;
  Arena arena_;
  std::vector<Stage> stages_;
  std::vector<Port<void*>> entries_;      ///< The inputs, then the current states.
  std::vector<Port<const void*>> exits_;  ///< The outputs, then the next states.
  std::vector<Block> states_;
  std::optional<Timeline> timeline_;
};

}  // namespace strop::cpu
