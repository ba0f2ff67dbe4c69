#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runs/cost.h"

namespace strop::runs {

/// What `ptxas -v` says of one kernel. It leaves out figures that are zero.
struct PtxasInfo {
  std::string mangled_name;
  std::string arch;
  std::optional<std::int64_t> registers;
  std::int64_t gmem_bytes = 0;
  std::int64_t smem_bytes = 0;
  std::vector<std::int64_t> cmem_bank_bytes;

  // These include the functions that the kernel calls.
  std::int64_t stack_frame_bytes = 0;
  std::int64_t spill_store_bytes = 0;
  std::int64_t spill_load_bytes = 0;
};

bool is_ptxas_line(std::string_view line);
PtxasInfo parse_ptxas(std::string_view lines);

/// From nvFuser's dump `launch_param`. It gives -1 for a dimension that is not used.
struct LaunchParameters {
  std::array<double, 3> block = {};
  std::array<double, 3> grid = {};
  double dynamic_smem_bytes = 0;
};

std::optional<LaunchParameters> parse_launch_parameters(std::string_view line);

/// Registers, spills and memory, as far as the two texts give them.
Costs gpu_costs(std::string_view ptxas_lines, std::string_view launch_line);

}  // namespace strop::runs
