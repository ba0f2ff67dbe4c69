#include "driver/states.h"

#include <algorithm>
#include <vector>

#include "driver/arrays.h"
#include "ir/builder.h"
#include "ir/ops/conversion.h"
#include "reference/reference.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::driver {
namespace {

size_t position_among(const std::vector<std::string>& names, const std::string& name,
                      std::string_view role) {
  const auto found = std::ranges::find(names, name);
  require(!names.empty(), "there is no {} '{}', nor any other. Leave out this pair", role, name);
  require(found != names.end(), "there is no {} '{}'. Choose from '{}'", role, name,
          join(names, "', '"));
  return found - names.begin();
}

Tensor real_zeros(const TensorType& type) {
  if (!type.is_quantized()) return Tensor(type);
  return reference::quantize(std::vector<float>(type.elements()), type);
}

void make_state(Graph& graph, const std::string& input_name, const std::string& output_name) {
  const size_t input = position_among(input_names(graph), input_name, "input");
  const size_t output = position_among(output_names(graph), output_name, "output");
  const TensorType& type = graph.inputs()[input]->type();
  Value& next = *graph.outputs()[output].value;
  require(type.shape == next.shape() && type.dtype == next.dtype() &&
              type.is_quantized() == next.type().is_quantized(),
          "the input '{}' is {}, but the output '{}' is {}. The two ends of a state need the same "
          "shape and type: pair others, or pin the input with --shape",
          input_name, to_string(type), output_name, to_string(next.type()));

  // A converter that took the two ends for unrelated has given each its own scale.
  if (next.type() != type) {
    const Builder builder(graph, {output_name, {output_name}});
    graph.set_output(output, builder.add(Quantize{type.dtype}, {&next}, type.quantization));
  }
  graph.feed_back(input, output, real_zeros(type));
}

}  // namespace

std::vector<std::string> with_states(std::vector<std::string> outputs, const StatePairs& states) {
  for (const auto& [input, output] : states) {
    if (!outputs.empty() && std::ranges::count(outputs, output) == 0) outputs.push_back(output);
  }
  return outputs;
}

void make_states(Graph& graph, const StatePairs& pairs, const formats::Signature& signature) {
  for (const auto& pair : pairs) {
    with_context(fmt::format("--state {}={}", pair.first, pair.second), [&] {
      require(std::ranges::count(pairs, pair.second, &StatePairs::value_type::second) == 1,
              "the output '{}' is named twice. Feed it back to one input", pair.second);
      make_state(graph, signature.input_called(pair.first), pair.second);
      require(!graph.outputs().empty(),
              "that leaves the model without outputs. Export it with its result as a further one");
    });
  }
}

}  // namespace strop::driver
