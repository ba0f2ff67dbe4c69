// The stages of the integer front end for sound, but for its transform. Each repeats a rule of
// arithmetic/front_end_rules.h.

#include "ir/ops/front_end.h"

#include <algorithm>

#include "arithmetic/front_end_rules.h"
#include "mcu/kernels/arithmetic.h"
#include "mcu/portable/signal/makers.h"

namespace strop::mcu::signal {
namespace {

/// What a stage's C is expected to cost.
struct StagePrice {
  std::int64_t operations = 0;  ///< For each element of the result, as are the accesses.
  std::int64_t accesses = 0;
  std::int64_t bytes = 0;
};

Kernel stage_kernel(const Node& node, const Core& core, const std::vector<std::string>& inputs,
                    StagePrice price, std::string (*write)(CUnit&, const Node&)) {
  return {.inputs = first_inputs(inputs),
          .cycles = node.output(0).type().elements() *
                    (core.costs.turn_with(price.accesses) + price.operations),
          .flash_bytes = price.bytes,
          .write = [&node, write](CUnit& unit) { return write(unit, node); }};
}

std::string define_leading_bit(CUnit& unit) {
  return unit.define("leading_bit", R"(
      /* The place of the highest one, or 0. */
      static int $name(uint32_t x) {
        int place = 0;
        if (x >> 16) x >>= 16, place = 16;
        if (x >> 8) x >>= 8, place += 8;
        if (x >> 4) x >>= 4, place += 4;
        if (x >> 2) x >>= 2, place += 2;
        return place + (int)(x >> 1);
      })");
}

std::string write_fixed_window(CUnit& unit, const Node& node) {
  const std::int64_t length = node.input(1).type().elements();
  return unit.fill(R"(
      $for (int left = $frames; left > 0; --left) {
        $for (const int16_t *w = weights; w != weights + $length; ++w) {
          const int32_t product = (int32_t)*input++ * *w >> $shift;
          *output++ = (int16_t)$saturated;
        }
      })",
                   {{"frames", node.output().type().elements() / length},
                    {"length", length},
                    {"shift", node.as<FixedWindow>().shift},
                    {"saturated", clamped_word(unit, "product", INT16_MIN, INT16_MAX)}});
}

std::string write_auto_scale(CUnit& unit, const Node& node) {
  return unit.fill(
      R"(
      int32_t loudest = 0;
      $for (int i = 0; i < $count; ++i) {
        const int32_t x = input[i];
        if (x > loudest) loudest = x;
        else if (-x > loudest) loudest = (int16_t)-x;
      }
      const int bits = loudest > 0 ? 14 - $leading_bit((uint32_t)loudest) : 0;
      $for (int i = 0; i < $count; ++i) output[i] = (int16_t)((uint32_t)input[i] << bits);
      *shift = bits;)",
      {{"count", node.input(0).type().elements()}, {"leading_bit", define_leading_bit(unit)}});
}

std::string write_energy(CUnit& unit, const Node& node) {
  const auto& op = node.as<Energy>();
  const auto zeros = [&](std::int64_t start, std::int64_t end) {
    if (start == end) return std::string();
    return unit.fill("$for (int i = $start; i < $end; ++i) output[i] = 0;",
                     {{"start", start}, {"end", end}});
  };
  return unit.fill(R"(
      $before
      $for (int i = $start; i < $end; ++i) {
        const int32_t real = input[2 * i], imaginary = input[2 * i + 1];
        output[i] = (int32_t)((uint32_t)(real * real) + (uint32_t)(imaginary * imaginary));
      }
      $after)",
                   {{"start", op.start},
                    {"end", op.end},
                    {"before", zeros(0, op.start)},
                    {"after", zeros(op.end, op.bins)}});
}

// Files pad each band with zero weights, for vector units.
FilterBank::Band without_zero_ends(FilterBank::Band band, const Tensor& rising,
                                   const Tensor& falling) {
  const auto is_zero = [&](std::int64_t i) {
    return rising.values<std::int16_t>()[i] == 0 && falling.values<std::int16_t>()[i] == 0;
  };
  while (band.width > 0 && is_zero(band.first_weight + band.width - 1)) --band.width;
  while (band.width > 0 && is_zero(band.first_weight)) {
    band = {band.first_bin + 1, band.first_weight + 1, band.width - 1};
  }
  return band;
}

std::string write_filter_bank(CUnit& unit, const Node& node) {
  const Tensor* rising = node.input(1).constant();
  const Tensor* falling = node.input(2).constant();
  const bool is_known = rising != nullptr && falling != nullptr;
  const auto is_positive = [](const Tensor* weights) {
    return std::ranges::min(weights->values<std::int16_t>()) >= 0;
  };
  std::vector<std::int32_t> table;
  for (FilterBank::Band band : node.as<FilterBank>().bands) {
    if (is_known) band = without_zero_ends(band, *rising, *falling);
    for (const std::int64_t number : {band.first_bin, band.first_weight, band.width}) {
      table.push_back(static_cast<std::int32_t>(number));
    }
  }
  // Without a sign, a product is one multiplication of two words.
  const bool is_unsigned = is_known && is_positive(rising) && is_positive(falling);
  return unit.fill(R"(
      uint64_t carried = 0;
      $for (int band = 0; band <= $channels; ++band) {
        const int32_t *x = input + $bands[3 * band], *const end = x + $bands[3 * band + 2];
        const int16_t *up = rising + $bands[3 * band + 1], *down = falling + $bands[3 * band + 1];
        uint64_t sum = carried;
        $for (carried = 0; x != end; ++x) {
          sum += (uint64_t)(uint32_t)*x * ($weight)*up++;
          carried += (uint64_t)(uint32_t)*x * ($weight)*down++;
        }
        if (band > 0) output[band - 1] = (int64_t)sum;
      })",
                   {{"channels", node.as<FilterBank>().channels()},
                    {"bands", unit.array("bands", table)},
                    {"weight", is_unsigned ? "uint16_t" : "uint64_t"}});
}

std::string define_fixed_sqrt(CUnit& unit) {
  return unit.define("fixed_sqrt", R"(
      /* Digit by digit. Only for the last two of 32 digits does the remainder outgrow a word. */
      static uint32_t $name(uint32_t high, uint32_t low) {
        uint32_t rest = high ? high : low, root = 0;
        $for (uint32_t bit = (uint32_t)1 << ($leading_bit(rest) & 30); bit != 0; bit >>= 2) {
          const uint32_t trial = root + bit;
          root >>= 1;
          if (rest >= trial) rest -= trial, root += bit;
        }
        if (!high) return root + (rest > root && root < 0xFFFF);
        $for (int left = 14; left > 0; --left, low <<= 2) {
          const uint32_t trial = 4 * root + 1;
          rest = rest << 2 | low >> 30, root *= 2;
          if (rest >= trial) rest -= trial, ++root;
        }
        uint64_t wide_rest = rest;
        $for (int left = 2; left > 0; --left, low <<= 2) {
          const uint64_t trial = ((uint64_t)root << 2) + 1;
          wide_rest = wide_rest << 2 | low >> 30, root *= 2;
          if (wide_rest >= trial) wide_rest -= trial, ++root;
        }
        return root + (wide_rest > root && root < 0xFFFFFFFF);
      })",
                     {{"leading_bit", define_leading_bit(unit)}});
}

std::string write_fixed_sqrt(CUnit& unit, const Node& node) {
  return unit.fill(R"(
      $for (int i = 0; i < $count; ++i) {
        const uint64_t x = (uint64_t)input[i];
        output[i] = (int32_t)($root((uint32_t)(x >> 32), (uint32_t)x) >> (*shift & 31));
      })",
                   {{"count", node.output().type().elements()}, {"root", define_fixed_sqrt(unit)}});
}

std::string write_spectral_subtraction(CUnit& unit, const Node& node) {
  const auto& op = node.as<SpectralSubtraction>();
  const auto& [even, odd] = op.smoothing;
  return unit.fill(R"(
      $for (int i = 0; i < $count; ++i) {
        const uint32_t x = (uint32_t)input[i], fine = x << $noise_bits;
        const uint32_t of_signal = i & 1 ? $odd_signal : $even_signal, of_noise = i & 1 ? $odd_noise : $even_noise;
        const uint64_t mixed = (uint64_t)fine * of_signal + (uint64_t)(uint32_t)noise[i] * of_noise;
        const uint32_t estimate = (uint32_t)(mixed >> $share_bits);
        const uint32_t removed = estimate < fine ? estimate : fine, left = (fine - removed) >> $noise_bits;
        const uint32_t least = (uint32_t)((uint64_t)x * $least_remaining >> $share_bits);
        next_noise[i] = (int32_t)$kept;
        output[i] = (int32_t)(left > least ? left : least);
      })",
                   {{"count", node.input(0).type().elements()},
                    {"noise_bits", op.noise_bits},
                    {"share_bits", op.share_bits},
                    {"even_signal", even.signal},
                    {"even_noise", even.noise},
                    {"odd_signal", odd.signal},
                    {"odd_noise", odd.noise},
                    {"least_remaining", op.least_remaining},
                    {"kept", op.clamps_noise ? "removed" : "estimate"}});
}

std::string write_pcan(CUnit& unit, const Node& node) {
  const std::string gain = unit.define("gain_for_noise", R"(
      /* The table has the gains of 0, 1 and 2, and then a parabola for each power of two. */
      static int16_t $name(uint32_t noise, const int16_t *gains) {
        if (noise <= 2) return gains[noise];
        const int place = $leading_bit(noise);
        const int16_t *const parabola = gains + 4 * place - 2;
        const int32_t x = (int32_t)(noise << (32 - place) >> 22);
        const int32_t slope = (parabola[2] * x >> 5) + parabola[1] * 32;
        return (int16_t)(parabola[0] + ((int32_t)((uint32_t)slope * (uint32_t)x + 16384) >> 15));
      })",
                                       {{"leading_bit", define_leading_bit(unit)}});
  return unit.fill(R"(
      $for (int i = 0; i < $count; ++i) {
        const uint32_t gain = (uint32_t)$gain((uint32_t)noise[i], gains);
        const uint32_t ratio = (uint32_t)((uint64_t)(uint32_t)input[i] * gain >> $shift);
        output[i] = (int32_t)(ratio < 8192 ? ratio * ratio >> 20 : (ratio >> 6) - 64);
      })",
                   {{"count", node.output().type().elements()},
                    {"gain", gain},
                    {"shift", node.as<Pcan>().shift}});
}

std::string write_fixed_log(CUnit& unit, const Node& node) {
  const std::string log =
      unit.define("natural_log", R"(
      /* In Q16, of a number from 2 up. */
      static uint32_t $name(uint32_t x) {
        const int place = $leading_bit(x);
        const int32_t fraction = (int32_t)(x << (32 - place) >> 16);
        const int16_t *const knots = $corrections + (fraction >> 9);
        const int32_t correction = knots[0] + ((knots[1] - knots[0]) * (fraction & 511) >> 16);
        const uint32_t binary = (uint32_t)(fraction + correction);
        return (uint32_t)place * 45426 + ((binary * 45426 + 32768) >> 16);
      })",
                  {{"leading_bit", define_leading_bit(unit)},
                   {"corrections", unit.array("log_corrections", arithmetic::log2_corrections())}});
  const auto& op = node.as<FixedLog>();
  return unit.fill(R"(
      $for (int i = 0; i < $count; ++i) {
        const uint32_t x = (uint32_t)input[i] << $shift;
        const uint32_t scaled = x > 1 ? ($log(x) * $scale + 32768) >> 16 : 0;
        output[i] = (int16_t)(scaled < 32767 ? scaled : 32767);
      })",
                   {{"count", node.output().type().elements()},
                    {"shift", op.shift},
                    {"log", log},
                    {"scale", op.scale}});
}

std::string write_unsigned_cast(CUnit& unit, const Node& node) {
  return unit.fill(
      "$for (int i = 0; i < $count; ++i) output[i] = ($type)(uint32_t)input[i];",
      {{"count", node.output().type().elements()}, {"type", c_type(node.output().dtype())}});
}

}  // namespace

Offer front_end(const Node& node, const Core& core) {
  if (node.is<FixedWindow>()) {
    return stage_kernel(node, core, {"input", "weights"}, {3, 3, 80}, write_fixed_window);
  }
  if (node.is<AutoScale>()) {
    Kernel kernel = stage_kernel(node, core, {"input"}, {10, 3, 160}, write_auto_scale);
    kernel.outputs = {"output", "shift"};
    kernel.lead_bytes = 0;
    return kernel;
  }
  if (node.is<Energy>()) return stage_kernel(node, core, {"input"}, {2, 3, 100}, write_energy);
  if (const auto* bank = node.get_if<FilterBank>()) {
    const std::int64_t taps = bank->macs({}) / (2 * bank->channels()) + 1;
    const StagePrice price = {20 + 5 * taps, 5 + 3 * taps, 160 + 12 * std::ssize(bank->bands)};
    return stage_kernel(node, core, {"input", "rising", "falling"}, price, write_filter_bank);
  }
  if (node.is<FixedSqrt>()) {
    return stage_kernel(node, core, {"input", "shift"}, {220, 4, 320}, write_fixed_sqrt);
  }
  if (node.is<SpectralSubtraction>()) {
    Kernel kernel =
        stage_kernel(node, core, {"input", "noise"}, {24, 4, 160}, write_spectral_subtraction);
    kernel.outputs = {"output", "next_noise"};
    return kernel;
  }
  if (node.is<Pcan>()) {
    return stage_kernel(node, core, {"input", "noise", "gains"}, {50, 6, 240}, write_pcan);
  }
  if (node.is<FixedLog>())
    return stage_kernel(node, core, {"input"}, {50, 4, 480}, write_fixed_log);
  if (node.is<CastUnsigned>()) {
    return stage_kernel(node, core, {"input"}, {0, 3, 40}, write_unsigned_cast);
  }
  return {};
}

}  // namespace strop::mcu::signal
