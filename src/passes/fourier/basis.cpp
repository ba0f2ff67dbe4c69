#include "passes/fourier/basis.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

#include "ir/limits.h"
#include "ir/ops/fourier.h"

namespace strop::passes {
namespace {

using Complex = std::complex<double>;

constexpr double kWholeTurn = 2 * std::numbers::pi;

// A stored weight is a rounded product of rounded factors, and so are those that it is compared to.
constexpr double kRounding = 4 * std::numeric_limits<float>::epsilon();

struct ComplexWeights {
  const PartWeights& real;
  const PartWeights& imaginary;
  std::int64_t bins;
  std::int64_t taps;

  Complex at(std::int64_t bin, std::int64_t tap) const {
    return {real.at(bin, tap), imaginary.at(bin, tap)};
  }
};

// How far `number(tap)` turns from one tap to the next, if that is the same everywhere.
template <typename Number>
double turn_per_tap(std::int64_t taps, const Number& number) {
  Complex sum;
  for (std::int64_t tap = 1; tap < taps; ++tap) sum += number(tap) * std::conj(number(tap - 1));
  return std::arg(sum);
}

// Later passes look for gains that are exactly 1 or -1.
float without_rounding_error(double gain) {
  const double power_of_two = std::copysign(std::exp2(std::round(std::log2(std::abs(gain)))), gain);
  const bool is_close = std::abs(gain - power_of_two) <= kRounding * std::abs(gain);
  return static_cast<float>(is_close ? power_of_two : gain);
}

// The first bin often has a gain of its own, so the window is taken from the second.
bool fit_window_and_gains(const ComplexWeights& weights, FourierBasis& basis) {
  const double turn = -basis.sign * kWholeTurn / static_cast<double>(basis.length);
  std::vector<Complex> roots(basis.length);
  for (std::int64_t i = 0; i < basis.length; ++i) {
    roots[i] = std::polar(1.0, turn * static_cast<double>(i));
  }
  const auto turned_back = [&](std::int64_t bin, std::int64_t tap) {
    return weights.at(bin, tap) * roots[(basis.first_bin + bin) * tap % basis.length];
  };
  double energy = 0;
  for (std::int64_t tap = 0; tap < weights.taps; ++tap) {
    energy += std::pow(basis.window.emplace_back(turned_back(1, tap).real()), 2);
  }
  for (std::int64_t bin = 0; bin < weights.bins; ++bin) {
    double overlap = 0;
    for (std::int64_t tap = 0; tap < weights.taps; ++tap) {
      overlap += turned_back(bin, tap).real() * basis.window[tap];
    }
    const double gain = basis.gains.emplace_back(without_rounding_error(overlap / energy));
    for (std::int64_t tap = 0; tap < weights.taps; ++tap) {
      const double expected = gain * basis.window[tap];
      const double error = std::norm(turned_back(bin, tap) - expected);
      if (!std::isfinite(error) || error > std::pow(kRounding * expected, 2)) return false;
    }
  }
  return true;
}

// In a transform, a weight's magnitude is its bin's gain times its tap's window. Four weights show
// that most layers are none.
bool may_be_a_transform(const ComplexWeights& weights) {
  constexpr double kMargin = 1e-3;
  const std::int64_t middle = weights.taps / 2;
  const double one_way = std::abs(weights.at(0, middle - 1) * weights.at(1, middle));
  const double other_way = std::abs(weights.at(0, middle) * weights.at(1, middle - 1));
  return std::abs(one_way - other_way) <= kMargin * one_way;
}

std::optional<FourierBasis> match_in_order(const ComplexWeights& weights) {
  // What an FFT's nominal product costs, in those of a matrix.
  constexpr std::int64_t kRelativeCost = 4;
  const std::int64_t bins = weights.bins;
  const std::int64_t taps = weights.taps;

  // Two neighbouring bins part by one step of the circle at each tap, whatever the window's sign.
  const double step = turn_per_tap(
      taps, [&](std::int64_t tap) { return weights.at(1, tap) * std::conj(weights.at(0, tap)); });
  if (!std::isfinite(step) || std::abs(step) * limits::kMaxWindowValue < kWholeTurn) return {};
  const std::int64_t length = std::llround(kWholeTurn / std::abs(step));
  if (!is_fft_length(length) || length < std::max(taps, bins) ||
      kRelativeCost * macs_of_fft(length) > 2 * bins * taps) {
    return std::nullopt;
  }
  FourierBasis basis = {.length = length, .sign = step < 0 ? -1 : 1};

  // Squaring drops the window's sign, and doubles the bin. Where two bins have the same double,
  // they differ only in the sign of every other tap, so the lower one will do.
  const double doubled =
      turn_per_tap(taps, [&](std::int64_t tap) { return weights.at(0, tap) * weights.at(0, tap); });
  if (!std::isfinite(doubled)) return std::nullopt;
  const double steps = basis.sign * doubled / kWholeTurn * static_cast<double>(length);
  const std::int64_t twice = (std::llround(steps) + length) % length;
  basis.first_bin = (twice % 2 == 0 ? twice : twice + length) / 2;
  return fit_window_and_gains(weights, basis) ? std::optional(std::move(basis)) : std::nullopt;
}

}  // namespace

std::optional<FourierBasis> match_fourier_basis(const PartWeights& first, const PartWeights& second,
                                                std::int64_t bins, std::int64_t taps) {
  if (bins < 2 || taps < 2 || !may_be_a_transform({first, second, bins, taps})) return std::nullopt;
  if (auto basis = match_in_order({first, second, bins, taps})) return basis;
  std::optional<FourierBasis> basis = match_in_order({second, first, bins, taps});
  if (basis) basis->starts_with_imaginary = true;
  return basis;
}

}  // namespace strop::passes
