#include "ir/ops/front_end.h"

#include <algorithm>

#include "ir/ops/fourier.h"
#include "support/error.h"

namespace strop {
namespace {

void require_plain(const TensorType& type, DType dtype, std::string_view role) {
  require(type.dtype == dtype && !type.is_quantized() && type.elements() > 0, "its {} cannot be {}",
          role, to_string(type));
}

void require_plain_vector(const TensorType& type, DType dtype, std::string_view role) {
  require_plain(type, dtype, role);
  require(type.rank() == 1, "its {} {} must have one axis", role, to_string(type.shape));
}

void require_channels_and_noise(TensorTypes inputs) {
  require_plain_vector(inputs[0], DType::Int32, "input");
  require(inputs[1] == inputs[0], "its noise {} does not fit its input {}", to_string(inputs[1]),
          to_string(inputs[0]));
}

bool is_fixed_fft_length(std::int64_t length) {
  if (length < 4 || length > FixedFft::kMaxLength || length % 2 != 0) return false;
  for (const int factor : {2, 3, 5}) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

}  // namespace

TensorType FixedWindow::infer(TensorTypes inputs) const {
  require_inputs(inputs, 2, 2);
  require_plain(inputs[0], DType::Int16, "input");
  require_plain_vector(inputs[1], DType::Int16, "weights");
  require(inputs[0].elements() % inputs[1].elements() == 0,
          "its input {} is not whole frames of {} samples", to_string(inputs[0].shape),
          inputs[1].elements());
  return inputs[0];
}

std::string FixedWindow::attributes() const { return fmt::format("shift {}", shift); }

std::vector<TensorType> AutoScale::infer(TensorTypes inputs) const {
  require_inputs(inputs, 1, 1);
  require_plain_vector(inputs[0], DType::Int16, "input");
  return {inputs[0], {DType::Int32, {}}};
}

TensorType FixedFft::infer(TensorTypes inputs) const {
  require_inputs(inputs, 1, 1);
  require_plain(inputs[0], inputs[0].dtype == DType::Int32 ? DType::Int32 : DType::Int16, "input");
  require(is_fixed_fft_length(length),
          "its length is {}. In integers it must be even, from 4 to {}, and have no prime factor "
          "above 5",
          length, kMaxLength);
  Shape shape = inputs[0].shape;
  require(!shape.empty() && (is_inverse ? shape.back() == length + 2 : shape.back() <= length),
          "its input {} does not fit its length {}", to_string(shape), length);
  shape.back() = is_inverse ? length : length + 2;
  return inputs[0].with_shape(shape);
}

std::int64_t FixedFft::macs(TensorTypes inputs) const {
  return inputs[0].elements() / inputs[0].shape.back() * macs_of_fft(length);
}

std::string FixedFft::attributes() const { return fmt::format("length {}", length); }

TensorType Energy::infer(TensorTypes inputs) const {
  require_inputs(inputs, 1, 1);
  require_plain_vector(inputs[0], DType::Int16, "input");
  require(0 <= start && start < end && end <= std::min(bins, inputs[0].elements() / 2),
          "the bins from {} up to {} do not fit its {} inputs and {} outputs", start, end,
          inputs[0].elements(), bins);
  return {DType::Int32, {bins}};
}

std::string Energy::attributes() const { return fmt::format("bins {} to {}", start, end); }

TensorType FilterBank::infer(TensorTypes inputs) const {
  require_inputs(inputs, 3, 3);
  require_plain_vector(inputs[0], DType::Int32, "input");
  for (const TensorType& weights : inputs.subspan(1)) {
    require_plain_vector(weights, DType::Int16, "weights");
  }
  require(channels() > 0, "it has no channels");
  const std::int64_t weights = std::min(inputs[1].elements(), inputs[2].elements());
  for (const auto& [first_bin, first_weight, width] : bands) {
    require(std::min({first_bin, first_weight, width}) >= 0 &&
                first_bin + width <= inputs[0].elements() && first_weight + width <= weights,
            "a band of {} from bin {} and weight {} does not fit its {} bins and {} weights", width,
            first_bin, first_weight, inputs[0].elements(), weights);
  }
  return {DType::Int64, {channels()}};
}

std::int64_t FilterBank::macs(TensorTypes /*inputs*/) const {
  std::int64_t products = 0;
  for (const Band& band : bands) products += 2 * band.width;
  return products - bands.front().width - bands.back().width;
}

std::string FilterBank::attributes() const { return fmt::format("channels {}", channels()); }

TensorType FixedSqrt::infer(TensorTypes inputs) const {
  require_inputs(inputs, 2, 2);
  require_plain_vector(inputs[0], DType::Int64, "input");
  require_plain(inputs[1], DType::Int32, "shift");
  require(inputs[1].rank() == 0, "its shift {} is not a scalar", to_string(inputs[1].shape));
  return {DType::Int32, inputs[0].shape};
}

std::vector<TensorType> SpectralSubtraction::infer(TensorTypes inputs) const {
  require_inputs(inputs, 2, 2);
  require_channels_and_noise(inputs);
  return {inputs[0], inputs[0]};
}

std::string SpectralSubtraction::attributes() const {
  return fmt::format("even {}:{} odd {}:{} remaining {} bits {},{}{}", smoothing[0].signal,
                     smoothing[0].noise, smoothing[1].signal, smoothing[1].noise, least_remaining,
                     share_bits, noise_bits, clamps_noise ? " clamps" : "");
}

TensorType Pcan::infer(TensorTypes inputs) const {
  require_inputs(inputs, 3, 3);
  require_channels_and_noise(inputs);
  require_plain_vector(inputs[2], DType::Int16, "table");
  require(inputs[2].elements() >= kTableSize, "its table has {} entries, and needs {}",
          inputs[2].elements(), kTableSize);
  return inputs[0];
}

std::string Pcan::attributes() const { return fmt::format("shift {}", shift); }

TensorType FixedLog::infer(TensorTypes inputs) const {
  require_inputs(inputs, 1, 1);
  require_plain_vector(inputs[0], DType::Int32, "input");
  return {DType::Int16, inputs[0].shape};
}

std::string FixedLog::attributes() const { return fmt::format("shift {} scale {}", shift, scale); }

TensorType CastUnsigned::infer(TensorTypes inputs) const {
  require_inputs(inputs, 1, 1);
  const bool narrows = inputs[0].dtype == DType::Int64;
  require_plain(inputs[0], narrows ? DType::Int64 : DType::Int32, "input");
  return {narrows ? DType::Int32 : DType::Int64, inputs[0].shape};
}

bool is_front_end_stage(const Node& node) {
  return node.is<FixedWindow>() || node.is<AutoScale>() || node.is<FixedFft>() ||
         node.is<Energy>() || node.is<FilterBank>() || node.is<FixedSqrt>() ||
         node.is<SpectralSubtraction>() || node.is<Pcan>() || node.is<FixedLog>() ||
         node.is<CastUnsigned>();
}

}  // namespace strop
