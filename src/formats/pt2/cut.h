#pragma once

#include "formats/common/cut.h"
#include "formats/pt2/program.h"

namespace strop::formats::pt2 {

Dataflow dataflow_of(const Program& program);

/// Makes `options.outputs` the program's outputs, and drops the nodes and inputs that they do not
/// need.
void cut_program(Program& program, ReadOptions& options);

}  // namespace strop::formats::pt2
