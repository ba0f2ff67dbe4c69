#include "ir/ops/fourier.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model.h"
#include "testing/signal_layers.h"

namespace strop::passes {
namespace {

using enum Binary::Kind;
using enum Unary::Kind;

// A Fourier basis as people write it out.
struct Basis {
  std::int64_t length = 64;
  std::int64_t taps = length;
  std::int64_t first_bin = 0;
  std::int64_t bins = length / 2 + 1;
  int sign = -1;
  bool is_stacked = false;
  bool starts_with_sines = false;
  float first_gain = 1;

  // [2 * bins, taps].
  std::vector<float> weights(std::span<const float> window) const {
    std::vector<float> all;
    for (std::int64_t row = 0; row < 2 * bins; ++row) {
      const std::int64_t bin = is_stacked ? row % bins : row / 2;
      const bool is_sine = (is_stacked ? row >= bins : row % 2 != 0) != starts_with_sines;
      for (std::int64_t tap = 0; tap < taps; ++tap) {
        const double angle = sign * 2 * std::numbers::pi *
                             static_cast<double>((first_bin + bin) * tap) /
                             static_cast<double>(length);
        const auto wave = static_cast<float>(is_sine ? std::sin(angle) : std::cos(angle));
        all.push_back(wave * window[tap] * (bin == 0 ? first_gain : 1));
      }
    }
    return all;
  }
};

Basis any_basis(test::Random& random, bool may_be_two_sided) {
  Basis basis = {random.pick({63, 64, 100})};
  basis.taps -= random.pick({0, 0, 7});
  basis.first_bin = random.pick({0, 0, 1, 5});
  basis.bins -= basis.first_bin + random.pick({0, 1});
  if (may_be_two_sided && random.chance(0.2)) basis.bins = basis.length;
  basis.sign = random.pick({-1, 1});
  basis.is_stacked = random.chance(0.5);
  basis.starts_with_sines = random.chance(0.2);
  basis.first_gain = random.pick({1.0F, 1.0F, 0.5F, -0.3F});
  return basis;
}

// With a window of random numbers of either sign.
Value& weights_of(Model& model, const Basis& basis) {
  const std::vector<float> window = model.random.floats({basis.taps}).to_floats();
  return model.builder.constant(Tensor::of({2 * basis.bins, basis.taps}, basis.weights(window)));
}

Value& convolve(Model& model, Value& signals, Value& matrix, WindowAxis framing) {
  Value& filters = model.builder.reshape(matrix, {matrix.shape()[0], 1, matrix.shape()[1]});
  return model.channels_last(Conv{{framing}}, signals, &filters);
}

bool has_layers(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node* node) { return has_weights(*node); });
}

using FourierTest = PassTest;

TEST_F(FourierTest, RecognizesABasisInAnyArrangement) {
  for (int round = 0; round < test::case_count(40); ++round) {
    Model model(test::test_seed() + round);
    SCOPED_TRACE(round);
    const Basis basis = any_basis(model.random, true);
    Value& matrix = weights_of(model, basis);
    if (round % 2 == 0) {
      const WindowAxis framing = {model.random.integer(1, 70), 1, model.random.pick({0, 9}), 4};
      model.output(convolve(model, model.input({2, 1, 190}), matrix, framing));
    } else {
      model.output(model.builder.add(
          FullyConnected{Activation::relu()},
          {&model.input({3, basis.taps}), &matrix, &model.weights({2 * basis.bins})}));
    }
    model.after(optimize);
    EXPECT_EQ(model.graph.nodes<Fft>().size(), 1);
    EXPECT_FALSE(has_layers(model.graph));
  }
}

TEST_F(FourierTest, RecognizesAnInverseBasisAndAddsUpItsFrames) {
  for (int round = 0; round < test::case_count(40); ++round) {
    Model model(test::test_seed() + round);
    SCOPED_TRACE(round);
    const Basis basis = any_basis(model.random, false);
    const Builder& build = model.builder;
    Value& matrix = build.transpose(weights_of(model, basis), {1, 0});
    if (round % 2 == 0) {
      const WindowAxis framing = {model.random.integer(8, 56), 1, model.random.pick({0, 9}),
                                  model.random.pick({-3, 0, 9})};
      model.output(build.add(ConvTranspose{{framing}},
                             {&model.input({2, 4, 2 * basis.bins}),
                              &build.reshape(matrix, {1, basis.taps, 2 * basis.bins})}));
    } else {
      model.output(build.add(FullyConnected{}, {&model.input({3, 2 * basis.bins}), &matrix}));
    }
    model.after(optimize);
    EXPECT_TRUE(has_fft(model.graph));
    EXPECT_FALSE(has_layers(model.graph));
  }
}

TEST_F(FourierTest, LeavesABasisThatIsOffByMoreThanRounding) {
  const Basis basis;
  std::vector<float> matrix = basis.weights(std::vector<float>(basis.taps, 1));
  matrix[40 * basis.taps + 17] += 3e-6F;
  Value& trained = builder.constant(Tensor::of({2 * basis.bins, basis.taps}, matrix));
  output(builder.add(FullyConnected{}, {&input({1, basis.taps}), &trained}));
  output(builder.add(FullyConnected{}, {&input({1, 67}), &weights_of(*this, {.length = 67})}));
  output(builder.add(FullyConnected{}, {&input({1, 64}), &weights_of(*this, {.bins = 3})}));
  EXPECT_EQ(after(optimize), "FullyConnected FullyConnected FullyConnected");
}

TEST_F(FourierTest, JoinsALayerOfCosinesAndOneOfSinesIntoAPowerSpectrum) {
  Value& matrix = weights_of(*this, {.sign = 1, .is_stacked = true});
  Value& x = input({1, 1, 160});
  Value& real = convolve(*this, x, builder.slice(matrix, 0, 0, 33), {.stride = 32});
  Value& imaginary = convolve(*this, x, builder.slice(matrix, 0, 33, 33), {.stride = 32});
  Value& squared = apply(Mul, real, real);
  output(apply(Sqrt, apply(Add, squared, apply(Pow, imaginary, 2))));
  EXPECT_EQ(after(optimize), "Reshape Fft Sqrt Transpose");
}

TEST_F(FourierTest, GivesThePowerOfSomeBinsWithoutARootThatIsSquaredAgain) {
  Value& spectra = builder.transpose(apply(Fft{32, {.stride = 8}}, input({2, 64})), {3, 0, 2, 1});
  Value& squares = apply(Square, builder.slice(spectra, 2, 3, 9));
  output(apply(Square, apply(Sqrt, apply(Reduce{Reduce::Kind::Sum, {0}}, squares))));
  EXPECT_EQ(after(optimize), "Fft Slice Transpose");
}

TEST_F(FourierTest, KeepsASpectrumWhosePartsAreNeededOrMixed) {
  const auto spectra = [&]() -> Value& { return apply(Fft{32, {.stride = 8}}, input({1, 40})); };
  const auto sum_of_squares = [&](Value& x, int axis) {
    output(apply(Reduce{Reduce::Kind::Sum, {axis}}, apply(Square, x)));
  };
  Value& shared = spectra();
  sum_of_squares(shared, 3);
  output(apply(Tanh, shared));
  sum_of_squares(spectra(), 1);
  sum_of_squares(apply(Mul, spectra(), weights({2})), 3);
  sum_of_squares(builder.slice(spectra(), 2, 0, 8, 2), 3);
  after(optimize);
  ASSERT_EQ(graph.nodes<Fft>().size(), 4);
  for (const Node* node : graph.nodes<Fft>()) EXPECT_FALSE(node->as<Fft>().gives_power);
}

// Four frames of 24 samples, 16 apart, from pieces of 8.
Value& gather_frames(Model& model, std::int64_t pieces, std::int32_t last_piece) {
  const std::vector<std::int32_t> indices = {0, 1, 2, 2, 3, 4, 4, 5, 6, 6, 7, last_piece};
  Value& frames = model.builder.add(
      Gather{1},
      {&model.input({2, pieces, 8}), &model.builder.constant(Tensor::of({4, 3}, indices))});
  return model.builder.reshape(frames, {8, 24});
}

TEST_F(FourierTest, TakesInFramingWindowAndPadding) {
  Value& windowed = apply(Mul, weights({24}), gather_frames(*this, 10, 8));
  output(apply(Fft{32}, apply(Pad{{0, 3}, {0, 5}}, windowed)));
  output(apply(Mul, apply(InverseFft{32}, input({3, 17, 2})), weights({1, 32})));
  EXPECT_EQ(after(optimize), "Reshape Fft InverseFft Reshape");
}

TEST_F(FourierTest, LeavesWhatIsNotFramingWindowOrPadding) {
  output(apply(Fft{24}, gather_frames(*this, 9, 0)));
  output(apply(Fft{24}, gather_frames(*this, 11, 8)));
  output(apply(Fft{16}, apply(Mul, input({16, 16}), weights({16, 1}))));
  output(apply(Fft{16}, apply(Mul, input({1, 20}), weights({20}))));
  output(apply(Fft{16}, apply(Pad{{1, 0}, {0, 2}}, input({1, 14}))));
  EXPECT_EQ(after(optimize), "Gather Reshape Fft Gather Reshape Fft Mul Fft Mul Fft Pad Fft");
}

TEST_F(FourierTest, SpellsEveryTransformAsLayersWhenAsked) {
  for (int round = 0; round < test::case_count(30); ++round) {
    Model model(test::test_seed() + round);
    const std::int64_t length = round == 0 ? 2100 : model.random.pick({16, 21, 50});
    model.output(test::add_random_fft(model.graph, model.random, length));
    model.output(test::add_random_inverse_fft(model.graph, model.random, length));
    model.after([](Graph& layers) { optimize_for(layers, {.ffts = false}); });
    EXPECT_FALSE(has_fft(model.graph));
  }
}

TEST_F(FourierTest, AWindowThatArrivesAtRunTimeTakesAMatrix) {
  output(builder.add(Fft{16, {.stride = 4}}, {&input({1, 40}), &input({16})}));
  after(optimize);
  EXPECT_FALSE(has_fft(graph));
}

}  // namespace
}  // namespace strop::passes
