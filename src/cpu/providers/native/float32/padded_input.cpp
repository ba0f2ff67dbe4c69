#include "cpu/providers/native/float32/padded_input.h"

namespace strop::cpu::native {

PaddedInput::PaddedInput(const ConvLayer& layer, Narrow narrow)
    : layer_(layer),
      narrow_(narrow),
      group_words_(layer.input_channels / (narrow != nullptr ? 2 : 1)),
      pixel_words_(layer.groups * group_words_),
      height_(layer.rows.padded_size()),
      width_(layer.columns.padded_size()) {}

std::int64_t PaddedInput::scratch_bytes() const {
  if (narrow_ == nullptr && height_ == layer_.rows.input && width_ == layer_.columns.input)
    return 0;
  return layer_.batch * height_ * width_ * pixel_words_ * std::int64_t{sizeof(float)};
}

void PaddedInput::bind(Memory& memory, std::byte* scratch) {
  input_ = memory.read<float>(layer_.input());
  if (scratch_bytes() > 0) padded_ = reinterpret_cast<float*>(scratch);
}

void PaddedInput::fill(ThreadPool& threads) const {
  if (padded_ == nullptr) return;
  const std::int64_t pixels = layer_.batch * height_ * width_;
  share_out(threads, pixels, layer_.input_pixel_floats(), [&](Range range) {
    for (std::int64_t row = range.begin / width_; row * width_ < range.end; ++row) {
      fill_row(row,
               Range{range.begin - row * width_, range.end - row * width_}.within({0, width_}));
    }
  });
}

void PaddedInput::fill_row(std::int64_t row, Range columns) const {
  const std::int64_t floats = layer_.input_pixel_floats();
  const ConvAxis& axis = layer_.columns;
  float* to = padded_ + row * width_ * pixel_words_;
  const std::int64_t source_row = layer_.rows.source_of(row % height_);
  if (source_row < 0) {
    std::fill(to + columns.begin * pixel_words_, to + columns.end * pixel_words_, 0.0F);
    return;
  }
  const float* from =
      input_ + (row / height_ * layer_.rows.input + source_row) * axis.input * floats;
  const Range middle = columns.within({axis.padding_before(), axis.padding_before() + axis.input});
  for (std::int64_t x = columns.begin; x < columns.end;) {
    const std::int64_t count = x == middle.begin && middle.size() > 0 ? middle.size() : 1;
    if (const std::int64_t source = axis.source_of(x); source >= 0) {
      copy_pixels(from + source * floats, count, to + x * pixel_words_);
    } else {
      std::fill_n(to + x * pixel_words_, pixel_words_, 0.0F);
    }
    x += count;
  }
}

void PaddedInput::copy_pixels(const float* from, std::int64_t pixels, float* to) const {
  const std::int64_t floats = pixels * layer_.input_pixel_floats();
  if (narrow_ == nullptr) {
    std::copy_n(from, floats, to);
    return;
  }
  constexpr std::int32_t kStart = 0;
  narrow_({1, from, &kStart, &kStart, 1, static_cast<int>(floats), to, static_cast<int>(floats / 2),
           0});
}

RowSource PaddedInput::windows(std::int64_t group) const {
  const ConvAxis& rows = layer_.rows;
  const ConvAxis& columns = layer_.columns;
  const std::int64_t pixel = pixel_words_;
  const std::int64_t row = width_ * pixel;
  RowSource source = {.grid = {.pixel_step = columns.window.stride * pixel,
                               .width = columns.output,
                               .row_step = rows.window.stride * row,
                               .height = rows.output,
                               .image_step = height_ * row,
                               .origin = group * group_words_},
                      .segments = {},
                      .is_converted = narrow_ != nullptr};
  for (std::int64_t y = 0; y < rows.taps; ++y) {
    for (std::int64_t x = 0; x < (layer_.taps_adjoin() ? 1 : columns.taps); ++x) {
      source.segments.push_back(static_cast<std::int32_t>(y * rows.window.dilation * row +
                                                          x * columns.window.dilation * pixel));
    }
  }
  return source;
}

}  // namespace strop::cpu::native
