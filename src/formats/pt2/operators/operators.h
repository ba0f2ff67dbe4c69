#pragma once

#include <array>

#include "formats/lowering/operator_table.h"
#include "formats/pt2/call.h"

namespace strop::formats::pt2 {

/// Where PyTorch keeps an operator's result. It matters once something is written in place.
enum class Memory {
  Fresh,           ///< Its own, or that of the first argument for the in-place form.
  View,            ///< That of the first argument.
  ViewIfPossible,  ///< That of the first argument, if its type and strides allow.
};

struct AtenOperator {
  std::string_view name;  ///< Without "aten.", the overload or the underscore of the in-place form.
  Lowering<Call> lower;
  Memory memory = Memory::Fresh;
};

using AtenFamily = std::span<const AtenOperator>;

AtenFamily activation_operators();
AtenFamily arithmetic_operators();
AtenFamily creation_operators();
AtenFamily indexing_operators();
AtenFamily normalization_operators();
AtenFamily product_operators();
AtenFamily quantization_operators();
AtenFamily rearranging_operators();
AtenFamily recurrent_operators();
AtenFamily reduction_operators();
AtenFamily resizing_operators();
AtenFamily signal_operators();
AtenFamily spatial_operators();
AtenFamily view_operators();

const OperatorTable<AtenOperator>& aten_operators();

/// For a node's target: "aten.add_.Tensor" gives "add_".
std::string_view without_overload(std::string_view target);
bool is_in_place(std::string_view target);

/// Null if the target is not supported.
const AtenOperator* find_operator(std::string_view target);

/// Refuses a layer that was exported in training mode.
void require_inference(bool is_training);

inline Term unchanged(Call& call) { return call.self(); }

/// Lowers an operator that is `Formula` of its one argument.
template <Term (*Formula)(Term)>
Term formula(Call& call) {
  return Formula(call.promoted_self());
}

template <Unary::Kind Kind>
Term unary(Call& call) {
  return call.promoted_self().apply(Kind);
}

}  // namespace strop::formats::pt2
