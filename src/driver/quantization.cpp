#include "driver/quantization.h"

#include <algorithm>
#include <cmath>

#include "driver/targets.h"
#include "support/error.h"
#include "support/mapped_file.h"

namespace strop::driver {
namespace {

quantize::LayerRule parse_layer_rule(const std::string& text) {
  return with_context("--layer " + text, [&] {
    const size_t equals = text.rfind('=');
    require(equals != std::string::npos && equals > 0, "write it like 'head.*=int16'");
    const std::string type = text.substr(equals + 1);
    require(type == "int4" || type == "int8" || type == "int16" || type == "float",
            "there is no type '{}'. Choose from int4, int8, int16, float", type);
    quantize::LayerRule rule = {text.substr(0, equals)};
    if (type != "int4") rule.activations = quantize::parse_precision(type);
    return rule;
  });
}

}  // namespace

quantize::Options QuantizationSettings::parse(
    IoType io, std::optional<quantize::Destination> destination) const {
  quantize::Options options = {.destination = std::move(destination)};
  options.min_snr_db = min_snr.value_or(options.min_snr_db);
  require(std::isfinite(options.min_snr_db) && options.min_snr_db >= 0,
          "--min-snr must be a positive number of decibels, or 0 for no floor");
  if (!recipe.empty()) {
    const MappedFile file(recipe, FileAccess::Copy);
    options.recipe = with_context(recipe, [&] { return quantize::parse_recipe(file.text()); });
  }
  if (!activations.empty()) {
    require(recipe.empty(), "--activations and --recipe both set every layer. Leave one out");
    require(activations == "int8" || activations == "int16",
            "--activations: there is no '{}'. Choose from int8, int16", activations);
    options.recipe.activations = quantize::parse_precision(activations);
  }
  if (!weights.empty()) {
    require(recipe.empty(), "--weights and --recipe both set every layer. Leave one out");
    require(weights == "int8" || weights == "int4",
            "--weights: there is no '{}'. Choose from int8, int4", weights);
    options.int4 = weights == "int4" ? quantize::Int4::Wanted : quantize::Int4::Never;
  }
  for (const std::string& text : layers) options.rules.push_back(parse_layer_rule(text));
  if (io == IoType::Quantized) options.io = DType::Int8;
  if (io == IoType::Int16) options.io = DType::Int16;
  return options;
}

IoType io_type_for(std::span<const std::string> targets, const IoOptions& io) {
  const auto passes_integers = [](const std::string& name) {
    return find_target(name, Job::Bench).usual_io == IoType::Quantized;
  };
  return io.type.value_or(std::ranges::any_of(targets, passes_integers) ? IoType::Quantized
                                                                        : IoType::AsInSource);
}

void require_unchanged_interface(const Model& model, const IoOptions& io) {
  const auto is_quantized = [](const Node* node) {
    return std::ranges::any_of(node->input_types(), &TensorType::is_quantized) ||
           node->output().type().is_quantized();
  };
  require(
      io.type != IoType::Quantized || std::ranges::any_of(model.optimized.nodes(), is_quantized),
      "{}: it is not quantized, so it cannot have int8 inputs and outputs. Add --calibrate, or "
      "leave out --io int8",
      model.name);
  if (!model.whole().calibrated || !model.whole().calibrated->widens_interface) return;
  if (io.type.value_or(IoType::Quantized) != IoType::Quantized) return;
  throw TooInaccurate(
      fmt::format("{}: it was quantized with inputs or outputs that are wider than int8. Use --io "
                  "float, or quantize it for the interface that it will have",
                  model.name));
}

}  // namespace strop::driver
