#pragma once

// Between NumPy's arrays and tensors. All of it needs the GIL.

#include <nanobind/nanobind.h>

#include <string>

#include "driver/data_reader.h"

namespace strop::python {

namespace nb = nanobind;

/// A copy of a C-contiguous array, converted as a `.npy` file is. Errors start with `name`.
Tensor tensor_of(const std::string& name, nb::handle array);

/// The same for each of a list, named "`role` 0" and so on.
driver::NamedArrays named_arrays(std::string_view role, const nb::list& arrays);

/// The same for a path or an array. A path is written as on the command line.
data::Source source_of(const std::string& name, nb::handle value);
driver::Sources sources_of(std::string_view role, const nb::list& values);

/// Arrays that own the tensors' elements.
nb::tuple arrays_of(Tensors tensors);

}  // namespace strop::python
