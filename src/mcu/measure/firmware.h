#pragma once

#include <string>

#include "mcu/program/program.h"
#include "target/target.h"

namespace strop::mcu {

/// What the targets of `make_target` build.
class Firmware : public Executable {
 public:
  virtual const Core& core() const = 0;
  virtual std::string optimization() const = 0;  ///< The compiler's flag that it is planned for.

  /// Like the artifact, this may change with the first run.
  virtual const Program& program() const = 0;
};

}  // namespace strop::mcu
