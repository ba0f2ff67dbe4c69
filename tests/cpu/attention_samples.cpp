// Attention in the forms that exporters write.

#include <cmath>

#include "ir/ops/binary.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/reduce.h"
#include "ir/ops/unary.h"
#include "samples.h"

namespace strop::test {
namespace {

class AttentionSample {
 public:
  explicit AttentionSample(Random& random) : random_(random) {}

  Graph make() && {
    const std::int64_t queries = any_length();
    const std::int64_t keys = any_length();
    const std::int64_t depth = random_.pick({1, 5, 16, 19});
    Value& query = maybe_scaled(any_heads(queries, depth));
    Value* key = &any_heads(keys, depth);
    const MatMul product = {random_.chance(0.5)};
    if (!product.transpose_rhs) key = &model_.add(Transpose{{0, 1, 3, 2}}, {key});
    Value* scores = &model_.add(product, {&query, &maybe_scaled(*key)});
    for (std::int64_t i = random_.integer(0, 3); i > 0; --i) scores = &adjusted(*scores);

    Value* weights = &guarded_softmax(*scores);
    if (random_.chance(0.2)) weights = &filled(*weights, 0);
    Value* result = &model_.add(MatMul{}, {weights, &any_heads(keys, random_.pick({1, 7, 40}))});
    if (random_.chance(0.3)) result = &filled(*result, 0);
    const Axes order = random_.pick<Axes>({{0, 2, 1, 3}, {2, 0, 1, 3}, {0, 1, 3, 2}});
    return model_.finish(random_.chance(0.8) ? model_.add(Transpose{order}, {result}) : *result);
  }

 private:
  std::int64_t any_length() {
    return random_.chance(0.15) ? random_.integer(60, 130) : random_.integer(1, 20);
  }
  Value& scalar(float value) { return model_.graph().add_constant(Tensor::scalar(value)); }
  Value& reshaped(Value& value, Shape shape) {
    return model_.add(Reshape{std::move(shape)}, {&value});
  }

  // [batch,heads,length,depth], from one of the layouts that models keep it in.
  Value& any_heads(std::int64_t length, std::int64_t depth) {
    const Transpose by_heads = {{0, 2, 1, 3}};
    const Shape split = {batch_, length, heads_, depth};
    switch (random_.integer(0, 5)) {
      case 0: return model_.input({batch_, heads_, length, depth});
      case 1:
        return model_.add(Transpose{{0, 1, 3, 2}},
                          {&model_.input({batch_, heads_, depth, length})});
      case 2: {  // A third of a packed projection.
        Value& packed = model_.input({batch_, length, 3 * heads_ * depth});
        Slice third = Slice::whole(packed.shape());
        third.ranges[2] = {random_.integer(0, 2) * heads_ * depth, heads_ * depth};
        if (random_.chance(0.2)) third.ranges[1] = {length - 1, length, -1};
        return model_.add(by_heads, {&reshaped(model_.add(third, {&packed}), split)});
      }
      case 3: {  // Heads that share their keys or values in groups.
        const std::int64_t groups = heads_ % 2 == 0 ? 2 : 1;
        Value& shared = model_.input({batch_, groups, 1, length, depth});
        const Broadcast repeat = {{batch_, groups, heads_ / groups, length, depth}};
        return reshaped(model_.add(repeat, {&shared}), {batch_, heads_, length, depth});
      }
      case 4: {  // A reshape that cuts across the axes of a transpose.
        Value& turned =
            model_.add(Transpose{{1, 0}}, {&model_.input({batch_ * length, heads_ * depth})});
        return model_.add(by_heads, {&reshaped(turned, split)});
      }
      default:
        return model_.add(by_heads,
                          {&reshaped(model_.input({batch_, length, heads_ * depth}), split)});
    }
  }

  Value& maybe_scaled(Value& value) {
    if (random_.chance(0.6)) return value;
    return model_.add(Binary{Binary::Kind::Mul}, {&scalar(random_.real(-2, 2)), &value});
  }

  Shape any_broadcast_of(Shape shape) {
    for (std::int64_t& size : shape) size = random_.chance(0.4) ? 1 : size;
    return {shape.begin() + random_.integer(0, 2), shape.end()};
  }

  // A mask that is alike for all keys hides whole rows.
  Value& filled(Value& value, float filler) {
    Value& mask = model_.input({DType::Bool, any_broadcast_of(value.shape())});
    if (random_.chance(0.5)) return model_.add(Select{}, {&mask, &value, &scalar(filler)});
    return model_.add(Select{}, {&mask, &scalar(filler), &value});
  }

  Value& adjusted(Value& scores) {
    using enum Binary::Kind;
    const Shape& shape = scores.shape();
    switch (random_.integer(0, 5)) {
      case 0: return model_.add(Binary{Div}, {&scores, &scalar(random_.real(0.5F, 3))});
      case 1: return model_.add(Binary{Sub}, {&model_.input(any_broadcast_of(shape)), &scores});
      case 2: return model_.add(Binary{Add}, {&scores, &model_.constant(any_broadcast_of(shape))});
      case 3: return model_.add(Unary{Unary::Kind::Tanh}, {&scores});
      case 4: return reshaped(reshaped(scores, {batch_ * heads_, shape[2], shape[3]}), shape);
      default: return filled(scores, random_.chance(0.8) ? -INFINITY : -1e4F);
    }
  }

  Value& guarded_softmax(Value& scores) {
    Value& weights = model_.add(Softmax{3, random_.pick({1.0F, 1.0F, 0.5F})}, {&scores});
    if (random_.chance(0.4)) return weights;
    Value& is_empty = random_.chance(0.5)
                          ? model_.add(Binary{Binary::Kind::NotEqual}, {&weights, &weights})
                          : is_all_masked(scores);
    return model_.add(Select{}, {&is_empty, &scalar(0), &weights});
  }

  Value& is_all_masked(Value& scores) {
    const Unary negation = {Unary::Kind::Not};
    Value& is_masked = model_.add(Binary{Binary::Kind::Equal}, {&scores, &scalar(-INFINITY)});
    Value& visible = model_.add(Cast{DType::Int32}, {&model_.add(negation, {&is_masked})});
    Value& any = model_.add(Reduce{Reduce::Kind::Max, {3}, true}, {&visible});
    return model_.add(negation, {&model_.add(Cast{DType::Bool}, {&any})});
  }

  Random& random_;
  Model model_{random_};
  std::int64_t batch_ = any_batch(random_);
  std::int64_t heads_ = random_.integer(1, 4);
};

}  // namespace

Graph sample_attention(Random& random) { return AttentionSample(random).make(); }

}  // namespace strop::test
