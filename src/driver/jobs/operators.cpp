#include "driver/jobs/operators.h"

#include <algorithm>

#include "driver/arrays.h"
#include "driver/jobs/operator_samples.h"
#include "driver/targets.h"
#include "formats/model_file.h"
#include "passes/pipeline.h"
#include "quantize/quantize.h"
#include "strop/error.h"

namespace strop::driver {
namespace {

bool takes_every_node(const Target& target, const Graph& graph) {
  return std::ranges::none_of(
      graph.nodes(), [&](const Node* node) { return target.why_unsupported(*node).has_value(); });
}

// Whether the file holds all of `graph` in its own types and, if it is for an NPU, on that NPU.
bool converts_whole(const TargetRow& row, const Graph& graph) {
  try {
    const Artifact artifact = row.make({})->build(graph.clone(), {})->artifact();
    return std::ranges::none_of(artifact.placements, [&](const OperatorPlacement& placement) {
      return row.jobs.contains(Job::Convert) ? placement.why_on_cpu.has_value()
                                             : placement.tflite_operator == "DEQUANTIZE";
    });
  } catch (const Error&) {
    return false;
  }
}

bool column_takes(std::string_view column, const Graph& graph) {
  return std::ranges::all_of(all_targets(), [&](const TargetRow& row) {
    if (row.ops_column != column) return true;
    return row.jobs.contains(Job::Run) ? takes_every_node(*row.make({}), graph)
                                       : converts_whole(row, graph);
  });
}

// An int8 layer norm holds its scale and bias as floats, which its kernels turn into integers.
bool is_float_activation(const Value* value) {
  return value->type().is_real() && value->constant() == nullptr;
}

// The sample itself and, if the quantizer turns it from float to int8, that form.
std::vector<std::pair<std::string, Graph>> forms_of(Graph sample) {
  std::vector<std::pair<std::string, Graph>> forms;
  if (const DType dtype = sample.inputs().front()->dtype();
      dtype != DType::Float32 && dtype != DType::Bool) {
    forms.emplace_back(name_of(dtype), std::move(sample));
    return forms;
  }
  const bool is_logical = sample.inputs().back()->dtype() == DType::Bool;
  Graph quantized = quantize::to_int8(sample, positive_calls(sample, 1));
  passes::optimize(quantized);
  passes::use_quantized_io(quantized);
  const bool is_all_integer = std::ranges::none_of(quantized.nodes(), [](const Node* node) {
    return std::ranges::any_of(node->inputs(), is_float_activation);
  });

  forms.emplace_back(is_logical ? "bool" : "float32", std::move(sample));
  if (!is_logical && is_all_integer) forms.emplace_back("int8", std::move(quantized));
  return forms;
}

}  // namespace

OperatorSupport operator_support() {
  OperatorSupport support = {.formats = formats::operators_by_format()};
  std::vector<std::string>& columns = support.targets;
  for (const TargetRow& target : all_targets()) {
    if (!target.ops_column.empty() && std::ranges::count(columns, target.ops_column) == 0)
      columns.push_back(target.ops_column);
  }

  for (Graph& sample : operator_samples()) {
    auto& row = support.operators[std::string(sample.nodes().front()->op().name())];
    row.resize(columns.size());
    for (const auto& [dtype, graph] : forms_of(std::move(sample))) {
      for (size_t i = 0; i < columns.size(); ++i) {
        if (column_takes(columns[i], graph)) row[i].push_back(dtype);
      }
    }
  }
  return support;
}

}  // namespace strop::driver
