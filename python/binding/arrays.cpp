#include "binding/arrays.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

#include "formats/npy/npy.h"
#include "support/error.h"

namespace strop::python {
namespace {

class Buffer {
 public:
  explicit Buffer(nb::handle array) {
    if (PyObject_GetBuffer(array.ptr(), &view_, PyBUF_ND) != 0) throw nb::python_error();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  Shape shape() const { return {view_.shape, view_.shape + view_.ndim}; }
  std::string_view bytes() const {
    return {static_cast<const char*>(view_.buf), static_cast<size_t>(view_.len)};
  }

 private:
  Py_buffer view_ = {};
};

nb::object array_of(Tensor tensor) {
  auto elements = std::make_unique<Tensor>(std::move(tensor));
  const nb::capsule owner(elements.get(),
                          [](void* owned) noexcept { delete static_cast<Tensor*>(owned); });
  Tensor& owned = *elements.release();
  const std::vector<size_t> shape(owned.shape().begin(), owned.shape().end());
  const auto dtype = visit_dtype(owned.dtype(), []<typename T>(T) { return nb::dtype<T>(); });
  return nb::ndarray<nb::numpy>(owned.mutable_bytes().data(), shape.size(), shape.data(), owner,
                                nullptr, dtype)
      .cast();
}

}  // namespace

Tensor tensor_of(const std::string& name, nb::handle array) {
  const Buffer buffer(array);
  const formats::NpyHeader header = {
      .element_code = nb::cast<std::string>(array.attr("dtype").attr("str")),
      .shape = buffer.shape()};
  return with_context(name, [&] { return formats::decode_elements(header, buffer.bytes()); });
}

driver::NamedArrays named_arrays(std::string_view role, const nb::list& arrays) {
  driver::NamedArrays named;
  for (const nb::handle array : arrays) {
    const std::string name = fmt::format("{} {}", role, named.size());
    named.push_back({name, tensor_of(name, array)});
  }
  return named;
}

data::Source source_of(const std::string& name, nb::handle value) {
  if (!nb::isinstance<nb::str>(value)) return {.path = name, .array = tensor_of(name, value)};
  return data::Source::parse(nb::cast<std::filesystem::path>(value).string());
}

driver::Sources sources_of(std::string_view role, const nb::list& values) {
  driver::Sources sources;
  for (const nb::handle value : values) {
    sources.push_back(source_of(fmt::format("{} {}", role, sources.size()), value));
  }
  return sources;
}

nb::tuple arrays_of(Tensors tensors) {
  nb::list arrays;
  for (Tensor& tensor : tensors) arrays.append(array_of(std::move(tensor)));
  return nb::tuple(arrays);
}

}  // namespace strop::python
