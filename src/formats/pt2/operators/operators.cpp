#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {

const OperatorTable<AtenOperator>& aten_operators() {
  static const OperatorTable<AtenOperator> table = {
      activation_operators(),   arithmetic_operators(),    creation_operators(),
      indexing_operators(),     normalization_operators(), product_operators(),
      quantization_operators(), rearranging_operators(),   recurrent_operators(),
      reduction_operators(),    resizing_operators(),      signal_operators(),
      spatial_operators(),      view_operators(),
  };
  return table;
}

void require_inference(bool is_training) {
  if (is_training) refuse("it is in training mode. Call model.eval() before exporting");
}

std::string_view without_overload(std::string_view target) {
  constexpr std::string_view kAten = "aten.";
  target = target.substr(0, target.rfind('.'));
  return target.substr(target.starts_with(kAten) ? kAten.size() : 0);
}

bool is_in_place(std::string_view target) {
  const std::string_view name = without_overload(target);
  return name.ends_with('_') && !name.ends_with("__");
}

const AtenOperator* find_operator(std::string_view target) {
  std::string_view name = without_overload(target);
  if (is_in_place(target)) name.remove_suffix(1);
  return aten_operators().find(name);
}

}  // namespace strop::formats::pt2
