#pragma once

#include "cpu/providers/provider.h"
#include "ir/graph.h"

namespace strop::test {

/// A provider as an outsider would write it, with no word of tracing. It runs float `Neg` as
/// "toy/one", and two in a row as "toy/pair".
struct NegatingProvider final : cpu::Provider {
  std::string_view name() const override { return "toy"; }
  std::vector<std::string> implementations() const override { return {"one", "pair"}; }
  cpu::Response consider(const Node& node, const cpu::Settings& settings) const override;

  double one_ns = 1;
  double pair_ns = 1;
  float error = 0;  ///< Added to every result.
  cpu::Deviation deviation;
};

/// `toy`, then the built-in providers.
cpu::Providers providers_with(const NegatingProvider& toy);

/// `count` negations in a row, of [2,3] floats.
Graph negations(int count);

}  // namespace strop::test
