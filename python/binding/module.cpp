#include <nanobind/nanobind.h>

#include <vector>

#include "binding/parts.h"
#include "cli/main.h"

namespace strop::python {
namespace {

int run_command_line(const nb::list& arguments) {
  std::vector<const char*> argv;
  for (const nb::handle argument : arguments) argv.push_back(nb::cast<nb::bytes>(argument).c_str());
  return cli::main(static_cast<int>(argv.size()), argv.data());
}

}  // namespace
}  // namespace strop::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it.
NB_MODULE(_core, module) {
  using namespace strop::python;
  // Objects that a notebook still holds at exit are no leak.
  nb::set_leak_warnings(false);
  module.attr("VERSION") = STROP_VERSION;
  module.def("main", run_command_line);
  bind_errors(module);
  bind_model(module);
  bind_session(module);
  bind_jobs(module);
}
