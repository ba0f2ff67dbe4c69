#include "formats/tflite/read/operation.h"

#include "formats/tflite/correspondence.h"
#include "ir/allowance.h"
#include "reference/reference.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

// Shape arithmetic stays far below this, and anything larger is for the passes to fold.
constexpr std::int64_t kMaxEvaluatedElements = 1024;

/// `value` as a constant, if it is small and follows from constants in at most `depth` steps.
std::optional<Tensor> evaluated(const Value& value, int depth) {
  if (value.constant() != nullptr) return *value.constant();
  const Node* node = value.producer();
  if (depth == 0 || node == nullptr || node->outputs().size() != 1 ||
      value.type().elements() > kMaxEvaluatedElements) {
    return std::nullopt;
  }
  Tensors operands;
  for (const Value* input : node->inputs()) {
    std::optional<Tensor> operand = evaluated(*input, depth - 1);
    if (!operand) return std::nullopt;
    Allowance::spend(operand->type().bytes());
    operands.push_back(std::move(*operand));
  }
  if (reference::why_unsupported(*node)) return std::nullopt;
  return reference::evaluate(*node, operands).front();
}

}  // namespace

Operation::Operation(Scope& enclosing, const fb::Operator& translated, Graph& graph,
                     const Origin& origin)
    : scope(enclosing),
      stored(translated),
      builder(graph, origin),
      preparation(graph, {origin.name + "_input", origin.sources}),
      inputs_(integers_of(translated.inputs())),
      outputs_(integers_of(translated.outputs())) {}

std::int64_t Operation::input_tensor(size_t index) const {
  require(has_input(index), "it lacks input {}", index);
  return inputs_[index];
}

std::int64_t Operation::output_tensor(size_t index) const {
  require(index < outputs_.size(), "it lacks output {}", index);
  return outputs_[index];
}

Value& Operation::input(size_t index) const {
  require(!is_complex(index), "it is not supported for complex numbers");
  return scope.signed_value(preparation, input_tensor(index));
}

bool Operation::is_uint8(size_t index) const {
  return scope.tensor(input_tensor(index)).type() == fb::ElementType::UINT8;
}

bool Operation::is_complex(size_t index) const {
  return scope.tensor(input_tensor(index)).type() == fb::ElementType::COMPLEX64;
}

Value& Operation::complex_input(size_t index) const {
  Value* parts = is_complex(index) ? scope.find(input_tensor(index)) : nullptr;
  require(parts != nullptr && parts->rank() > 0, "its input must be the result of RFFT2D");
  return *parts;
}

void Operation::set_complex_output(Value& parts) const {
  require(scope.tensor(output_tensor()).type() == fb::ElementType::COMPLEX64,
          "its output must be complex64");
  scope.bind(builder, output_tensor(), parts);
}

std::vector<Value*> Operation::inputs() const {
  std::vector<Value*> values = {&input(0)};
  for (size_t i = 1; i < input_count(); ++i) values.push_back(&input(i));
  return values;
}

std::vector<std::int64_t> Operation::integers(size_t index) const {
  const Tensor* constant = input(index).constant();
  require(constant != nullptr,
          "'{}' is known only at run time, and shapes must be fixed. If it is an input, give it "
          "with --const",
          scope.name(input_tensor(index)));
  std::vector<std::int64_t> numbers = constant->to_integers();
  // Converters write the largest int64 for "to the end". Narrow numbers cannot overflow later.
  const IntegerRange range = range_of(DType::Int32);
  for (std::int64_t& number : numbers) number = std::clamp(number, range.min, range.max);
  return numbers;
}

std::int64_t Operation::integer(size_t index) const {
  const std::vector<std::int64_t> numbers = integers(index);
  require(numbers.size() == 1, "input {} holds {} numbers instead of one", index, numbers.size());
  return numbers.front();
}

TensorType Operation::output_type(size_t index) const {
  TensorType type = as_signed(type_of(scope.tensor(output_tensor(index))));
  require(!type.is_quantized() || !type.quantization->is_per_channel(),
          "its output has a scale per channel");
  return type;
}

Shape Operation::output_shape_from(size_t index) const {
  const bool is_fixed = !scope.is_resized && !is_dynamic(scope.tensor(output_tensor()));
  const Shape declared = integers_of(scope.tensor(output_tensor()).shape());
  const bool is_declared = is_fixed && std::ssize(declared) == input(index).type().elements();
  return input(index).constant() == nullptr && is_declared ? declared : integers(index);
}

void Operation::compute(Op op, const std::vector<Value*>& operands) const {
  set_output(builder.add(std::move(op), operands, output_type().quantization));
}

void Operation::set_output(Value& value, size_t index) const {
  const TensorType declared = output_type(index);
  require(value.dtype() == declared.dtype, "it turns {} into {}", name_of(value.dtype()),
          name_of(declared.dtype));
  check_shape(value, index);
  bind_output(relabel(builder, value, declared.quantization), index);
}

void Operation::bind_output(Value& value, size_t index) const {
  constexpr int kMostStepsOfOneOperator = 6;
  const bool has_known_inputs = std::ranges::all_of(inputs_, [&](std::int64_t tensor) {
    const Value* input = scope.find(tensor);
    return input == nullptr || input->constant() != nullptr;
  });
  std::optional<Tensor> constant;
  if (has_known_inputs) constant = evaluated(value, kMostStepsOfOneOperator);
  scope.bind(builder, output_tensor(index), constant ? builder.constant(*constant) : value);
}

// LiteRT computes shapes and TFLite Micro trusts the file, so a disagreement has no right answer.
void Operation::check_shape(const Value& value, size_t index) const {
  const TensorType declared = output_type(index);
  const bool is_placeholder = declared.elements() <= 1 || declared.rank() != value.rank();
  if (is_placeholder || scope.is_resized || is_dynamic(scope.tensor(output_tensor(index)))) return;
  require(declared.shape == value.shape(), "its inputs give the shape {}, but the file says {}",
          to_string(value.shape()), to_string(declared.shape));
}

Activation fused_activation(fb::Activation activation) {
  const std::optional<Activation> bounds = ours_for(kFusedActivations, activation);
  require(bounds.has_value(), "the fused activation {} is not supported",
          fb::EnumNameActivation(activation));
  return *bounds;
}

}  // namespace strop::formats::tflite
