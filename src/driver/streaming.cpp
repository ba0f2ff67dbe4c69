#include "driver/streaming.h"

#include "cache/model_cache.h"
#include "driver/destination.h"
#include "driver/signals.h"
#include "ir/recurrence.h"
#include "passes/streaming/stream.h"

namespace strop::driver {
namespace {

passes::Streamed stream_graph(const Graph& graph, const StreamRequest& request,
                              std::optional<std::int64_t> signal_steps = {}) {
  return passes::stream(graph, request.steps_per_call, static_cast<int>(request.time_axis.value()),
                        signal_steps);
}

Model model_of_call(std::shared_ptr<const Model> whole, const StreamRequest& request,
                    std::optional<std::int64_t> signal_steps) {
  passes::Streamed call =
      for_model(whole->name, [&] { return stream_graph(whole->optimized, request, signal_steps); });
  auto files = cache::variant_of(whole->cache, request);
  return {.name = whole->name,
          .signature = whole->signature,
          .as_read = call.graph.clone(),
          .macs = call.graph.macs(),
          .optimized = std::move(call.graph),
          .stream = std::move(call.stream),
          .source = std::move(whole),
          .cache = std::move(files)};
}

void warn_if_little_is_saved(const Model& model) {
  constexpr std::int64_t kCallsThatShouldPay = 8;
  const Stream& stream = *model.stream;
  const std::int64_t whole_macs = model.whole().optimized.macs();
  if (stream.calls_to_fill_window() < kCallsThatShouldPay || 2 * model.macs <= whole_macs) return;
  const std::vector<Node*> nodes = model.optimized.nodes();
  const Node& costliest = **std::ranges::max_element(nodes, {}, &Node::macs);
  warn(fmt::format(
      "{}: each call redoes {}% of the whole model's multiplications, most of them in '{}', {}",
      model.name, 100 * model.macs / whole_macs, costliest.source(),
      is_recurrent(costliest)
          ? "since a recurrence starts anew with each window. To carry its state on instead, "
            "export the model with a result for every step"
          : "since their results depend on where the window starts"));
}

}  // namespace

std::optional<StreamRequest> stream_request(std::optional<std::int64_t> steps_per_call,
                                            std::optional<std::int64_t> time_axis) {
  if (steps_per_call) return StreamRequest{*steps_per_call, time_axis};
  require(!time_axis, "--time-axis applies to streaming. Add --stream, or leave it out");
  return std::nullopt;
}

StreamRequest checked_request(const Model& whole, const StreamRequest& request) {
  return for_model(whole.name, [&] {
    const StreamRequest checked = {request.steps_per_call,
                                   passes::find_time_axis(whole.optimized, request)};
    stream_graph(whole.optimized, checked);
    return checked;
  });
}

Model streamed(Model whole, const StreamRequest& request) {
  Model model = model_of_call(std::make_shared<const Model>(std::move(whole)), request, {});
  if (model.stream->is_window) warn_if_little_is_saved(model);
  return model;
}

Model ending_after(const Model& model, std::int64_t steps) {
  return model_of_call(model.source, model.stream->request(), steps);
}

quantize::Options with_budgets_per_call(quantize::Options options, const StreamRequest& request) {
  if (!options.destination) return options;
  options.destination->fit = [whole = *options.destination, request](const Graph& graph,
                                                                     const Tensors& inputs) {
    const passes::Streamed call = stream_graph(model_of_quantized(graph).optimized, request);
    const Tensors first_call = calls_of_signal(call.stream, inputs).front();
    return quantize::Fit{whole.fit(call.graph, first_call).overrun,
                         whole.forecast(graph).value_or(quantize::Forecast())};
  };
  return options;
}

}  // namespace strop::driver
