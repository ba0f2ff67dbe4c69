#include "driver/jobs/compile_package.h"

#include <algorithm>

#include "driver/jobs/compile_code.h"
#include "driver/package_folder.h"
#include "mcu/isa/families.h"
#include "mcu/package/package.h"
#include "support/error.h"

namespace strop::driver {
namespace {

// A family of cores in a package, and the target that its code is planned for.
struct Member {
  const mcu::Family* family;
  std::string target;
  std::string core;
};

// Whoever asks for the portable C gets no other.
std::vector<Member> members_of_package(const CompileOptions& options) {
  const std::string target = options.leading_target();
  const std::string core = find_target(target, Job::Compile).core;
  const std::span<const mcu::Family> families = mcu::all_families();
  std::vector<Member> members;
  for (const mcu::Family& family : families.back().has(core) ? families.last(1) : families) {
    const std::string usual(family.cores.front());
    members.push_back(family.has(core) ? Member{&family, target, core}
                                       : Member{&family, usual, usual});
  }
  if (std::ranges::count(members, target, &Member::target) == 0)
    fail_internally(core + " is in no family of cores");
  return members;
}

// A package is verified only if all its code is. Without a target to go by, each budget is judged
// by the code that takes the most of it.
void judge_as_a_whole(Compiled& whole, std::span<const PackagedCode> all_code, bool has_target) {
  for (const PackagedCode& code : all_code) {
    const Compiled& part = code.compiled;
    if (!part.verification && whole.verification) {
      whole.verification.reset();
      whole.why_not_run = part.why_not_run;
      whole.how_to_get_tools = part.how_to_get_tools;
    }
    for (size_t index = 0; !has_target && index < whole.budgets.size(); ++index) {
      if (part.budgets[index].used > whole.budgets[index].used)
        whole.budgets[index] = part.budgets[index];
    }
  }
}

}  // namespace

std::vector<std::string> files_of_package(const CompileOptions& options) {
  const mcu::Sdk& sdk = mcu::find_sdk(options.package);
  mcu::require_name_for(sdk, options.name);
  std::vector<std::string> cores;
  for (const Member& member : members_of_package(options)) cores.push_back(member.core);
  std::vector<std::string> paths = mcu::package_paths(sdk, options.name, cores);
  paths.emplace_back(PackageFolder::kInventory);
  for (std::string& path : paths) path = (options.directory / path).string();
  return paths;
}

Compiled compile_package(const Model& model, const CompileOptions& options,
                         BuildOptions build_options) {
  const mcu::Sdk& sdk = mcu::find_sdk(options.package);
  mcu::require_name_for(sdk, options.name);
  const PackageFolder folder(options.directory);
  // The header rounds each size up, which must not take the fast arena past its limit.
  if (auto& bytes = build_options.firmware.fast_ram_bytes)
    *bytes -= *bytes % mcu::kPackageAlignment;

  CompiledPackage package = {std::string(sdk.name), std::string(sdk.kind),
                             std::string(sdk.how_to_use), options.directory};
  const std::vector<Member> members = members_of_package(options);
  std::vector<CheckedCode> all_code;
  std::vector<mcu::Variant> variants;
  for (const Member& member : members) {
    CheckedCode& code =
        all_code.emplace_back(checked_code(model, member.target, options, build_options));
    code.compiled.artifact.files.clear();
    if (auto& verification = code.compiled.verification; verification && !verification->passed) {
      verification->summary = fmt::format("for {}, {}", member.target, verification->summary);
      return code.compiled;
    }
    variants.push_back({member.family, &dynamic_cast<const mcu::Firmware&>(*code.executable)});
    package.code.push_back({member.target, std::string(member.family->serves), code.compiled});
  }

  const auto leading = std::ranges::find(members, options.leading_target(), &Member::target);
  const CheckedCode& leading_code = all_code[leading - members.begin()];
  Compiled whole = leading_code.compiled;
  judge_as_a_whole(whole, package.code, !options.target.empty());
  whole.artifact.files = folder.write(mcu::package_files(sdk, options.name, variants), package);
  whole.package = std::move(package);
  leading_code.record(leading->target);
  return whole;
}

}  // namespace strop::driver
