#pragma once

#include <memory>
#include <vector>

#include "cpu/providers/provider.h"

namespace strop::cpu {

/// One offer's kernel outside any plan, with a block of its own for each tensor: for checking it
/// or timing it. Inputs are zero until they are set.
class Trial {
 public:
  Trial(const Offer& offer, Resources& resources);

  /// `input` is one of `outside_inputs(offer.nodes)`, and no constant.
  void set_input(const Value& input, const Tensor& tensor);

  void run() { kernel_->run(); }

  /// The results of the offer's last node.
  Tensors outputs();

 private:
  const Node& last_;
  std::vector<Block> blocks_;
  Memory memory_;
  std::unique_ptr<Kernel> kernel_;
};

}  // namespace strop::cpu
