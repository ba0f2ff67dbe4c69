#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cpu/providers/kernel.h"
#include "cpu/providers/precision.h"
#include "cpu/providers/thread_pool.h"
#include "ir/node.h"
#include "results/goal.h"

namespace strop::cpu {

using Nodes = std::vector<const Node*>;

/// What the user asked of every provider.
struct Settings {
  int threads = 1;
  Goal goal = Goal::Balanced;
  Precision precision = Precision::Float32;  ///< The narrowest that an offer may use.

  /// An offer for this node that is not exact will be listed but never chosen, so it is not worth
  /// a costly check.
  bool takes_only_exact = false;

  bool spares_memory() const { return goal == Goal::Ram || goal == Goal::Flash; }
};

/// What kernels share. It outlives them.
struct Resources {
  explicit Resources(int thread_count) : threads(thread_count) {}

  ThreadPool threads;
  WeightPool weights;
};

/// How far a kernel's results may lie from the reference's, by design.
struct Deviation {
  std::string note;        ///< For the report. Empty if the kernel computes as the reference does.
  std::int64_t units = 0;  ///< For integers.
  double fraction = 0;     ///< For floats: of the result's largest magnitude.

  /// The bounds hold against a reference that rounds these layers' inputs and weights to bfloat16.
  Nodes bfloat16_layers;

  bool is_none() const { return note.empty(); }
};

/// One way to compute some nodes. Making an offer is cheap; the work starts with `prepare`.
struct Offer {
  std::string implementation;

  /// In running order. Each but the last has one result, which only they use.
  Nodes nodes;

  double cost_ns = 0;  ///< See cost.h.
  Deviation deviation;
  std::function<std::unique_ptr<Kernel>(Resources&)> prepare;

  /// It gives the reference's very bytes, also in floats. See cpu/exactness.h for where that
  /// counts.
  bool is_exact = false;
};

struct Refusal {
  std::string implementation;
  std::string reason;
};

/// A provider's answer for one node. An implementation for other operators need say nothing.
struct Response {
  std::vector<Offer> offers;
  std::vector<Refusal> refusals;
};

/// A source of kernels. It outlives its offers, and the graph outlives its kernels.
class Provider {
 public:
  virtual ~Provider() = default;

  virtual std::string_view name() const = 0;
  virtual std::vector<std::string> implementations() const = 0;

  /// What `Settings::precision` must allow for one of those to make offers.
  virtual Precision precision_of(std::string_view /*implementation*/) const {
    return Precision::Float32;
  }

  /// Offers for `node`, alone or with its neighbours. Whoever offers a run of nodes should also
  /// offer `node` alone, since a neighbour may go to another step.
  virtual Response consider(const Node& node, const Settings& settings) const = 0;

  /// A library that runs whole graphs returns true, and then gets each unbroken series of its
  /// chosen offers as one call of `prepare_joined`. It must still write every offer's result to its
  /// place in memory, in order, and gets no scratch.
  virtual bool joins_offers() const { return false; }
  virtual std::unique_ptr<Kernel> prepare_joined(const Nodes& nodes, Resources& resources) const;
};

using Providers = std::vector<std::shared_ptr<const Provider>>;

Nodes concatenate(Nodes first, const Nodes& second);

/// What `nodes` read and do not compute, constants included, each once.
std::vector<const Value*> outside_inputs(const Nodes& nodes);

}  // namespace strop::cpu
