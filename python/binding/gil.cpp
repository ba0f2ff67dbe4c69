#include "binding/gil.h"

#include <nanobind/nanobind.h>

#include <chrono>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "support/interrupt.h"
#include "support/warnings.h"

namespace strop::python {
namespace {

// While Python shuts down, it ends a daemon thread here by an unwinding that would abort the
// program in nanobind's frames. Waiting for the process to end is what Python 3.14 does itself.
void take_gil(PyThreadState* thread) {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

class ReleasedGil {
 public:
  ReleasedGil() : thread_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { take_gil(thread_); }

  /// Runs Python's signal handlers, though seldom, since getting the GIL can take milliseconds.
  bool signal_handler_raises() {
    constexpr auto kInterval = std::chrono::milliseconds(100);
    if (Clock::now() < last_check_ + kInterval) return false;
    take_gil(thread_);
    const bool raised = PyErr_CheckSignals() != 0;
    PyEval_SaveThread();
    last_check_ = Clock::now();
    return raised;
  }

 private:
  using Clock = std::chrono::steady_clock;

  PyThreadState* thread_;
  Clock::time_point last_check_ = Clock::now();
};

// They point at the line of the user's that called the package.
void issue_warnings(std::span<const std::string> messages) {
  constexpr int kUsersFrame = 2;
  for (const std::string& message : messages) {
    if (PyErr_WarnEx(PyExc_UserWarning, message.c_str(), kUsersFrame) != 0) {
      throw nanobind::python_error();
    }
  }
}

}  // namespace

void run_without_gil(const std::function<void()>& job) {
  std::vector<std::string> warnings;
  {
    ReleasedGil released;
    const InterruptPoll poll([&] { return released.signal_handler_raises(); });
    const CollectedWarnings collected(warnings);
    job();
  }
  issue_warnings(warnings);
}

}  // namespace strop::python
