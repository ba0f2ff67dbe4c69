// The real FFT in fixed point, as arithmetic/fixed_fft.h describes it. It works inside its output.

#include "arithmetic/fixed_fft.h"

#include <fmt/core.h>

#include <set>

#include "mcu/portable/signal/makers.h"

namespace strop::mcu::signal {
namespace {

using arithmetic::FixedComplex;
using arithmetic::FixedFftPlan;

// Each variable fits a word. The sums that are stored may not, and are `$wide`.
// A butterfly takes the legs r0, i0, r1, i1 and so on, and stores them at z, z1, z2 and so on.
constexpr std::string_view kFixedRadix2 = R"(
    z[0] = ($type)(($wide)r0 + r1), z[1] = ($type)(($wide)i0 + i1);
    z1[0] = ($type)(($wide)r0 - r1), z1[1] = ($type)(($wide)i0 - i1);)";

constexpr std::string_view kFixedRadix3 = R"(
    const int32_t middle_r = r0 - ((r1 + r2) >> 1), middle_i = i0 - ((i1 + i2) >> 1);
    const int32_t side_r = $times(r1 - r2, $sine1), side_i = $times(i1 - i2, $sine1);
    z[0] = ($type)(($wide)r0 + r1 + r2), z[1] = ($type)(($wide)i0 + i1 + i2);
    z1[0] = ($type)(($wide)middle_r - side_i), z1[1] = ($type)(($wide)middle_i + side_r);
    z2[0] = ($type)(($wide)middle_r + side_i), z2[1] = ($type)(($wide)middle_i - side_r);)";

constexpr std::string_view kFixedRadix4 = R"(
    z[0] = ($type)(($wide)(r0 + r2) + (r1 + r3)), z[1] = ($type)(($wide)(i0 + i2) + (i1 + i3));
    z2[0] = ($type)(($wide)(r0 + r2) - (r1 + r3)), z2[1] = ($type)(($wide)(i0 + i2) - (i1 + i3));
    $behind[0] = ($type)(($wide)(r0 - r2) + (i1 - i3)), $behind[1] = ($type)(($wide)(i0 - i2) - (r1 - r3));
    $ahead[0] = ($type)(($wide)(r0 - r2) - (i1 - i3)), $ahead[1] = ($type)(($wide)(i0 - i2) + (r1 - r3));)";

constexpr std::string_view kFixedRadix5 = R"(
    const int32_t near_r = r0 + $times(r1 + r4, $cosine1) + $times(r2 + r3, $cosine2);
    const int32_t near_i = i0 + $times(i1 + i4, $cosine1) + $times(i2 + i3, $cosine2);
    const int32_t near_side_r = $times(r1 - r4, $sine1) + $times(r2 - r3, $sine2);
    const int32_t near_side_i = $times(i1 - i4, $sine1) + $times(i2 - i3, $sine2);
    z1[0] = ($type)(($wide)near_r - near_side_i), z1[1] = ($type)(($wide)near_i + near_side_r);
    z4[0] = ($type)(($wide)near_r + near_side_i), z4[1] = ($type)(($wide)near_i - near_side_r);
    const int32_t far_r = r0 + $times(r1 + r4, $cosine2) + $times(r2 + r3, $cosine1);
    const int32_t far_i = i0 + $times(i1 + i4, $cosine2) + $times(i2 + i3, $cosine1);
    const int32_t far_side_r = $times(r1 - r4, $sine2) - $times(r2 - r3, $sine1);
    const int32_t far_side_i = $times(i1 - i4, $sine2) - $times(i2 - i3, $sine1);
    z2[0] = ($type)(($wide)far_r - far_side_i), z2[1] = ($type)(($wide)far_i + far_side_r);
    z3[0] = ($type)(($wide)far_r + far_side_i), z3[1] = ($type)(($wide)far_i - far_side_r);
    z[0] = ($type)(($wide)r0 + r1 + r2 + r3 + r4), z[1] = ($type)(($wide)i0 + i1 + i2 + i3 + i4);)";

constexpr std::array kFixedButterflies = {kFixedRadix2, kFixedRadix3, kFixedRadix4, kFixedRadix5};

// Both directions start alike, from the bins at `low` and `high`.
constexpr std::string_view kUntangledPair = R"(
    const int32_t low_r = $times(low[0], $half), low_i = $times(low[1], $half);
    const int32_t high_r = $times(high[0], $half);
    const int32_t high_i = $times(($type)-($wide)high[1], $half);
    const int32_t odd_r = ($type)$dot(low_r - high_r, w[0], high_i - low_i, w[1]);
    const int32_t odd_i = ($type)$dot(low_r - high_r, w[1], low_i - high_i, w[0]);
    const int32_t even_r = low_r + high_r, even_i = low_i + high_i;)";

constexpr std::string_view kFixedForward = R"(
    $for (int i = 0; i < $pairs; ++i) {
      $type *const z = output + 2 * $places[i];
      z[0] = input[2 * i], z[1] = input[2 * i + 1];
    }
    $padding
    $passes
    const int32_t first_r = $times(output[0], $half), first_i = $times(output[1], $half);
    output[0] = ($type)(($wide)first_r + first_i), output[$length] = ($type)(($wide)first_r - first_i);
    output[1] = output[$length + 1] = 0;
    const $type *w = $untangling;
    $for ($type *low = output + 2, *high = output + $length - 2; low <= high; low += 2, high -= 2, w += 2) {
      $pair
      low[0] = ($type)((int32_t)(($wide)even_r + odd_r) >> 1), low[1] = ($type)((int32_t)(($wide)even_i + odd_i) >> 1);
      high[0] = ($type)((int32_t)(($wide)even_r - odd_r) >> 1), high[1] = ($type)((int32_t)(($wide)odd_i - even_i) >> 1);
    })";

constexpr std::string_view kFixedPadding = R"(
    $for (int i = $pairs; i < $points; ++i) {
      $type *const z = output + 2 * $places[i];
      z[0] = z[1] = 0;
    })";

constexpr std::string_view kFixedInverse = R"(
    output[0] = ($type)$times(($type)(($wide)input[0] + input[$length]), $half);
    output[1] = ($type)$times(($type)(($wide)input[0] - input[$length]), $half);
    $for (int k = 1; 2 * k <= $points; ++k) {
      const $type *const low = input + 2 * k, *const high = input + $length - 2 * k;
      const $type *const w = $untangling + 2 * (k - 1);
      $pair
      $type *const lower = output + 2 * $places[k], *const upper = output + 2 * $places[$points - k];
      lower[0] = ($type)(($wide)even_r + odd_r), lower[1] = ($type)(($wide)even_i + odd_i);
      upper[0] = ($type)(($wide)even_r - odd_r), upper[1] = ($type)(($wide)odd_i - even_i);
    }
    $passes)";

std::int64_t twiddles_in_use(const FixedFftPlan& plan) {
  std::int64_t last = 0;
  for (const auto& [radix, span, blocks] : plan.passes) {
    last = std::max(last, (radix - 1) * (span - 1) * blocks);
  }
  return last + 1;
}

class FixedFftWriter {
 public:
  FixedFftWriter(CUnit& unit, const Node& node)
      : unit_(unit),
        op_(node.as<FixedFft>()),
        dtype_(node.output().dtype()),
        plan_(arithmetic::fixed_fft_plan(op_, dtype_)),
        fields_{{"type", c_type(dtype_)},
                {"wide", dtype_ == DType::Int16 ? "int32_t" : "int64_t"}} {
    // Inlined, 64-bit products would take a small core hundreds of bytes of stack.
    const std::string start = dtype_ == DType::Int16 ? "$inline" : "$noinline";
    const Fields rounding =
        fields_ + Fields{{"half", 1 << (plan_.fraction_bits - 1)}, {"bits", plan_.fraction_bits}};
    fields_.emplace_back(
        "times", unit.define("rounded_product", start + R"( int32_t $name(int32_t a, int32_t b) {
          return (int32_t)((($wide)a * b + $half) >> $bits);
        })",
                             rounding));
    fields_.emplace_back(
        "dot", unit.define("rounded_products",
                           start + R"( int32_t $name(int32_t a, int32_t b, int32_t c, int32_t d) {
          return (int32_t)((($wide)a * b + ($wide)c * d + $half) >> $bits);
        })",
                           rounding));
  }

  /// The statements that transform one frame, of `samples` if it goes forward.
  std::string frame(std::int64_t samples) {
    const std::string places =
        plan_.points <= UINT8_MAX + 1
            ? unit_.array("places",
                          std::vector<std::uint8_t>(plan_.places.begin(), plan_.places.end()))
            : unit_.array("places",
                          std::vector<std::int16_t>(plan_.places.begin(), plan_.places.end()));
    const Fields fields = fields_ + Fields{{"length", op_.length},
                                           {"points", plan_.points},
                                           {"pairs", samples / 2},
                                           {"places", places},
                                           {"half", plan_.reciprocal(2)},
                                           {"untangling", table("untangling", plan_.untangling)}};
    std::string padding = samples < op_.length ? unit_.fill(kFixedPadding, fields) : "";
    if (samples % 2 != 0) {
      padding +=
          fmt::format("output[{}] = input[{}];\n", 2 * plan_.places[samples / 2], samples - 1);
    }
    return unit_.fill(op_.is_inverse ? kFixedInverse : kFixedForward,
                      fields + Fields{{"padding", padding},
                                      {"pair", unit_.fill(kUntangledPair, fields)},
                                      {"passes", passes()}});
  }

 private:
  std::string table(std::string_view stem, std::span<const FixedComplex> numbers) {
    std::vector<std::int64_t> parts;
    for (const auto& [real, imaginary] : numbers) parts.insert(parts.end(), {real, imaginary});
    return dtype_ == DType::Int16
               ? unit_.array(stem, std::vector<std::int16_t>(parts.begin(), parts.end()))
               : unit_.array(stem, std::vector<std::int32_t>(parts.begin(), parts.end()));
  }

  // A turn by no angle changes nothing, so the first pass leaves its turns out.
  std::string legs(std::int64_t radix, bool turns) const {
    std::string code;
    for (std::int64_t leg = 0; leg < radix; ++leg) {
      const Fields fields = fields_ + Fields{{"j", leg},
                                             {"z", leg == 0 ? "z" : fmt::format("z{}", leg)},
                                             {"share", plan_.reciprocal(radix)}};
      if (leg > 0) code += fill("$type *const z$j = z + $j * step;", fields);
      code += fill(turns && leg > 0 ? R"(
          const int32_t a$j = $times($z[0], $share), b$j = $times($z[1], $share);
          const int32_t r$j = $dot(a$j, w[$j * turn], -b$j, w[$j * turn + 1]);
          const int32_t i$j = $dot(a$j, w[$j * turn + 1], b$j, w[$j * turn]);)"
                                    : R"(
          const int32_t r$j = $times($z[0], $share), i$j = $times($z[1], $share);)",
                   fields);
    }
    return code;
  }

  std::string butterfly(std::int64_t radix) const {
    const FixedComplex first = plan_.twiddles[plan_.points / radix];
    const FixedComplex second = plan_.twiddles[2 * plan_.points / radix % plan_.points];
    return fill(kFixedButterflies[radix - 2],
                fields_ + Fields{{"cosine1", first.real},
                                 {"sine1", first.imaginary},
                                 {"cosine2", second.real},
                                 {"sine2", second.imaginary},
                                 {"behind", op_.is_inverse ? "z3" : "z1"},
                                 {"ahead", op_.is_inverse ? "z1" : "z3"}});
  }

  std::string pass(const FixedFftPlan::Pass& pass) {
    const Fields fields = fields_ + Fields{{"length", op_.length},
                                           {"radix", pass.radix},
                                           {"legs", legs(pass.radix, pass.span > 1)},
                                           {"butterfly", butterfly(pass.radix)}};
    if (pass.span == 1) {
      return unit_.define("first_fft_pass", R"(
          $noinline void $name($type *z) {
            const int step = 2;
            $for ($type *const end = z + $length; z != end; z += $radix * step) {
              $legs
              $butterfly
            }
          })",
                          fields) +
             "(output);\n";
    }
    const std::string twiddles =
        table("twiddles", std::span(plan_.twiddles).first(twiddles_in_use(plan_)));
    const std::string routine = unit_.define("fft_pass", R"(
        /* A butterfly's legs lie `step` numbers apart. */
        $noinline void $name($type *points, const $type *w, int step, int turn_step) {
          $for (int k = 0, turn = 0; k < step; k += 2, turn += turn_step) {
            $for (int at = k; at < $length; at += $radix * step) {
              $type *const z = points + at;
              $legs
              $butterfly
            }
          }
        })",
                                             fields);
    return fmt::format("{}(output, {}, {}, {});\n", routine, twiddles, 2 * pass.span,
                       2 * pass.blocks);
  }

  std::string passes() {
    std::string calls;
    for (const FixedFftPlan::Pass& each : plan_.passes) calls += pass(each);
    return calls;
  }

  CUnit& unit_;
  FixedFft op_;
  DType dtype_;
  FixedFftPlan plan_;
  Fields fields_;
};

}  // namespace

Offer fixed_fft(const Node& node, const Core& core) {
  const auto* op = node.get_if<FixedFft>();
  if (op == nullptr) return {};
  const DType dtype = node.output().dtype();
  const FixedFftPlan plan = arithmetic::fixed_fft_plan(*op, dtype);
  const std::int64_t taken = node.input(0).shape().back();
  const std::int64_t given = node.output().shape().back();
  const std::int64_t frames = node.output().type().elements() / given;

  constexpr std::int64_t kBytesOfLeg = 110;
  const std::int64_t words = size_of(dtype) / 2;
  const std::int64_t cycles_of_point = words * (18 + 6 * core.costs.access);
  std::set<std::int64_t> radices;
  for (const auto& pass : plan.passes) radices.insert(pass.radix);
  std::int64_t legs = 4 + plan.passes.front().radix;
  for (const std::int64_t radix : radices) legs += radix;
  return Kernel{.cycles = frames * plan.points * (std::ssize(plan.passes) + 1) * cycles_of_point,
                .flash_bytes = words * legs * kBytesOfLeg + 2 * plan.points +
                               2 * size_of(dtype) * (twiddles_in_use(plan) + plan.points / 2),
                .write = [=, &node](CUnit& unit) {
                  std::string frame = FixedFftWriter(unit, node).frame(taken);
                  if (frames == 1) return frame;
                  return unit.fill(
                      R"(
            $for (int left = $frames; left > 0; --left, input += $taken, output += $given) {
              $frame
            })",
                      {{"frames", frames}, {"taken", taken}, {"given", given}, {"frame", frame}});
                }};
}

}  // namespace strop::mcu::signal
