#include <algorithm>
#include "formats/lowering/indexing.h"
#include "formats/onnx/operators/operators.h"
#include "support/arithmetic.h"

namespace strop::formats::onnx {
namespace {

Term identity(Call& call) { return call.quantized_input(0); }

Term reshape(Call& call) {
  const Term x = call.quantized_input(0);
  Shape shape = call.known_integers(1, "shape");
  const bool zero_copies = !call.flag("allowzero");
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 0 && zero_copies) shape[axis] = x.size(axis);
  }
  return x.reshape(shape);
}

Term flatten(Call& call) {
  const Term x = call.quantized_input(0);
  const std::int64_t axis = call.integer("axis", 1);
  const std::span sizes = x.shape();
  const int cut = axis == x.rank() ? x.rank() : x.resolve(axis);
  return x.reshape({element_count(sizes.first(cut)), element_count(sizes.subspan(cut))});
}

Term squeeze(Call& call) {
  const Term x = call.quantized_input(0);
  const Shape axes = call.integers_or_input("axes", 1).value_or(Shape{});
  if (!axes.empty()) return x.squeeze(x.resolve_all(axes));
  Shape shape = x.shape();
  std::erase(shape, 1);
  return x.reshape(shape);
}

Term unsqueeze(Call& call) {
  const Term x = call.quantized_input(0);
  const Shape wanted = call.integers_or_input("axes", 1).value_or(Shape{});
  const size_t rank = x.shape().size() + wanted.size();
  Axes axes;
  for (const std::int64_t axis : wanted) axes.push_back(normalize_axis(axis, rank));
  std::ranges::sort(axes);
  require_axes(axes, static_cast<int>(rank));

  Shape shape = x.shape();
  for (const int axis : axes) shape.insert(shape.begin() + axis, 1);
  return x.reshape(shape);
}

Term transpose(Call& call) {
  const Term x = call.quantized_input(0);
  return call.has("perm") ? x.permute_axes(call.integers("perm")) : x.reverse_axes();
}

Term expand(Call& call) {
  const Term x = call.quantized_input(0);
  return x.broadcast(broadcast_shapes(x.shape(), call.known_integers(1, "shape")));
}

Term tile_input(Call& call) { return tile(call.input(), call.known_integers(1, "repeats")); }
Term concatenate(Call& call) { return concat(call.inputs(), call.integer("axis")); }

Terms split_input(Call& call) {
  const Term x = call.quantized_input(0);
  const std::int64_t axis = call.integer("axis", 0);
  if (const auto sizes = call.integers_or_input("split", 1)) return split_into(x, axis, *sizes);

  const auto count = static_cast<std::int64_t>(call.result_count());
  require(count > 0 && call.integer("num_outputs", count) == count, "it has {} outputs", count);
  const std::int64_t each = ceil_div(x.size(axis), count);
  Shape sizes;
  for (std::int64_t i = 0; i < count; ++i) {
    sizes.push_back(std::clamp<std::int64_t>(x.size(axis) - i * each, 0, each));
  }
  return split_into(x, axis, sizes);
}

Pad::Mode padding_mode(const std::string& name) {
  if (name == "constant") return Pad::Mode::Constant;
  if (name == "reflect") return Pad::Mode::Reflect;
  if (name == "edge") return Pad::Mode::Edge;
  if (name == "wrap") return Pad::Mode::Wrap;
  refuse("mode='{}' is not supported", name);
}

Term pad(Call& call) {
  const Term x = call.quantized_input(0);
  const Shape amounts = call.integers_or_input("pads", 1).value_or(Shape{});
  const Shape axes = call.integers_or_input("axes", 3).value_or(first_axes(x.rank()));
  require(amounts.size() == 2 * axes.size(), "its pads {} do not fit {} axes", to_string(amounts),
          axes.size());

  const double value = call.has_input(2) ? call.known_real(2, "value") : call.real("value", 0);
  Pad op = {Shape(x.rank()), Shape(x.rank()), padding_mode(call.text("mode", "constant")),
            static_cast<float>(value)};
  if (!x.is_real() && op.value != value) refuse("padding with {} is not supported", value);
  if (const std::optional<Quantization>& steps = x.value().type().quantization) {
    op.value = (op.value - static_cast<float>(steps->zero_point())) * steps->scale();
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    op.before[x.resolve(axes[i])] = amounts[i];
    op.after[x.resolve(axes[i])] = amounts[i + axes.size()];
  }
  return op.mode == Pad::Mode::Constant ? pad_then_crop(x, op) : crop_then_pad(x, op);
}

Term crop_or_pad_evenly(Call& call) {
  const Term x = call.input();
  const Shape sizes = call.known_integers(1, "shape");
  const Shape axes = call.integers("axes", first_axes(x.rank()));
  require(sizes.size() == axes.size(), "it has {} sizes for {} axes", sizes.size(), axes.size());
  validate({x.dtype(), sizes});
  Pad op = {Shape(x.rank()), Shape(x.rank())};
  for (size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t growth = sizes[i] - x.size(axes[i]);
    op.before[x.resolve(axes[i])] = growth / 2;
    op.after[x.resolve(axes[i])] = growth - growth / 2;
  }
  return crop_then_pad(x, op);
}

template <Term (*Move)(Term, std::int64_t, BlockOrder)>
Term move_blocks(Call& call) {
  const bool is_channel_major = call.text("mode", "DCR") == "CRD";
  if (!is_channel_major) call.expect("mode", "DCR");
  return Move(call.input(), call.integer("blocksize"),
              is_channel_major ? BlockOrder::ChannelMajor : BlockOrder::BlockMajor);
}

Term triangle(Call& call) {
  const Term x = call.input();
  const Triangle kept = call.flag("upper", true) ? Triangle::Upper : Triangle::Lower;
  const std::int64_t diagonal = call.has_input(1) ? call.known_integer(1, "k") : 0;
  return where(triangle_mask(x, kept, diagonal), x, x.scalar(0));
}

constexpr auto kRearrangingOperators = std::to_array<OnnxOperator>({
    {"CenterCropPad", crop_or_pad_evenly},
    {"Concat", concatenate},
    {"DepthToSpace", move_blocks<depth_to_space>},
    {"Expand", expand},
    {"Flatten", flatten},
    {"Identity", identity},
    {"Pad", pad},
    {"Reshape", reshape},
    {"SpaceToDepth", move_blocks<space_to_depth>},
    {"Split", split_input},
    {"Squeeze", squeeze},
    {"Tile", tile_input},
    {"Transpose", transpose},
    {"Trilu", triangle},
    {"Unsqueeze", unsqueeze},
});

}  // namespace

OnnxFamily rearranging_operators() { return kRearrangingOperators; }

}  // namespace strop::formats::onnx
