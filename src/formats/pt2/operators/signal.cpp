#include <cmath>
#include "formats/lowering/formulas.h"
#include "formats/lowering/fourier.h"
#include "formats/lowering/indexing.h"
#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {
namespace {

Term absolute(Call& call) {
  if (!call.self_meta().is_complex()) return call.self().apply(Unary::Kind::Abs);
  const Term parts = call.complex_self();
  return vector_norm(parts, 2, {parts.resolve(-1)}, false);
}

Term view_as_real(Call& call) {
  if (!call.self_meta().is_complex()) refuse("it is supported for complex64 only");
  return call.complex_self();
}

template <int Part>
Term complex_part(Call& call) {
  return view_as_real(call).at(-1, Part);
}

Term angle(Call& call) {
  const Term imaginary = complex_part<1>(call);
  return imaginary.apply(Binary::Kind::Atan2, complex_part<0>(call));
}

Term stft(Call& call) {
  call.ignore({"return_complex"});  // Either way the two parts are on a last axis.
  const Term x = call.self();
  const std::int64_t length = call.integer("n_fft");
  const std::int64_t window_length = call.integer("win_length", length);
  require(window_length > 0 && window_length <= length, "its window is longer than its frames");

  const Term window =
      call.has("window") ? call.tensor("window") : x.scalar(1).broadcast({window_length});
  const std::int64_t margin = length - window_length;
  const double gain = call.flag("normalized") ? 1 / std::sqrt(length) : 1;
  const Term centred = pad_then_crop(window, {{margin / 2}, {margin - margin / 2}}) * gain;

  const Term frames = short_time_transform(x.reshape({-1, x.size(-1), 1}), centred,
                                           call.integer("hop_length", length / 4),
                                           {length, call.flag("onesided", true)});
  return x.rank() == 1 ? frames.swap_axes(1, 2).squeeze({0}) : frames.swap_axes(1, 2);
}

// The result is divided by the length to the power of `scaling`.
Term transform_real(Term x, std::int64_t axis, const Fourier& transform, double scaling) {
  return fourier_transform(x.unsqueeze(-1), x.resolve(axis), transform) /
         std::pow(transform.length, scaling);
}

Term rfft(Call& call) {
  const Term x = call.self();
  const std::int64_t axis = call.integer("dim", -1);
  const std::string norm = call.text("norm", "backward");
  const double scaling = norm == "ortho" ? 0.5 : static_cast<double>(norm == "forward");
  return transform_real(x, axis, {call.integer("n", x.size(axis)), true}, scaling);
}

Term decomposed_rfft(Call& call) {
  const Term x = call.self();
  const Shape axes = call.integers("dim");
  if (axes.size() != 1) refuse("it is supported along one axis only");
  return transform_real(x, axes[0], {x.size(axes[0]), call.flag("onesided")},
                        call.real("normalization") / 2);
}

template <const CosineWindow& Window>
Term window_function(Call& call) {
  const std::int64_t size = call.integer("window_length");
  if (size == 1) return call.emitter().scalar(1, DType::Float32).reshape({1});
  return cosine_window(call.emitter(), Window, size, call.flag("periodic", true));
}

constexpr auto kSignalOperators = std::to_array<AtenOperator>({
    {"_fft_r2c", decomposed_rfft},
    {"abs", absolute},
    {"angle", angle},
    {"blackman_window", window_function<kBlackmanWindow>},
    {"fft_rfft", rfft},
    {"hamming_window", window_function<kHammingWindow>},
    {"hann_window", window_function<kHannWindow>},
    {"imag", complex_part<1>, Memory::View},
    {"real", complex_part<0>, Memory::View},
    {"stft", stft},
    {"view_as_real", view_as_real, Memory::View},
});

}  // namespace

AtenFamily signal_operators() { return kSignalOperators; }

}  // namespace strop::formats::pt2
