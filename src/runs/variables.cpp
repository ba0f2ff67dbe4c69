#include "runs/variables.h"

#include <algorithm>

#include "support/os/environment.h"
#include "support/text.h"

namespace strop::runs {
namespace {

// Whole names and no prefixes, since nothing stops a secret from being called CUDA_LICENSE.
constexpr std::string_view kToolchainVariables = R"(
    PATH LD_LIBRARY_PATH LD_PRELOAD LIBRARY_PATH CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH
    PKG_CONFIG_PATH LANG LC_ALL LC_CTYPE LC_NUMERIC TZ SOURCE_DATE_EPOCH
    CC CXX AR AS LD CFLAGS CXXFLAGS CPPFLAGS ASFLAGS LDFLAGS CROSS_COMPILE MAX_JOBS
    CMAKE_BUILD_TYPE CMAKE_GENERATOR CMAKE_PREFIX_PATH CMAKE_TOOLCHAIN_FILE ASAN_OPTIONS
    UBSAN_OPTIONS ZEPHYR_BASE ZEPHYR_TOOLCHAIN_VARIANT ZEPHYR_SDK_INSTALL_DIR IDF_PATH
    PYTHONPATH PYTHONHASHSEED VIRTUAL_ENV CONDA_PREFIX
    OMP_NUM_THREADS MKL_NUM_THREADS OPENBLAS_NUM_THREADS
    CUDA_HOME CUDA_PATH CUDA_VERSION CUDA_DRIVER_VERSION CUDA_VISIBLE_DEVICES CUDA_LAUNCH_BLOCKING
    CUDA_MODULE_LOADING CUDA_CACHE_DISABLE CUDACXX CUDAHOSTCXX CUDAFLAGS CUDAARCHS CUTLASS_PATH
    NVCC_APPEND_FLAGS NVCC_PREPEND_FLAGS CUBLAS_VERSION CUDNN_VERSION NCCL_VERSION
    NVIDIA_VISIBLE_DEVICES NVIDIA_TF32_OVERRIDE PYTORCH_VERSION PYTORCH_CUDA_ALLOC_CONF
    TORCH_CUDA_ARCH_LIST
    NVFUSER_DUMP NVFUSER_ENABLE NVFUSER_DISABLE NVFUSER_PROF NVFUSER_TEST_RANDOM_SEED
    NVFUSER_MAX_REG_COUNT NVFUSER_JIT_OPT_LEVEL NVFUSER_EXTERNAL_SRC NVFUSER_BUILD_BUILD_TYPE
    NVFUSER_BUILD_CPP_STANDARD
    GTEST_FILTER GTEST_SHARD_INDEX GTEST_TOTAL_SHARDS
    STROP_ARM_CC STROP_HOST_CC STROP_RISCV_CC STROP_ETDUMP ET_CPU_ETDUMP
)";

}  // namespace

bool is_toolchain_variable(std::string_view name) {
  return std::ranges::any_of(lines_of(kToolchainVariables), [&](std::string_view line) {
    return contains(line, name) && std::ranges::count(words_of(line), name) > 0;
  });
}

Variables own_variables() { return os::all_variables(); }

Variables with_toolchain_values_only(const Variables& variables) {
  Variables kept;
  for (const auto& [name, value] : variables) {
    if (is_toolchain_variable(name)) {
      kept[name] = replace_all(value, "\n", " ");
    } else if (!value.empty() && std::ranges::all_of(name, is_word_character)) {
      kept[name] = kMask;
    }
  }
  return kept;
}

std::vector<std::pair<std::string_view, std::string_view>> parse_variables(std::string_view text) {
  std::vector<std::pair<std::string_view, std::string_view>> entries;
  for (const std::string_view line : lines_of(text)) {
    const std::string_view name = line.substr(0, line.find('='));
    const std::string_view value = trim(text_after(line, "=").value_or(""));
    // The last line of a key in base64 ends in '=', and would pass for a variable's name.
    const bool has_value = value.find_first_not_of('=') != value.npos;
    const bool is_assignment = !name.empty() && std::ranges::all_of(name, is_word_character) &&
                               (has_value || is_toolchain_variable(name));
    entries.emplace_back(is_assignment ? name : "", is_assignment ? value : line);
  }
  return entries;
}

std::string to_text(const Variables& variables) {
  std::string text;
  for (const auto& [name, value] : variables) text += name + "=" + value + "\n";
  return text;
}

}  // namespace strop::runs
