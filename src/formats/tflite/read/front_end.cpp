// The `Signal*` operators of TFLite Micro that compute on one frame of sound.

#include "ir/ops/front_end.h"

#include "formats/lowering/fourier.h"
#include "formats/tflite/read/custom_options.h"
#include "formats/tflite/read/own_state.h"
#include "formats/tflite/read/translations.h"
#include "ir/limits.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

using fb::ElementType;

/// An input's stored integers. These operators take no notice of a scale.
Value& plain_input(const Operation& op, size_t index, ElementType needed) {
  const ElementType type = op.scope.tensor(op.input_tensor(index)).type();
  require(type == needed, "its input {} is {}, and must be {}", index,
          fb::EnumNameElementType(type), fb::EnumNameElementType(needed));
  return relabel(op.preparation, op.input(index), std::nullopt);
}

/// Adds a stage, whose outputs the file must declare with these types.
const Node& add_stage(const Operation& op, Op stage, const std::vector<Value*>& inputs,
                      const std::vector<ElementType>& outputs) {
  const Node& node = op.builder.add_node(std::move(stage), inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    require(op.scope.tensor(op.output_tensor(i)).type() == outputs[i], "its output {} must be {}",
            i, fb::EnumNameElementType(outputs[i]));
    op.set_output(node.output(i), i);
  }
  return node;
}

int shift_option(const CustomOptions& options, std::string_view name, int bits = 32) {
  return static_cast<int>(options.integer(name, 0, bits - 1));
}

void read_signal_window(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but({"shift"});
  add_stage(op, FixedWindow{.shift = shift_option(options, "shift")},
            {&plain_input(op, 0, ElementType::INT16), &plain_input(op, 1, ElementType::INT16)},
            {ElementType::INT16});
}

void read_fft_auto_scale(const Operation& op) {
  CustomOptions(op.stored).refuse_all_but({});
  add_stage(op, AutoScale{}, {&plain_input(op, 0, ElementType::INT16)},
            {ElementType::INT16, ElementType::INT32});
}

Term float_signal_transform(Term x, std::int64_t length, bool is_inverse) {
  require(length % 2 == 0, "its length {} is odd", length);
  require(x.rank() > 0 && (is_inverse ? x.size(-1) == length + 2 : x.size(-1) <= length),
          "its input {} does not fit its length {}", to_string(x.shape()), length);
  const Term parts = is_inverse ? x.unflatten(-1, {length / 2 + 1, 2}) : x.unsqueeze(-1);
  return fourier_transform(parts, -2, {length, true, is_inverse}).flatten(-2);
}

template <bool kIsInverse>
void read_signal_fft(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but({"T", "fft_length"});
  const std::int64_t length = options.integer("fft_length", 2, limits::kMaxWindowValue);
  const auto type = static_cast<ElementType>(options.integer("T", 0, INT8_MAX));
  require(type == ElementType::FLOAT32 || type == ElementType::INT16 || type == ElementType::INT32,
          "its option 'T' names none of float32, int16 and int32");
  Value& x = plain_input(op, 0, type);
  if (type == ElementType::FLOAT32) {
    const Emitter emitter(op.builder);
    op.set_output(float_signal_transform(emitter.term(x), length, kIsInverse).value());
  } else {
    add_stage(op, FixedFft{.length = length, .is_inverse = kIsInverse}, {&x}, {type});
  }
}

void read_energy(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but({"end_index", "start_index"});
  const Energy energy = {.start = options.integer("start_index"),
                         .end = options.integer("end_index"),
                         .bins = op.output_type().elements()};
  add_stage(op, energy, {&plain_input(op, 0, ElementType::INT16)}, {ElementType::UINT32});
}

void read_filter_bank(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but({"num_channels"});
  const std::int64_t channels = options.integer("num_channels", 1, INT16_MAX);
  const auto table = [&](size_t index) {
    plain_input(op, index, ElementType::INT16);
    std::vector<std::int64_t> numbers = op.integers(index);
    require(std::ssize(numbers) > channels, "its input {} has {} entries, and {} channels need {}",
            index, numbers.size(), channels, channels + 1);
    return numbers;
  };
  const std::array tables = {table(3), table(4), table(5)};
  FilterBank bank;
  for (std::int64_t i = 0; i <= channels; ++i) {
    bank.bands.push_back({tables[0][i], tables[1][i], tables[2][i]});
  }
  add_stage(op, std::move(bank),
            {&plain_input(op, 0, ElementType::UINT32), &plain_input(op, 1, ElementType::INT16),
             &plain_input(op, 2, ElementType::INT16)},
            {ElementType::UINT64});
}

void read_filter_bank_square_root(const Operation& op) {
  CustomOptions(op.stored).refuse_all_but({});
  add_stage(op, FixedSqrt{},
            {&plain_input(op, 0, ElementType::UINT64), &plain_input(op, 1, ElementType::INT32)},
            {ElementType::UINT32});
}

void read_spectral_subtraction(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but({"alternate_one_minus_smoothing", "alternate_smoothing", "clamping",
                          "min_signal_remaining", "num_channels", "one_minus_smoothing",
                          "smoothing", "smoothing_bits", "spectral_subtraction_bits"});
  const auto share = [&](std::string_view name) {
    return static_cast<std::int32_t>(options.integer(name, 0));
  };
  const SpectralSubtraction subtraction = {
      .smoothing = {{{share("smoothing"), share("one_minus_smoothing")},
                     {share("alternate_smoothing"), share("alternate_one_minus_smoothing")}}},
      .least_remaining = share("min_signal_remaining"),
      .share_bits = shift_option(options, "spectral_subtraction_bits", 64),
      .noise_bits = shift_option(options, "smoothing_bits"),
      .clamps_noise = options.truth("clamping")};
  Value& x = plain_input(op, 0, ElementType::UINT32);
  require(options.integer("num_channels") == x.type().elements(),
          "its input {} does not have its {} channels", to_string(x.shape()),
          options.integer("num_channels"));
  const OwnState noise(op, "noise", Tensor(x.type()));
  noise.set_next(
      add_stage(op, subtraction, {&x, &noise.current()}, {ElementType::UINT32, ElementType::UINT32})
          .output(1));
}

void read_pcan(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but({"snr_shift"});
  add_stage(op, Pcan{.shift = shift_option(options, "snr_shift", 64)},
            {&plain_input(op, 0, ElementType::UINT32), &plain_input(op, 1, ElementType::UINT32),
             &plain_input(op, 2, ElementType::INT16)},
            {ElementType::UINT32});
}

void read_filter_bank_log(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but({"input_correction_bits", "output_scale"});
  const FixedLog log = {.shift = shift_option(options, "input_correction_bits"),
                        .scale = static_cast<std::int32_t>(options.integer("output_scale", 0))};
  add_stage(op, log, {&plain_input(op, 0, ElementType::UINT32)}, {ElementType::INT16});
}

}  // namespace

Translations front_end_translations() {
  return {{"SignalEnergy", read_energy},
          {"SignalFftAutoScale", read_fft_auto_scale},
          {"SignalFilterBank", read_filter_bank},
          {"SignalFilterBankLog", read_filter_bank_log},
          {"SignalFilterBankSpectralSubtraction", read_spectral_subtraction},
          {"SignalFilterBankSquareRoot", read_filter_bank_square_root},
          {"SignalIrfft", read_signal_fft<true>},
          {"SignalPCAN", read_pcan},
          {"SignalRfft", read_signal_fft<false>},
          {"SignalWindow", read_signal_window}};
}

}  // namespace strop::formats::tflite
