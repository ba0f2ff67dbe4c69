#include "cpu/providers/cost.h"

#include <algorithm>

namespace strop::cpu {
namespace {

constexpr double kCyclesPerNs = 3;
constexpr double kBytesPerNs = 30;
constexpr double kCallNs = 20;

double multiply_adds_per_cycle() {
#if defined(__x86_64__)
  // Many cores with AVX-512 have one such unit or a lower clock, so it does not count double.
  if (__builtin_cpu_supports("avx512f")) return 24;
  return __builtin_cpu_supports("avx2") ? 16 : 4;
#else
  return 8;
#endif
}

}  // namespace

double estimate_ns(const Work& work) {
  const double rate = kCyclesPerNs * multiply_adds_per_cycle() * work.efficiency;
  return kCallNs + work.multiply_adds / rate + work.bytes / kBytesPerNs;
}

int threads_worth_using(double cost_ns, int available) {
  constexpr double kHandOverNs = 750;
  constexpr double kNsForEachHelper = 250;
  const int helpers = available - 1;
  const double saved_ns = cost_ns * helpers / available;
  return saved_ns > kHandOverNs + kNsForEachHelper * helpers ? available : 1;
}

double bytes_touched(const Nodes& nodes) {
  std::int64_t bytes = 0;
  for (const Value* input : outside_inputs(nodes)) bytes += input->type().bytes();
  for (const Value* output : nodes.back()->outputs()) bytes += output->type().bytes();
  return static_cast<double>(bytes);
}

double elements_touched(const Node& node) {
  std::int64_t elements = node.output().type().elements();
  for (const Value* input : node.inputs()) {
    if (input->constant() == nullptr) elements = std::max(elements, input->type().elements());
  }
  return static_cast<double>(elements);
}

}  // namespace strop::cpu
