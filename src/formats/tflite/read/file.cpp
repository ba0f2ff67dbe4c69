#include "formats/tflite/read/file.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "formats/common/half_float.h"
#include "formats/tflite/correspondence.h"
#include "formats/tflite/read/sparse.h"
#include "ir/limits.h"
#include "support/arithmetic.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

template <typename T>
const T& entry(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, std::int64_t index,
               std::string_view noun) {
  require(list != nullptr && index >= 0 && index < list->size(),
          "the file is damaged: it refers to {} {}, which it does not have", noun, index);
  return *list->Get(static_cast<flatbuffers::uoffset_t>(index));
}

DType dtype_for(fb::ElementType type) {
  if (type == fb::ElementType::FLOAT16 || type == fb::ElementType::BFLOAT16) return DType::Float32;
  if (type == fb::ElementType::INT4) return DType::Int8;
  if (type == fb::ElementType::UINT32) return DType::Int32;
  if (type == fb::ElementType::UINT64) return DType::Int64;
  const std::optional<DType> dtype = ours_for(kElementTypes, type);
  const std::string_view name = fb::EnumNameElementType(type);
  require(dtype.has_value(), "tensors of type {} are not supported",
          name.empty() ? std::to_string(static_cast<int>(type)) : std::string(name));
  return *dtype;
}

std::optional<Quantization> quantization_of(const fb::Tensor& tensor, const TensorType& type) {
  const fb::Quantization* stored = tensor.quantization();
  if (stored == nullptr || type.is_real() || type.dtype == DType::Bool) return std::nullopt;
  require(stored->details() == nullptr, "blockwise and custom quantization are not supported");
  if (stored->scales() == nullptr || stored->scales()->size() == 0) return std::nullopt;

  Quantization quantization = {{stored->scales()->begin(), stored->scales()->end()}};
  if (quantization.scales == std::vector<float>{0}) return std::nullopt;
  // The scale of a dead channel's bias can underflow.
  std::ranges::replace(quantization.scales, 0.0F, std::numeric_limits<float>::min());

  for (const std::int64_t zero_point : integers_of(stored->zero_points())) {
    require(std::in_range<std::int32_t>(zero_point), "the zero point {} is too large", zero_point);
    quantization.zero_points.push_back(static_cast<std::int32_t>(zero_point));
  }
  if (quantization.zero_points.size() <= 1) {
    const std::int32_t shared = quantization.zero_points.empty() ? 0 : quantization.zero_points[0];
    quantization.zero_points.assign(quantization.scales.size(), shared);
  }
  // Early converters gave a depthwise bias the axis of its weights.
  if (quantization.is_per_channel() && type.rank() > 1) quantization.axis = stored->axis();
  return quantization;
}

void require_byte_count(std::span<const std::byte> bytes, const TensorType& type,
                        std::int64_t needed) {
  require(std::ssize(bytes) == needed, "a constant of shape {} needs {} bytes, but has {}",
          to_string(type.shape), needed, bytes.size());
}

template <float (*kWiden)(std::uint16_t)>
Tensor widen_floats(std::span<const std::byte> bytes, const TensorType& type) {
  require_byte_count(bytes, type, 2 * type.elements());
  Tensor tensor(type);
  const std::span<float> reals = tensor.mutable_values<float>();
  for (size_t i = 0; i < reals.size(); ++i) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, &bytes[2 * i], sizeof(bits));
    reals[i] = kWiden(bits);
  }
  return tensor;
}

Tensor widen_int4(std::span<const std::byte> bytes, const TensorType& type) {
  require_byte_count(bytes, type, ceil_div(type.elements(), 2));
  Tensor tensor(type);
  const std::span<std::int8_t> numbers = tensor.mutable_values<std::int8_t>();
  for (size_t i = 0; i < numbers.size(); ++i) {
    const int nibble = std::to_integer<int>(bytes[i / 2] >> (i % 2 * 4)) & 0xF;
    numbers[i] = static_cast<std::int8_t>(nibble < 8 ? nibble : nibble - 16);
  }
  return tensor;
}

Tensor normalize_bools(std::span<const std::byte> bytes, const TensorType& type) {
  Tensor tensor = Tensor::copy_of(type, bytes);
  for (std::uint8_t& truth : tensor.mutable_values<std::uint8_t>()) truth = truth != 0 ? 1 : 0;
  return tensor;
}

}  // namespace

File::File(MappedFile bytes) : bytes_(std::move(bytes)) {
  const auto* start = reinterpret_cast<const std::uint8_t*>(bytes_.bytes().data());
  // In a larger file, the rest is weights that buffers point to.
  const size_t size = std::min<size_t>(bytes_.bytes().size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  constexpr flatbuffers::uoffset_t kMaxDepth = 16;
  constexpr flatbuffers::uoffset_t kMaxTables = 16 * limits::kMaxNodes;
  flatbuffers::Verifier verifier(start, size, kMaxDepth, kMaxTables);
  require(fb::VerifyModelBuffer(verifier),
          "the TFLite file is cut short or damaged. Convert or download it again");
  model_ = fb::GetModel(start);
  require(model_->version() == kSchemaVersion, "it has TFLite schema version {} instead of {}",
          model_->version(), kSchemaVersion);
}

const fb::Subgraph& File::subgraph(std::int64_t index) const {
  return entry(model_->subgraphs(), index, "subgraph");
}

const fb::OperatorCode& File::code_of(const fb::Operator& op) const {
  return entry(model_->operator_codes(), op.code_index(), "operator code");
}

std::vector<const fb::Signature*> File::signatures() const {
  if (model_->signatures() == nullptr) return {};
  return {model_->signatures()->begin(), model_->signatures()->end()};
}

std::optional<Tensor> File::constant(const fb::Tensor& tensor) const {
  require(tensor.external_buffer() == 0, "weights in a separate file are not supported");
  const std::span<const std::byte> bytes = buffer(tensor.buffer());
  if (bytes.empty()) return std::nullopt;
  const TensorType type = type_of(tensor);
  if (tensor.sparsity() == nullptr) return decode(bytes, tensor.type(), type);
  const bool is_narrow = type.is_float32() && tensor.type() != fb::ElementType::FLOAT32;
  const std::int64_t count = std::ssize(bytes) / (is_narrow ? 2 : size_of(type.dtype));
  return densify(decode(bytes, tensor.type(), {type.dtype, {count}}), *tensor.sparsity(), type);
}

Tensor File::decode(std::span<const std::byte> bytes, fb::ElementType stored,
                    const TensorType& type) const {
  switch (stored) {
    case fb::ElementType::FLOAT16: return widen_floats<from_float16>(bytes, type);
    case fb::ElementType::BFLOAT16: return widen_floats<from_bfloat16>(bytes, type);
    case fb::ElementType::INT4: return widen_int4(bytes, type);
    case fb::ElementType::BOOL: return normalize_bools(bytes, type);
    default: return Tensor::view_of(type, bytes, bytes_.owner());
  }
}

std::span<const std::byte> File::buffer(std::uint32_t index) const {
  if (index == 0) return {};
  const fb::Buffer& stored = entry(model_->buffers(), index, "buffer");
  if (stored.offset() > 1) {
    const std::span<const std::byte> whole = bytes_.bytes();
    require(stored.offset() <= whole.size() && stored.size() <= whole.size() - stored.offset(),
            "the TFLite file is cut short. Convert or download it again");
    return whole.subspan(stored.offset(), stored.size());
  }
  if (stored.data() == nullptr) return {};
  return std::as_bytes(std::span(stored.data()->data(), stored.data()->size()));
}

const fb::Tensor& tensor_at(const fb::Subgraph& subgraph, std::int64_t index) {
  return entry(subgraph.tensors(), index, "tensor");
}

std::string tensor_name(const fb::Subgraph& subgraph, std::int64_t index) {
  const flatbuffers::String* stored = tensor_at(subgraph, index).name();
  if (stored == nullptr || stored->size() == 0) return fmt::format("tensor_{}", index);
  Allowance::spend(stored->size());
  return stored->str();
}

fb::Builtin builtin_of(const fb::OperatorCode& code) {
  return std::max(code.builtin(), static_cast<fb::Builtin>(code.small_builtin()));
}

std::string name_of(const fb::OperatorCode& code) {
  const fb::Builtin builtin = builtin_of(code);
  if (builtin == fb::Builtin::CUSTOM && code.custom_name() != nullptr) {
    return code.custom_name()->str();
  }
  const std::string name = fb::EnumNameBuiltin(builtin);
  return name.empty() ? fmt::format("BUILTIN_{}", static_cast<int>(builtin)) : name;
}

TensorType type_of(const fb::Tensor& tensor) {
  TensorType type = {dtype_for(tensor.type()), integers_of(tensor.shape())};
  type.quantization = quantization_of(tensor, type);
  validate(type);
  return type;
}

bool is_dynamic(const fb::Tensor& tensor) {
  return std::ranges::count(integers_of(tensor.shape_signature()), -1) > 0;
}

}  // namespace strop::formats::tflite
