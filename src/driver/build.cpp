#include "driver/build.h"

#include "cache/model_cache.h"
#include "driver/unsupported.h"
#include "support/error.h"
#include "support/progress.h"

namespace strop::driver {
namespace {

BuildOptions with_cache_of(const Model& model, BuildOptions options) {
  const bool keeps_interface = !options.io.type && !options.io.channels_last;
  options.host.cache = keeps_interface ? model.cache : cache::variant_of(model.cache, options.io);
  return options;
}

}  // namespace

Build::Build(const Model& model, const TargetRow& row, const BuildOptions& options)
    : model_(model),
      row_(row),
      options_(with_cache_of(model, options)),
      target_(row.make(options_)),
      deployment_(for_model(
          model.name, [&] { return Deployment(model, io_type(), options.io.channels_last); })) {}

std::vector<UnsupportedOperator> Build::unsupported() const {
  return unsupported_on(*target_, model_, deployment_.graph());
}

void Build::require_supported() const { refuse_unsupported(model_, unsupported()); }

std::unique_ptr<Executable> Build::executable(const ArtifactOptions& artifact) const {
  require_supported();
  show_progress(fmt::format("Planning {} for {}", model_.name, target_name()));
  return for_model(model_.name,
                   [&] { return target_->build(deployment_.graph().clone(), artifact); });
}

}  // namespace strop::driver
