#include "cortex_m/kernels/general/dot.h"

#include <fmt/core.h>

#include "cortex_m/kernels/general/scalar.h"

namespace strop::cortex_m::general {
namespace {

std::string dot_term(const Dot& dot, const std::string& index) {
  const std::string x = centered("x[" + index + "]", dot.data_zero_point);
  std::string w = dot.weight_step == 1 ? fmt::format("w[{}]", index)
                                       : fmt::format("w[({}) * {}]", index, dot.weight_step);
  if (dot.takes_zero_point) w = "(" + w + " - zero_point)";
  return fmt::format("sum += ({0}){1} * ({0}){2};", dot.sum_type, x, w);
}

// From element `first` on.
std::string plain_dot_loop(const Dot& dot, std::int64_t first) {
  constexpr int kUnroll = 4;
  const std::int64_t in_loop =
      dot.length - first < 2 * kUnroll ? first : dot.length / kUnroll * kUnroll;
  std::string code;
  if (in_loop > first) {
    code = fmt::format("for (int i = {}; i < {}; i += {}) {{\n", first, in_loop, kUnroll);
    for (int lane = 0; lane < kUnroll; ++lane)
      code += dot_term(dot, fmt::format("i + {}", lane)) + "\n";
    code += "}\n";
  }
  for (std::int64_t i = in_loop; i < dot.length; ++i)
    code += dot_term(dot, std::to_string(i)) + "\n";
  if (dot.length == 0)
    code = dot.takes_zero_point ? "(void)x, (void)w, (void)zero_point;" : "(void)x, (void)w;";
  return code;
}

// Helium loops that take any length. Each ends with `sum` complete.
constexpr const char* kHeliumFloatDot = R"(
    float lanes[4];
    __asm__(
      "vmov.i32 q0, #0\n"
      "dlstp.32 lr, %[length]\n"
      "1: vldrw.32 q1, [%[x]], #16\n"
      "vldrw.32 q2, [%[w]], #16\n"
      "vfma.f32 q0, q1, q2\n"
      "letp lr, 1b\n"
      "vstrw.32 q0, [%[lanes]]"
      : [x] "+&r"(x), [w] "+&r"(w), "=m"(lanes) : [length] "r"($length), [lanes] "r"(lanes)
      : "lr", "q0", "q1", "q2", "memory"
    );
    sum = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);)";

constexpr const char* kHeliumIntegerDot = R"(
    register uint32_t low __asm__("r2") = 0, high __asm__("r3") = 0;
    __asm__(
      "dlstp.16 lr, %[length]\n"
      "1: $load_data\n"
      "vldrb.s16 q1, [%[w]], #8\n"
      "vsub.i16 q0, q0, %[zero_point]\n"
      "vmlaldava.s16 r2, r3, q0, q1\n"
      "letp lr, 1b"
      : [x] "+&l"(x), [w] "+&l"(w), "+&r"(low), "+&r"(high)
      : [length] "r"($length), [zero_point] "r"($zero_point)
      : "lr", "q0", "q1", "memory"
    );
    sum = ($sum_type)((uint64_t)high << 32 | low);)";

bool suits_helium(const Dot& dot, const Core& core) {
  constexpr std::int64_t kShortestWorthIt = 8;
  if (core.instruction_set != InstructionSet::Helium || dot.length < kShortestWorthIt ||
      dot.weight_step != 1 || dot.takes_zero_point) {
    return false;
  }
  const bool data_fits_16_bits =
      dot.data == DType::Int8 || (dot.data == DType::Int16 && dot.data_zero_point == 0);
  return dot.data == DType::Float32 || (data_fits_16_bits && dot.weights == DType::Int8);
}

std::string helium_dot_loop(const Dot& dot) {
  return fill(dot.data == DType::Float32 ? kHeliumFloatDot : kHeliumIntegerDot,
              {{"length", dot.length},
               {"sum_type", dot.sum_type},
               {"zero_point", dot.data_zero_point},
               {"load_data", dot.data == DType::Int8 ? "vldrb.s16 q0, [%[x]], #8"
                                                     : "vldrh.16 q0, [%[x]], #16"}});
}

// Four 16-bit elements times four bytes.
constexpr const char* kDspDotStep = R"(
    "ldr %[even], [%[w]], #4\n"
    "ldr %[a], [%[x]], #4\n"
    "ldr %[b], [%[x]], #4\n"
    "sxtb16 %[odd], %[even], ror #8\n"
    "sxtb16 %[even], %[even]\n"
    "${add}bb $sum, %[a], %[even]$addend\n"
    "${add}tb $sum, %[a], %[odd]$addend\n"
    "${add}bt $sum, %[b], %[even]$addend\n"
    "${add}tt $sum, %[b], %[odd]$addend\n")";

constexpr std::int64_t kDspDotBlock = 16;

bool suits_dsp(const Dot& dot, const Core& core) {
  return core.instruction_set == InstructionSet::Dsp && dot.length >= kDspDotBlock &&
         dot.weight_step == 1 && !dot.takes_zero_point && dot.data == DType::Int16 &&
         dot.data_zero_point == 0 && dot.weights == DType::Int8;
}

std::string dsp_dot_loop(const Dot& dot) {
  const bool is_wide = dot.sum_type == "uint64_t";
  const std::string step = fill(kDspDotStep, {{"add", is_wide ? "smlal" : "smla"},
                                              {"sum", is_wide ? "%Q[sum], %R[sum]" : "%[sum]"},
                                              {"addend", is_wide ? "" : ", %[sum]"}});
  const std::int64_t in_blocks = dot.length / kDspDotBlock * kDspDotBlock;
  return fill(R"(
      const int16_t *next_x = x;
      for (const int8_t *next_w = w; next_w != w + $in_blocks;) {
        uint32_t a, b, even, odd;
        __asm__(
          ".rept 4\n"
          $step
          ".endr"
          : [sum] "+r"(sum), [x] "+r"(next_x), [w] "+r"(next_w),
          [a] "=&r"(a), [b] "=&r"(b), [even] "=&r"(even), [odd] "=&r"(odd)
          : : "memory"
        );
      })",
              {{"in_blocks", in_blocks}, {"step", step}}) +
         plain_dot_loop(dot, in_blocks);
}

std::string dot_loop(const Dot& dot, const Core& core) {
  if (suits_helium(dot, core)) return helium_dot_loop(dot);
  return suits_dsp(dot, core) ? dsp_dot_loop(dot) : plain_dot_loop(dot, 0);
}

}  // namespace

std::string define_dot(CUnit& unit, const Core& core, const Dot& dot) {
  return unit.define("dot", R"(
      $inline $sum_type $name(const $data *x, const $weights *w$zero_point) {
        $sum_type sum = 0;
        $loop
        return sum;
      })",
                     {{"sum_type", dot.sum_type},
                      {"data", c_type(dot.data)},
                      {"weights", c_type(dot.weights)},
                      {"zero_point", dot.takes_zero_point ? ", int32_t zero_point" : ""},
                      {"loop", dot_loop(dot, core)}});
}

std::int64_t cycles_per_product(const Dot& dot, const Core& core) {
  constexpr std::int64_t kLoadCycles = 4;
  if (suits_helium(dot, core)) return 1;
  return suits_dsp(dot, core) ? 3 : kLoadCycles + 2 * relative_cost(dot.data, core);
}

}  // namespace strop::cortex_m::general
