#include "formats/lowering/source_emitter.h"

#include <algorithm>

#include "formats/lowering/float64_values.h"
#include "ir/ops/conversion.h"
#include "ir/ops/movement.h"

namespace strop::formats {

Term SourceEmitter::stored(const StoredTensor& tensor, std::string name) const {
  if (!tensor.type.is_float64())
    return term(builder().graph().add_constant(tensor.elements, std::move(name)));
  Doubles doubles = Doubles::from_bits(tensor.elements);
  if (float64_ == nullptr) return constant(doubles.rounded_to(DType::Float32));
  return term(float64_->constant(std::move(doubles), std::move(name)));
}

Term SourceEmitter::reals(Doubles numbers, DType dtype) const {
  if (dtype != DType::Float32 || !arithmetic_.is_float64())
    return constant(numbers.rounded_to(dtype));
  return term(float64_->constant(std::move(numbers)));
}

Term SourceEmitter::range(double start, double end, double step, DType dtype) const {
  Tensor rounded = arithmetic_range(start, end, step, dtype);
  if (!arithmetic_.is_float64()) return constant(std::move(rounded));
  Doubles numbers = Doubles::of(rounded);
  double index = 0;
  for (double& number : numbers.values) number = start + index++ * step;
  return reals(std::move(numbers), dtype);
}

Term SourceEmitter::scalar(double number, DType dtype) const {
  return reals({{}, {number}}, dtype);
}

Terms SourceEmitter::add(const Op& op, const Terms& inputs) const {
  // The operator's own name is kept for the node that does its work.
  Origin origin = origin_;
  if (op.get_if<Reshape>() != nullptr) origin.name += ".reshape";
  if (op.get_if<Transpose>() != nullptr) origin.name += ".transpose";

  const Builder named(builder().graph(), std::move(origin));
  if (stands_for_float64(op, inputs))
    return {term(float64_->compute(named, op, values_of(inputs)))};

  Terms results = results_of(named.add_node(op, values_of(inputs)));
  const bool may_round = !only_picks_elements(op) && std::ranges::any_of(results, &Term::is_real);
  if (may_round && arithmetic_.dtype) arithmetic_.at_run_time();  // Refuses bfloat16.
  return results;
}

// A view of a float64 tensor may be taken anew on behalf of any operator.
bool SourceEmitter::stands_for_float64(const Op& op, const Terms& inputs) const {
  if (arithmetic_.is_float64()) {
    return op == Cast{DType::Float32} || std::ranges::any_of(inputs, &Term::is_real);
  }
  return float64_ != nullptr && only_moves_elements(op) &&
         std::ranges::any_of(inputs,
                             [&](Term input) { return float64_->is_inexact(input.value()); });
}

Term SourceEmitter::narrowed(Term wide) const {
  return float64_ ? term(float64_->narrowed(builder(), wide.value())) : wide;
}

std::optional<Doubles> SourceEmitter::known_doubles(Term wide) const {
  return float64_ ? float64_->find(wide.value()) : std::nullopt;
}

}  // namespace strop::formats
