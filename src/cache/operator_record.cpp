// An operator is written as its place in the list below, and its members.

#include <array>

#include "cache/graph_record.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/conversion.h"
#include "ir/ops/coupling.h"
#include "ir/ops/fourier.h"
#include "ir/ops/front_end.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/recurrent.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/ops/scan.h"
#include "ir/ops/selection.h"
#include "ir/ops/svdf.h"
#include "ir/ops/trees.h"
#include "ir/ops/unary.h"
#include "support/error.h"

namespace strop::cache {
namespace {

struct OperatorCoder {
  bool (*holds)(const Op&);
  void (*write)(Writer&, const Op&);
  Op (*read)(Reader&);
};

// An operator converts to `Op`, so writing it whole would lead back here.
template <typename... T>
constexpr std::array<OperatorCoder, sizeof...(T)> kCodersOf = {
    OperatorCoder{[](const Op& op) { return op.get_if<T>() != nullptr; },
                  [](Writer& writer, const Op& op) { writer.write(members_of(*op.get_if<T>())); },
                  [](Reader& reader) { return Op(reader.read<T>()); }}...};

// The commonest come first.
constexpr auto& kCoders =
    kCodersOf<Conv, Binary, Unary, FullyConnected, Reshape, Transpose, Slice, Concat, MatMul, Pool,
              Reduce, LayerNorm, Softmax, Clamp, Pad, Quantize, Dequantize, Cast, ConvTranspose,
              Broadcast, Gather, Select, ArgReduce, Resize, Lstm, Gru, Svdf, Scan, Fft, InverseFft,
              TopK, NonMaxSuppression, Detect, TreeEnsemble, PairwiseCoupling, FixedWindow,
              AutoScale, FixedFft, Energy, FilterBank, FixedSqrt, SpectralSubtraction, Pcan,
              FixedLog, CastUnsigned>;

}  // namespace

void encode(Writer& writer, const Op& op) {
  for (size_t i = 0; i < kCoders.size(); ++i) {
    if (kCoders[i].holds(op)) return kCoders[i].write(writer.write(i), op);
  }
  fail_internally(fmt::format("the cache's list of operators lacks {}", op.name()));
}

Op decode(Reader& reader, std::type_identity<Op> /*type*/) {
  return kCoders.at(reader.read<size_t>()).read(reader);
}

}  // namespace strop::cache
