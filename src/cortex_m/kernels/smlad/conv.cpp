#include <algorithm>
#include <array>

#include "cortex_m/kernels/smlad/products.h"
#include "cortex_m/kernels/smlad/scaling.h"
#include "cortex_m/kernels/smlad/smlad.h"
#include "cortex_m/kernels/smlad/widen.h"
#include "cortex_m/kernels/sweep.h"
#include "support/arithmetic.h"

namespace strop::cortex_m {
namespace {

// The first keeps a routine near the size of a small flash cache.
constexpr std::int64_t kUnrolledSteps = 33;
constexpr std::int64_t kCompactSteps = 8;

bool can_sum_both(const ConvLayer& layer) {
  constexpr std::int64_t kLimit = 1 << 23;
  for (std::int64_t second = 1; second < layer.channels; second += 2) {
    const IntegerRange sums = layer.sum_range(second);
    if (sums.min < -kLimit || sums.max >= kLimit) return false;
    if (std::ranges::count(layer.filter(second), INT8_MIN) > 0) return false;
  }
  return true;
}

// What all the variants for a layer have in common.
struct SmladConv {
  std::shared_ptr<const ConvLayer> layer;
  Scaling scaling;
  Patch patch = Patch::of(*layer, 4);
  std::vector<BytePair> pairs = widened_pairs(patch.run_bytes);
  bool sums_both = can_sum_both(*layer);

  Products products(std::int64_t pixels, std::int64_t most_unrolled_steps) const {
    return {pixels, patch.runs * std::ssize(pairs), most_unrolled_steps, sums_both};
  }

  std::int64_t weight_bytes() const {
    return 4 * (ceil_div(layer->channels, 2) * products(1, 1).steps +
                layer->channels * (scaling.is_uniform ? 1 : 4));
  }

  // For each two channels: their steps, then each one's constants.
  WordStream pack() const {
    WordStream stream;
    if (scaling.is_uniform) {
      stream.add_word(scaling.channels.front().mantissa);
      stream.add_word(scaling.channels.front().offset);
    }
    for (std::int64_t first = 0; first < layer->channels; first += 2) {
      for (std::int64_t run = 0; run < patch.runs; ++run) pack_run(stream, first, run);
      for (std::int64_t channel = first; channel < std::min(first + 2, layer->channels);
           ++channel) {
        const ChannelScaling& constants = scaling.channels[channel];
        stream.add_word(constants.doubled_bias);
        if (scaling.is_uniform) continue;
        for (const std::int32_t word : {constants.mantissa, constants.offset, constants.shift})
          stream.add_word(word);
      }
    }
    return stream;
  }

  void pack_run(WordStream& stream, std::int64_t first, std::int64_t run) const {
    const Products packer = products(1, 1);
    for (const BytePair& pair : pairs) {
      for (const std::int64_t byte : pair) {
        const auto weight = [&](std::int64_t channel) {
          const bool exists = byte != kNoByte && channel < layer->channels;
          return exists ? layer->filter(channel)[run * patch.run_bytes + byte] : 0;
        };
        packer.pack(stream, weight(first), weight(first + 1));
      }
    }
  }

  // Stores one channel of each pixel at r3, and moves that on.
  void emit_channel(Assembly& code, Registers sums, std::string_view doubling) const {
    constexpr std::array<std::string_view, 4> kConstants = {"r4", "r5", "r6", "r7"};
    code.load_next("r1", Registers(kConstants).first(scaling.is_uniform ? 1 : 4));
    for (const std::string_view sum : sums) code("add {0}, r4, {0}, {1}", sum, doubling);
    for (std::int64_t pixel = std::ssize(sums) - 1; pixel >= 0; --pixel) {
      scaling.emit(code, sums[pixel],
                   {.mantissa = "r5", .offset = "r6", .shift = "r7", .spare = "r4"});
      if (pixel > 0) code("strb {}, [r3, #{}]", sums[pixel], pixel * layer->output.pixel_bytes);
    }
    code("strb {}, [r3], #1", sums.front());
  }

  Assembly multiply_code(const Products& loop) const {
    Assembly code;
    code("push {{r4-r11, lr}}");
    code.note("Save the patches, the output's end, the output, and the patches' end.");
    code("mov r3, r2");
    code.add_constant("r2", "r3", layer->channels);
    code.add_constant("r7", "r0", loop.input_bytes());
    // A mantissa and an offset that all channels share are saved among them.
    if (scaling.is_uniform) code("ldm r1!, {{r5, r6}}");
    const std::string_view saved = scaling.is_uniform ? "r0, r2, r3, r5, r6" : "r0, r2, r3";
    const int saved_bytes = scaling.is_uniform ? 20 : 12;
    code("push {{{}, r7}}", saved);
    const std::string next_pair = code.label();
    loop.emit(code, saved_bytes);

    code("ldm sp, {{{}}}", saved);
    if (sums_both) {
      code.note("Leave 256 times the second channel's sums.");
      for (std::int64_t pixel = 0; pixel < loop.pixels; ++pixel) {
        code("sub {0}, {0}, {1}", loop.second_sums()[pixel], loop.first_sums()[pixel]);
      }
    }
    emit_channel(code, loop.first_sums(), "lsl #1");
    const std::string done = code.label_ahead();
    if (layer->channels % 2 != 0) {
      code("cmp r3, r2");
      code("beq {}", done);
    }
    emit_channel(code, loop.second_sums(), sums_both ? "asr #7" : "lsl #1");
    code("str r3, [sp, #8]");
    code("cmp r3, r2");
    code("bne {}", next_pair);
    code.arrive(done);
    code("add sp, sp, #{}", saved_bytes + 4);
    code("pop {{r4-r11, pc}}");
    return code;
  }

  std::int64_t tile_cycles(const Products& loop) const {
    const std::int64_t per_channel = 10 + loop.pixels * (scaling.instructions() + 3);
    const std::int64_t gather = loop.widens_inputs ? 0 : widen_cycles(loop.pixels, patch.run_bytes);
    return 40 + patch.runs * gather +
           ceil_div(layer->channels, 2) * (loop.cycles() + 2 * per_channel);
  }

  Tile tile(const Products& loop) const {
    return {.pixels = loop.pixels,
            .gathered_bytes = loop.widens_inputs ? 0 : 4 * std::ssize(pairs)};
  }

  Tile define_tile(CUnit& unit, const Products& loop) const {
    Tile defined = tile(loop);
    if (!loop.widens_inputs) defined.gather = define_widen(unit, loop.pixels, patch.run_bytes);
    defined.multiply = multiply_code(loop).define(
        unit, fmt::format("multiply_{}x{}x{}", loop.pixels, 2 * loop.steps, layer->channels),
        "Every channel of these pixels, two channels at a time.",
        "const void *patches, const void *weights, int8_t *output");
    return defined;
  }
};

// Widening reads a whole tile before any of it is written.
std::int64_t widened_lead(const ConvLayer& layer) {
  if (layer.output.pixels() == 1) return 0;
  const bool is_pointwise = layer.taps() == 1 && !layer.touches_padding() &&
                            layer.input.pixels() == layer.output.pixels();
  if (!is_pointwise) return lead_for_rows_in_order(layer.row_map());
  return layer.output.pixels() *
         std::max<std::int64_t>(0, layer.output.pixel_bytes - layer.input.pixel_bytes);
}

Kernel conv_kernel(const std::shared_ptr<const SmladConv>& conv, const Core& core,
                   const Products& usual) {
  const ConvLayer& layer = *conv->layer;
  const std::int64_t pixels = usual.pixels;
  std::vector<Products> loops = {usual};
  const bool leaves_pixels = layer.output.width % pixels != 0;
  if (leaves_pixels) loops.push_back(conv->products(1, kCompactSteps + 3));
  const std::int64_t tile_cycles = conv->tile_cycles(loops.front());
  const std::int64_t single_cycles = conv->tile_cycles(loops.back());

  Kernel kernel = layer.kernel();
  kernel.variant = fmt::format("{}px{}{}", pixels, usual.widens_inputs ? "_direct" : "",
                               usual.most_unrolled_steps == kCompactSteps ? "_compact" : "");
  if (!usual.widens_inputs) kernel.lead_bytes = widened_lead(layer);
  kernel.scratch_bytes = sweep_scratch_bytes(conv->patch, conv->tile(usual));
  kernel.cycles = sweep_cycles(layer, conv->patch, core) +
                  layer.output.pixels() / pixels * tile_cycles +
                  layer.output.pixels() % pixels * single_cycles;
  kernel.call_cycles += layer.output.width % pixels * (single_cycles - tile_cycles / pixels);
  kernel.flash_bytes = conv->weight_bytes() + sweep_flash_bytes(conv->patch);
  for (const Products& loop : loops) {
    kernel.flash_bytes +=
        conv->multiply_code(loop).bytes() + widen_flash_bytes(loop.pixels, conv->patch.run_bytes);
  }
  kernel.write = [conv, loops](CUnit& unit) {
    std::vector<Tile> tiles;
    tiles.reserve(loops.size());
    for (const Products& loop : loops) tiles.push_back(conv->define_tile(unit, loop));
    return write_sweep(unit, *conv->layer, conv->patch, tiles,
                       unit.words("weights", conv->pack().words()));
  };
  return kernel;
}

}  // namespace

Offer smlad_conv(const std::shared_ptr<const ConvLayer>& layer, const Core& core) {
  if (layer->is_depthwise) return {};
  std::optional<Scaling> scaling = Scaling::of(*layer);
  if (!scaling) return Offer::declined(std::string(Scaling::kWhyNone));
  const auto conv = std::make_shared<const SmladConv>(SmladConv{layer, std::move(*scaling)});

  Offer offer;
  for (const std::int64_t pixels : {3, 2, 1}) {
    const bool can_reach = (pixels - 1) * layer->output.pixel_bytes <= Assembly::kLongestOffset;
    if (pixels > layer->output.pixels() || !can_reach) continue;
    const Products unrolled = conv->products(pixels, kUnrolledSteps);
    offer.kernels.push_back(conv_kernel(conv, core, unrolled));
    if (unrolled.steps <= kCompactSteps) continue;
    offer.kernels.push_back(conv_kernel(conv, core, conv->products(pixels, kCompactSteps)));
  }
  if (conv->patch.runs == 1 && conv->patch.run_bytes % 4 == 0) {
    Products direct = conv->products(1, kUnrolledSteps);
    direct.widens_inputs = true;
    offer.kernels.push_back(conv_kernel(conv, core, direct));
  }
  return offer;
}

}  // namespace strop::cortex_m
