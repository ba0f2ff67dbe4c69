#include <cmath>
#include <numbers>
#include "formats/lowering/indexing.h"
#include "formats/onnx/operators/operators.h"
#include "ir/ops/conv.h"
#include "ir/ops/matmul.h"

namespace strop::formats::onnx {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;

struct Transform {
  std::int64_t length;
  std::int64_t parts;  ///< Of each sample: 1 if it is real, 2 if it is complex.
  bool is_one_sided = false;
  bool is_inverse = false;
};

// The Fourier transform as weights [bins * 2, length, parts].
Tensor fourier_basis(const Transform& transform) {
  const auto& [length, parts, is_one_sided, is_inverse] = transform;
  require(length > 0 && (parts == 1 || parts == 2), "its signal or length is malformed");
  const std::int64_t bins = is_one_sided ? length / 2 + 1 : length;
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

// The signal [N,L,parts] is already what a 1-D convolution takes.
Term stft(Call& call) {
  const Term signal = call.input(0).rank() == 2 ? call.input(0).unsqueeze(2) : call.input(0);
  const std::optional<Term> window = call.optional_input(2);
  const std::int64_t length =
      window && !call.has_input(3) ? window->size(0) : call.known_integer(3, "frame_length");
  Term weights = call.emitter().constant(
      fourier_basis({length, signal.size(-1), call.flag("onesided", true)}));
  if (window) weights = weights * window->unsqueeze(1);
  const Conv frames = {{{.stride = call.known_integer(1, "frame_step")}}};
  return signal.apply(frames, {weights}).unflatten(-1, {-1, 2});
}

Term dft(Call& call) {
  const Term signal = call.input(0);
  const std::int64_t axis = call.has_input(2) ? call.known_integer(2, "axis")
                                              : call.integer("axis", call.opset() < 20 ? 1 : -2);
  const std::int64_t length =
      call.has_input(1) ? call.known_integer(1, "dft_length") : signal.size(axis);
  const Transform transform = {length, signal.size(-1), call.flag("onesided"),
                               call.flag("inverse")};
  if (transform.is_one_sided && transform.is_inverse)
    refuse("onesided=1 is not supported together with inverse=1");

  // Samples past the length are cut off, and missing ones are zeros.
  const std::int64_t used = std::min(length, signal.size(axis));
  const Term weights = call.emitter().constant(fourier_basis(transform)).slice(1, 0, used);
  const Term samples = signal.slice(axis, 0, used).move_axis(axis, -2).flatten(-2);
  const Term bins = samples.apply(FullyConnected{}, {weights.flatten(1)});
  return bins.unflatten(-1, {-1, 2}).move_axis(-2, axis);
}

// a0 - a1 cos(x) + a2 cos(2x), as x goes once around.
Term cosine_window(Call& call, double a0, double a1, double a2) {
  const std::int64_t size = call.known_integer(0, "size");
  const Term positions = counting_to(call.emitter(), size).cast(DType::Float32);
  const double period = static_cast<double>(size) - (call.flag("periodic", true) ? 0 : 1);
  const Term x = positions * (kFullTurn / period);
  const Term first = x.apply(Unary::Kind::Cos) * -a1;
  const Term window = first + (x * 2).apply(Unary::Kind::Cos) * a2 + a0;
  return window.cast(element_type(call.integer("output_datatype", 1)).at_run_time());
}

Term hann_window(Call& call) { return cosine_window(call, 0.5, 0.5, 0); }
Term blackman_window(Call& call) { return cosine_window(call, 0.42, 0.5, 0.08); }

Term hamming_window(Call& call) {
  // Opset 29 rounded the coefficients.
  const float alpha = call.opset() < 29 ? 25.0F / 46 : 0.54F;
  return cosine_window(call, call.real("alpha", alpha), call.real("beta", 1 - alpha), 0);
}

constexpr auto kSignalOperators = std::to_array<OnnxOperator>({
    {"BlackmanWindow", blackman_window},
    {"DFT", dft},
    {"HammingWindow", hamming_window},
    {"HannWindow", hann_window},
    {"STFT", stft},
});

}  // namespace

OnnxFamily signal_operators() { return kSignalOperators; }

}  // namespace strop::formats::onnx
