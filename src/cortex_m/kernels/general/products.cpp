#include "cortex_m/kernels/general/products.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "cortex_m/kernels/arithmetic.h"
#include "cortex_m/kernels/general/scalar.h"
#include "reference/requantization.h"

namespace strop::cortex_m::general {
namespace {

// Integers are summed unsigned, so that they wrap.
struct Dot {
  DType data = DType::Float32;
  DType weights = DType::Float32;
  std::string sum_type = "float";
  std::int64_t length = 0;
  std::int64_t weight_step = 1;
  std::int32_t data_zero_point = 0;
  bool takes_zero_point = false;  // That of the weights.
};

std::string dot_term(const Dot& dot, const std::string& index) {
  const std::string x = centered("x[" + index + "]", dot.data_zero_point);
  std::string w = dot.weight_step == 1 ? fmt::format("w[{}]", index)
                                       : fmt::format("w[({}) * {}]", index, dot.weight_step);
  if (dot.takes_zero_point) w = "(" + w + " - zero_point)";
  return fmt::format("sum += ({0}){1} * ({0}){2};", dot.sum_type, x, w);
}

std::string plain_dot_loop(const Dot& dot) {
  constexpr int kUnroll = 4;
  const std::int64_t in_loop = dot.length < 2 * kUnroll ? 0 : dot.length / kUnroll * kUnroll;
  std::string code;
  if (in_loop > 0) {
    code = fmt::format("for (int i = 0; i < {}; i += {}) {{\n", in_loop, kUnroll);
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

std::string define_dot(CUnit& unit, const Core& core, const Dot& dot) {
  return unit.define(
      "dot", R"(
      $inline $sum_type $name(const $data *x, const $weights *w$zero_point) {
        $sum_type sum = 0;
        $loop
        return sum;
      })",
      {{"sum_type", dot.sum_type},
       {"data", c_type(dot.data)},
       {"weights", c_type(dot.weights)},
       {"zero_point", dot.takes_zero_point ? ", int32_t zero_point" : ""},
       {"loop", suits_helium(dot, core) ? helium_dot_loop(dot) : plain_dot_loop(dot)}});
}

Dot dot_of(const Node& node, std::int64_t length, std::int64_t weight_step) {
  const TensorType& data = node.input(0).type();
  Dot dot = {.data = data.dtype,
             .weights = node.input(1).dtype(),
             .length = length,
             .weight_step = weight_step};
  if (data.is_float()) return dot;
  const bool is_wide =
      data.is_quantized() ? reference::has_wide_sums(node) : data.dtype == DType::Int64;
  dot.sum_type = is_wide ? "uint64_t" : "uint32_t";
  if (!data.is_quantized()) return dot;
  dot.data_zero_point = data.quantization->zero_point();
  dot.takes_zero_point =
      std::ranges::any_of(node.input(1).quantization().zero_points,
                          [](std::int32_t zero_point) { return zero_point != 0; });
  return dot;
}

// Channel c's value: a constant if all channels agree.
template <typename T>
std::string of_channel(CUnit& unit, std::string_view stem, const std::vector<T>& values) {
  if (values.empty()) return "0";
  if (std::ranges::count(values, values.front()) == std::ssize(values))
    return integer_literal(values.front());
  return unit.array(stem, values) + "[c]";
}

std::string define_requantize_wide(CUnit& unit) {
  return unit.define("requantize_wide", R"(
      /* sum * mantissa * 2^(exponent - 15), rounded once. */
      $inline int32_t $name(uint64_t sum, int32_t mantissa, int exponent) {
        const int shift = 15 - exponent;
        const uint64_t half = (uint64_t)1 << (shift - 1);
        return (int32_t)((int64_t)(sum * (uint32_t)mantissa + half) >> shift);
      })");
}

std::string finished_sum(CUnit& unit, const Node& node, const Activation& activation) {
  const TensorType& output = node.output().type();
  if (output.is_float()) return activated(unit, "sum", activation);
  if (!output.is_quantized()) return "sum";

  const bool is_wide = reference::has_wide_sums(node);
  std::vector<std::int32_t> mantissas;
  std::vector<std::int8_t> exponents;
  for (const reference::Multiplier multiplier : reference::layer_multipliers(node)) {
    mantissas.push_back(is_wide ? reference::short_mantissa(multiplier) : multiplier.mantissa);
    exponents.push_back(static_cast<std::int8_t>(multiplier.exponent));
  }
  const std::string steps =
      expression("$requantize($sum, $mantissa, $exponent)",
                 {{"requantize", is_wide ? define_requantize_wide(unit) : define_requantize(unit)},
                  {"sum", is_wide ? "sum" : "(int32_t)sum"},
                  {"mantissa", of_channel(unit, "mantissas", mantissas)},
                  {"exponent", of_channel(unit, "exponents", exponents)}});
  return staged(unit, steps, reference::output_stage(output, activation));
}

}  // namespace

std::string define_float_dot(CUnit& unit, const Core& core, std::int64_t length) {
  return define_dot(unit, core, {.length = length});
}

Fields product_fields(CUnit& unit, const Node& node, const Core& core, const Activation& activation,
                      std::int64_t length, std::int64_t weight_step) {
  const Dot dot = dot_of(node, length, weight_step);
  return {{"sum_type", dot.sum_type},
          {"bias", node.optional_input(2) != nullptr ? "(" + dot.sum_type + ")input2[c]" : "0"},
          {"dot", define_dot(unit, core, dot)},
          {"zero_point",
           dot.takes_zero_point
               ? ", " + of_channel(unit, "zero_points", node.input(1).quantization().zero_points)
               : ""},
          {"result", fmt::format("({}){}", c_type(node.output().dtype()),
                                 finished_sum(unit, node, activation))}};
}

Kernel product_kernel(const Node& node, const Core& core, std::int64_t length) {
  constexpr std::int64_t kCodeBytes = 500;
  constexpr std::int64_t kCyclesPerDot = 12;
  constexpr std::int64_t kLoadCycles = 4;
  const TensorType& output = node.output().type();
  const std::int64_t cycles_per_mac = suits_helium(dot_of(node, length, 1), core)
                                          ? 1
                                          : kLoadCycles + 2 * relative_cost(output.dtype, core);
  Kernel kernel = {.inputs = std::vector<size_t>(node.inputs().size()),
                   .cycles = node.macs() * cycles_per_mac +
                             node.macs() / std::max<std::int64_t>(length, 1) * kCyclesPerDot +
                             output.elements() * requantize_cycles(core),
                   .flash_bytes = kCodeBytes + output.shape.back() * 5};
  std::iota(kernel.inputs.begin(), kernel.inputs.end(), 0);
  return kernel;
}

}  // namespace strop::cortex_m::general
