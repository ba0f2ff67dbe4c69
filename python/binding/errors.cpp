#include "binding/parts.h"

#include "strop/error.h"
#include "support/interrupt.h"
#include "support/text.h"

namespace strop::python {
namespace {

void translate_exception(const std::exception_ptr& thrown, void* error_class) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Interrupted&) {
    if (PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0) return;
    PyErr_SetString(static_cast<PyObject*>(error_class),
                    "SIGINT, SIGTERM or SIGHUP ended the job. Run it again");
  } catch (const std::runtime_error& error) {
    PyErr_SetString(static_cast<PyObject*>(error_class), printable_lines(error.what()).c_str());
  }
}

}  // namespace

void bind_errors(nb::module_& module) {
  PyObject* error_class = PyErr_NewExceptionWithDoc(
      "strop.Error", "Bad input, or a job that failed. The message is the command line's.", nullptr,
      nullptr);
  if (error_class == nullptr) throw nb::python_error();
  module.attr("Error") = nb::handle(error_class);
  nb::register_exception_translator(translate_exception, error_class);
}

}  // namespace strop::python
