// The probabilities of a support vector machine's classes, in the steps of the reference.

#include "ir/ops/coupling.h"

#include "mcu/portable/classical/makers.h"
#include "mcu/portable/classical/packed_forest.h"

namespace strop::mcu::classical {
namespace {

constexpr std::string_view kCouple = R"(
    static void $name(const float *wins, float *p, void *scratch) {
      float *const qp = (float *)scratch, *const q = qp + $classes;
      $for (int i = 0; i < $classes; ++i) {
        p[i] = $even;
        q[i * $classes + i] = 0.0f;
      }
      $for (int i = 0; i < $classes; ++i) {
        $for (int j = i + 1; j < $classes; ++j) {
          const float win = *wins++, loss = 1.0f - win;
          q[i * $classes + i] += loss * loss;
          q[j * $classes + j] += win * win;
          q[i * $classes + j] = q[j * $classes + i] = -win * loss;
        }
      }
      $for (int turn = 0; turn < $rounds; ++turn) {
        float pqp = 0.0f;
        int is_off = 0;
        $for (int i = 0; i < $classes; ++i) {
          float sum = 0.0f;
          $for (int j = 0; j < $classes; ++j) sum += q[i * $classes + j] * p[j];
          qp[i] = sum;
          pqp += sum * p[i];
        }
        $for (int i = 0; i < $classes; ++i) {
          if (qp[i] - pqp >= $tolerance || pqp - qp[i] >= $tolerance) is_off = 1;
        }
        if (!is_off) return;
        $for (int i = 0; i < $classes; ++i) {
          const float *const row = q + i * $classes;
          const float step = (pqp - qp[i]) / row[i], total = 1.0f + step;
          p[i] += step;
          pqp = (pqp + step * (step * row[i] + 2.0f * qp[i])) / total / total;
          $for (int j = 0; j < $classes; ++j) {
            qp[j] = (qp[j] + step * row[j]) / total;
            p[j] /= total;
          }
        }
      }
    })";

}  // namespace

Offer coupling(const Node& node, const Core& core) {
  constexpr std::int64_t kUsualRounds = 3;
  constexpr std::int64_t kOperationsPerPair = 20;
  constexpr std::int64_t kCouplingBytes = 500;
  const auto* op = node.get_if<PairwiseCoupling>();
  if (op == nullptr) return {};
  const auto write = [&node, op](CUnit& unit) {
    const Fields fields = {{"classes", op->classes},
                           {"even", float_literal(1 / static_cast<float>(op->classes))},
                           {"rounds", PairwiseCoupling::kMostRounds},
                           {"tolerance", float_literal(op->tolerance())}};
    return call_for_rows(unit, node, unit.define("couple", kCouple, fields));
  };
  const std::int64_t cells = op->classes * (op->classes + 1);
  return Kernel{
      .scratch_bytes = 4 * cells,
      .cycles = node.input(0).shape()[0] * kUsualRounds * cells *
                (core.costs.turn_with(6) + kOperationsPerPair * core.costs.float_operation),
      .flash_bytes = kCouplingBytes,
      .write = write};
}

}  // namespace strop::mcu::classical
