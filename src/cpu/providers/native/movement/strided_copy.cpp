#include "cpu/providers/native/movement/strided_copy.h"

#include <cstring>

#include "cpu/providers/native/simd/transpose.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

constexpr int kFrom = 0;
constexpr int kTo = 1;

// One loop of a copy, with its strides in elements.
struct CopyLine {
  std::int64_t size;
  std::int64_t from_stride;
  std::int64_t to_stride;
};

template <std::int64_t Bytes>
void copy_elements(const std::byte* from, std::byte* to, CopyLine line) {
  for (std::int64_t i = 0; i < line.size; ++i) {
    std::memcpy(to + i * line.to_stride * Bytes, from + i * line.from_stride * Bytes, Bytes);
  }
}

void copy_line(const std::byte* from, std::byte* to, CopyLine line, std::int64_t element_bytes) {
  if (line.from_stride == 1 && line.to_stride == 1) {
    std::memcpy(to, from, line.size * element_bytes);
    return;
  }
  switch (element_bytes) {
    case 1: return copy_elements<1>(from, to, line);
    case 2: return copy_elements<2>(from, to, line);
    case 4: return copy_elements<4>(from, to, line);
    default: return copy_elements<8>(from, to, line);
  }
}

}  // namespace

StridedCopy::StridedCopy(const Shape& shape, const Region& from, const Region& to,
                         std::int64_t element_bytes)
    : outer_(shape, {from.strides, to.strides}),
      columns_(outer_.take_innermost()),
      rows_(outer_.take_with_unit_stride(kFrom)),
      from_offset_(from.offset),
      to_offset_(to.offset),
      element_bytes_(element_bytes) {
  if (rows_.size == 1) rows_ = outer_.take_innermost();
}

void StridedCopy::run(const Routines& routines, ThreadPool& threads, const std::byte* from,
                      std::byte* to) const {
  constexpr std::int64_t kSheetElements = 4096;
  constexpr std::int64_t kRowsPerCacheLine = 16;
  const std::int64_t sheet_rows =
      std::min(rows_.size, round_up(ceil_div(kSheetElements, columns_.size), kRowsPerCacheLine));
  const std::int64_t sheets = ceil_div(rows_.size, sheet_rows);
  share_out(threads, outer_.rounds() * sheets, sheet_rows * columns_.size, [&](Range range) {
    for (std::int64_t sheet = range.begin; sheet < range.end; ++sheet) {
      const std::int64_t row = sheet % sheets * sheet_rows;
      const auto offsets = outer_.offsets<2>(sheet / sheets);
      const std::int64_t source = from_offset_ + offsets[kFrom] + row * rows_.strides[kFrom];
      const std::int64_t target = to_offset_ + offsets[kTo] + row * rows_.strides[kTo];
      copy_sheet(routines, from + source * element_bytes_, to + target * element_bytes_,
                 std::min(sheet_rows, rows_.size - row));
    }
  });
}

void StridedCopy::copy_sheet(const Routines& routines, const std::byte* from, std::byte* to,
                             std::int64_t rows) const {
  const bool transposes = rows_.strides[kFrom] == 1 && columns_.strides[kTo] == 1;
  if (transposes && element_bytes_ == 1 && columns_.size == 3 && rows_.strides[kTo] == 3) {
    routines.join_colour_bytes({reinterpret_cast<const std::uint8_t*>(from),
                                columns_.strides[kFrom], reinterpret_cast<std::uint8_t*>(to),
                                rows});
    return;
  }
  if (transposes && element_bytes_ == sizeof(float)) {
    routines.transpose({reinterpret_cast<const float*>(from), columns_.strides[kFrom],
                        reinterpret_cast<float*>(to), rows_.strides[kTo], columns_.size, rows});
    return;
  }
  constexpr std::int64_t kShortestWorthSquares = 4;
  if (transposes && element_bytes_ <= 2 && std::min(rows, columns_.size) >= kShortestWorthSquares) {
    routines.transpose_narrow({element_bytes_, from, columns_.strides[kFrom], to,
                               rows_.strides[kTo], columns_.size, rows});
    return;
  }
  // The longer loop goes inside, unless the shorter is one run of bytes.
  CopyLine outer = {rows, rows_.strides[kFrom], rows_.strides[kTo]};
  CopyLine inner = {columns_.size, columns_.strides[kFrom], columns_.strides[kTo]};
  if (inner.from_stride != 1 && inner.size < outer.size) std::swap(inner, outer);
  for (std::int64_t i = 0; i < outer.size; ++i) {
    copy_line(from + i * outer.from_stride * element_bytes_,
              to + i * outer.to_stride * element_bytes_, inner, element_bytes_);
  }
}

}  // namespace strop::cpu::native
