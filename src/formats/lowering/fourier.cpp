#include "formats/lowering/fourier.h"

#include <cmath>
#include <numbers>

#include "formats/lowering/indexing.h"
#include "ir/limits.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::formats {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;

void require_small_basis(std::int64_t length, double weights_per_point) {
  if (static_cast<double>(length) * weights_per_point * sizeof(float) <= limits::kMaxTensorBytes)
    return;
  limits::exceed(
      "a Fourier transform of {} points needs a matrix over the limit of {}. Use shorter frames, "
      "or take the spectrum before the model",
      with_commas(length), format_bytes(limits::kMaxTensorBytes));
}

// The Fourier transform as weights [bins * 2, length, parts].
Tensor fourier_basis(const Fourier& transform, std::int64_t parts) {
  const auto& [length, is_one_sided, is_inverse] = transform;
  require(length > 0 && (parts == 1 || parts == 2), "its signal or length is malformed");
  const std::int64_t bins = is_one_sided ? length / 2 + 1 : length;
  require_small_basis(length, static_cast<double>(bins) * 2 * static_cast<double>(parts));
  Tensor basis({DType::Float32, {bins, 2, length, parts}});

  const double gain = is_inverse ? 1 / static_cast<double>(length) : 1;
  const double turn = (is_inverse ? kFullTurn : -kFullTurn) / static_cast<double>(length);
  std::vector<float> cosines;
  std::vector<float> sines;
  for (std::int64_t i = 0; i < length; ++i) {
    cosines.push_back(static_cast<float>(gain * std::cos(turn * static_cast<double>(i))));
    sines.push_back(static_cast<float>(gain * std::sin(turn * static_cast<double>(i))));
  }

  const std::span weights = basis.mutable_values<float>();
  for (std::int64_t bin = 0; bin < bins; ++bin) {
    for (std::int64_t sample = 0; sample < length; ++sample) {
      const std::int64_t phase = bin * sample % length;
      float* to_real = &weights[(2 * bin * length + sample) * parts];
      float* to_imaginary = to_real + length * parts;
      to_real[0] = cosines[phase];
      to_imaginary[0] = sines[phase];
      if (parts == 1) continue;
      to_real[1] = -sines[phase];
      to_imaginary[1] = cosines[phase];
    }
  }
  return basis.reshaped({2 * bins, length, parts});
}

}  // namespace

Term fourier_transform(Term signal, std::int64_t axis, const Fourier& transform) {
  const Term basis = signal.emitter().constant(fourier_basis(transform, signal.size(-1)));
  const std::int64_t used = std::min(transform.length, signal.size(axis));
  const Term samples = signal.slice(axis, 0, used).move_axis(axis, -2).flatten(-2);
  const Term bins = samples.apply(FullyConnected{}, {basis.slice(1, 0, used).flatten(1)});
  return bins.unflatten(-1, {-1, 2}).move_axis(-2, axis);
}

Term short_time_transform(Term signal, std::optional<Term> window, std::int64_t hop,
                          const Fourier& transform) {
  Term weights = signal.emitter().constant(fourier_basis(transform, signal.size(-1)));
  if (window) weights = weights * window->unsqueeze(1);
  const Conv frames = {{{.stride = hop}}};
  return signal.apply(frames, {weights}).unflatten(-1, {-1, 2});
}

Term cosine_window(const Emitter& emitter, const CosineWindow& window, std::int64_t size,
                   bool is_periodic) {
  const double period = static_cast<double>(size) - (is_periodic ? 0 : 1);
  const Term x = counting_to(emitter, size).cast(DType::Float32) * (kFullTurn / period);
  const Term first = x.apply(Unary::Kind::Cos) * -window.a1;
  return first + (x * 2).apply(Unary::Kind::Cos) * window.a2 + window.a0;
}

}  // namespace strop::formats
