// `Fft` and `InverseFft`. Several frames are transformed side by side, so that even the first
// passes fill their vectors.

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/spectra.h"
#include "ir/geometry/fft_plan.h"
#include "ir/ops/fourier.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

// The compiler passes a `std::complex` through memory, where each load then waits for two stores.
struct Complex {
  float real = 0;
  float imaginary = 0;

  Complex conjugate() const { return {real, -imaginary}; }
};

// The points of one frame, among those of others.
struct FramePoints {
  SplitComplex first;
  std::int64_t step;

  Complex at(std::int64_t index) const {
    return {first.real[index * step], first.imaginary[index * step]};
  }
  void set(std::int64_t index, Complex value) const {
    first.real[index * step] = value.real;
    first.imaginary[index * step] = value.imaginary;
  }
};

// As `FftPlan` gives it.
[[gnu::always_inline]] inline std::pair<Complex, Complex> untangled(Complex a, Complex mirror,
                                                                    Complex factor) {
  const Complex gap = {a.real - mirror.real, a.imaginary + mirror.imaginary};
  const Complex turned = {gap.real * factor.real - gap.imaginary * factor.imaginary,
                          gap.real * factor.imaginary + gap.imaginary * factor.real};
  return {{mirror.real + turned.real, turned.imaginary - mirror.imaginary},
          {a.real - turned.real, turned.imaginary - a.imaginary}};
}

class FftKernel final : public Kernel {
 public:
  FftKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : routines_(routines),
        threads_(resources.threads),
        node_(*node),
        forward_(node->get_if<Fft>()),
        plan_(forward_ != nullptr ? forward_->length : node->as<InverseFft>().length),
        samples_(node->input(0).shape()[1]),
        frames_of_signal_(forward_ != nullptr ? node->output().shape()[1] : 1),
        frames_(node->input(0).shape()[0] * frames_of_signal_),
        batch_(std::clamp<std::int64_t>(kCachedPoints / plan_.points, 1,
                                        std::min<std::int64_t>(frames_, routines.lanes))),
        window_(plan_.length, 1) {
    if (const Value* window = node->optional_input(1)) window_ = window->constant()->to_floats();
    if (forward_ == nullptr) {
      for (float& factor : window_) factor /= static_cast<float>(plan_.points);
    }
    for (std::int64_t bin = 0; plan_.pairs_samples() && bin <= plan_.points / 2; ++bin) {
      const std::complex<float> factor = plan_.untangling(bin);
      untangling_.push_back({factor.real(), forward_ != nullptr ? factor.imag() : -factor.imag()});
    }
    // Stockham's passes take the transform apart, so they come in the opposite order.
    for (auto pass = plan_.passes.rbegin(); pass != plan_.passes.rend(); ++pass) {
      passes_.push_back({*pass, pass->twiddles(1), {}});
      for (int step = 0; step < pass->radix; ++step) {
        const std::complex<float> root = root_of_unity(step, pass->radix);
        passes_.back().roots.insert(passes_.back().roots.end(), {root.real(), root.imag()});
      }
      resources.weights.count_outside(std::span(passes_.back().twiddles).size_bytes());
    }
    resources.weights.count_outside(std::span(window_).size_bytes() +
                                    std::span(untangling_).size_bytes());
  }

  std::int64_t scratch_bytes() const override {
    return workers() * 4 * array_floats() * std::int64_t{sizeof(float)};
  }

  void bind(Memory& memory, std::byte* scratch) override {
    input_ = memory.read<float>(node_.input(0));
    output_ = memory.write<float>(node_.output());
    scratch_ = reinterpret_cast<float*>(scratch);
  }

  void run() override {
    threads_.for_each(workers(), [&](std::int64_t worker, int /*thread*/) {
      const Range batches = Range{0, ceil_div(frames_, batch_)}.part(worker, workers());
      for (std::int64_t batch = batches.begin; batch < batches.end; ++batch) {
        transform({batch * batch_, std::min((batch + 1) * batch_, frames_)},
                  scratch_ + worker * 4 * array_floats());
      }
    });
  }

 private:
  // Two copies of so many complex numbers fill a core's first cache.
  static constexpr std::int64_t kCachedPoints = 2048;

  struct Pass {
    FftPass shape;
    std::vector<float> twiddles;
    std::vector<float> roots;
  };

  std::int64_t workers() const {
    return std::min<std::int64_t>(threads_.count(), ceil_div(frames_, batch_));
  }

  // A pass reads and writes up to a vector past the end.
  std::int64_t array_floats() const {
    return round_up(plan_.points * batch_, routines_.lanes) + routines_.lanes;
  }

  void transform(Range frames, float* scratch) const {
    SplitComplex from = {scratch, scratch + array_floats()};
    SplitComplex to = {scratch + 2 * array_floats(), scratch + 3 * array_floats()};
    const auto points_of = [&](std::int64_t i) {
      return FramePoints{{from.real + i, from.imaginary + i}, frames.size()};
    };
    for (std::int64_t i = 0; i < frames.size(); ++i) {
      forward_ != nullptr ? read_samples(frames.begin + i, points_of(i))
                          : read_bins(frames.begin + i, points_of(i));
    }
    std::int64_t width = frames.size();
    for (const auto& [pass, twiddles, roots] : passes_) {
      routines_.fft_pass({from, to, twiddles.data(), roots.data(), pass.radix, pass.span, width});
      std::swap(from, to);
      width *= pass.radix;
    }
    const std::int64_t results = node_.output().type().elements() / frames_;
    for (std::int64_t i = 0; i < frames.size(); ++i) {
      float* output = output_ + (frames.begin + i) * results;
      forward_ != nullptr ? write_bins(points_of(i), output) : write_samples(points_of(i), output);
    }
  }

  void read_samples(std::int64_t frame, FramePoints points) const {
    const float* signal = input_ + frame / frames_of_signal_ * samples_;
    const std::int64_t start =
        frame % frames_of_signal_ * forward_->framing.stride - forward_->framing.pad_before;
    const auto read_with = [&](const auto& sample) {
      if (!plan_.pairs_samples()) {
        for (std::int64_t n = 0; n < plan_.points; ++n) points.set(n, {sample(n)});
        return;
      }
      for (std::int64_t n = 0; n < plan_.points; ++n) {
        points.set(n, {sample(2 * n), sample(2 * n + 1)});
      }
    };
    const auto inside = [&](std::int64_t n) { return signal[start + n] * window_[n]; };
    if (start >= 0 && start + plan_.length <= samples_) return read_with(inside);
    read_with(
        [&](std::int64_t n) { return start + n >= 0 && start + n < samples_ ? inside(n) : 0; });
  }

  void write_bins(FramePoints points, float* output) const {
    const auto write_with = [&](const auto& put) {
      if (!plan_.pairs_samples()) {
        for (std::int64_t k = 0; k <= plan_.length / 2; ++k) put(k, points.at(k));
        return;
      }
      put(0, {points.at(0).real + points.at(0).imaginary});
      put(plan_.points, {points.at(0).real - points.at(0).imaginary});
      for (std::int64_t k = 1; k <= plan_.points / 2; ++k) {
        const auto [low, high] =
            untangled(points.at(k), points.at(plan_.points - k), untangling_[k]);
        put(k, low);
        put(plan_.points - k, high);
      }
    };
    if (forward_->gives_power) {
      return write_with([&](std::int64_t k, Complex bin) {
        output[k] = bin.real * bin.real + bin.imaginary * bin.imaginary;
      });
    }
    write_with([&](std::int64_t k, Complex bin) {
      output[2 * k] = bin.real;
      output[2 * k + 1] = bin.imaginary;
    });
  }

  // The forward transform of points in reverse order is their inverse transform.
  void read_bins(std::int64_t frame, FramePoints points) const {
    const float* spectrum = input_ + frame * samples_ * 2;
    const auto bin = [&](std::int64_t k) { return Complex{spectrum[2 * k], spectrum[2 * k + 1]}; };
    const std::int64_t count = plan_.points;
    if (!plan_.pairs_samples()) {
      points.set(0, {bin(0).real});
      for (std::int64_t k = 1; k <= count / 2; ++k) {
        points.set(k, bin(k).conjugate());
        points.set(count - k, bin(k));
      }
      return;
    }
    points.set(0, {(bin(0).real + bin(count).real) / 2, (bin(0).real - bin(count).real) / 2});
    for (std::int64_t k = 1; k <= count / 2; ++k) {
      const auto [low, high] = untangled(bin(k), bin(count - k), untangling_[k]);
      points.set(count - k, low);
      points.set(k, high);
    }
  }

  void write_samples(FramePoints points, float* output) const {
    if (!plan_.pairs_samples()) {
      for (std::int64_t n = 0; n < plan_.points; ++n) output[n] = points.at(n).real * window_[n];
      return;
    }
    for (std::int64_t n = 0; n < plan_.points; ++n) {
      output[2 * n] = points.at(n).real * window_[2 * n];
      output[2 * n + 1] = points.at(n).imaginary * window_[2 * n + 1];
    }
  }

  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  const Fft* forward_;  // Null for an inverse.
  FftPlan plan_;
  std::int64_t samples_;  // Of a signal, or the bins of a spectrum.
  std::int64_t frames_of_signal_;
  std::int64_t frames_;
  std::int64_t batch_;
  std::vector<float> window_;
  std::vector<Complex> untangling_;
  std::vector<Pass> passes_;
  const float* input_ = nullptr;
  float* output_ = nullptr;
  float* scratch_ = nullptr;
};

}  // namespace

void consider_fft(const Request& request) {
  constexpr double kFftEfficiency = 0.1;
  const Node& node = request.node();
  if (!is_fft(node) || !request.need(!has_run_time_window(node), "its window is not constant"))
    return;
  const Work work = {static_cast<double>(node.macs()), kFftEfficiency, bytes_touched({&node})};
  request.offer<FftKernel>({&node}, estimate_ns(work), &node);
}

}  // namespace strop::cpu::native
