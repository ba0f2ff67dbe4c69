// The real FFT in fixed point, as arithmetic/fixed_fft.h describes it.

#include "arithmetic/fixed_fft.h"

#include <array>

#include "reference/ops/elements.h"

namespace strop::reference {
namespace {

using arithmetic::FixedComplex;

FixedComplex operator+(FixedComplex a, FixedComplex b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}

FixedComplex operator-(FixedComplex a, FixedComplex b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}

FixedComplex conjugated(FixedComplex z) { return {z.real, -z.imaginary}; }
FixedComplex quarter_turned(FixedComplex z) { return {-z.imaginary, z.real}; }

class FixedTransform {
 public:
  FixedTransform(const FixedFft& op, DType dtype)
      : plan_(arithmetic::fixed_fft_plan(op, dtype)), is_inverse_(op.is_inverse) {}

  /// Both take and give `points + 1` numbers, of which a frame leaves the last unused.
  std::vector<FixedComplex> forward(const std::vector<FixedComplex>& frame) const {
    std::vector<FixedComplex> z = complex_transform(frame);
    const FixedComplex ends = divided(z.front(), 2);
    z.front() = {ends.real + ends.imaginary, 0};
    z.back() = {ends.real - ends.imaginary, 0};
    untangle(z);
    return z;
  }

  std::vector<FixedComplex> inverse(std::vector<FixedComplex> bins) const {
    const std::int64_t first = bins.front().real;
    bins.front() = divided({first + bins.back().real, first - bins.back().real}, 2);
    untangle(bins);
    return complex_transform(bins);
  }

 private:
  using Legs = std::array<FixedComplex, 5>;

  std::int64_t wrapped(std::int64_t x) const {
    const int unused_bits = 63 - plan_.fraction_bits;
    return x << unused_bits >> unused_bits;
  }

  std::int64_t rounded(std::int64_t product) const {
    return wrapped((product + (std::int64_t{1} << (plan_.fraction_bits - 1))) >>
                   plan_.fraction_bits);
  }

  FixedComplex scaled(FixedComplex z, std::int64_t factor) const {
    return {rounded(wrapped(z.real) * factor), rounded(wrapped(z.imaginary) * factor)};
  }

  FixedComplex divided(FixedComplex z, std::int64_t divisor) const {
    return scaled(z, plan_.reciprocal(divisor));
  }

  FixedComplex turned(FixedComplex z, FixedComplex by) const {
    return {rounded(z.real * by.real - z.imaginary * by.imaginary),
            rounded(z.real * by.imaginary + z.imaginary * by.real)};
  }

  // Such sums are made in a C `int`.
  static FixedComplex halved(FixedComplex z) {
    return {static_cast<std::int32_t>(z.real) >> 1, static_cast<std::int32_t>(z.imaginary) >> 1};
  }

  void untangle(std::vector<FixedComplex>& z) const {
    for (std::int64_t k = 1; k <= plan_.points / 2; ++k) {
      const FixedComplex low = divided(z[k], 2);
      const FixedComplex high = divided(conjugated(z[plan_.points - k]), 2);
      const FixedComplex odd = turned(low - high, plan_.untangling[k - 1]);
      const FixedComplex lower = low + high + odd;
      const FixedComplex upper = conjugated(low + high - odd);
      z[k] = is_inverse_ ? lower : halved(lower);
      z[plan_.points - k] = is_inverse_ ? upper : halved(upper);
    }
  }

  Legs radix_3(const Legs& x) const {
    const FixedComplex middle = x[0] - halved(x[1] + x[2]);
    const FixedComplex side =
        quarter_turned(scaled(x[1] - x[2], plan_.twiddles[plan_.points / 3].imaginary));
    return {x[0] + x[1] + x[2], middle + side, middle - side};
  }

  Legs radix_4(const Legs& x) const {
    const FixedComplex side = quarter_turned(is_inverse_ ? x[1] - x[3] : x[3] - x[1]);
    return {x[0] + x[2] + x[1] + x[3], x[0] - x[2] + side, x[0] + x[2] - x[1] - x[3],
            x[0] - x[2] - side};
  }

  Legs radix_5(const Legs& x) const {
    const FixedComplex a = plan_.twiddles[plan_.points / 5];
    const FixedComplex b = plan_.twiddles[2 * plan_.points / 5];
    const FixedComplex near = x[0] + scaled(x[1] + x[4], a.real) + scaled(x[2] + x[3], b.real);
    const FixedComplex far = x[0] + scaled(x[1] + x[4], b.real) + scaled(x[2] + x[3], a.real);
    const FixedComplex near_side =
        quarter_turned(scaled(x[1] - x[4], a.imaginary) + scaled(x[2] - x[3], b.imaginary));
    const FixedComplex far_side =
        quarter_turned(scaled(x[1] - x[4], b.imaginary) - scaled(x[2] - x[3], a.imaginary));
    return {x[0] + x[1] + x[2] + x[3] + x[4], near + near_side, far + far_side, far - far_side,
            near - near_side};
  }

  Legs butterfly(std::int64_t radix, const Legs& x) const {
    switch (radix) {
      case 2: return {x[0] + x[1], x[0] - x[1]};
      case 3: return radix_3(x);
      case 4: return radix_4(x);
      default: return radix_5(x);
    }
  }

  std::vector<FixedComplex> complex_transform(const std::vector<FixedComplex>& points) const {
    std::vector<FixedComplex> z(points.size());
    for (std::int64_t i = 0; i < plan_.points; ++i) z[plan_.places[i]] = points[i];
    for (const auto& [radix, span, blocks] : plan_.passes) {
      for (std::int64_t i = 0; i < blocks * span; ++i) {
        const std::int64_t k = i % span;
        FixedComplex* first = &z[(i - k) * radix + k];
        Legs legs;
        for (std::int64_t j = 0; j < radix; ++j) {
          legs[j] = divided(first[j * span], radix);
          if (j > 0) legs[j] = turned(legs[j], plan_.twiddles[j * k * blocks]);
        }
        legs = butterfly(radix, legs);
        for (std::int64_t j = 0; j < radix; ++j) first[j * span] = legs[j];
      }
    }
    return z;
  }

  arithmetic::FixedFftPlan plan_;
  bool is_inverse_;
};

}  // namespace

Kernel prepare_fixed_fft(const Node& node) {
  const auto& op = node.as<FixedFft>();
  const DType dtype = node.output().dtype();
  const std::int64_t taken = node.input(0).shape().back();
  const std::int64_t given = node.output().shape().back();
  const std::int64_t frames = node.output().type().elements() / given;
  return [=, transform = FixedTransform(op, dtype)](Inputs inputs, Outputs outputs) {
    for (std::int64_t frame = 0; frame < frames; ++frame) {
      std::vector<FixedComplex> z(op.length / 2 + 1);
      const auto part = [&](std::int64_t i) -> std::int64_t& {
        return i % 2 == 0 ? z[i / 2].real : z[i / 2].imaginary;
      };
      for (std::int64_t i = 0; i < taken; ++i) part(i) = load(dtype, inputs[0], frame * taken + i);
      z = op.is_inverse ? transform.inverse(z) : transform.forward(z);
      for (std::int64_t i = 0; i < given; ++i) store(dtype, outputs[0], frame * given + i, part(i));
    }
  };
}

}  // namespace strop::reference
