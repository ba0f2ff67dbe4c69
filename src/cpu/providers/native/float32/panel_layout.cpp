#include "cpu/providers/native/float32/panel_layout.h"

#include <limits>

#include "cpu/providers/native/simd/paired.h"

namespace strop::cpu::native {

PanelLayout::PanelLayout(const Routines& routines, std::int64_t rows, std::int64_t depth,
                         std::int64_t columns, GemmMethod method, std::int64_t segments)
    : depth_(depth), columns_(columns), segments_(segments), lanes_(routines.lanes) {
  PanelLayout trial = *this;
  double least = std::numeric_limits<double>::infinity();
  for (const GemmMicrokernel& row : routines.gemm_microkernels) {
    const bool is_allowed =
        row.method == method || (row.method == GemmMethod::Plain && method == GemmMethod::Paired);
    if (!is_allowed || !has_all(routines.features, row.needs)) continue;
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
  words_ = steps_ + (is_paired() ? kPairedTrailerWords : 0);
  scales_ = is_paired() ? round_up(depth_, lanes_) : 0;
}

// In issue slots, of which a core has two a cycle for multiplying and two for loading.
double PanelLayout::panel_slots(std::int64_t rows, std::int64_t panel) const {
  constexpr double kLatencySlots = 8.5;
  constexpr double kLoadPressure = 0.1;
  constexpr double kSlotsPerTile = 20;
  const double slots_per_result = is_paired() ? 5 : 2;
  const std::int64_t count = stride_of(panel) / lanes_;
  const auto vectors = static_cast<double>(count);
  const auto tiles = static_cast<double>(ceil_div(rows, microkernel_->tile_rows[count - 1]));
  const double height = static_cast<double>(round_up(rows, microkernel_->row_multiple)) / tiles;

  const double loads = microkernel_->load_slots * (height + vectors + 1);
  const auto step_slots = [&](double product_slots) {
    const double latency = kLatencySlots * microkernel_->load_slots;
    return std::max({product_slots * height * vectors, loads, latency}) + kLoadPressure * loads;
  };
  const std::int64_t unpaired = is_paired() ? steps_ % kPairedBlock : 0;
  return tiles * (static_cast<double>(steps_ - unpaired) * step_slots(microkernel_->product_slots) +
                  static_cast<double>(unpaired) * step_slots(1) +
                  slots_per_result * height * vectors + kSlotsPerTile);
}

// For one row. Pairing reads it a second time, which is slow where segments end inside a vector.
std::int64_t PanelLayout::conversion_slots() const {
  if (!is_converted()) return 0;
  const std::int64_t vectors = ceil_div(depth_, lanes_);
  if (!is_paired()) return 8 + 14 * segments_ + 2 * vectors;
  const bool is_ragged = depth_ / segments_ % lanes_ != 0;
  return 50 + (is_ragged ? 40 : 4) * segments_ + 14 * vectors;
}

double PanelLayout::work(std::int64_t rows) const {
  return lanes_ * (static_cast<double>(panels_ - 1) * panel_slots(rows, 0) +
                   panel_slots(rows, panels_ - 1)) +
         conversion_work(rows);
}

}  // namespace strop::cpu::native
