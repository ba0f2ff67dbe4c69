#include "cpu/providers/native/float32/panel_layout.h"

#include <limits>

namespace strop::cpu::native {

PanelLayout::PanelLayout(const Routines& routines, std::int64_t rows, std::int64_t depth,
                         std::int64_t columns, GemmMethod method, std::int64_t segments)
    : depth_(depth), columns_(columns), segments_(segments), lanes_(routines.lanes) {
  PanelLayout trial = *this;
  double least = std::numeric_limits<double>::infinity();
  for (const GemmMicrokernel& row : routines.gemm_microkernels) {
    if (row.method != method || !has_all(routines.features, row.needs)) continue;
    for (int vectors = 1; vectors <= kMaxPanelVectors && row.tile_rows[vectors - 1] > 0;
         ++vectors) {
      trial.choose(row, vectors);
      if (const double work = trial.work(rows); work < least) {
        least = work;
        *this = trial;
      }
    }
  }
}

void PanelLayout::choose(const GemmMicrokernel& microkernel, int vectors) {
  microkernel_ = &microkernel;
  tile_rows_ = microkernel.tile_rows[vectors - 1];
  width_ = vectors * lanes_;
  panels_ = ceil_div(columns_, width_);
  last_width_ = round_up(columns_of(panels_ - 1).size(), lanes_);
  const std::int64_t per_word = microkernel.method == GemmMethod::Bfloat16 ? 2 : 1;
  steps_ = round_up(ceil_div(depth_, per_word), microkernel.step_multiple);
}

// In issue slots, of which a core has two a cycle for multiplying and two for loading.
double PanelLayout::panel_slots(std::int64_t rows, std::int64_t panel) const {
  constexpr double kLatencySlots = 8.5;
  constexpr double kLoadPressure = 0.1;
  constexpr double kSlotsPerTile = 20;
  constexpr double kSlotsPerResult = 2;
  const std::int64_t count = stride_of(panel) / lanes_;
  const auto vectors = static_cast<double>(count);
  const auto tiles = static_cast<double>(ceil_div(rows, microkernel_->tile_rows[count - 1]));
  const double height = static_cast<double>(round_up(rows, microkernel_->row_multiple)) / tiles;

  const double loads = microkernel_->load_slots * (height + vectors + 1);
  const double latency = kLatencySlots * microkernel_->load_slots;
  const double step_slots =
      std::max({microkernel_->product_slots * height * vectors, loads, latency}) +
      kLoadPressure * loads;
  return tiles * (static_cast<double>(steps_) * step_slots + kSlotsPerResult * height * vectors +
                  kSlotsPerTile);
}

// The issue slots that it takes to convert one row.
std::int64_t PanelLayout::conversion_slots() const {
  constexpr std::int64_t kSlotsPerRow = 8;
  constexpr std::int64_t kSlotsPerSegment = 14;
  constexpr std::int64_t kSlotsPerVector = 2;
  if (!is_converted()) return 0;
  return kSlotsPerRow + kSlotsPerSegment * segments_ + kSlotsPerVector * ceil_div(depth_, lanes_);
}

double PanelLayout::work(std::int64_t rows) const {
  return lanes_ * (static_cast<double>(panels_ - 1) * panel_slots(rows, 0) +
                   panel_slots(rows, panels_ - 1)) +
         conversion_work(rows);
}

}  // namespace strop::cpu::native
