#include "cpu/providers/xnnpack/profiler/profiler.h"

#include <xnnpack.h>
// The public interface has no shapes, rounds times down to microseconds, and cannot pause.
#include <xnnpack/subgraph.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "support/error.h"
#include "support/text.h"

namespace strop::cpu::xnnpack {
namespace {

// XNNPACK reads the monotonic clock, as `Clock` does.
Clock::time_point to_time_point(const xnn_timestamp& time) {
#if XNN_PLATFORM_WINDOWS
  LARGE_INTEGER per_second;
  QueryPerformanceFrequency(&per_second);
  const auto [seconds, ticks] = std::div(time.QuadPart, per_second.QuadPart);
  return Clock::time_point(std::chrono::seconds(seconds) +
                           std::chrono::nanoseconds(ticks * std::nano::den / per_second.QuadPart));
#else
  return Clock::time_point(std::chrono::seconds(time.tv_sec) +
                           std::chrono::nanoseconds(time.tv_nsec));
#endif
}

// Each operator that runs, with only its kind and its name: "Convolution (NHWC, F32) IGEMM #2".
std::vector<ProfiledOperator> named_operators(xnn_runtime& runtime) {
  size_t size = 0;
  xnn_get_runtime_profiling_info(&runtime, xnn_profile_info_operator_name, 0, nullptr, &size);
  if (size == 0) return {};
  std::string packed(size, '\0');
  const xnn_status status = xnn_get_runtime_profiling_info(&runtime, xnn_profile_info_operator_name,
                                                           size, packed.data(), &size);
  if (status != xnn_status_success) fail_internally("XNNPACK does not name its operators");
  packed.pop_back();

  std::vector<ProfiledOperator> operators;
  std::unordered_map<std::string_view, int> counts;
  for (const std::string_view kind : split(packed, '\0')) {
    operators.push_back({fmt::format("{} #{}", kind, ++counts[kind]), std::string(kind)});
  }
  return operators;
}

std::vector<Shape> shapes_of(const xnn_runtime& runtime, std::span<const std::uint32_t> ids) {
  std::vector<Shape> shapes;
  for (const std::uint32_t id : ids) {
    if (id == XNN_INVALID_VALUE_ID) continue;
    const xnn_shape& shape = runtime.values[id].shape;
    shapes.emplace_back(shape.dim, shape.dim + shape.num_dims);
  }
  return shapes;
}

// A concatenation is one entry with a copy for each input.
const xnn_timestamp& last_end_time(const xnn_operator_data& entry) {
  size_t last = XNN_MAX_OPERATOR_OBJECTS - 1;
  while (entry.operator_objects[last] == nullptr) --last;
  return entry.end_ts[last];
}

class RuntimeProfiler final : public OperatorProfiler {
 public:
  RuntimeProfiler(xnn_runtime& runtime,
                  const std::unordered_map<std::uint32_t, const Node*>& writers)
      : runtime_(runtime) {
    // Fusion leaves entries with no operator.
    for (const xnn_operator_data& entry : std::span(runtime.opdata, runtime.num_ops)) {
      if (entry.operator_objects[0] != nullptr) entries_.push_back(&entry);
    }
    operators_ = named_operators(runtime);
    if (operators_.size() != entries_.size())
      fail_internally("XNNPACK's profile has another layout");

    // A value that XNNPACK made up, as before a clamp, belongs to the operator that follows.
    const Node* node = nullptr;
    for (size_t i = entries_.size(); i-- > 0;) {
      const xnn_operator_data& entry = *entries_[i];
      if (const auto found = writers.find(entry.outputs[0]); found != writers.end()) {
        node = found->second;
      }
      operators_[i].node = node;
      operators_[i].inputs = shapes_of(runtime, {entry.inputs, entry.num_inputs});
      operators_[i].outputs = shapes_of(runtime, {entry.outputs, entry.num_outputs});
    }
    runtime.profiling = false;
  }

  void set_enabled(bool enabled) override { runtime_.profiling = enabled; }

  std::span<const ProfiledOperator> read() override {
    Clock::time_point previous = to_time_point(runtime_.start_ts);
    for (size_t i = 0; i < entries_.size(); ++i) {
      operators_[i].start = previous;
      operators_[i].end = previous = to_time_point(last_end_time(*entries_[i]));
    }
    return operators_;
  }

 private:
  xnn_runtime& runtime_;
  std::vector<const xnn_operator_data*> entries_;
  std::vector<ProfiledOperator> operators_;
};

}  // namespace

std::unique_ptr<OperatorProfiler> make_profiler(
    xnn_runtime& runtime, const std::unordered_map<std::uint32_t, const Node*>& writers) {
  return std::make_unique<RuntimeProfiler>(runtime, writers);
}

}  // namespace strop::cpu::xnnpack
