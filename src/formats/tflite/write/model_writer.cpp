#include "formats/tflite/write/model_writer.h"

#include <algorithm>

#include "formats/tflite/correspondence.h"
#include "formats/tflite/write/versions.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::formats::tflite {
namespace {

// FlatBuffers' offsets reach 2 GiB, and the rest of the file needs some of that.
constexpr std::int64_t kMaxWeightBytes = std::int64_t{1900} << 20;

using NamedTensorList = std::vector<std::unique_ptr<fb::NamedTensorT>>;

// An input and an output may share a name in a signature, although their tensors cannot.
void add_named(NamedTensorList& list, const std::string& name, const fb::SubgraphT& subgraph,
               std::int32_t tensor) {
  const std::string wanted = printable(name);
  const bool is_taken =
      std::ranges::any_of(list, [&](const auto& other) { return other->name == wanted; });
  list.push_back(std::make_unique<fb::NamedTensorT>());
  list.back()->name = is_taken ? subgraph.tensors[tensor]->name : wanted;
  list.back()->tensor = tensor;
}

}  // namespace

ModelWriter::ModelWriter() {
  model_.version = kSchemaVersion;
  model_.description = "Written by strop";
  model_.buffers.push_back(std::make_unique<fb::BufferT>());  // The first one stands for none.
}

fb::SubgraphT& ModelWriter::begin_subgraph(std::string name) {
  tensors_.clear();
  integers_.clear();
  model_.subgraphs.push_back(std::make_unique<fb::SubgraphT>());
  subgraph().name = std::move(name);
  return subgraph();
}

std::int32_t ModelWriter::add_tensor(const std::string& name, const TensorType& type) {
  fb::TensorT& tensor = *subgraph().tensors.emplace_back(std::make_unique<fb::TensorT>());
  const std::string wanted = printable(name);
  tensor.name = wanted;
  while (!last_name_suffix_.try_emplace(tensor.name, 0).second) {
    tensor.name = fmt::format("{}#{}", wanted, ++last_name_suffix_[wanted]);
  }
  tensor.shape.assign(type.shape.begin(), type.shape.end());
  tensor.has_rank = true;
  tensor.type = *theirs_for(kElementTypes, type.dtype);
  if (const auto& quantization = type.quantization) {
    tensor.quantization = std::make_unique<fb::QuantizationT>();
    tensor.quantization->scales = quantization->scales;
    tensor.quantization->zero_points.assign(quantization->zero_points.begin(),
                                            quantization->zero_points.end());
    tensor.quantization->axis = quantization->is_per_channel() ? quantization->axis : 0;
  }
  return static_cast<std::int32_t>(subgraph().tensors.size() - 1);
}

std::int32_t ModelWriter::add_constant(const std::string& name, const Tensor& tensor) {
  const std::int32_t index = add_tensor(name, tensor.type());
  subgraph().tensors[index]->buffer =
      buffer_for({reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()});
  return index;
}

std::int32_t ModelWriter::add_int4_constant(const std::string& name, const Tensor& tensor) {
  const std::span<const std::int8_t> values = tensor.values<std::int8_t>();
  std::string bytes((values.size() + 1) / 2, '\0');
  for (size_t i = 0; i < values.size(); ++i) {
    bytes[i / 2] = static_cast<char>(bytes[i / 2] | (values[i] & 0xF) << (i % 2 * 4));
  }
  const std::int32_t index = add_tensor(name, tensor.type());
  subgraph().tensors[index]->type = fb::ElementType::INT4;
  subgraph().tensors[index]->buffer = buffer_for(bytes);
  return index;
}

std::uint32_t ModelWriter::buffer_for(std::string_view bytes) {
  if (const auto equal = buffers_.find(bytes); equal != buffers_.end()) return equal->second;
  weight_bytes_ += std::ssize(bytes);
  require(weight_bytes_ <= kMaxWeightBytes,
          "the weights are over the limit of {} for a TFLite file", format_bytes(kMaxWeightBytes));
  std::vector<std::uint8_t>& data =
      model_.buffers.emplace_back(std::make_unique<fb::BufferT>())->data;
  data.assign(bytes.begin(), bytes.end());
  return buffers_[{reinterpret_cast<const char*>(data.data()), data.size()}] =
             model_.buffers.size() - 1;
}

std::int32_t ModelWriter::add_resource(const std::string& name) {
  const std::int32_t index = add_tensor(name, {});
  subgraph().tensors[index]->type = fb::ElementType::RESOURCE;
  return index;
}

std::int32_t ModelWriter::add_integers(const std::vector<std::int64_t>& numbers,
                                       const Shape& shape) {
  const auto [entry, is_new] = integers_.try_emplace({numbers, shape});
  if (is_new) {
    entry->second = add_constant("parameter",
                                 Tensor::of<std::int32_t>(shape, {numbers.begin(), numbers.end()}));
  }
  return entry->second;
}

std::int32_t ModelWriter::tensor_of(const Value& value) {
  if (tensors_.contains(&value)) return tensors_.at(&value);
  // Under the source's name, other tools and our own reader show the layer as the user knows it.
  const std::string& name = value.producer() != nullptr ? value.producer()->source() : value.name();
  return tensors_[&value] = value.constant() != nullptr
                                ? add_constant(name.empty() ? "constant" : name, *value.constant())
                                : add_tensor(name, value.type());
}

void ModelWriter::add_operator(Spelling spelling, std::vector<std::int32_t> outputs,
                               const Node* node) {
  if (model_.subgraphs.size() == 1) {
    const bool is_custom = spelling.builtin == fb::Builtin::CUSTOM;
    operators_.push_back({is_custom ? spelling.custom_name : fb::EnumNameBuiltin(spelling.builtin),
                          outputs.empty() ? "" : subgraph().tensors[outputs.front()]->name, node});
  }
  const int version = node != nullptr ? version_for(spelling.builtin, *node) : 1;
  fb::OperatorT& op = *subgraph().operators.emplace_back(std::make_unique<fb::OperatorT>());
  op.code_index = code_index(spelling, std::max(version, spelling.min_version));
  op.inputs = std::move(spelling.inputs);
  op.outputs = std::move(outputs);
  op.options = std::move(spelling.options);
  op.custom_options = std::move(spelling.custom_options);
}

std::uint32_t ModelWriter::code_index(const Spelling& spelling, int version) {
  const fb::Builtin builtin = spelling.builtin;
  auto& codes = model_.operator_codes;
  for (size_t i = 0; i < codes.size(); ++i) {
    if (codes[i]->builtin == builtin && codes[i]->version == version &&
        codes[i]->custom_name == spelling.custom_name) {
      return i;
    }
  }
  fb::OperatorCodeT& code = *codes.emplace_back(std::make_unique<fb::OperatorCodeT>());
  code.builtin = builtin;
  code.small_builtin =
      static_cast<std::int8_t>(std::min(builtin, fb::Builtin::PLACEHOLDER_FOR_GREATER_OP_CODES));
  code.custom_name = spelling.custom_name;
  code.version = version;
  return codes.size() - 1;
}

Written ModelWriter::finish(const Graph& graph) {
  const fb::SubgraphT& main = *model_.subgraphs.front();
  fb::SignatureT& signature = *model_.signatures.emplace_back(std::make_unique<fb::SignatureT>());
  signature.key = kDefaultSignature;
  for (size_t i = 0; i < main.inputs.size(); ++i) {
    add_named(signature.inputs, graph.inputs()[i]->name(), main, main.inputs[i]);
  }
  for (size_t i = 0; i < main.outputs.size(); ++i) {
    add_named(signature.outputs, graph.outputs()[i].name, main, main.outputs[i]);
  }
  Written written = {serialized(model_), std::move(operators_)};
  for (const auto& input : signature.inputs) written.input_names.push_back(input->name);
  for (const auto& output : signature.outputs) written.output_names.push_back(output->name);
  return written;
}

std::string serialized(const fb::ModelT& model) {
  flatbuffers::FlatBufferBuilder builder;
  fb::FinishModelBuffer(builder, fb::Model::Pack(builder, &model));
  return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

}  // namespace strop::formats::tflite
