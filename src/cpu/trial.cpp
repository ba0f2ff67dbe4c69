#include "cpu/trial.h"

#include <algorithm>

namespace strop::cpu {

Trial::Trial(const Offer& offer, Resources& resources)
    : last_(*offer.nodes.back()), kernel_(offer.prepare(resources)) {
  const auto allocate = [&](std::int64_t bytes) { return blocks_.emplace_back(bytes).data(); };
  for (const Value* input : outside_inputs(offer.nodes)) {
    if (input->constant() == nullptr) memory_.place(*input, allocate(input->type().bytes()));
  }
  for (const Value* output : last_.outputs()) {
    memory_.place(*output, allocate(output->type().bytes()));
  }
  kernel_->bind(memory_, allocate(kernel_->scratch_bytes()));
}

void Trial::set_input(const Value& input, const Tensor& tensor) {
  std::ranges::copy(tensor.bytes(), memory_.write<std::byte>(input));
}

Tensors Trial::outputs() {
  Tensors tensors;
  for (const Value* output : last_.outputs()) {
    const auto bytes = static_cast<size_t>(output->type().bytes());
    tensors.push_back(Tensor::copy_of(output->type(), {memory_.read<std::byte>(*output), bytes}));
  }
  return tensors;
}

}  // namespace strop::cpu
