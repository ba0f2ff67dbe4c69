#include "formats/tflite/write/front_end.h"

#include <algorithm>

#include "ir/ops/conversion.h"
#include "ir/ops/front_end.h"
#include "ir/ops/svdf.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

/// Whether the node's int32 data and results stand for uint32, and its int64 ones for uint64.
bool has_unsigned_data(const Node& node) {
  return node.is<Energy>() || node.is<FilterBank>() || node.is<FixedSqrt>() ||
         node.is<SpectralSubtraction>() || node.is<Pcan>() || node.is<FixedLog>();
}

// A square root's only int32 is its shift.
bool reads_uint32(const Node* node) { return has_unsigned_data(*node) && !node->is<FixedSqrt>(); }

CustomOptionValues subtraction_options(const SpectralSubtraction& op, std::int64_t channels) {
  return {{"alternate_one_minus_smoothing", op.smoothing[1].noise},
          {"alternate_smoothing", op.smoothing[1].signal},
          {"clamping", op.clamps_noise},
          {"min_signal_remaining", op.least_remaining},
          {"num_channels", channels},
          {"one_minus_smoothing", op.smoothing[0].noise},
          {"smoothing", op.smoothing[0].signal},
          {"smoothing_bits", op.noise_bits},
          {"spectral_subtraction_bits", op.share_bits}};
}

Spelling spell_filter_bank(ModelWriter& writer, const FilterBank& bank,
                           std::vector<std::int32_t> inputs) {
  using Band = FilterBank::Band;
  for (const auto column : {&Band::first_bin, &Band::first_weight, &Band::width}) {
    std::vector<std::int16_t> numbers;
    for (const Band& band : bank.bands) numbers.push_back(static_cast<std::int16_t>(band.*column));
    inputs.push_back(writer.add_constant("bands", Tensor::of({std::ssize(numbers)}, numbers)));
  }
  return custom_spelling("SignalFilterBank", inputs, {{"num_channels", bank.channels()}});
}

}  // namespace

bool is_kept_by_operator(const State& state) {
  const Node* node = state.current->sole_consumer();
  if (node == nullptr || !(node->is<Svdf>() || node->is<SpectralSubtraction>())) return false;
  return &node->input(1) == state.current && &node->output(1) == state.next &&
         std::ranges::equal(state.initial.to_floats(),
                            std::vector<float>(state.initial.type().elements()));
}

FrontEndWriter::FrontEndWriter(ModelWriter& writer, const Graph& graph) : writer_(writer) {
  for (const auto& output : graph.outputs()) results_.insert(output.value);
  for (const State& state : graph.states()) {
    if (is_kept_by_operator(state)) {
      own_states_.insert(state.current);
    } else {
      results_.insert(state.next);
    }
  }
}

bool FrontEndWriter::takes(const Node& node) { return node.is<Svdf>() || is_front_end_stage(node); }

void FrontEndWriter::write(const Node& node) {
  if (node.is<Svdf>()) return write_svdf(node);
  if (node.is<CastUnsigned>()) return write_unsigned_cast(node);
  Spelling spelling = spell_stage(node);
  std::vector<std::int32_t> outputs;
  for (const Value* output : node.outputs()) {
    if (!has_unsigned_data(node) || output->dtype() == DType::Int16) {
      outputs.push_back(writer_.tensor_of(*output));
    } else {
      outputs.push_back(output->dtype() == DType::Int32 ? add_unsigned_twin(*output)
                                                        : uint64_tensor_of(*output));
    }
  }
  writer_.add_operator(std::move(spelling), outputs, &node);
  for (const Value* output : node.outputs()) {
    if (!twins_.contains(output) || !is_needed_signed(*output)) continue;
    writer_.add_operator({fb::Builtin::CAST, {twins_.at(output)}}, {writer_.tensor_of(*output)},
                         &node);
  }
}

void FrontEndWriter::write_svdf(const Node& node) {
  require_own_state(node);
  require(node.output(1).consumers().empty() && !results_.contains(&node.output(1)),
          "its state is read outside it. Export the model without that output");
  Spelling spelling = {fb::Builtin::SVDF};
  for (const size_t input :
       {size_t{0}, Svdf::kFeatureWeights, Svdf::kTimeWeights, Svdf::kBias, Svdf::kMemory}) {
    spelling.inputs.push_back(writer_.tensor_of(node.input(input)));
  }
  writer_.stored(spelling.inputs.back()).is_variable = true;
  // LiteRT insists on the ReLU, which neither runtime applies.
  spelling.options.Set(fb::SvdfOptionsT{.rank = static_cast<std::int32_t>(node.as<Svdf>().rank),
                                        .activation = fb::Activation::RELU});
  constexpr int kIntegerVersion = 3;
  spelling.min_version = kIntegerVersion;
  writer_.add_operator(std::move(spelling), {writer_.tensor_of(node.output(0))}, &node);
}

// In the file, the int64 is the uint32 that it stands for.
void FrontEndWriter::write_unsigned_cast(const Node& node) {
  const Value& wide = node.output().dtype() == DType::Int64 ? node.output() : node.input(0);
  require(std::ranges::all_of(
              wide.consumers(),
              [](const Node* reader) { return reader->is<Cast>() || reader->is<CastUnsigned>(); }),
          "its uint32 is used as an int64. Cast it to int32 in the model");
  writer_.stored(writer_.tensor_of(wide)).type = fb::ElementType::UINT32;
  writer_.add_operator({fb::Builtin::CAST, {writer_.tensor_of(node.input(0))}},
                       {writer_.tensor_of(node.output())}, &node);
}

Spelling FrontEndWriter::spell_stage(const Node& node) {
  if (const auto* op = node.get_if<SpectralSubtraction>()) {
    require_own_state(node);
    return custom_spelling("SignalFilterBankSpectralSubtraction", {operand(node, 0)},
                           subtraction_options(*op, node.input(0).type().elements()));
  }
  std::vector<std::int32_t> inputs;
  for (size_t i = 0; i < node.inputs().size(); ++i) inputs.push_back(operand(node, i));
  if (const auto* op = node.get_if<FixedWindow>()) {
    return custom_spelling("SignalWindow", inputs, {{"shift", op->shift}});
  }
  if (const auto* op = node.get_if<FixedFft>()) {
    const auto type = static_cast<std::int64_t>(writer_.stored(inputs.front()).type);
    return custom_spelling(op->is_inverse ? "SignalIrfft" : "SignalRfft", inputs,
                           {{"T", type}, {"fft_length", op->length}});
  }
  if (const auto* op = node.get_if<Energy>()) {
    return custom_spelling("SignalEnergy", inputs,
                           {{"end_index", op->end}, {"start_index", op->start}});
  }
  if (const auto* op = node.get_if<FilterBank>()) return spell_filter_bank(writer_, *op, inputs);
  if (const auto* op = node.get_if<Pcan>()) {
    return custom_spelling("SignalPCAN", inputs, {{"snr_shift", op->shift}});
  }
  if (const auto* op = node.get_if<FixedLog>()) {
    return custom_spelling("SignalFilterBankLog", inputs,
                           {{"input_correction_bits", op->shift}, {"output_scale", op->scale}});
  }
  return custom_spelling(node.is<AutoScale>() ? "SignalFftAutoScale" : "SignalFilterBankSquareRoot",
                         inputs, {});
}

std::int32_t FrontEndWriter::operand(const Node& node, size_t index) {
  const Value& value = node.input(index);
  if (value.dtype() == DType::Int64) return uint64_tensor_of(value);
  if (value.dtype() != DType::Int32 || !reads_uint32(&node)) return writer_.tensor_of(value);
  if (!twins_.contains(&value)) {
    const std::int32_t signed_words = writer_.tensor_of(value);
    writer_.add_operator({fb::Builtin::CAST, {signed_words}}, {add_unsigned_twin(value)}, &node);
  }
  return twins_.at(&value);
}

std::int32_t FrontEndWriter::add_unsigned_twin(const Value& value) {
  const Node* producer = value.producer();
  const std::int32_t twin =
      writer_.add_tensor(producer != nullptr ? producer->source() : value.name(), value.type());
  writer_.stored(twin).type = fb::ElementType::UINT32;
  return twins_[&value] = twin;
}

std::int32_t FrontEndWriter::uint64_tensor_of(const Value& value) {
  require((value.producer() == nullptr || value.producer()->is<FilterBank>()) &&
              std::ranges::all_of(value.consumers(), &Node::is<FixedSqrt>),
          "TFLite Micro takes uint64 only from a filter bank straight to its square root");
  const std::int32_t tensor = writer_.tensor_of(value);
  writer_.stored(tensor).type = fb::ElementType::UINT64;
  return tensor;
}

bool FrontEndWriter::is_needed_signed(const Value& value) const {
  return results_.contains(&value) || !std::ranges::all_of(value.consumers(), reads_uint32);
}

void FrontEndWriter::require_own_state(const Node& node) const {
  require(own_states_.contains(&node.input(1)),
          "its state is shared with another operator, which TFLite cannot express. Give each its "
          "own in the model");
}

}  // namespace strop::formats::tflite
