#include <nanobind/stl/unique_ptr.h>
#include <unistd.h>

#include <mutex>

#include "api/environment_profile.h"
#include "binding/arrays.h"
#include "binding/errors.h"
#include "binding/parts.h"
#include "cpu/plan.h"
#include "driver/arrays.h"
#include "driver/settings.h"
#include "support/error.h"

namespace strop::python {
namespace {

// A plan that Python's threads may share, and that survives `fork` or says that it cannot.
class HostSession {
 public:
  HostSession(const driver::Model& model, const cpu::HostOptions& options)
      : model_(model),
        profile_(profile_if_requested(model.name)),
        plan_(with_context(
            model.name,
            [&] { return std::make_unique<cpu::Plan>(model.optimized.clone(), options); })),
        threads_process_(options.threads > 1 ? getpid() : 0) {
    if (profile_ != nullptr) plan_->attach(profile_.get());
  }
  HostSession(const HostSession&) = delete;
  HostSession& operator=(const HostSession&) = delete;

  ~HostSession() {
    // Ending the plan would wait for threads that this process does not have.
    if (has_lost_its_threads()) std::ignore = plan_.release();
  }

  Tensors run(const driver::NamedArrays& inputs) {
    require(
        !has_lost_its_threads(),
        "{}: this session's threads stayed in the parent process. Make a new session after fork",
        model_.name);
    const Tensors call = driver::single_call(model_, inputs);
    const std::scoped_lock lock(mutex_);
    return with_context(model_.name, [&] { return plan_->run(call); });
  }

  void reset() {
    const std::scoped_lock lock(mutex_);
    plan_->reset();
  }

 private:
  bool has_lost_its_threads() const {
    return threads_process_ != 0 && threads_process_ != getpid();
  }

  const driver::Model& model_;
  std::unique_ptr<Tracer> profile_;
  std::unique_ptr<cpu::Plan> plan_;
  pid_t threads_process_;  ///< 0 if the plan has no threads of its own.
  std::mutex mutex_;
};

std::unique_ptr<HostSession> make_session(const driver::Model& model,
                                          const driver::BuildSettings& settings) {
  const driver::BuildOptions options = settings.parse({std::string(driver::kHost)});
  return without_gil(
      [&] { return std::make_unique<HostSession>(model, driver::host_options(options)); });
}

nb::tuple run_session(HostSession& session, const nb::list& arrays) {
  const driver::NamedArrays inputs = named_arrays("input", arrays);
  return arrays_of(without_gil([&] { return session.run(inputs); }));
}

}  // namespace

void bind_session(nb::module_& module) {
  nb::class_<HostSession>(module, "Session")
      .def("run", run_session)
      .def("reset", &HostSession::reset, nb::call_guard<nb::gil_scoped_release>());
  module.def("make_session", make_session, nb::keep_alive<0, 1>());
}

}  // namespace strop::python
