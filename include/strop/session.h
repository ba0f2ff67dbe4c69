#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "strop/export.h"
#include "strop/model.h"
#include "strop/tracer.h"

namespace strop {

struct SessionOptions {
  int threads = 1;
  std::vector<std::string> prefer;  ///< `PROVIDER[/IMPLEMENTATION]`, best first.
  bool force = false;               ///< Throw where nothing in `prefer` can do a node.

  /// Lets layers multiply in bfloat16, as `--precision bf16` does. Throws on a CPU that cannot.
  bool bfloat16 = false;
};

/// A model planned for this CPU, with its own arena and state. One thread at a time may use it.
///
/// If the environment has `STROP_ETDUMP=FILE`, each session's first inferences are profiled, and
/// the file is written when a session ends and when the program does.
class STROP_API Session {
 public:
  /// Throws `Error`. `model` need not outlive the session.
  explicit Session(const Model& model, const SessionOptions& options = {});
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  /// One inference, which also advances the model's state. Takes a buffer for each input and each
  /// output, of exactly `TensorInfo::bytes`. Without a tracer it allocates nothing.
  void run(std::span<const std::span<const std::byte>> inputs,
           std::span<const std::span<std::byte>> outputs);

  /// Returns the model's state to what it was before the first run.
  void reset();

  /// `tracer` gets the events of each run until another, or null, is attached, and must live that
  /// long. Throws `Error` if the library was built without tracing.
  void attach(Tracer* tracer);

 private:
  struct Runtime;
  std::unique_ptr<Runtime> runtime_;
};

}  // namespace strop
