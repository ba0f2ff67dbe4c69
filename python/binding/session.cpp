#include <nanobind/stl/unique_ptr.h>

#include <mutex>

#include "api/environment_profile.h"
#include "binding/arrays.h"
#include "binding/gil.h"
#include "binding/parts.h"
#include "cpu/plan.h"
#include "driver/arrays.h"
#include "driver/settings.h"
#include "support/error.h"
#include "support/os/environment.h"

namespace strop::python {
namespace {

// A plan that Python's threads may share, and that survives `fork` or says that it cannot.
class HostSession {
 public:
  HostSession(const driver::Model& model, const cpu::HostOptions& options)
      : model_(model),
        has_threads_(options.threads > 1),
        profile_(profile_if_requested(model.name)) {
    plan_ = driver::for_model(
        model.name, [&] { return std::make_unique<cpu::Plan>(model.optimized.clone(), options); });
    if (profile_ != nullptr) plan_->attach(profile_.get());
  }
  HostSession(const HostSession&) = delete;
  HostSession& operator=(const HostSession&) = delete;

  ~HostSession() {
    // Ending the plan would wait for threads that this process does not have.
    if (has_threads_ && os::process_id() != process_) std::ignore = plan_.release();
  }

  Tensors run(const driver::NamedArrays& inputs) {
    const Tensors call = driver::single_call(model_, inputs);
    const std::unique_lock turn = wait_for_turn();
    return driver::for_model(model_.name, [&] { return plan_->run(call); });
  }

  void reset() {
    const std::unique_lock turn = wait_for_turn();
    plan_->reset();
  }

 private:
  // After a fork, neither the plan's threads nor one that held the lock will ever answer.
  std::unique_lock<std::mutex> wait_for_turn() {
    std::unique_lock lock(mutex_, std::try_to_lock);
    const bool needs_other_threads = has_threads_ || !lock.owns_lock();
    require(
        !needs_other_threads || os::process_id() == process_,
        "{}: this session's threads stayed in the parent process. Make a new session after fork",
        model_.name);
    if (!lock.owns_lock()) lock.lock();
    return lock;
  }

  const driver::Model& model_;
  bool has_threads_;
  std::int64_t process_ = os::process_id();
  std::unique_ptr<Tracer> profile_;
  std::unique_ptr<cpu::Plan> plan_;
  std::mutex mutex_;
};

std::unique_ptr<HostSession> make_session(const driver::Model& model,
                                          const driver::BuildSettings& settings) {
  cpu::HostOptions options =
      settings.parse({std::string(driver::kHost)}, driver::Job::Run).host_options();
  options.cache = model.cache;
  return without_gil([&] { return std::make_unique<HostSession>(model, options); });
}

nb::tuple run_session(HostSession& session, const nb::list& arrays) {
  const driver::NamedArrays inputs = named_arrays("input", arrays);
  return arrays_of(without_gil([&] { return session.run(inputs); }));
}

}  // namespace

void bind_session(nb::module_& module) {
  nb::class_<HostSession>(module, "Session")
      .def("run", run_session)
      .def("reset", [](HostSession& session) { run_without_gil([&] { session.reset(); }); });
  module.def("make_session", make_session, nb::keep_alive<0, 1>());
}

}  // namespace strop::python
