#include "quantize/quantize.h"

#include "ir/verify.h"
#include "quantize/noise.h"
#include "quantize/rewrites.h"
#include "reference/reference.h"
#include "support/error.h"

namespace strop::quantize {
namespace {

// The nodes whose integer form does not exist for these inputs or these scales.
NodeSet find_refused(const Precisions& precisions, const Rebuilt& rebuilt) {
  NodeSet refused;
  for (const auto& [node, counterpart] : rebuilt.counterparts) {
    if (precisions.is_integer(*node) && reference::why_unsupported(*counterpart)) {
      refused.insert(node);
    }
  }
  return refused;
}

}  // namespace

Quantized to_int8(const Graph& graph, std::span<const Tensors> samples) {
  require(!samples.empty(), "there are no calibration samples");
  Graph source = graph.clone();
  const std::vector<UnrolledLayer> recurrent_layers = unroll_recurrent_layers(source);
  make_quantizable(source);
  const Calibration calibration(source, samples);

  NodeSet refused;
  while (true) {
    const Precisions precisions(source, recurrent_layers, calibration, refused);
    const Scales scales(source, recurrent_layers, calibration, precisions);
    Rebuilt rebuilt = rebuild(source, calibration, precisions, scales);
    if (NodeSet more = find_refused(precisions, rebuilt); !more.empty()) {
      refused.merge(more);
      continue;
    }
    verify(rebuilt.graph);
    QuantizationReport report = measure_noise(source, recurrent_layers, scales, rebuilt, samples);
    return {std::move(rebuilt.graph), std::move(report)};
  }
}

}  // namespace strop::quantize
