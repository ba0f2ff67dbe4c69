// Whatever is rewritten for TFLite must read back as a graph with the same results.

#include <numeric>

#include "formats/model_file.h"
#include "ir/builder.h"
#include "ir/ops/binary.h"
#include "ir/ops/conv.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduce.h"
#include "ir/ops/resize.h"
#include "ir/ops/unary.h"
#include "ir/ops/unsupported.h"
#include "ir/print.h"
#include "npu/npu.h"
#include "reference/reference.h"
#include "support/error.h"
#include "testing/checks.h"
#include "testing/random.h"

namespace strop::npu {
namespace {

/// Makes a graph of one random operator, in float or int8. It fails where its choices don't fit.
class Sampler {
 public:
  explicit Sampler(test::Random& source) : random(source), is_int8(source.chance(0.5)) {}

  std::optional<Quantization> scale(float typical) const {
    if (!is_int8) return std::nullopt;
    return Quantization::per_tensor(random.real(typical / 2, typical), random.integer(-100, 100));
  }

  Value& input(Shape shape) {
    return graph.add_input(
        "x", {is_int8 ? DType::Int8 : DType::Float32, std::move(shape), scale(0.05F)});
  }

  Shape sizes(std::int64_t rank, std::int64_t min, std::int64_t max) const {
    Shape shape(rank);
    for (std::int64_t& size : shape) size = random.integer(min, max);
    return shape;
  }

  Value& any_input() { return input(sizes(random.integer(1, 6), 1, 4)); }
  int axis_of(const Value& value) const { return random.integer(0, value.rank() - 1); }

  Window window(std::int64_t min_padding) const {
    Window axes(2);
    for (WindowAxis& axis : axes) {
      axis = {random.pick({1, 1, 2, 2, 3, 5}), random.pick({1, 1, 1, 2, 3}),
              random.integer(min_padding, 2), random.integer(min_padding, 2)};
    }
    return axes;
  }

  Activation activation() const {
    return random.pick<Activation>(
        {{}, Activation::relu(), Activation::relu6(), {-1, 1}, {-0.3F, 0.7F}});
  }

  Value& parameter(DType quantized, const Shape& shape) {
    if (!is_int8) return builder.constant(random.floats(shape));
    Quantization channels;
    for (std::int64_t i = 0; i < shape[0]; ++i) {
      channels.scales.push_back(random.real(0.001F, 0.004F));
      channels.zero_points.push_back(0);
    }
    return builder.constant(random.tensor({quantized, shape, channels}));
  }

  test::Random& random;
  const bool is_int8;
  Graph graph;
  const Builder builder{graph};
};

template <typename Convolution>
Value& convolution(Sampler& s) {
  const std::int64_t groups = s.random.pick({1, 1, 2, 3, 12});
  Shape filter = s.sizes(4, 1, 4);
  filter[0] = groups * s.random.integer(1, 2);
  filter[3] = s.random.integer(1, 2);
  Value& x = s.input({s.random.integer(1, 2), s.random.pick({1, 5}), 7, groups * filter[3]});
  std::vector<Value*> inputs = {&x, &s.parameter(DType::Int8, filter)};
  if (s.random.chance(0.7)) inputs.push_back(&s.parameter(DType::Int32, {filter[0]}));
  const std::int64_t min_padding = std::is_same_v<Convolution, Conv> ? 0 : -3;
  return s.builder.add(Convolution{s.window(min_padding), groups, s.activation()}, inputs,
                       s.scale(0.05F));
}

Value& pool(Sampler& s) {
  const Pool::Kind kind = s.random.pick({Pool::Kind::Max, Pool::Kind::Average});
  return s.builder.add(Pool{kind, s.sizes(2, 1, 4), s.window(0), s.activation()},
                       {&s.input({1, 9, 8, 2})});
}

Value& pad(Sampler& s) {
  Value& x = s.any_input();
  const auto mode = static_cast<Pad::Mode>(s.random.integer(0, static_cast<int>(Pad::Mode::Wrap)));
  const std::int64_t most = x.rank() > 3 ? 1 : 5;
  return s.builder.add(Pad{s.sizes(x.rank(), 0, most), s.sizes(x.rank(), 0, most), mode,
                           s.random.pick({0.0F, 0.4F})},
                       {&x});
}

Value& slice(Sampler& s) {
  Value& x = s.any_input();
  Slice op;
  for (const std::int64_t size : x.shape()) {
    const std::int64_t start = s.random.integer(0, size - 1);
    const std::int64_t step = s.random.pick({-2, -1, 1, 2});
    op.ranges.push_back({start, (step > 0 ? size - 1 - start : start) / std::abs(step) + 1, step});
  }
  return s.builder.add(op, {&x});
}

Value& transpose(Sampler& s) {
  Value& x = s.any_input();
  Axes order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  for (int& axis : order) std::swap(axis, order[s.axis_of(x)]);
  return s.builder.transpose(x, order);
}

Value& gather(Sampler& s) {
  Value& x = s.any_input();
  const int axis = s.axis_of(x);
  const Shape positions = s.sizes(s.random.pick({1, 4, 80}), -x.shape()[axis], x.shape()[axis] - 1);
  return s.builder.add(Gather{axis},
                       {&x, &s.builder.constant(Tensor::of({std::ssize(positions)}, positions))});
}

Value& concat(Sampler& s) {
  Value& x = s.any_input();
  return s.builder.concat(std::vector(s.random.pick({2, 11, 101}), &x), s.axis_of(x));
}

Value& reduce(Sampler& s) {
  Value& x = s.any_input();
  Reduce op = {s.random.pick({Reduce::Kind::Sum, Reduce::Kind::Mean, Reduce::Kind::Max}),
               {},
               s.random.chance(0.5)};
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (s.random.chance(0.5)) op.axes.push_back(axis);
  }
  return s.builder.add(op, {&x});
}

Value& unary(Sampler& s) {
  using enum Unary::Kind;
  const Unary::Kind kind =
      s.random.pick({Neg, Sign, Reciprocal, Exp, Erf, Tanh, Sigmoid, HardSigmoid, HardSwish, Silu,
                     Gelu, GeluTanh, Softplus, LeakyRelu, Elu});
  return s.builder.add(Unary{kind, s.random.pick({0.5F, 1.0F})}, {&s.input({300})}, s.scale(0.03F));
}

Value& clamp(Sampler& s) {
  return s.builder.add(Clamp{s.activation()}, {&s.input({300})}, s.scale(0.03F));
}

Value& binary(Sampler& s) {
  using enum Binary::Kind;
  Value& a = s.any_input();
  Shape shape = a.shape();
  shape[s.axis_of(a)] = 1;
  const Binary op = {s.random.pick({Add, Sub, Mul, Div, Min, Max, Mod, SquaredDifference, PRelu}),
                     s.activation()};
  return s.builder.add(op, {&s.input(shape), &a}, s.scale(0.1F));
}

Value& softmax(Sampler& s) {
  Value& x = s.any_input();
  const auto usual =
      s.is_int8 ? std::optional(Quantization::per_tensor(1.0F / 256, -128)) : std::nullopt;
  return s.builder.add(Softmax{s.axis_of(x), 0.7F, !s.is_int8 && s.random.chance(0.5)}, {&x},
                       usual);
}

Value& layer_norm(Sampler& s) {
  require(!s.is_int8, "only the float form is exact");
  Value& x = s.input({2, 5, 6});
  return s.builder.add(LayerNorm{s.random.pick<Axes>({{2}, {1}, {1, 2}})},
                       {&x, &s.parameter(DType::Int8, {6}), &s.parameter(DType::Int8, {5, 1})});
}

Value& resize(Sampler& s) {
  require(!s.is_int8, "only the float form is exact");
  const Resize::Axis scaled = {s.random.integer(1, 9), s.random.real(0.3F, 2),
                               s.random.real(-0.5F, 0.5F)};
  return s.builder.add(Resize{{Resize::Axis::half_pixel(4, 7), scaled}}, {&s.input({1, 4, 5, 2})});
}

struct Family {
  const char* name;
  Value& (*build)(Sampler&);
};

Artifact converted_for(std::string_view npu, const Graph& graph) {
  return make_tflite_target(npu)->build(graph.clone(), {})->artifact();
}

Graph sample_of(const Family& family, test::Random& random) {
  while (true) {
    Sampler sampler(random);
    try {
      sampler.graph.add_output("y", family.build(sampler));
      for (const Node* node : sampler.graph.nodes()) reference::prepare(*node);
      return std::move(sampler.graph);
    } catch (const Error&) {
      continue;
    }
  }
}

Tensor as_reals(const Tensor& tensor) { return Tensor::of(tensor.shape(), tensor.to_floats()); }

class RoundTrip : public testing::TestWithParam<Family> {};

TEST_P(RoundTrip, KeepsTheResults) {
  test::Random random;
  for (int i = 0; i < test::case_count(100); ++i) {
    const Graph graph = sample_of(GetParam(), random);
    const std::string npu = random.pick<std::string>({"", "neutron", "ethos-u55"});
    SCOPED_TRACE(fmt::format("seed {}, NPU '{}'\n{}", test::test_seed(), npu, to_string(graph)));

    const Artifact converted = converted_for(npu, graph);
    const Graph written =
        formats::read_model(MappedFile::copy_of(converted.files.front().bytes)).graph;
    const Tensors inputs = random.inputs_for(graph);
    const Tensors actual = reference::run(written, inputs);
    const Tensors expected = reference::run(graph, inputs);
    if (converted.notes.empty()) {
      ASSERT_TRUE(test::matches(actual, expected)) << to_string(written);
    } else {
      // Only functions that were composed for an NPU.
      ASSERT_FALSE(npu.empty());
      ASSERT_TRUE(test::matches(as_reals(actual[0]), as_reals(expected[0]), 0.05))
          << to_string(written);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(All, RoundTrip,
                         testing::ValuesIn(std::vector<Family>{
                             {"Conv", convolution<Conv>},
                             {"ConvTranspose", convolution<ConvTranspose>},
                             {"Pool", pool},
                             {"Pad", pad},
                             {"Slice", slice},
                             {"Transpose", transpose},
                             {"Gather", gather},
                             {"Concat", concat},
                             {"Reduce", reduce},
                             {"Unary", unary},
                             {"Clamp", clamp},
                             {"Binary", binary},
                             {"Softmax", softmax},
                             {"LayerNorm", layer_norm},
                             {"Resize", resize}}),
                         [](const auto& family) { return family.param.name; });

TEST(WrittenFile, IsReadOrRefusedWhateverTheDamage) {
  test::Random random;
  const std::string file =
      converted_for("ethos-u55", sample_of({"", convolution<ConvTranspose>}, random))
          .files.front()
          .bytes;
  int refused = 0;
  for (int i = 0; i < test::case_count(500); ++i) {
    std::string damaged =
        file.substr(0, random.chance(0.1) ? random.integer(0, file.size()) : file.size());
    if (!damaged.empty())
      damaged[random.integer(0, damaged.size() - 1)] ^= 1 << random.integer(0, 7);
    try {
      refused +=
          formats::read_model(MappedFile::copy_of(damaged)).graph.nodes<Unsupported>().empty() ? 0
                                                                                               : 1;
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace strop::npu
