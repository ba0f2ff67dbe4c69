// Finds the operators of a written file that TFLite Micro cannot run.

#include <fmt/core.h>

#include <map>
#include <optional>

#include "formats/tflite/kernels.h"
#include "formats/tflite/read/file.h"
#include "formats/tflite/read/sources.h"
#include "formats/tflite/writer.h"
#include "support/text.h"

namespace strop::formats::tflite {
namespace {

/// The tensors whose element types choose the operator's kernel.
std::vector<std::int32_t> deciding_tensors(fb::Builtin builtin, const fb::Operator& op) {
  switch (builtin) {
    case fb::Builtin::ASSIGN_VARIABLE:
    case fb::Builtin::CALL_ONCE:
    case fb::Builtin::CUSTOM:  // Only those of TFLite Micro are written.
    case fb::Builtin::READ_VARIABLE:
    case fb::Builtin::VAR_HANDLE: return {};
    case fb::Builtin::CAST: return {op.inputs()->Get(0), op.outputs()->Get(0)};
    case fb::Builtin::SELECT_V2:
    case fb::Builtin::TRANSPOSE_CONV: return {op.outputs()->Get(0)};
    default: return {op.inputs()->Get(0)};
  }
}

/// "GATHER for int32", or nothing if TFLite Micro has all that the operator needs.
std::optional<std::string> missing_kernel(fb::Builtin builtin, const fb::Operator& op,
                                          const fb::Subgraph& subgraph) {
  // TFLite Micro takes a size of 0 for one that is not known yet.
  for (const std::int64_t result : integers_of(op.outputs())) {
    if (element_count(integers_of(tensor_at(subgraph, result).shape())) == 0) return "empty tensor";
  }
  for (const std::int32_t tensor : deciding_tensors(builtin, op)) {
    const TensorType type = type_of(tensor_at(subgraph, tensor));
    if (runtimes_for(builtin, type) == Runtimes::Both) continue;
    return fmt::format("{} for {}", fb::EnumNameBuiltin(builtin), name_of(type.dtype));
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> why_litert_is_needed(std::string_view file) {
  const fb::Model& model = *fb::GetModel(file.data());
  const fb::Subgraph& main = *model.subgraphs()->Get(0);
  std::map<std::string, std::vector<std::string>> layers_by_kernel;
  for (const fb::Operator* op : *main.operators()) {
    const fb::Builtin builtin = builtin_of(*model.operator_codes()->Get(op->code_index()));
    if (const std::optional<std::string> kernel = missing_kernel(builtin, *op, main)) {
      const fb::Tensor& result = tensor_at(main, op->outputs()->Get(0));
      layers_by_kernel[*kernel].push_back(
          sources_in(flatbuffers::GetString(result.name())).front());
    }
  }
  std::vector<std::string> reasons;
  for (const auto& [kernel, layers] : layers_by_kernel) {
    const std::string others =
        layers.size() > 1 ? " and " + counted(std::ssize(layers) - 1, "other operator") : "";
    reasons.push_back(
        fmt::format("TFLite Micro has no {}, used by '{}'{}", kernel, layers.front(), others));
  }
  return reasons;
}

}  // namespace strop::formats::tflite
