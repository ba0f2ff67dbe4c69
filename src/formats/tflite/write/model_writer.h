#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/tflite/writer.h"
#include "tflite_generated.h"

namespace strop::formats::tflite {

/// An operator about to be written, without its output.
struct Spelling {
  fb::Builtin builtin;
  std::vector<std::int32_t> inputs;  ///< Tensor indices.
  fb::OptionsUnion options;
  int min_version = 1;  ///< For a feature that came later. The element type may ask for more.
  std::string custom_name;
  std::vector<std::uint8_t> custom_options;

  template <typename Options>
  Spelling with(Options chosen) && {
    options.Set(std::move(chosen));
    return std::move(*this);
  }
};

std::string serialized(const fb::ModelT& model);

/// Collects the tables of a TFLite file, one subgraph after another.
class ModelWriter {
 public:
  ModelWriter();

  /// Tensors and operators go into the subgraph begun last.
  fb::SubgraphT& begin_subgraph(std::string name);

  /// These return the tensor's index. A name that is taken gets a suffix.
  std::int32_t add_tensor(const std::string& name, const TensorType& type);
  std::int32_t add_constant(const std::string& name, const Tensor& tensor);
  std::int32_t add_int4_constant(const std::string& name, const Tensor& tensor);
  std::int32_t add_resource(const std::string& name);

  /// An int32 constant for sizes or axes. Equal ones are shared.
  std::int32_t add_integers(const std::vector<std::int64_t>& numbers, const Shape& shape);
  std::int32_t add_integers(const std::vector<std::int64_t>& numbers) {
    return add_integers(numbers, {std::ssize(numbers)});
  }

  /// A tensor that was added, for what `TensorType` cannot say.
  fb::TensorT& stored(std::int32_t tensor) { return *subgraph().tensors[tensor]; }

  /// The tensor that stands for `value`, which is added on first use.
  std::int32_t tensor_of(const Value& value);
  void bind(const Value& value, std::int32_t tensor) { tensors_[&value] = tensor; }

  void add_operator(Spelling spelling, std::vector<std::int32_t> outputs,
                    const Node* node = nullptr);

  /// Gives the first subgraph a signature with the names of `graph`, and serializes.
  Written finish(const Graph& graph);

 private:
  std::uint32_t buffer_for(std::string_view bytes);
  std::uint32_t code_index(const Spelling& spelling, int version);
  fb::SubgraphT& subgraph() { return *model_.subgraphs.back(); }

  fb::ModelT model_;
  std::vector<WrittenOperator> operators_;
  std::int64_t weight_bytes_ = 0;
  std::unordered_map<std::string_view, std::uint32_t> buffers_;  ///< By their contents.
  std::unordered_map<const Value*, std::int32_t> tensors_;
  std::unordered_map<std::string, int> last_name_suffix_;
  std::map<std::pair<std::vector<std::int64_t>, Shape>, std::int32_t> integers_;
};

}  // namespace strop::formats::tflite
