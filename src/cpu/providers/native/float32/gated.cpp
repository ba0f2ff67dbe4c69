// A pointwise layer whose input channels are first multiplied by a gate, as in squeeze-and-excite.
// Each run multiplies the weights by the gate instead, of which there are fewer than pixels.

#include "cpu/providers/cost.h"
#include "cpu/providers/native/float32/layer_products.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/simd/elementwise.h"

namespace strop::cpu::native {
namespace {

struct GatedLayer {
  ConvLayer layer;
  const Value* images;
  const Value* gates;  // A row of channels for each image.

  std::int64_t image_count() const { return images->shape().front(); }
  std::int64_t image_pixels() const { return layer.output_pixels() / image_count(); }

  PanelLayout layout(const Routines& routines) const {
    return {routines, image_pixels(), layer.depth(), layer.output_channels};
  }
};

class GatedKernel final : public Kernel {
 public:
  GatedKernel(const Routines& routines, const StepResources& resources, const GatedLayer& gated,
              Epilogue epilogue)
      : routines_(routines),
        threads_(resources.threads),
        gated_(gated),
        epilogue_(std::move(epilogue)),
        layout_(gated.layout(routines)),
        pixels_({.pixel_step = layout_.depth()}),
        weights_(pack_layer(routines, gated.layer, layout_, resources.weights)) {}

  std::int64_t scratch_bytes() const override {
    return threads_.count() * thread_floats() * std::int64_t{sizeof(float)};
  }

  void bind(Memory& memory, std::byte* scratch) override {
    images_ = memory.read<float>(*gated_.images);
    gates_ = memory.read<float>(*gated_.gates);
    output_ = memory.write<float>(epilogue_.result());
    if (epilogue_.addend != nullptr) addend_ = memory.read<float>(*epilogue_.addend);
    scratch_ = reinterpret_cast<float*>(scratch);
  }

  // Each part of an image gates the weights again, which is quicker than fetching them from the
  // cache of another core.
  void run() override {
    constexpr std::int64_t kFewestPixels = 24;
    constexpr std::int64_t kMostPixels = 1024;
    const std::int64_t pixels = gated_.image_pixels();
    const std::int64_t parts = std::min(round_up(ceil_div(pixels, kMostPixels), threads_.count()),
                                        ceil_div(pixels, kFewestPixels));
    threads_.for_each(gated_.image_count() * parts, [&](std::int64_t task, int thread) {
      const std::int64_t image = task / parts;
      float* weights = scratch_ + thread * thread_floats();
      gate_weights(gates_ + image * layout_.depth(), weights);
      multiply({routines_, layout_, weights, pixels_, images_},
               Range{image * pixels, (image + 1) * pixels}.part(task % parts, parts),
               {0, layout_.panels()},
               {output_, {.pixel_step = layout_.columns()}, epilogue_, addend_});
    });
  }

 private:
  std::int64_t thread_floats() const {
    return round_up(layout_.floats(), kAlignment / sizeof(float));
  }

  void gate_weights(const float* gate, float* gated) const {
    for (std::int64_t panel = 0; panel < layout_.panels(); ++panel) {
      const std::int64_t width = layout_.stride_of(panel);
      const float* bias = weights_ + layout_.offset_of(panel);
      float* rows = std::copy_n(bias, width, gated + layout_.offset_of(panel));
      routines_.binary({{Binary::Kind::Mul},
                        {bias + width, false, width},
                        {gate, true, 1},
                        rows,
                        width,
                        layout_.depth()});
    }
  }

  const Routines& routines_;
  ThreadPool& threads_;
  GatedLayer gated_;
  Epilogue epilogue_;
  PanelLayout layout_;
  RowSource pixels_;
  const float* weights_;
  const float* images_ = nullptr;
  const float* gates_ = nullptr;
  const float* addend_ = nullptr;
  float* output_ = nullptr;
  float* scratch_ = nullptr;
};

std::optional<GatedLayer> as_gated(const ConvLayer& layer) {
  const Value& input = layer.input();
  const Node* product = input.producer();
  if (product == nullptr || product->op() != Binary{Binary::Kind::Mul} ||
      input.sole_consumer() == nullptr || input.rank() < 3) {
    return std::nullopt;
  }
  Shape per_image(input.rank(), 1);
  per_image.front() = input.shape().front();
  per_image.back() = input.shape().back();
  for (const size_t side : {0, 1}) {
    const Value& images = product->input(side);
    const Value& gates = product->input(1 - side);
    if (images.shape() == input.shape() && gates.shape() == per_image) {
      return GatedLayer{layer, &images, &gates};
    }
  }
  return std::nullopt;
}

}  // namespace

void consider_gated(const Request& request) {
  constexpr double kWorkPerWeight = 6;
  const std::optional<ConvLayer> layer = as_layer(&request.node());
  if (!layer || layer->is_transposed || layer->groups != 1 || !layer->is_pointwise()) return;
  const std::optional<GatedLayer> gated = as_gated(*layer);
  if (!gated || !request.need(layer->obstacle().empty(), layer->obstacle()) ||
      !request.need(!request.settings().spares_memory(), "it copies its weights") ||
      !request.need(gated->image_pixels() > layer->output_channels,
                    "it has more weights than inputs")) {
    return;
  }
  const PanelLayout layout = gated->layout(request.routines());
  const double per_image =
      layout.work(gated->image_pixels()) + kWorkPerWeight * static_cast<double>(layout.floats());
  const Work work = {static_cast<double>(gated->image_count()) * per_image};
  for (const Epilogue& epilogue : epilogues_of(*layer->node, layer->bounds)) {
    const Nodes nodes = concatenate({layer->input().producer()}, epilogue.nodes);
    request.offer<GatedKernel>(nodes, cost_with_epilogue(work, epilogue, nodes), *gated, epilogue);
  }
}

}  // namespace strop::cpu::native
