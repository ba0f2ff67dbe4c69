#include "formats/tflite/read/own_state.h"

#include "support/error.h"

namespace strop::formats::tflite {

OwnState::OwnState(const Operation& op, std::string_view role, const Tensor& initial)
    : graph_(op.builder.graph()), index_(graph_.states().size()) {
  const std::string name = fmt::format("{}/{}", op.scope.name(op.output_tensor()), role);
  graph_.add_state(name, initial);
}

Term with_history(const Operation& op, Term fresh, int axis, std::int64_t kept) {
  if (kept == 0) return fresh;
  TensorType type = fresh.value().type();
  type.shape[axis] = kept;
  validate(type);
  Allowance::spend(type.bytes());
  const OwnState history(op, "history", real_zeros(type));
  const Term joined = concat({fresh.emitter().term(history.current()), fresh}, axis);
  history.set_next(joined.slice(axis, fresh.size(axis), kept).value());
  return joined;
}

}  // namespace strop::formats::tflite
