#include "driver/jobs/compile.h"

#include "driver/jobs/compile_code.h"
#include "driver/jobs/compile_package.h"
#include "mcu/package/sdk.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::driver {

std::vector<std::string> package_names() { return mcu::sdk_names(); }

std::string CompileOptions::leading_target() const {
  require(!target.empty() || !package.empty(),
          "--target is required, unless --package is given. Choose from {}",
          join(target_names(Job::Compile), ", "));
  if (target.empty()) return std::string(kExampleCore);
  require(package.empty() || !find_target(target, Job::Compile).core.empty(),
          "--package holds C, and {} takes none. Name a core or a chip, or leave out --target",
          target);
  return target;
}

std::vector<std::string> CompileOptions::files() const {
  if (!package.empty()) return files_of_package(*this);
  std::vector<std::string> paths = find_target(leading_target(), Job::Compile).compiled_suffixes;
  for (std::string& path : paths) path.insert(0, (directory / name).string());
  return paths;
}

Compiled compile(const Model& model, const CompileOptions& options,
                 const BuildOptions& build_options) {
  if (!options.package.empty()) return compile_package(model, options, build_options);
  CheckedCode code = checked_code(model, options.leading_target(), options, build_options);
  Compiled& compiled = code.compiled;
  std::vector<OutputFile>& files = compiled.artifact.files;
  if (compiled.verification && !compiled.verification->passed) {
    files.clear();
  } else {
    for (OutputFile& file : files) file.path = options.directory / file.path;
    write_files(files);
    code.record(options.target);
  }
  return std::move(compiled);
}

}  // namespace strop::driver
