#pragma once

#include <string_view>

#include "formats/tflite/read/operation.h"
#include "ir/term.h"

namespace strop::formats::tflite {

/// What an operator keeps between calls where no tensor of the file shows it.
class OwnState {
 public:
  /// Adds a state to the graph, named after the operator's output and `role`. Until `set_next`, it
  /// stays as it is.
  OwnState(const Operation& op, std::string_view role, const Tensor& initial);

  Value& current() const { return *graph_.states()[index_].current; }
  void set_next(Value& next) const { graph_.set_next_state(index_, next); }

 private:
  Graph& graph_;
  size_t index_;
};

/// `fresh` behind the `kept` positions along `axis` that came before it, which start as real zeros.
Term with_history(const Operation& op, Term fresh, int axis, std::int64_t kept);

}  // namespace strop::formats::tflite
