#include <cstring>

#include "formats/tflite/reader.h"
#include "fuzz/fuzzer.h"
#include "fuzz/model.h"
#include "tflite_generated.h"

namespace strop::fuzz {
namespace {

namespace fb = formats::tflite::fb;

// Null unless it has an operator and a tensor to change. Unpacking needs zero points aligned to 8
// bytes, which the verifier does not check.
std::unique_ptr<fb::ModelT> unpack_tflite(std::string_view bytes) {
  const std::vector<std::uint8_t> aligned(bytes.begin(), bytes.end());
  flatbuffers::Verifier verifier(aligned.data(), aligned.size());
  if (!fb::VerifyModelBuffer(verifier)) return nullptr;
  const fb::Model& stored = *fb::GetModel(aligned.data());
  if (stored.subgraphs() == nullptr || stored.subgraphs()->size() == 0) return nullptr;
  for (const fb::Subgraph* graph : *stored.subgraphs()) {
    if (graph->tensors() == nullptr) return nullptr;
    for (const fb::Tensor* tensor : *graph->tensors()) {
      const auto* zeros = tensor->quantization() ? tensor->quantization()->zero_points() : nullptr;
      if (zeros != nullptr && zeros->size() > 0 && (zeros->Data() - aligned.data()) % 8 != 0)
        return nullptr;
    }
  }
  std::unique_ptr<fb::ModelT> model(stored.UnPack());
  const fb::SubgraphT& graph = *model->subgraphs.front();
  const bool is_empty =
      graph.operators.empty() || graph.tensors.empty() || model->operator_codes.empty();
  return is_empty ? nullptr : std::move(model);
}

// A file may give a union's kind without its table, but that cannot be packed.
void reset_hollow_unions(fb::SubgraphT& graph) {
  const auto reset_if_hollow = [](auto& choice) {
    if (choice.value == nullptr) choice.Reset();
  };
  for (const auto& op : graph.operators) reset_if_hollow(op->options);
  for (const auto& tensor : graph.tensors) {
    if (!tensor->sparsity) continue;
    for (const auto& level : tensor->sparsity->levels) {
      reset_if_hollow(level->segments);
      reset_if_hollow(level->positions);
    }
  }
}

std::string pack_tflite(fb::ModelT& model) {
  for (const auto& graph : model.subgraphs) reset_hollow_unions(*graph);
  flatbuffers::FlatBufferBuilder builder;
  builder.ForceDefaults(true);  // So that `mutate_word` reaches every option.
  fb::FinishModelBuffer(builder, fb::Model::Pack(builder, &model));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

void mutate_word(std::span<char> bytes, Chance& chance) {
  std::int32_t word = 0;
  if (bytes.size() < sizeof word) return;
  char* place = &bytes[chance.below(bytes.size() / sizeof word) * sizeof word];
  std::memcpy(&word, place, sizeof word);
  constexpr std::int32_t kLeastFloat = 0x30000000;
  word = word > kLeastFloat ? std::bit_cast<std::int32_t>(chance.real(std::bit_cast<float>(word)))
                            : static_cast<std::int32_t>(chance.integer(word));
  std::memcpy(place, &word, sizeof word);
}

// The reader then works the shapes out, instead of refusing those that no longer fit.
void forget_computed_shapes(fb::SubgraphT& graph) {
  for (const auto& op : graph.operators) {
    for (const size_t index : op->outputs) {
      if (index < graph.tensors.size()) graph.tensors[index]->shape.clear();
    }
  }
}

double declared_elements(const fb::TensorT& tensor) {
  double count = 1;
  for (const std::int32_t size : tensor.shape) count *= size;
  return count;
}

void mutate_tensor(fb::ModelT& model, Chance& chance) {
  fb::SubgraphT& graph = *model.subgraphs.front();
  fb::TensorT& tensor = *chance.among(graph.tensors);
  std::vector<std::uint8_t> none;
  auto& data = tensor.buffer < model.buffers.size() ? model.buffers[tensor.buffer]->data : none;
  switch (chance.below(6)) {
    case 0: tensor.type = static_cast<fb::ElementType>(chance.below(20)); break;
    case 1: {
      if (!tensor.quantization) tensor.quantization = std::make_unique<fb::QuantizationT>();
      std::vector<float>& scales = tensor.quantization->scales;
      if (scales.empty()) scales.push_back(1);
      float& scale = chance.among(scales);
      scale = chance.real(scale);
      break;
    }
    case 2:
      if (tensor.quantization) chance.edit(tensor.quantization->zero_points);
      [[fallthrough]];
    case 3: mutate_word({reinterpret_cast<char*>(data.data()), data.size()}, chance); break;
    default: {
      const double element_size = static_cast<double>(data.size()) / declared_elements(tensor);
      chance.edit(tensor.shape);
      const double size = element_size * declared_elements(tensor);
      if (size > 0 && size < 4096)
        data.resize(static_cast<size_t>(size), data.empty() ? 0 : data[0]);
      forget_computed_shapes(graph);
    }
  }
}

void mutate_operator(fb::ModelT& model, Chance& chance) {
  fb::SubgraphT& graph = *model.subgraphs.front();
  fb::OperatorT& op = *chance.among(graph.operators);
  const int tensor = chance.below(graph.tensors.size());
  switch (chance.below(5)) {
    case 0: {
      const auto builtin =
          static_cast<fb::Builtin>(chance.below(static_cast<int>(fb::Builtin::MAX)));
      *chance.among(model.operator_codes) = {.builtin = builtin};
      break;
    }
    case 1: chance.edit(op.inputs); break;
    case 2: graph.outputs.push_back(tensor); break;
    case 3:
      if (!op.inputs.empty()) chance.among(op.inputs) = tensor;
      break;
    default: chance.edit(chance.one_in(2) ? op.outputs : graph.inputs);
  }
  forget_computed_shapes(graph);
}

void mutate_tflite(std::string& input, Chance& chance) {
  const std::unique_ptr<fb::ModelT> model = chance.one_in(3) ? nullptr : unpack_tflite(input);
  if (model == nullptr) return mutate_word(input, chance);
  (chance.one_in(3) ? mutate_operator : mutate_tensor)(*model, chance);
  input = pack_tflite(*model);
}

// Feeds the first output of `input` to the operators of `other`.
void chain_tflite(std::string& input, std::string_view other, Chance& chance) {
  const std::unique_ptr<fb::ModelT> model = unpack_tflite(input);
  const std::unique_ptr<fb::ModelT> tail = unpack_tflite(other);
  if (model == nullptr || tail == nullptr) return mutate_word(input, chance);
  fb::SubgraphT& graph = *model->subgraphs.front();
  fb::SubgraphT& added = *tail->subgraphs.front();
  if (graph.outputs.empty() || added.inputs.empty()) return;

  const std::int32_t joint = graph.outputs.front();
  const std::int32_t replaced = added.inputs.front();
  const std::int64_t offset = std::ssize(graph.tensors);
  const auto renumbered = [&](std::vector<std::int32_t> indices) {
    for (std::int32_t& index : indices) {
      if (index >= 0) index = index == replaced ? joint : static_cast<std::int32_t>(index + offset);
    }
    return indices;
  };
  for (auto& tensor : added.tensors) {
    if (tensor->buffer != 0) tensor->buffer += model->buffers.size();
    graph.tensors.push_back(std::move(tensor));
  }
  for (auto& op : added.operators) {
    op->code_index += model->operator_codes.size();
    for (auto* list : {&op->inputs, &op->outputs, &op->intermediates}) *list = renumbered(*list);
    graph.operators.push_back(std::move(op));
  }
  added.inputs.erase(added.inputs.begin());
  std::ranges::copy(renumbered(added.inputs), std::back_inserter(graph.inputs));
  graph.outputs = renumbered(added.outputs);
  std::ranges::move(tail->buffers, std::back_inserter(model->buffers));
  std::ranges::move(tail->operator_codes, std::back_inserter(model->operator_codes));
  forget_computed_shapes(graph);
  input = pack_tflite(*model);
}

}  // namespace

Fuzzer tflite_fuzzer() { return {"tflite", exercise_model, mutate_tflite, chain_tflite}; }

}  // namespace strop::fuzz
