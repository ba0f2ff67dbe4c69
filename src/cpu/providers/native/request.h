#pragma once

#include <string>
#include <utility>

#include "cpu/providers/native/deviation.h"
#include "cpu/providers/native/simd/routines.h"
#include "cpu/providers/provider.h"

namespace strop::cpu::native {

/// What one kernel works with.
struct StepResources {
  ThreadPool& threads;  ///< Just the calling one, if the step is too small to share.
  WeightPool& weights;
};

/// Asks one implementation about one node, and collects its answers under its name. It stays silent
/// on operators and element types that are not its business.
class Request {
 public:
  Request(std::string_view implementation, Precision precision, const Node& node,
          const Settings& settings, const Routines& routines, Response& response)
      : implementation_(implementation),
        precision_(precision),
        node_(node),
        settings_(settings),
        routines_(routines),
        response_(response) {}

  /// None of its tensors is empty.
  const Node& node() const { return node_; }
  const Settings& settings() const { return settings_; }
  const Routines& routines() const { return routines_; }

  /// Only plain products can read weights where they lie, as sparing memory asks.
  bool allows(GemmMethod method) const {
    return method == GemmMethod::Plain || (routines_.has(method) && !settings_.spares_memory());
  }

  /// Offers a `KernelType(routines, resources, arguments...)`. The arguments are copied.
  template <typename KernelType, typename... Arguments>
  void offer(Nodes nodes, double cost_ns, const Arguments&... arguments) const {
    Deviation deviation = deviation_in(precision_, nodes);
    response_.offers.push_back(
        {std::string(implementation_), std::move(nodes), cost_ns, std::move(deviation),
         [&routines = routines_, cost_ns,
          arguments...](Resources& shared) -> std::unique_ptr<Kernel> {
           const StepResources resources = {shared.threads.for_step(cost_ns), shared.weights};
           return std::make_unique<KernelType>(routines, resources, arguments...);
         }});
  }

  /// Returns `condition`, after declining for `reason` if it does not hold.
  bool need(bool condition, std::string_view reason) const {
    if (!condition)
      response_.refusals.push_back({std::string(implementation_), std::string(reason)});
    return condition;
  }

 private:
  std::string_view implementation_;
  Precision precision_;
  const Node& node_;
  const Settings& settings_;
  const Routines& routines_;
  Response& response_;
};

}  // namespace strop::cpu::native
