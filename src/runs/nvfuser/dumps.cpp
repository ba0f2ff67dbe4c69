#include "runs/nvfuser/dumps.h"

#include <vector>

#include "runs/layout.h"
#include "support/os/environment.h"
#include "support/output.h"

namespace strop::runs {
namespace {

namespace fs = std::filesystem;

void move_file(const fs::path& from, const fs::path& to) {
  create_folder(to.parent_path());
  std::error_code across_file_systems;
  rename(from, to, across_file_systems);
  if (!across_file_systems) return;
  copy_file(from, to, fs::copy_options::overwrite_existing);
  remove(from);
}

}  // namespace

Variables dump_variables() {
  Variables variables = {{"NVFUSER_DUMP", "cuda_to_file,ptxas_verbose,ptx,launch_param"},
                         {"NVFUSER_DISABLE", "parallel_compile"},
                         {"NVFUSER_ENABLE", "static_fusion_count"}};
  for (auto& [name, options] : variables) {
    const std::string own = os::variable(name).value_or("");
    if (!own.empty()) options += "," + own;
  }
  if (!os::variable("NVFUSER_TEST_RANDOM_SEED")) {
    variables["NVFUSER_TEST_RANDOM_SEED"] = "0";
  }
  return variables;
}

void collect_dumps(const fs::path& worktree, const fs::path& directory) {
  std::vector<fs::path> dumps;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(worktree, fs::directory_options::skip_permission_denied)) {
    if (entry.path().filename().string().starts_with(layout::kDumpPrefix)) dumps.push_back(entry);
  }
  for (const fs::path& dump : dumps) {
    if (dump.extension() == ".cu")
      move_file(dump, directory / layout::kCudaFolder / dump.filename());
    if (dump.extension() == ".ptx")
      move_file(dump, directory / layout::kPtxFolder / dump.filename());
  }
}

}  // namespace strop::runs
