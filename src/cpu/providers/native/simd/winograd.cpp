#include "cpu/providers/native/simd/winograd.h"

#include "cpu/providers/native/simd/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace strop::cpu::native::HWY_NAMESPACE {
namespace {

// The constants of both transforms, rounded to float when compiling.
template <int Points>
struct Transform {
  static constexpr int kPairs = Points / 2 - 1;

  constexpr Transform() {
    for (int pair = 0; pair <= kPairs; ++pair) {
      const std::array<double, 4> polynomial = winograd_pair_polynomial(Points, pair);
      for (int power = 0; power <= kPairs; ++power) {
        without_pair[pair][power] = static_cast<float>(polynomial[power]);
      }
    }
    for (int pair = 0; pair < kPairs; ++pair) {
      double value = 1;
      for (float& power : powers[pair]) {
        power = static_cast<float>(value);
        value *= winograd_root(Points, pair);
      }
    }
  }

  float without_pair[kPairs + 1][kPairs + 1] = {};  // The last leaves no pair out.
  float powers[kPairs][Points] = {};
};

template <int Points>
constexpr Transform<Points> kTransform;

// Weighs every second value by a polynomial's coefficients, the highest of which is 1.
template <int Degree>
HWY_INLINE Vector weigh_alternate(const float* coefficients, const Vector* values) {
  Vector sum = values[2 * Degree];
  STROP_UNROLL for (int power = 0; power < Degree; ++power) {
    sum = hn::MulAdd(splat(coefficients[power]), values[2 * power], sum);
  }
  return sum;
}

// The two points of a pair share their even and odd halves.
template <int Points>
HWY_INLINE void transform_input(const Vector (&data)[Points], Vector (&result)[Points]) {
  constexpr int kPairs = Transform<Points>::kPairs;
  constexpr auto& kConstants = kTransform<Points>;
  result[0] = weigh_alternate<kPairs>(kConstants.without_pair[kPairs], data);
  result[Points - 1] = weigh_alternate<kPairs>(kConstants.without_pair[kPairs], data + 1);
  STROP_UNROLL for (int pair = 0; pair < kPairs; ++pair) {
    const Vector odd = weigh_alternate<kPairs - 1>(kConstants.without_pair[pair], data + 1);
    const Vector even = weigh_alternate<kPairs - 1>(kConstants.without_pair[pair], data + 2);
    const Vector root = splat(kConstants.powers[pair][1]);
    result[2 * pair + 1] = hn::MulAdd(root, odd, even);
    result[2 * pair + 2] = hn::NegMulAdd(root, odd, even);
  }
}

template <int Points, int Outputs>
HWY_INLINE void transform_output(const Vector (&products)[Points], Vector (&result)[Outputs]) {
  STROP_UNROLL for (int pair = 0; pair < Transform<Points>::kPairs; ++pair) {
    const Vector sum = products[2 * pair + 1] + products[2 * pair + 2];
    const Vector difference = products[2 * pair + 1] - products[2 * pair + 2];
    STROP_UNROLL for (int i = 0; i < Outputs; ++i) {
      const Vector term = i % 2 == 0 ? sum : difference;
      const Vector power = splat(kTransform<Points>.powers[pair][i]);
      result[i] = pair == 0 ? power * term : hn::MulAdd(power, term, result[i]);
    }
  }
  result[0] += products[0];
  result[Outputs - 1] += products[Points - 1];
}

template <int Points>
HWY_INLINE void transform_and_store(const Vector (&data)[Points], float* output,
                                    std::int64_t stride) {
  Vector result[Points];
  transform_input(data, result);
  STROP_UNROLL for (int i = 0; i < Points; ++i) store(result[i], output + i * stride);
}

template <int Points>
void transform_input_row(const WinogradInputCall call) {
  for (std::int64_t channel = 0; channel < call.channels; channel += kLanes) {
    Vector data[Points];
    STROP_UNROLL for (int i = 0; i < Points; ++i) data[i] = load(call.pixels[i] + channel);
    transform_and_store(data, call.output + channel, call.point_stride);
  }
}

template <int Points>
void transform_input_square(const WinogradInputCall call) {
  for (std::int64_t channel = 0; channel < call.channels; channel += kLanes) {
    Vector rows[Points][Points];
    for (int x = 0; x < Points; ++x) {
      Vector column[Points];
      Vector result[Points];
      STROP_UNROLL for (int y = 0; y < Points; ++y) {
        column[y] = load(call.pixels[y * Points + x] + channel);
      }
      transform_input(column, result);
      STROP_UNROLL for (int y = 0; y < Points; ++y) rows[y][x] = result[y];
    }
    for (int y = 0; y < Points; ++y) {
      transform_and_store(rows[y], call.output + y * Points * call.point_stride + channel,
                          call.point_stride);
    }
  }
}

template <int Outputs, int Points>
HWY_INLINE void finish_pixels(const WinogradOutputCall& call, const Vector (&products)[Points],
                              const std::int32_t* pixels, std::int64_t channel) {
  Vector results[Outputs];
  transform_output(products, results);
  const Vector bias = load(call.bias + channel);
  STROP_UNROLL for (Vector& result : results) result += bias;
  clamp_all(results, call.bounds);
  if (call.addend != nullptr) {
    STROP_UNROLL for (int i = 0; i < Outputs; ++i) {
      if (pixels[i] >= 0) results[i] += load(call.addend + pixels[i] + channel);
    }
    clamp_all(results, call.sum_bounds);
  }
  STROP_UNROLL for (int i = 0; i < Outputs; ++i) {
    if (pixels[i] < 0) continue;
    store_up_to(results[i], call.output + pixels[i] + channel, call.channels - channel);
  }
}

template <int Points, int Outputs = Points - 1>
void transform_output_row(const WinogradOutputCall& shared_call) {
  if constexpr (Outputs > 2) {
    if (shared_call.tile.outputs < Outputs) {
      return transform_output_row<Points, Outputs - 1>(shared_call);
    }
  }
  // The compiler can tell that no store changes a copy.
  const WinogradOutputCall call = shared_call;
  for (std::int64_t channel = 0; channel < call.channels; channel += kLanes) {
    Vector products[Points];
    STROP_UNROLL for (int i = 0; i < Points; ++i) {
      products[i] = load(call.products + i * call.point_stride + channel);
    }
    finish_pixels<Outputs>(call, products, call.pixels, channel);
  }
}

template <int Points>
void transform_output_square(const WinogradOutputCall call) {
  constexpr int kOutputs = Points - 2;
  for (std::int64_t channel = 0; channel < call.channels; channel += kLanes) {
    Vector rows[kOutputs][Points];
    for (int x = 0; x < Points; ++x) {
      Vector column[Points];
      Vector result[kOutputs];
      STROP_UNROLL for (int y = 0; y < Points; ++y) {
        column[y] = load(call.products + (y * Points + x) * call.point_stride + channel);
      }
      transform_output(column, result);
      STROP_UNROLL for (int y = 0; y < kOutputs; ++y) rows[y][x] = result[y];
    }
    for (int y = 0; y < kOutputs; ++y) {
      finish_pixels<kOutputs>(call, rows[y], call.pixels + y * kOutputs, channel);
    }
  }
}

}  // namespace

void winograd_input(const WinogradInputCall& call) {
  const int points = call.tile.points;
  if (call.tile.is_square) {
    return points == 4 ? transform_input_square<4>(call) : transform_input_square<6>(call);
  }
  if (points == 4) return transform_input_row<4>(call);
  return points == 6 ? transform_input_row<6>(call) : transform_input_row<8>(call);
}

void winograd_output(const WinogradOutputCall& call) {
  const int points = call.tile.points;
  if (call.tile.is_square) {
    return points == 4 ? transform_output_square<4>(call) : transform_output_square<6>(call);
  }
  if (points == 4) return transform_output_row<4>(call);
  return points == 6 ? transform_output_row<6>(call) : transform_output_row<8>(call);
}

void weighted_sum(const WeightedSumCall& call) {
  for (std::int64_t i = 0; i < call.size; i += kLanes) {
    Vector sum = hn::Zero(kFloats);
    for (int t = 0; t < call.count; ++t) {
      sum = hn::MulAdd(splat(call.factors[t]), load(call.terms[t] + i), sum);
    }
    store(sum, call.output + i);
  }
}

}  // namespace strop::cpu::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
