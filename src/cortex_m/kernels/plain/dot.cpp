#include "cortex_m/kernels/plain/dot.h"

#include "cortex_m/c/assembly.h"

namespace strop::cortex_m {
namespace {

// A byte load reaches 31 bytes, and a conditional branch 256.
constexpr std::int64_t kTapsPerTurn = 8;

// Thumb-1 has only eight bits of a constant at a time.
void build_constant(Assembly& code, std::string_view target, std::int64_t value) {
  if (value > 0xff) {
    build_constant(code, target, value >> 8);
    code("lsls {0}, {0}, #8", target);
  }
  code("{} {}, #{}", value > 0xff ? "adds" : "movs", target, value & 0xff);
}

Assembly thumb1_dot(std::int64_t lanes, std::int64_t size) {
  Assembly code;
  const auto add_products = [&](std::int64_t taps) {
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      code("movs r2, #{}", tap);
      code("ldrsb r2, [r0, r2]");
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        code("ldrb r3, [r1, #{}]", tap * lanes + lane);
        code("muls r3, r2, r3");
        code("adds r{0}, r{0}, r3", 4 + lane);
      }
    }
  };

  code(".syntax unified");
  code("push {{r2, r4-r7, lr}}");
  for (std::int64_t lane = 0; lane < lanes; ++lane) code("movs r{}, #0", 4 + lane);
  if (size >= kTapsPerTurn) {
    build_constant(code, "r2", size - size % kTapsPerTurn);
    code("adds r2, r2, r0");
    code("mov r12, r2");
    const std::string next_turn = code.label();
    add_products(kTapsPerTurn);
    code("adds r0, #{}", kTapsPerTurn);
    code("adds r1, #{}", kTapsPerTurn * lanes);
    code("cmp r0, r12");
    code("bne {}", next_turn);
  }
  add_products(size % kTapsPerTurn);
  code("pop {{r2}}");
  code("stm r2!, {{r4{}}}", lanes > 1 ? fmt::format("-r{}", 3 + lanes) : "");
  code("pop {{r4-r7, pc}}");
  return code;
}

}  // namespace

std::string define_dot(CUnit& unit, std::int64_t lanes, std::int64_t size) {
  constexpr std::string_view kParameters =
      "const int8_t *patch, const uint8_t *weights, uint32_t *sums";
  std::string declare;
  std::string add;
  std::string store;
  for (std::int64_t lane = 0; lane < lanes; ++lane) {
    declare += fmt::format("uint32_t sum{} = 0;\n", lane);
    add += fmt::format("sum{0} += weights[{0}] * (uint32_t)*patch;\n", lane);
    store += fmt::format("sums[{0}] = sum{0};\n", lane);
  }
  const std::string in_assembly = "#if defined(__ARM_ARCH_6M__) && defined(__GNUC__)\n" +
                                  thumb1_dot(lanes, size).function(kParameters);
  return unit.define(fmt::format("dot_{}x{}", lanes, size), in_assembly + R"(#else
      static void $name($parameters) {
        $declare
        for (const int8_t *const end = patch + $size; patch != end; ++patch, weights += $lanes) {
          $add
        }
        $store
      }
      #endif)",
                     {{"parameters", kParameters},
                      {"size", size},
                      {"lanes", lanes},
                      {"declare", declare},
                      {"add", add},
                      {"store", store}});
}

}  // namespace strop::cortex_m
