// The public API behind three C functions, so that host.py can call strop as it calls its peers:
// from Python, in one process.

#include <cstdio>
#include <span>
#include <vector>

#include "strop/strop.h"

namespace {

struct BoundSession {
  strop::Session session;
  std::vector<std::span<const std::byte>> inputs;
  std::vector<std::span<std::byte>> outputs;
};

struct Buffer {
  std::byte* data;
  std::size_t bytes;
};

// The list ends with a null name.
struct Pin {
  const char* name;
  const std::int64_t* sizes;
  std::size_t rank;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// `buffers` has the inputs and then the outputs. Returns null after printing an error.
void* open_session(const char* path, int threads, bool bfloat16, const void* pins,
                   const void* buffers, std::size_t count) try {
  strop::LoadOptions options;
  for (const auto* pin = static_cast<const Pin*>(pins); pin->name != nullptr; ++pin) {
    options.shapes[pin->name].assign(pin->sizes, pin->sizes + pin->rank);
  }
  const strop::Model model = strop::Model::load(path, options);
  BoundSession bound = {strop::Session(model, {.threads = threads, .bfloat16 = bfloat16})};
  for (const Buffer& buffer : std::span(static_cast<const Buffer*>(buffers), count)) {
    if (bound.inputs.size() < model.inputs().size()) {
      bound.inputs.emplace_back(buffer.data, buffer.bytes);
    } else {
      bound.outputs.emplace_back(buffer.data, buffer.bytes);
    }
  }
  bound.session.run(bound.inputs, bound.outputs);  // Only a first run can fail.
  return new BoundSession(std::move(bound));
} catch (const strop::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return nullptr;
}

void run_session(void* handle) {
  auto& bound = *static_cast<BoundSession*>(handle);
  bound.session.run(bound.inputs, bound.outputs);
}

void close_session(void* handle) { delete static_cast<BoundSession*>(handle); }
}
#pragma GCC visibility pop
