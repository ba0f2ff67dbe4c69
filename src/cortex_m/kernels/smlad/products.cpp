#include "cortex_m/kernels/smlad/products.h"

#include <algorithm>
#include <array>

#include "support/arithmetic.h"

namespace strop::cortex_m {
namespace {

constexpr std::array<std::string_view, 12> kFreeRegisters = {"r2", "r3", "r4",  "r5",  "r6",  "r7",
                                                             "r8", "r9", "r10", "r11", "r12", "lr"};

// The registers that the sums leave, shared out so that each load fetches as much as it can.
struct Operands {
  explicit Operands(const Products& products) {
    const Registers rest =
        Registers(kFreeRegisters).first(kFreeRegisters.size() - 2 * products.pixels);
    inputs = rest.first(products.widens_inputs ? 2 : rest.size() / 2);
    weights = rest.subspan(inputs.size());
    spare = weights.back();
    if (!products.sums_both) weights = weights.first(weights.size() - 1);
    steps_per_load = std::ssize(inputs) / products.pixels;
  }

  std::int64_t loads(std::int64_t steps) const {
    return ceil_div(steps, steps_per_load) + ceil_div(steps, std::ssize(weights));
  }

  Registers inputs;
  Registers weights;
  std::string_view spare;
  std::int64_t steps_per_load;
};

// Some steps that start the sums, then a loop.
struct Unrolling {
  std::int64_t head = 0;
  std::int64_t body = 0;
  std::int64_t turns = 0;

  std::int64_t overhead_cycles(const Operands& operands) const {
    constexpr std::int64_t kTurnCycles = 5;
    return operands.loads(head) + turns * (operands.loads(body) + kTurnCycles);
  }
};

Unrolling unrolling_of(const Products& products) {
  if (products.steps <= products.most_unrolled_steps) return {.head = products.steps};
  const Operands operands(products);
  const std::int64_t unit = products.widens_inputs ? 2 : 1;
  Unrolling best = {unit, unit, products.steps / unit - 1};
  for (std::int64_t body = 2 * unit; body < products.most_unrolled_steps; body += unit) {
    const Unrolling other = {(products.steps - 1) % body + 1, body, (products.steps - 1) / body};
    const bool fits = other.head + body <= products.most_unrolled_steps;
    if (fits && other.overhead_cycles(operands) < best.overhead_cycles(operands)) best = other;
  }
  return best;
}

void emit_steps(Assembly& code, const Products& products, std::int64_t steps, bool starts_sums) {
  const Operands operands(products);
  const std::int64_t pixels = products.pixels;
  for (std::int64_t step = 0; step < steps; ++step) {
    const std::int64_t weight_index = step % std::ssize(operands.weights);
    const std::int64_t input_index = step % operands.steps_per_load;
    if (weight_index == 0) {
      code.load_next("r1",
                     operands.weights.first(std::min(std::ssize(operands.weights), steps - step)));
    }
    if (input_index == 0 && products.widens_inputs) {
      code.load_next("r0", operands.inputs.last(1));
      code("sxtb16 {}, {}", operands.inputs[0], operands.inputs[1]);
      code("sxtb16 {0}, {0}, ror #8", operands.inputs[1]);
    } else if (input_index == 0) {
      code.load_next(
          "r0", operands.inputs.first(pixels * std::min(operands.steps_per_load, steps - step)));
    }
    const auto multiply = [&](Registers sums, std::string_view weights) {
      for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
        const std::string_view input = operands.inputs[input_index * pixels + pixel];
        if (starts_sums && step == 0) {
          code("smuad {}, {}, {}", sums[pixel], input, weights);
        } else {
          code("smlad {0}, {1}, {2}, {0}", sums[pixel], input, weights);
        }
      }
    };
    const std::string_view weights = operands.weights[weight_index];
    if (!products.sums_both) code("sxtb16 {}, {}, ror #8", operands.spare, weights);
    multiply(products.second_sums(), products.sums_both ? weights : operands.spare);
    code("sxtb16 {0}, {0}", weights);
    multiply(products.first_sums(), weights);
  }
}

}  // namespace

Registers Products::first_sums() const {
  return Registers(kFreeRegisters).last(2 * pixels).first(pixels);
}

Registers Products::second_sums() const { return Registers(kFreeRegisters).last(pixels); }

void Products::emit(Assembly& code, int end_slot) const {
  const Unrolling unrolling = unrolling_of(*this);
  emit_steps(code, *this, unrolling.head, true);
  if (unrolling.turns == 0) return;
  const std::string loop = code.label();
  emit_steps(code, *this, unrolling.body, false);
  code("ldr r2, [sp, #{}]", end_slot);
  code("cmp r0, r2");
  code("bne {}", loop);
}

std::int64_t Products::cycles() const {
  const std::int64_t per_step = 3 * pixels + (sums_both ? 2 : 3) + (widens_inputs ? 1 : 0);
  return steps * per_step + unrolling_of(*this).overhead_cycles(Operands(*this));
}

void Products::pack(WordStream& stream, std::int64_t first, std::int64_t second) const {
  stream.add_half(256 * second + (sums_both ? first : first & 0xff));
}

}  // namespace strop::cortex_m
