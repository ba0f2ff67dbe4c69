#include "cpu/providers/native/float32/converted_weights.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "cpu/providers/native/simd/paired.h"
#include "cpu/providers/native/simd/transpose.h"

namespace strop::cpu::native {
namespace {

// A smaller one would make denormals of the inputs. A step that gets it counts as unused.
constexpr float kLeastScale = 0x1p-64F;

// Writes the scale of each step, as simd/paired.h asks for it, and returns their reciprocals.
std::vector<float> balance_steps(const Routines& routines, ConvertCall columns, float* scales) {
  std::vector<float> sizes(columns.steps);
  columns.words = sizes.data();
  routines.add_shares(columns);
  std::minstd_rand signs;  // NOLINT(cert-msc32-c,cert-msc51-cpp): results must repeat.
  for (float& size : sizes) {
    const float sign = signs() > std::minstd_rand::max() / 2 ? 1 : -1;
    *scales = std::ldexp(
        sign, std::ilogb(std::max(size / static_cast<float>(columns.rows), kLeastScale)));
    size = 1 / *scales++;
  }
  return sizes;
}

// Whether a converted column all but ignores more than an eighth of the steps that others use.
// Trained weights ignore about one in fifty, and by chance.
bool has_selective_column(const Routines& routines, const ConvertCall& columns, int unused_steps) {
  const int used = std::max(columns.steps - unused_steps, 1);
  const float negligible = 1 / (64 * std::sqrt(static_cast<float>(used)));
  for (int column = 0; column < columns.rows; ++column) {
    const float* words = columns.words + column * columns.row_words;
    if (words[columns.steps + kPairedLength] == 0) continue;
    if (routines.count_small(words, columns.steps, negligible) - unused_steps > used / 8)
      return true;
  }
  return false;
}

// The columns go from `words`, one after another, into the rows of a panel that is `width` wide.
void lay_out_panel(const Routines& routines, const PanelLayout& layout, const float* words,
                   std::int64_t columns, float* rows, std::int64_t width) {
  const std::int64_t paired = layout.is_paired() ? layout.steps() / kPairedBlock * kPairedBlock : 0;
  for (std::int64_t step = 0; step < paired; step += kPairedRun) {
    const std::int64_t first_row = step - step % kPairedBlock + step % kPairedBlock / kPairedRun;
    routines.transpose(
        {words + step, layout.words(), rows + first_row * width, 3 * width, columns, kPairedRun});
  }
  routines.transpose({words + paired, layout.words(), rows + paired * width, width, columns,
                      layout.words() - paired});
}

}  // namespace

void pack_converted(const Routines& routines, const PanelLayout& layout,
                    std::span<const float* const> pieces, std::int64_t stride, float* packed) {
  std::vector<std::int32_t> segments;
  for (const float* piece : pieces) {
    segments.push_back(static_cast<std::int32_t>(piece - pieces[0]));
  }
  std::vector<std::int32_t> starts;
  for (std::int64_t column = 0; column < layout.columns(); ++column) {
    starts.push_back(static_cast<std::int32_t>(column * stride));
  }
  std::vector<float> words(layout.columns_of(0).size() * layout.words());
  ConvertCall call = {.rows = static_cast<int>(layout.columns()),
                      .input = pieces[0],
                      .input_rows = starts.data(),
                      .segments = segments.data(),
                      .segment_count = static_cast<int>(segments.size()),
                      .depth = static_cast<int>(layout.depth() / std::ssize(segments)),
                      .words = words.data(),
                      .steps = static_cast<int>(layout.steps()),
                      .row_words = layout.words()};
  const std::vector<float> reciprocals =
      layout.is_paired() ? balance_steps(routines, call, packed) : std::vector<float>();
  call.scales = reciprocals.data();
  const auto unused_steps = static_cast<int>(std::ranges::count_if(
      reciprocals, [](float reciprocal) { return std::abs(reciprocal) == 1 / kLeastScale; }));

  for (std::int64_t panel = 0; panel < layout.panels(); ++panel) {
    const Range columns = layout.columns_of(panel);
    const std::int64_t width = layout.stride_of(panel);
    call.rows = static_cast<int>(columns.size());
    call.input_rows = &starts[columns.begin];
    layout.microkernel().convert(call);
    if (layout.is_paired()) {
      words[call.steps + kPairedIsSelective] =
          has_selective_column(routines, call, unused_steps) ? 1 : 0;
    }
    lay_out_panel(routines, layout, words.data(), columns.size(),
                  packed + layout.offset_of(panel) + width, width);
  }
}

}  // namespace strop::cpu::native
