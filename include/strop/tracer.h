#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "strop/export.h"

namespace strop {

/// One timed span of an inference. Its views last only as long as the call that passes it.
struct TraceEvent {
  enum class Kind {
    Inference,  ///< The whole call.
    Step,       ///< A step of the plan, named `provider/implementation:first_node[+N]`.
    Operator,   ///< An operator inside a step, named `<operator> #<n>`.
  };

  Kind kind = Kind::Step;
  std::string_view name;
  std::string_view source;    ///< The module or operator of the source model.
  int step = -1;              ///< The index of the step that this is, or lies in.
  std::int64_t start_ns = 0;  ///< From the moment the tracer was attached.
  std::int64_t end_ns = 0;
  std::span<const std::vector<std::int64_t>> input_shapes;
  std::span<const std::vector<std::int64_t>> output_shapes;
};

/// Receives the events of each inference, on the calling thread, after it has finished: first the
/// `Inference`, then each `Step` followed by its `Operator`s.
class STROP_API Tracer {
 public:
  virtual ~Tracer() = default;
  virtual void record(const TraceEvent& event) = 0;
};

}  // namespace strop
