#include "general_nodes.h"

#include "ir/ops/binary.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/recurrent.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/ops/scan.h"
#include "ir/ops/selection.h"
#include "ir/ops/unary.h"
#include "random_nodes.h"

namespace strop::mcu {
namespace {

class GeneralNodes {
 public:
  GeneralNodes(Graph& graph, test::Random& random, DType dtype)
      : builder_(graph), nodes_(graph, random), random_(random), dtype_(dtype) {
    add_binaries();
    add_unaries();
    add_conversions();
    add_movements();
    add_reductions();
    add_products();
    add_selections();
    if (dtype != DType::Int32) add_scaled_operators();
    if (dtype != DType::Int32) add_scan();
    if (dtype != DType::Float32) return;
    add_recurrent_layers();
    add_elementwise_run();
  }

 private:
  Shape any_shape() {
    return {random_.integer(1, 2), random_.integer(1, 5), random_.integer(2, 4),
            random_.pick({3, 40})};
  }
  Value& any_input() { return nodes_.input(dtype_, any_shape()); }

  Shape narrowed(Shape shape) {
    for (std::int64_t& size : shape) size = random_.chance(0.3) ? 1 : size;
    return {shape.begin() + random_.integer(0, 2), shape.end()};
  }

  Axes any_axes() { return random_.pick<Axes>({{3}, {1, 2}, {0, 2}, {1}, {0, 1, 2, 3}}); }

  void add_binaries() {
    for (int index = 0; index <= static_cast<int>(Binary::Kind::Xor); ++index) {
      const auto kind = static_cast<Binary::Kind>(index);
      if (kind == Binary::Kind::Pow && size_of(dtype_) < 4) continue;
      if (kind == Binary::Kind::Atan2 && dtype_ != DType::Float32) continue;
      Binary op = {kind};
      if (!op.gives_bool()) op.activation = nodes_.activation();
      const Shape shape = any_shape();
      nodes_.add_rescaling(
          op, {&nodes_.input(dtype_, narrowed(shape)), &nodes_.input(dtype_, narrowed(shape))});
    }
    Value& x = any_input();
    nodes_.add(Binary{Binary::Kind::Max}, {&x, &nodes_.input(x.type())});
    builder_.add(Select{},
                 {&nodes_.input(DType::Bool, narrowed(x.shape())), &x, &nodes_.input(x.type())},
                 x.type().quantization);
  }

  void add_unaries() {
    using enum Unary::Kind;
    nodes_.add_rescaling(Clamp{{-0.25F, 2}}, {&any_input()});
    if (dtype_ == DType::Int32) {
      for (const auto kind : {Abs, Neg, Sign, Square, Round})
        nodes_.add(Unary{kind}, {&any_input()});
      return;
    }
    for (int index = 0; index < static_cast<int>(Not); ++index) {
      const auto kind = static_cast<Unary::Kind>(index);
      // Quantized functions but these are all one lookup, whose table for int16 is long.
      const bool has_own_code = dtype_ == DType::Float32 || kind == LeakyRelu || kind == Abs;
      if (has_own_code || random_.chance(dtype_ == DType::Int16 ? 0.04 : 0.3)) {
        nodes_.add_rescaling(Unary{kind, 0.2F}, {&any_input()});
      }
    }
    if (dtype_ != DType::Int16) return;
    // Its table is short, since it soon saturates.
    builder_.add(Unary{Elu, 1},
                 {&nodes_.input({dtype_, any_shape(), Quantization::per_tensor(0.01F, 0)})},
                 Quantization::per_tensor(0.001F, 0));
    for (const auto kind : {Sigmoid, Tanh})
      builder_.add(Unary{kind}, {&any_input()}, Quantization::per_tensor(0x1p-15F, 0));
  }

  void add_conversions() {
    nodes_.add(Cast{random_.pick({DType::Float32, DType::Bool, DType::Int64, DType::UInt8})},
               {&any_input()});
    if (dtype_ == DType::Int32) return;
    const DType to = random_.pick({DType::Int8, DType::UInt8, DType::Int16});
    builder_.add(Quantize{to}, {&any_input()}, nodes_.type(to, {}).quantization);
    if (dtype_ != DType::Float32) nodes_.add(Dequantize{}, {&any_input()});
  }

  void add_movements() {
    nodes_.add(Transpose{random_.pick<Axes>({{0, 3, 1, 2}, {2, 1, 0, 3}})}, {&any_input()});
    Value& x = nodes_.input(dtype_, {2, 6, 5, 40});
    nodes_.add(Slice{{{0, 2}, {1, 4}, {0, 3, 2}, {0, 40}}}, {&x});
    nodes_.add(Slice{{{1, 1}, {5, 3, -2}, {0, 5}, {3, 7, random_.integer(1, 3)}}}, {&x});
    nodes_.add(Broadcast{x.shape()}, {&nodes_.input(dtype_, narrowed(x.shape()))});
    nodes_.add(Gather{static_cast<int>(random_.integer(1, 3))},
               {&x, &builder_.constant(Tensor::of<std::int32_t>({2, 2}, {4, -1, 0, 2}))});

    const int axis = static_cast<int>(random_.integer(0, 3));
    Value& first = any_input();
    Shape other = first.shape();
    other[axis] = random_.integer(1, 3);
    nodes_.add(Concat{axis}, {&first, &nodes_.input(first.type().with_shape(other)), &first});

    nodes_.add(Concat{axis}, std::vector(9, &first));

    using enum Pad::Mode;
    for (const auto mode : {Constant, random_.pick({Reflect, Symmetric, Edge, Wrap})}) {
      nodes_.add(Pad{{0, 1, 2, 0}, {0, 2, 0, random_.integer(0, 1)}, mode, 0.5F}, {&x});
    }
  }

  void add_reductions() {
    using enum Reduce::Kind;
    for (const auto kind : {Sum, Mean, Mean})
      nodes_.add_rescaling(Reduce{kind, any_axes()}, {&any_input()});
    nodes_.add(Reduce{random_.pick({Max, Min}), any_axes(), true}, {&any_input()});
    if (size_of(dtype_) == 4) nodes_.add(Reduce{Product, {2}}, {&any_input()});
    nodes_.add(
        ArgReduce{random_.pick({ArgReduce::Kind::Max, ArgReduce::Kind::Min}), any_axes().front()},
        {&any_input()});
  }

  void add_selections() {
    Value& x = any_input();
    const int axis = any_axes().front();
    builder_.add_node(TopK{axis, random_.integer(1, x.shape()[axis]),
                           random_.pick({TopK::Order::Descending, TopK::Order::Ascending})},
                      {&x});
    if (dtype_ == DType::Int32) return;
    const std::int64_t boxes = random_.integer(1, 60);
    const Suppression rule = {{random_.pick({-INFINITY, 0.0F, 0.3F}), random_.chance(0.5)},
                              {random_.pick({0.0F, 0.137F, 0.411F}), random_.chance(0.5)},
                              random_.integer(1, 9)};
    builder_.add_node(NonMaxSuppression{rule},
                      {&nodes_.input(dtype_, {2, boxes, 4}), &nodes_.input(dtype_, {2, 3, boxes})});
    Value& codes = nodes_.input(dtype_, {1, boxes, random_.integer(4, 5)});
    const float reach = dtype_ == DType::Float32 ? 2
                                                 : codes.quantization().scale() *
                                                       static_cast<float>(range_of(dtype_).max);
    const Detect detect = {rule,
                           random_.integer(1, 12),
                           random_.chance(0.5),
                           random_.chance(0.5),
                           {2 * reach, 3 * reach, reach, reach}};
    builder_.add_node(detect, {&codes, &nodes_.input(dtype_, {1, boxes, 3}),
                               &builder_.constant(random_.floats({boxes, 4}))});
  }

  void add_products() {
    const std::int64_t depth = random_.integer(1, 20);
    for (const bool is_transposed : {false, true}) {
      const Shape rhs = is_transposed ? Shape{3, 5, depth} : Shape{3, depth, 5};
      nodes_.add_rescaling(MatMul{is_transposed},
                           {&nodes_.input(dtype_, {2, 1, 4, depth}), &nodes_.input(dtype_, rhs)});
    }
  }

  void add_scaled_operators() {
    using enum RandomNodes::Grouping;
    nodes_.add_fully_connected(dtype_);
    nodes_.has_run_time_weights = true;
    for (const bool is_transposed : {false, true})
      nodes_.add_conv(dtype_, random_.pick({None, Depthwise, Groups}), is_transposed);
    nodes_.add_pool(dtype_, false);

    Value& x = any_input();
    nodes_.add(Resize{{Resize::Axis::half_pixel(x.shape()[1], 7),
                       Resize::Axis::align_corners(x.shape()[2], 3)}},
               {&x});
    const auto parameter = [&] { return &builder_.constant(random_.floats({x.shape().back()})); };
    nodes_.add_rescaling(LayerNorm{random_.pick<Axes>({{3}, {2, 3}, {1, 2}})},
                         {&x, parameter(), parameter()});
    if (dtype_ == DType::Float32) {
      for (const bool is_log : {false, true})
        nodes_.add(Softmax{any_axes().front(), 1.5F, is_log}, {&x});
    } else if (dtype_ == DType::Int16) {
      builder_.add(Softmax{any_axes().front(), 1.5F}, {&x}, Quantization::per_tensor(0x1p-15F, 0));
    } else {
      const float scale = random_.pick({1.0F / 16, 0.05F});
      builder_.add(Softmax{any_axes().front(), 1, true}, {&x},
                   Quantization::per_tensor(scale, 127));
    }
  }

  std::vector<Value*> float_inputs(const std::vector<Shape>& shapes) {
    std::vector<Value*> inputs;
    for (const Shape& shape : shapes) inputs.push_back(&nodes_.input(DType::Float32, shape));
    return inputs;
  }

  void add_recurrent_layers() {
    const bool reverse = random_.chance(0.5);
    nodes_.add(Lstm{reverse}, float_inputs({{4, 2, 9}, {2, 5}, {2, 5}, {20, 9}, {20, 5}, {20}}));
    nodes_.add(Lstm{!reverse, 0.7F, true, true},
               float_inputs({{4, 2, 9}, {2, 3}, {2, 5}, {20, 9}, {20, 3}, {20}, {15}, {3, 5}}));
    for (const bool linear_before_reset : {false, true}) {
      nodes_.add(Gru{reverse, linear_before_reset},
                 float_inputs({{4, 2, 3}, {2, 9}, {27, 3}, {27, 9}, {27}, {27}}));
    }
  }

  // Its two states change places, so neither may be overwritten before the other is read.
  void add_scan() {
    const TensorType row = nodes_.type(dtype_, {2, 7});
    Graph body;
    const Builder in_body(body);
    Value& x = body.add_input("x", row);
    Value& floor = body.add_input("floor", row);
    Value& first = body.add_state("first", Tensor(row));
    Value& second = body.add_state("second", Tensor(row));
    Value& raised = in_body.add(Binary{Binary::Kind::Max}, {&x, &floor});
    Value& sum = in_body.add(Binary{Binary::Kind::Sub}, {&raised, &second});
    body.add_output("y", sum);
    body.set_next_state(0, sum);
    body.set_next_state(1, first);
    nodes_.add(Scan{"Loop", std::make_shared<const Graph>(std::move(body)), random_.chance(0.5)},
               {&nodes_.input(row.with_shape({5, 2, 7})), &nodes_.input(row), &nodes_.input(row),
                &builder_.constant(random_.tensor(row))});
  }

  // It has an input that broadcasts, an input that is read twice, and a value that is read twice.
  void add_elementwise_run() {
    using enum Binary::Kind;
    Value& x = any_input();
    Value& scaled = builder_.add(Binary{Mul}, {&x, &nodes_.input(dtype_, narrowed(x.shape()))});
    Value& gate = builder_.add(Unary{Unary::Kind::Sigmoid}, {&scaled});
    Value& gated = builder_.add(Binary{Mul}, {&scaled, &gate});
    builder_.add(Binary{Sub, nodes_.activation()}, {&x, &gated});
  }

  Builder builder_;
  RandomNodes nodes_;
  test::Random& random_;
  DType dtype_;
};

}  // namespace

void add_general_nodes(Graph& graph, test::Random& random, DType dtype) {
  const GeneralNodes nodes(graph, random, dtype);
}

}  // namespace strop::mcu
