#include "cpu/registry.h"

#include <algorithm>

#include "cpu/providers/native/native_provider.h"
#include "cpu/providers/reference/reference_provider.h"
#include "support/error.h"
#include "support/text.h"

#if STROP_XNNPACK
#include "cpu/providers/xnnpack/xnnpack_provider.h"
#endif

namespace strop::cpu {
namespace {

constexpr int kMaxThreads = 256;

void check_preference(std::string_view preference, Precision precision,
                      const Providers& providers) {
  const size_t slash = preference.find('/');
  const std::string_view name = preference.substr(0, slash);
  const auto provider = std::ranges::find(providers, name, &Provider::name);
  if (provider == providers.end()) {
    std::vector<std::string> names;
    for (const auto& known : providers) names.emplace_back(known->name());
    fail("there is no provider '{}'. This build has: {}", name, join(names, ", "));
  }
  if (slash == std::string_view::npos) return;

  const std::string_view implementation = preference.substr(slash + 1);
  const std::vector<std::string> known = (*provider)->implementations();
  require(std::ranges::find(known, implementation) != known.end(),
          "provider '{}' has no implementation '{}'. It has: {}", name, implementation,
          join(known, ", "));
  require(precision == Precision::Bfloat16 ||
              (*provider)->precision_of(implementation) == Precision::Float32,
          "'{}' rounds to bfloat16. Add --precision bf16 to allow that", preference);
}

bool has_bfloat16(const std::shared_ptr<const Provider>& provider) {
  return std::ranges::any_of(provider->implementations(), [&](const std::string& implementation) {
    return provider->precision_of(implementation) == Precision::Bfloat16;
  });
}

void check_bfloat16(const HostOptions& options, const Providers& providers) {
  require(!Settings{.goal = options.goal}.spares_memory(),
          "--precision bf16 keeps a rounded copy of the weights, which --optimize ram and flash "
          "rule out. Leave one of the two out");
  require(std::ranges::any_of(providers, has_bfloat16),
          "--precision bf16 needs a CPU with AVX-512 BF16, which this one lacks. Leave it out");
}

}  // namespace

Providers built_in_providers() {
  Providers providers = {make_native_provider()};
#if STROP_XNNPACK
  providers.push_back(make_xnnpack_provider());
#endif
  providers.push_back(make_reference_provider());
  return providers;
}

void check_options(const HostOptions& options, const Providers& providers) {
  require(options.threads >= 1 && options.threads <= kMaxThreads,
          "--threads must be from 1 to {}, not {}", kMaxThreads, options.threads);
  require(!options.force || !options.prefer.empty(),
          "--force needs --prefer, to say which provider must run the model");
  if (options.precision == Precision::Bfloat16) check_bfloat16(options, providers);
  for (const std::string& preference : options.prefer) {
    with_context("--prefer", [&] { check_preference(preference, options.precision, providers); });
  }
}

}  // namespace strop::cpu
