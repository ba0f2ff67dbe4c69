#include <utility>
#include "formats/tflite/read/translations.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

void read_var_handle(const Operation& op) {
  const auto options = op.options<fb::VarHandleOptions>();
  op.scope.handles[op.output_tensor()] = options.container.empty()
                                             ? options.shared_name
                                             : options.container + "/" + options.shared_name;
}

const std::string& variable_of(const Operation& op) {
  const auto handle = op.scope.handles.find(op.input_tensor(0));
  require(handle != op.scope.handles.end(), "its variable does not come from a VAR_HANDLE");
  return handle->second;
}

void read_read_variable(const Operation& op) {
  const TensorType type = type_of(op.scope.tensor(op.output_tensor()));
  op.scope.bind(op.builder, op.output_tensor(),
                op.scope.variables.read(op.builder, variable_of(op), type));
}

void read_assign_variable(const Operation& op) {
  op.scope.variables.assign(op.builder, variable_of(op),
                            op.scope.declared_value(op.builder, op.input_tensor(1)));
}

// The subgraph runs before the first call, so what it assigns is the initial state.
void read_call_once(const Operation& op) {
  const File& file = op.scope.file;
  Scope scope(op.scope, file.subgraph(op.options<fb::CallOnceOptions>().subgraph));
  require(!std::exchange(op.scope.is_initialized, true), "the model has several");
  if (scope.subgraph.operators() == nullptr) return;
  for (const fb::Operator* stored : *scope.subgraph.operators()) {
    const Operation step(scope, *stored, op.builder.graph(), {});
    const fb::OperatorCode& code = file.code_of(*stored);
    if (builtin_of(code) == fb::Builtin::VAR_HANDLE) {
      read_var_handle(step);
      continue;
    }
    require(builtin_of(code) == fb::Builtin::ASSIGN_VARIABLE,
            "its subgraph has {}; it may only assign constants to variables", name_of(code));
    const std::optional<Tensor> initial = file.constant(scope.tensor(step.input_tensor(1)));
    require(initial.has_value(), "the initial value of '{}' is not a constant", variable_of(step));
    op.scope.variables.set_initial(variable_of(step), *initial);
  }
}

}  // namespace

Translations state_translations() {
  return {
      {"ASSIGN_VARIABLE", read_assign_variable},
      {"CALL_ONCE", read_call_once},
      {"READ_VARIABLE", read_read_variable},
      {"VAR_HANDLE", read_var_handle},
  };
}

}  // namespace strop::formats::tflite
