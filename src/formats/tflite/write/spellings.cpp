#include "formats/tflite/write/spellings.h"

#include <algorithm>
#include <array>

#include "formats/tflite/builtin.h"
#include "formats/tflite/correspondence.h"
#include "formats/tflite/detector.h"
#include "formats/tflite/legalize/rewrite.h"
#include "formats/tflite/narrow_arg_reduce.h"
#include "formats/tflite/resize_mode.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

constexpr int kHalfPixelVersion = 3;
constexpr int kFirstBroadcastToVersion = 2;

/// The node's builtin on its inputs, followed by `parameters`.
Spelling applied(ModelWriter& writer, const Node& node,
                 const std::vector<std::int32_t>& parameters = {}) {
  Spelling spelling = {builtin_for(node).value()};
  for (const Value* input : node.inputs()) spelling.inputs.push_back(writer.tensor_of(*input));
  spelling.inputs.insert(spelling.inputs.end(), parameters.begin(), parameters.end());
  return spelling;
}

Spelling spell_unary(ModelWriter& writer, const Node& node) {
  const auto& op = node.as<Unary>();
  switch (op.kind) {
    case Unary::Kind::LeakyRelu:
      return applied(writer, node).with(fb::LeakyReluOptionsT{.alpha = op.alpha});
    case Unary::Kind::Gelu:
    case Unary::Kind::GeluTanh:
      return applied(writer, node)
          .with(fb::GeluOptionsT{.approximate = op.kind == Unary::Kind::GeluTanh});
    default: return applied(writer, node);
  }
}

Spelling spell_binary(ModelWriter& writer, const Node& node) {
  const auto& op = node.as<Binary>();
  const fb::Activation activation = fused(op.activation);
  Spelling spelling = applied(writer, node);
  fb::OptionsUnion& options = spelling.options;
  switch (op.kind) {
    case Binary::Kind::Add:
      options.Set(fb::AddOptionsT{.activation = activation, .pot_scale_int16 = false});
      break;
    case Binary::Kind::Sub:
      options.Set(fb::SubOptionsT{.activation = activation, .pot_scale_int16 = false});
      break;
    case Binary::Kind::Mul: options.Set(fb::MulOptionsT{.activation = activation}); break;
    case Binary::Kind::Div: options.Set(fb::DivOptionsT{.activation = activation}); break;
    default: break;
  }
  return spelling;
}

Spelling spell_matmul(ModelWriter& writer, const Node& node) {
  return applied(writer, node)
      .with(fb::BatchMatMulOptionsT{.adjoint_rhs = node.as<MatMul>().transpose_rhs});
}

Spelling spell_reduce(ModelWriter& writer, const Node& node) {
  const auto& op = node.as<Reduce>();
  return applied(writer, node, {writer.add_integers({op.axes.begin(), op.axes.end()})})
      .with(fb::ReducerOptionsT{.keep_dims = op.keep_dims});
}

Spelling spell_arg_reduce(ModelWriter& writer, const Node& node) {
  const ArgReduce& op = node.as<NarrowArgReduce>().search;
  const std::int32_t axis = writer.add_integers({op.axis});
  if (op.kind == ArgReduce::Kind::Max) {
    return applied(writer, node, {axis})
        .with(fb::ArgMaxOptionsT{.output_type = fb::ElementType::INT32});
  }
  return applied(writer, node, {axis})
      .with(fb::ArgMinOptionsT{.output_type = fb::ElementType::INT32});
}

Spelling spell_softmax(ModelWriter& writer, const Node& node) {
  const auto& op = node.as<Softmax>();
  if (op.log) return applied(writer, node);
  return applied(writer, node).with(fb::SoftmaxOptionsT{.beta = op.beta});
}

Spelling spell_resize(ModelWriter& writer, const Node& node) {
  const ResizeMode mode = resize_mode_of(node).value();
  const Shape& output = node.output().shape();
  Spelling spelling = applied(writer, node, {writer.add_integers({output[1], output[2]})});
  if (mode.half_pixel_centers) spelling.min_version = kHalfPixelVersion;
  return std::move(spelling).with(fb::ResizeBilinearOptionsT{
      .align_corners = mode.align_corners, .half_pixel_centers = mode.half_pixel_centers});
}

Spelling spell_reshape(ModelWriter& writer, const Node& node) {
  const Shape& shape = node.output().shape();
  return applied(writer, node, {writer.add_integers(shape)})
      .with(fb::ReshapeOptionsT{.new_shape = {shape.begin(), shape.end()}});
}

Spelling spell_transpose(ModelWriter& writer, const Node& node) {
  const Axes& permutation = node.as<Transpose>().permutation;
  return applied(writer, node, {writer.add_integers({permutation.begin(), permutation.end()})});
}

Spelling spell_slice(ModelWriter& writer, const Node& node) {
  Shape starts;
  Shape ends;
  Shape steps;
  fb::StridedSliceOptionsT options;
  for (const auto& [start, size, step] : node.as<Slice>().ranges) {
    starts.push_back(size > 0 ? start : 0);
    steps.push_back(size > 1 ? step : 1);
    ends.push_back(starts.back() + (size - 1) * steps.back() + (steps.back() > 0 ? 1 : -1));
    // An end of -1 would count from the back.
    if (ends.back() < 0) options.end_mask |= 1 << (ends.size() - 1);
  }
  if (builtin_for(node) == fb::Builtin::SLICE) {
    return applied(writer, node,
                   {writer.add_integers(starts), writer.add_integers(node.output().shape())});
  }
  return applied(
             writer, node,
             {writer.add_integers(starts), writer.add_integers(ends), writer.add_integers(steps)})
      .with(options);
}

Spelling spell_concat(ModelWriter& writer, const Node& node) {
  return applied(writer, node).with(fb::ConcatenationOptionsT{.axis = node.as<Concat>().axis});
}

Spelling spell_pad(ModelWriter& writer, const Node& node) {
  const auto& pad = node.as<Pad>();
  Shape pairs;
  for (size_t i = 0; i < pad.before.size(); ++i)
    pairs.insert(pairs.end(), {pad.before[i], pad.after[i]});
  const std::int32_t amounts = writer.add_integers(pairs, {std::ssize(pad.before), 2});
  if (pad.mode != Pad::Mode::Constant) {
    const bool reflects = pad.mode == Pad::Mode::Reflect;
    return applied(writer, node, {amounts})
        .with(fb::MirrorPadOptionsT{.mode = reflects ? fb::MirrorPadMode::REFLECT
                                                     : fb::MirrorPadMode::SYMMETRIC});
  }
  if (pad.value == 0) return applied(writer, node, {amounts});
  const Tensor filler = constant_like(node.output().type(), pad.value);
  return applied(writer, node, {amounts, writer.add_constant("filler", filler)});
}

Spelling spell_broadcast(ModelWriter& writer, const Node& node) {
  Spelling spelling = applied(writer, node, {writer.add_integers(node.output().shape())});
  spelling.min_version = kFirstBroadcastToVersion;
  return spelling;
}

Spelling spell_gather(ModelWriter& writer, const Node& node) {
  return applied(writer, node).with(fb::GatherOptionsT{.axis = node.as<Gather>().axis});
}

void require_kernel(const Node& node) {
  require(builtin_for(node).has_value(), "TFLite has no such operator");
  const DType dtype = data_inputs(node).front()->dtype();
  const bool takes_int32 = runtimes_for(*builtin_for(node), {DType::Int32}) != Runtimes::None;
  require(
      runtimes_for(node) != Runtimes::None,
      "TFLite has no form of it for {}. Cast its inputs to {} in the model, and export it again",
      name_of(dtype), takes_int32 ? "int32" : "float32");
}

/// Those that have options or parameters.
struct Speller {
  bool (Node::*applies)() const;
  Spelling (*spell)(ModelWriter&, const Node&);
};

constexpr auto kSpellers = std::to_array<Speller>({
    {&Node::is<Binary>, spell_binary},
    {&Node::is<Broadcast>, spell_broadcast},
    {&Node::is<Concat>, spell_concat},
    {&Node::is<Conv>, spell_conv},
    {&Node::is<ConvTranspose>, spell_conv_transpose},
    {&Node::is<Detect>, spell_detector},
    {&Node::is<FullyConnected>, spell_fully_connected},
    {&Node::is<Gather>, spell_gather},
    {&Node::is<MatMul>, spell_matmul},
    {&Node::is<NarrowArgReduce>, spell_arg_reduce},
    {&Node::is<Pad>, spell_pad},
    {&Node::is<Pool>, spell_pool},
    {&Node::is<Reduce>, spell_reduce},
    {&Node::is<Resize>, spell_resize},
    {&Node::is<Slice>, spell_slice},
    {&Node::is<Softmax>, spell_softmax},
    {&Node::is<SuppressionOfOneClass>, spell_suppression},
    {&Node::is<TopKWithElements>, spell_top_k},
    {&Node::is<Transpose>, spell_transpose},
    {&Node::is<Unary>, spell_unary},
});

}  // namespace

Spelling spell(ModelWriter& writer, const Node& node) {
  require_kernel(node);
  if (builtin_for(node) == fb::Builtin::RESHAPE) return spell_reshape(writer, node);
  for (const Speller& speller : kSpellers) {
    if ((node.*speller.applies)()) return speller.spell(writer, node);
  }
  return applied(writer, node);
}

fb::Activation fused(const Activation& activation) {
  return theirs_for(kFusedActivations, activation).value();
}

}  // namespace strop::formats::tflite
