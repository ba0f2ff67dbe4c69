#include "cpu/timeline.h"

namespace strop::cpu {

Timeline::Timeline(Tracer& tracer, std::span<const Stage> stages)
    : tracer_(tracer), stages_(stages), boundaries_(stages.size() + 1) {
  for (const Stage& stage : stages) {
    steps_.push_back(make_step(stage.choices.front()->name(), stage.nodes()));
  }
  set_profiling(true);
  attached_ = Clock::now();
}

Timeline::~Timeline() { set_profiling(false); }

void Timeline::run_stages() {
  auto boundary = boundaries_.begin();
  *boundary = Clock::now();
  for (const Stage& stage : stages_) {
    stage.kernel->run();
    *++boundary = Clock::now();
  }
}

void Timeline::report(Clock::time_point start) {
  tracer_.record({.kind = TraceEvent::Kind::Inference,
                  .name = "inference",
                  .start_ns = since_attached(start),
                  .end_ns = since_attached(Clock::now())});
  for (int index = 0; index < std::ssize(stages_); ++index) report_stage(index);
}

void Timeline::report_stage(int index) {
  const Step& step = steps_[index];
  const std::string& source = (step.sources.empty() ? step.nodes : step.sources).front();
  tracer_.record({TraceEvent::Kind::Step, step.name, source, index,
                  since_attached(boundaries_[index]), since_attached(boundaries_[index + 1]),
                  step.inputs, step.outputs});

  OperatorProfiler* profiler = stages_[index].kernel->profiler();
  if (profiler == nullptr) return;
  for (const ProfiledOperator& inner : profiler->read()) {
    tracer_.record({TraceEvent::Kind::Operator, inner.name, inner.node->source(), index,
                    since_attached(inner.start), since_attached(inner.end), inner.inputs,
                    inner.outputs});
  }
}

std::int64_t Timeline::since_attached(Clock::time_point time) const {
  return std::chrono::nanoseconds(time - attached_).count();
}

void Timeline::set_profiling(bool enabled) {
  for (const Stage& stage : stages_) {
    if (OperatorProfiler* profiler = stage.kernel->profiler()) profiler->set_enabled(enabled);
  }
}

}  // namespace strop::cpu
