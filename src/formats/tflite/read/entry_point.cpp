#include "formats/tflite/read/entry_point.h"

#include <map>

#include "support/error.h"
#include "support/text.h"

namespace strop::formats::tflite {
namespace {

using NamedTensors = flatbuffers::Vector<flatbuffers::Offset<fb::NamedTensor>>;

std::string text_of(const flatbuffers::String* stored) {
  if (stored == nullptr) return {};
  Allowance::spend(stored->size());  // Any number of tables can share one string.
  return stored->str();
}

const fb::Signature* chosen_signature(const File& file, const std::string& key) {
  const std::vector<const fb::Signature*> signatures = file.signatures();
  if (key.empty() && signatures.size() <= 1) return signatures.empty() ? nullptr : signatures[0];
  std::vector<std::string> keys;
  for (const fb::Signature* signature : signatures) {
    const std::string own_key = text_of(signature->key());
    if (!key.empty() && own_key == key) return signature;
    keys.push_back("'" + own_key + "'");
  }
  require(!keys.empty(), "it has no signatures. Leave out --signature");
  require(key.empty(), "it has no signature '{}'. Give --signature one of {}", key,
          join(keys, ", "));
  fail("it has {} signatures: {}. Choose one with --signature NAME", keys.size(), join(keys, ", "));
}

std::vector<Port> ports_of(const fb::Subgraph& subgraph,
                           const flatbuffers::Vector<std::int32_t>* tensors,
                           const NamedTensors* named) {
  // A subgraph can list a tensor twice, and each mention then takes one of its names.
  std::multimap<std::int64_t, std::string> names;
  for (size_t i = 0; named != nullptr && i < named->size(); ++i) {
    std::string name = text_of(named->Get(i)->name());
    if (!name.empty()) names.emplace(named->Get(i)->tensor(), std::move(name));
  }
  std::vector<Port> ports;
  for (const std::int64_t tensor : integers_of(tensors)) {
    const auto [first, end] = names.equal_range(tensor);
    ports.push_back(
        {tensor, first != end ? names.extract(first).mapped() : tensor_name(subgraph, tensor)});
  }
  return ports;
}

}  // namespace

EntryPoint entry_point(const File& file, const std::string& key) {
  const fb::Signature* signature = chosen_signature(file, key);
  const fb::Subgraph& subgraph = file.subgraph(signature != nullptr ? signature->subgraph() : 0);
  EntryPoint entry = {
      subgraph, ports_of(subgraph, subgraph.inputs(), signature ? signature->inputs() : nullptr),
      ports_of(subgraph, subgraph.outputs(), signature ? signature->outputs() : nullptr)};
  if (signature == nullptr) return entry;

  entry.signature.key = text_of(signature->key());
  std::map<std::string, std::string>& by_tensor = entry.signature.inputs_by_tensor;
  for (const Port& input : entry.inputs)
    by_tensor.emplace(tensor_name(subgraph, input.tensor), input.name);
  // A name that is both one input's and another's tensor's means the former.
  for (const Port& input : entry.inputs) by_tensor.erase(input.name);
  return entry;
}

}  // namespace strop::formats::tflite
