#include "cpu/providers/native/float32/packed_matrix.h"

#include <limits>
#include <vector>

#include "cpu/providers/native/simd/gemm.h"
#include "cpu/providers/native/simd/transpose.h"

namespace strop::cpu::native {
namespace {

// In issue slots, of which a core has two a cycle for multiplying and two for loading.
double tile_slots(double rows, double vectors, double depth, int slots_per_product) {
  constexpr double kLatencySlots = 8.5;
  constexpr double kLoadPressure = 0.1;
  constexpr double kSlotsPerTile = 20;
  constexpr double kSlotsPerResult = 2;
  const double loads = rows + vectors + 1;
  const double products = slots_per_product * rows * vectors;
  const double per_step = std::max({products, loads, kLatencySlots}) + kLoadPressure * loads;
  return depth * per_step + kSlotsPerResult * rows * vectors + kSlotsPerTile;
}

double narrowing_slots(std::int64_t rows, std::int64_t vectors) {
  constexpr std::int64_t kSlotsPerRow = 8;
  constexpr std::int64_t kSlotsPerVector = 4;
  return static_cast<double>(rows * (kSlotsPerRow + kSlotsPerVector * vectors));
}

void pack_bfloat16(const Routines& routines, const PanelLayout& layout,
                   std::span<const float* const> pieces, std::int64_t stride, float* packed) {
  std::vector<std::int32_t> segments;
  for (const float* piece : pieces) {
    segments.push_back(static_cast<std::int32_t>(piece - pieces[0]));
  }
  const auto segment_count = static_cast<int>(segments.size());
  const std::int64_t steps = layout.steps();
  std::vector<float> words(layout.columns_of(0).size() * steps);
  std::vector<std::int32_t> starts;
  for (std::int64_t panel = 0; panel < layout.panels(); ++panel) {
    const Range columns = layout.columns_of(panel);
    starts.clear();
    for (std::int64_t column = columns.begin; column < columns.end; ++column) {
      starts.push_back(static_cast<std::int32_t>(column * stride));
    }
    routines.narrow_to_bfloat16(
        {static_cast<int>(columns.size()), pieces[0], starts.data(), segments.data(), segment_count,
         static_cast<int>(layout.depth()) / segment_count, words.data(), steps});
    const std::int64_t width = layout.stride_of(panel);
    routines.transpose({words.data(), steps, packed + layout.offset_of(panel) + width, width,
                        columns.size(), steps});
  }
}

}  // namespace

PanelLayout::PanelLayout(const Routines& routines, std::int64_t rows, std::int64_t depth,
                         std::int64_t columns, Precision precision)
    : depth_(depth),
      columns_(columns),
      precision_(precision),
      lanes_(routines.lanes),
      registers_(routines.registers),
      slots_per_product_(is_bfloat16() ? routines.bfloat16_slots : 1) {
  std::int64_t best_width = 0;
  double least = std::numeric_limits<double>::infinity();
  for (int vectors = 1; vectors <= kMaxPanelVectors; ++vectors) {
    width_ = vectors * lanes_;
    if (work(rows) < least) {
      least = work(rows);
      best_width = width_;
    }
  }
  width_ = best_width;
}

std::int64_t PanelLayout::tile_rows() const {
  return max_tile_rows(registers_, static_cast<int>(width_ / lanes_));
}

double PanelLayout::work(std::int64_t rows) const {
  const auto panel_slots = [&](std::int64_t panel) {
    const auto vectors = static_cast<int>(stride_of(panel) / lanes_);
    const auto tiles = static_cast<double>(ceil_div(rows, max_tile_rows(registers_, vectors)));
    return tiles * tile_slots(static_cast<double>(rows) / tiles, vectors,
                              static_cast<double>(steps()), slots_per_product_);
  };
  const std::int64_t last = panels() - 1;
  const double narrowing = is_bfloat16() ? narrowing_slots(rows, ceil_div(steps(), lanes_)) : 0;
  return lanes_ * (static_cast<double>(last) * panel_slots(0) + panel_slots(last) + narrowing);
}

void pack_weights(const Routines& routines, const PanelLayout& layout,
                  std::span<const float* const> pieces, std::int64_t stride, float* packed) {
  if (layout.is_bfloat16()) return pack_bfloat16(routines, layout, pieces, stride, packed);
  const std::int64_t count = std::ssize(pieces);
  for (std::int64_t piece = 0; piece < count; ++piece) {
    pack_columns(routines, layout, pieces[piece], stride,
                 Range{0, layout.depth()}.part(piece, count), packed);
  }
}

void pack_columns(const Routines& routines, const PanelLayout& layout, const float* matrix,
                  std::int64_t stride, Range depths, float* packed) {
  for (std::int64_t panel = 0; panel < layout.panels(); ++panel) {
    const Range columns = layout.columns_of(panel);
    const std::int64_t width = layout.stride_of(panel);
    routines.transpose({matrix + columns.begin * stride, stride,
                        packed + layout.offset_of(panel) + (1 + depths.begin) * width, width,
                        columns.size(), depths.size()});
  }
}

void pack_rows(const Routines& routines, const PanelLayout& layout, const float* matrix,
               std::int64_t stride, float* packed) {
  for (std::int64_t panel = 0; panel < layout.panels(); ++panel) {
    const Range columns = layout.columns_of(panel);
    routines.copy_rows({matrix + columns.begin, stride,
                        packed + layout.offset_of(panel) + layout.stride_of(panel), layout.depth(),
                        columns.size()});
  }
}

void pack_bias(const PanelLayout& layout, const float* bias, float* packed) {
  for (std::int64_t panel = 0; panel < layout.panels(); ++panel) {
    const Range columns = layout.columns_of(panel);
    float* first_row = packed + layout.offset_of(panel);
    std::fill_n(first_row, layout.stride_of(panel), 0.0F);
    if (bias != nullptr) std::copy_n(bias + columns.begin, columns.size(), first_row);
  }
}

}  // namespace strop::cpu::native
