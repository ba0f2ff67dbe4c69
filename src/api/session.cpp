#include "strop/session.h"

#include "api/environment_profile.h"
#include "api/model_contents.h"
#include "cpu/plan.h"
#include "driver/model.h"
#include "results/trace.h"
#include "support/error.h"

namespace strop {
namespace {

template <typename Buffer, typename Pointer>
void take_addresses(std::span<const Buffer> buffers, std::span<const TensorInfo> tensors,
                    std::string_view role, std::vector<Pointer>& addresses) {
  require(buffers.size() == tensors.size(), "the model needs {} {} buffers, but got {}",
          tensors.size(), role, buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    require(buffers[i].size() == tensors[i].bytes,
            "the {} '{}' takes {} bytes, but its buffer has {}", role, tensors[i].name,
            tensors[i].bytes, buffers[i].size());
    addresses[i] = buffers[i].data();
  }
}

cpu::HostOptions host_options_for(const SessionOptions& options,
                                  std::shared_ptr<const cache::ModelCache> files) {
  return {.threads = options.threads,
          .prefer = options.prefer,
          .force = options.force,
          .precision = options.bfloat16 ? cpu::Precision::Bfloat16 : cpu::Precision::Float32,
          .cache = std::move(files)};
}

}  // namespace

// It is the plan's tracer itself, so that the user's and the environment's can both listen.
struct Session::Runtime final : Tracer {
  Runtime(const Model::Contents& model, const SessionOptions& options)
      : inputs(model.inputs),
        outputs(model.outputs),
        input_addresses(inputs.size()),
        output_addresses(outputs.size()),
        plan(model.graph.clone(), host_options_for(options, model.cache)),
        profile(profile_if_requested(model.name)) {}

  void record(const TraceEvent& event) override {
    if (profile != nullptr) profile->record(event);
    if (tracer != nullptr) tracer->record(event);
  }

  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<const void*> input_addresses;
  std::vector<void*> output_addresses;
  cpu::Plan plan;
  std::unique_ptr<Tracer> profile;
  Tracer* tracer = nullptr;
};

Session::Session(const Model& model, const SessionOptions& options) {
  const Model::Contents& contents = *model.contents_;
  runtime_ = driver::for_model(contents.name,
                               [&] { return std::make_unique<Runtime>(contents, options); });
  if (runtime_->profile != nullptr) runtime_->plan.attach(runtime_.get());
}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

void Session::run(std::span<const std::span<const std::byte>> inputs,
                  std::span<const std::span<std::byte>> outputs) {
  take_addresses(inputs, runtime_->inputs, "input", runtime_->input_addresses);
  take_addresses(outputs, runtime_->outputs, "output", runtime_->output_addresses);
  runtime_->plan.run(runtime_->input_addresses, runtime_->output_addresses);
}

void Session::reset() { runtime_->plan.reset(); }

void Session::attach(Tracer* tracer) {
  if (tracer != nullptr) require_tracing();
  runtime_->tracer = tracer;
  if (runtime_->profile == nullptr)
    runtime_->plan.attach(tracer != nullptr ? runtime_.get() : nullptr);
}

}  // namespace strop
