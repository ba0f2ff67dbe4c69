#include "mcu/isa/dsp/cores.h"

#include "mcu/isa/arm/cortex_m.h"
#include "mcu/isa/arm/pipelines.h"
#include "mcu/isa/armv7m/cores.h"
#include "mcu/isa/dsp/makers.h"
#include "mcu/isa/dsp/products.h"
#include "mcu/isa/dsp/tree_code.h"
#include "mcu/kernels/finishing.h"

namespace strop::mcu::arm::dsp {
namespace {

constexpr std::string_view kHighMultiply = R"(
    /* Doubling takes 2^32 off a mantissa from 2^30 up, which adding the value makes up for. */
    const int32_t doubled = (int32_t)((uint32_t)mantissa << 1);
    int32_t high;
    __asm__("smmlar %0, %1, %2, %3" : "=r"(high) : "r"(value), "r"(doubled), "r"(value & doubled >> 31));
    return high;)";

Core dsp_core(std::string_view name, std::string_view fpu, double clock_mhz, Board board,
              Timing timing) {
  Core core = armv7m::thumb2_core(name, {"-mcpu=" + std::string(name), "-mthumb",
                                         "-mfloat-abi=hard", "-mfpu=" + std::string(fpu)});
  core.features.emplace_back("dsp");
  core.usual_clock_mhz = clock_mhz;
  core.peak_macs_per_cycle = 2;
  core.kernel_sets.insert(core.kernel_sets.begin(), smlad_kernels());
  core.primitives.dot_loop = dot_loop;
  core.primitives.float_products = &float_products();
  core.primitives.integer_products = &integer_products();
  core.primitives.finish_sums = finish_sums;
  core.primitives.square_root = kSquareRoot;
  core.primitives.high_multiply = kHighMultiply;
  core.dialect.requirements.insert(core.dialect.requirements.begin(),
                                   extension("__ARM_FEATURE_DSP", "the DSP extension"));
  core.rig.board = std::move(board);
  core.rig.timing = std::move(timing);
  return core;
}

}  // namespace

KernelSet smlad_kernels() {
  static const KernelMaker makers[] = {
      {"smlad/conv", int8_convolution<conv>, {"dsp", "unaligned"}},
      {"smlad/winograd", int8_convolution<winograd>, {"dsp", "unaligned"}},
      {"smlad/depthwise", int8_convolution<depthwise>, {"dsp", "unaligned"}},
      {"smlad/depthwise_3x3", int8_convolution<depthwise_3x3>, {"dsp", "unaligned"}},
      {"smlad/depthwise_sequence", int8_convolution<depthwise_sequence>, {"dsp", "unaligned"}},
      {"thumb2/tree_code", tree_code, {"dsp"}},
      {"smlad/add", add, {"dsp", "unaligned"}},
      {"smlad/max_pool", max_pool, {"dsp", "unaligned"}},
      {"smlad/global_average", global_average, {"dsp", "unaligned"}},
  };
  return makers;
}

Core cortex_m4() {
  return dsp_core("cortex-m4", "fpv4-sp-d16", 120, board_with_m4(),
                  m4_timing("Arm's published timings"));
}

Core cortex_m7() {
  Core core = dsp_core("cortex-m7", "fpv5-d16", 480, board_with_m7(), m7_timing());
  core.features.insert(core.features.end(), {kQuickLoads, kQuickFloats});
  core.code_cache_bytes = 4096;
  core.costs = {.requantization = 14,
                .known_requantization = 4,
                .exponential = 70,
                .aligned_word = 1.5,
                .linear_sum = 9,
                .access = 1,
                .loop_turn = 0};
  return core;
}

Core cortex_m33() {
  Core core = dsp_core("cortex-m33", "fpv5-sp-d16", 150, board_with_m33(), m33_timing());
  core.features.push_back(kQuickLoads);
  core.code_cache_bytes = 8192;
  core.costs = {.exponential = 120, .aligned_word = 2.5, .access = 1, .loop_turn = 3};
  return core;
}

}  // namespace strop::mcu::arm::dsp
