// Finds the probabilities p, with a sum of 1, for which p'Qp is least, a class at a time.

#include "ir/ops/coupling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reference/ops/ops.h"

namespace strop::reference {
namespace {

using SquareMatrix = std::vector<std::vector<float>>;

SquareMatrix coupling_matrix(const float* wins, size_t classes) {
  SquareMatrix q(classes, std::vector<float>(classes));
  for (size_t i = 0; i < classes; ++i) {
    for (size_t j = i + 1; j < classes; ++j) {
      const float win = *wins++;
      const float loss = 1 - win;
      q[i][i] += loss * loss;
      q[j][j] += win * win;
      q[i][j] = q[j][i] = -win * loss;
    }
  }
  return q;
}

void couple(const SquareMatrix& q, float tolerance, std::span<float> p) {
  std::ranges::fill(p, 1 / static_cast<float>(p.size()));
  std::vector<float> qp(p.size());
  const auto times_p = [&](const std::vector<float>& row) {
    return std::inner_product(row.begin(), row.end(), p.begin(), 0.0F);
  };
  for (int round = 0; round < PairwiseCoupling::kMostRounds; ++round) {
    std::ranges::transform(q, qp.begin(), times_p);
    float pqp = times_p(qp);
    if (std::ranges::none_of(qp, [&](float x) { return std::abs(x - pqp) >= tolerance; })) return;

    for (size_t i = 0; i < p.size(); ++i) {
      const float step = (pqp - qp[i]) / q[i][i];
      const float total = 1 + step;
      p[i] += step;
      pqp = (pqp + step * (step * q[i][i] + 2 * qp[i])) / total / total;
      for (size_t j = 0; j < p.size(); ++j) {
        qp[j] = (qp[j] + step * q[i][j]) / total;
        p[j] /= total;
      }
    }
  }
}

}  // namespace

Kernel prepare_pairwise_coupling(const Node& node) {
  const std::int64_t rows = node.input(0).shape()[0];
  return [rows, op = node.as<PairwiseCoupling>()](Inputs inputs, Outputs outputs) {
    const auto classes = static_cast<size_t>(op.classes);
    for (std::int64_t row = 0; row < rows; ++row) {
      couple(coupling_matrix(static_cast<const float*>(inputs[0]) + row * op.pairs(), classes),
             op.tolerance(), {static_cast<float*>(outputs[0]) + row * op.classes, classes});
    }
  };
}

}  // namespace strop::reference
