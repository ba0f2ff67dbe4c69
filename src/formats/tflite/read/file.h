#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/allowance.h"
#include "ir/tensor.h"
#include "support/mapped_file.h"
#include "tflite_generated.h"

namespace strop::formats::tflite {

/// The elements of a FlatBuffers vector, which may be absent.
template <typename T>
std::vector<std::int64_t> integers_of(const flatbuffers::Vector<T>* vector) {
  if (vector == nullptr) return {};
  Allowance::spend(vector->size() * sizeof(std::int64_t));  // Any number of tables can share it.
  // The verifier vouches for an alignment of 4 only.
  std::vector<T> elements(vector->size());
  if (!elements.empty()) std::memcpy(elements.data(), vector->Data(), elements.size() * sizeof(T));
  return {elements.begin(), elements.end()};
}

/// A verified TFLite file. The accessors check what the verifier cannot: that indices lie in range.
class File {
 public:
  explicit File(MappedFile bytes);

  const fb::Subgraph& subgraph(std::int64_t index) const;
  const fb::OperatorCode& code_of(const fb::Operator& op) const;
  std::vector<const fb::Signature*> signatures() const;

  /// The tensor's elements, if the file has them. They come dense, and as `type_of` says.
  std::optional<Tensor> constant(const fb::Tensor& tensor) const;

 private:
  std::span<const std::byte> buffer(std::uint32_t index) const;
  Tensor decode(std::span<const std::byte> bytes, fb::ElementType stored,
                const TensorType& type) const;

  MappedFile bytes_;
  const fb::Model* model_ = nullptr;
};

const fb::Tensor& tensor_at(const fb::Subgraph& subgraph, std::int64_t index);
std::string tensor_name(const fb::Subgraph& subgraph, std::int64_t index);

fb::Builtin builtin_of(const fb::OperatorCode& code);

/// "CONV_2D", or a custom operator's own name.
std::string name_of(const fb::OperatorCode& code);

/// 16-bit floats count as float32, and 4-bit integers as int8. For uint32 and uint64, see
/// unsigned.h. Fails on a type that we lack.
TensorType type_of(const fb::Tensor& tensor);

/// Whether some size is only a suggestion.
bool is_dynamic(const fb::Tensor& tensor);

}  // namespace strop::formats::tflite
