#include "negating_provider.h"

#include "cpu/registry.h"
#include "ir/ops/unary.h"
#include "models.h"

namespace strop::test {
namespace {

class NegatingKernel final : public cpu::Kernel {
 public:
  NegatingKernel(cpu::Nodes nodes, float error) : nodes_(std::move(nodes)), error_(error) {}

  void bind(cpu::Memory& memory, std::byte* /*scratch*/) override {
    const Value& result = nodes_.back()->output();
    input_ = memory.read<float>(nodes_.front()->input(0));
    output_ = {memory.write<float>(result), static_cast<size_t>(result.type().elements())};
  }

  void run() override {
    const float sign = nodes_.size() == 1 ? -1 : 1;
    for (size_t i = 0; i < output_.size(); ++i) output_[i] = sign * input_[i] + error_;
  }

 private:
  cpu::Nodes nodes_;
  float error_;
  const float* input_ = nullptr;
  std::span<float> output_;
};

bool is_negation(const Node* node) {
  return node != nullptr && node->op() == Op(Unary{Unary::Kind::Neg});
}

}  // namespace

cpu::Response NegatingProvider::consider(const Node& node,
                                         const cpu::Settings& /*settings*/) const {
  if (!is_negation(&node)) return {.refusals = {{"one", "it only negates"}}};

  cpu::Response response;
  const auto offer = [&](std::string implementation, const cpu::Nodes& nodes, double cost_ns) {
    response.offers.push_back(
        {std::move(implementation), nodes, cost_ns, deviation, [this, nodes](cpu::Resources&) {
           return std::make_unique<NegatingKernel>(nodes, error);
         }});
  };
  offer("one", {&node}, one_ns);
  const Node* next = node.output().sole_consumer();
  if (is_negation(next)) offer("pair", {&node, next}, pair_ns);
  return response;
}

cpu::Providers providers_with(const NegatingProvider& toy) {
  cpu::Providers providers = cpu::built_in_providers();
  providers.insert(providers.begin(), std::make_shared<NegatingProvider>(toy));
  return providers;
}

Graph negations(int count) {
  Random random;
  Model model(random);
  Value* value = &model.input({2, 3});
  for (int i = 0; i < count; ++i) value = &model.add(Unary{Unary::Kind::Neg}, {value});
  return model.finish(*value);
}

}  // namespace strop::test
