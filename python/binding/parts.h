#pragma once

// The parts of the module `strop._core`, which `strop/_core.pyi` describes.

#include <nanobind/nanobind.h>

namespace strop::python {

namespace nb = nanobind;

void bind_errors(nb::module_& module);
void bind_model(nb::module_& module);
void bind_session(nb::module_& module);
void bind_jobs(nb::module_& module);

}  // namespace strop::python
