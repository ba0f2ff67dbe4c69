#include "cpu/providers/native/native_provider.h"

#include <algorithm>

#include "cpu/providers/native/implementations.h"

namespace strop::cpu {
namespace {

Response decline_all(std::string reason) { return {.refusals = {{"*", std::move(reason)}}}; }

bool has_empty_tensor(const Node& node) {
  const auto is_empty = [](const Value* value) { return value->type().elements() == 0; };
  return std::ranges::any_of(node.inputs(), is_empty) ||
         std::ranges::any_of(node.outputs(), is_empty);
}

class NativeProvider final : public Provider {
 public:
  explicit NativeProvider(const native::InstructionSet* set) : set_(set) {}

  std::string_view name() const override { return "native"; }

  std::vector<std::string> implementations() const override {
    std::vector<std::string> names;
    for (const auto& implementation : native::kImplementations) {
      if (has(implementation.precision)) names.emplace_back(implementation.name);
    }
    return names;
  }

  Precision precision_of(std::string_view implementation) const override {
    return std::ranges::find(native::kImplementations, implementation,
                             &native::Implementation::name)
        ->precision;
  }

  Response consider(const Node& node, const Settings& settings) const override {
    if (set_ == nullptr) return decline_all("this CPU has neither SSE4 nor NEON");
    if (has_empty_tensor(node)) return decline_all("a tensor is empty");

    const bool allows_narrow = settings.precision == Precision::Bfloat16 &&
                               has(settings.precision) && !settings.spares_memory();
    Response response;
    for (const auto& [name, consider, results, precision] : native::kImplementations) {
      if (precision != Precision::Float32 && !allows_narrow) continue;
      const size_t earlier = response.offers.size();
      consider({name, precision, node, settings, set_->routines, response});
      for (Offer& offer : std::span(response.offers).subspan(earlier)) {
        offer.is_exact = results == native::Results::Exact;
      }
    }
    if (response.offers.empty() && response.refusals.empty()) {
      return decline_all("no kernel for this operator and type");
    }
    return response;
  }

 private:
  bool has(Precision precision) const {
    return precision == Precision::Float32 ||
           (set_ != nullptr && set_->routines.has(native::GemmMethod::Bfloat16));
  }

  const native::InstructionSet* set_;
};

}  // namespace

std::shared_ptr<const Provider> make_native_provider(const native::InstructionSet* set) {
  return std::make_shared<NativeProvider>(set);
}

}  // namespace strop::cpu
