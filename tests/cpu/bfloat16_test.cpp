#include <gtest/gtest.h>

#include "cpu/deviations.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/native_provider.h"
#include "cpu/registry.h"
#include "ir/print.h"
#include "samples.h"
#include "testing/checks.h"
#include "tile_model.h"

namespace strop::test {
namespace {

constexpr cpu::Precision kBfloat16 = cpu::Precision::Bfloat16;

void check_rounding_of(const std::string& implementation, const cpu::native::InstructionSet& set,
                       int thinning) {
  cpu::Providers providers = cpu::built_in_providers();
  *std::ranges::find(providers, "native", &cpu::Provider::name) = cpu::make_native_provider(&set);
  int checked = 0;
  for (const Sampler& sampler : float_samplers()) {
    Random random;
    for (int i = 0; i < case_count(sampler.quick_cases) / thinning; ++i) {
      cpu::Plan plan(sampler.make(random),
                     {.threads = 1 + i % 2, .prefer = {implementation}, .precision = kBfloat16},
                     providers);
      const auto verification = cpu::verify_deviations(plan, random.inputs_for(plan.graph()));
      if (!verification) continue;
      ASSERT_TRUE(verification->passed) << verification->summary << ", seed " << test_seed() << "\n"
                                        << to_string(plan.graph());
      for (const cpu::Candidate* choice : plan.choices()) {
        checked += choice->name() == implementation ? 1 : 0;
      }
    }
  }
  EXPECT_GT(checked, 0) << implementation;
}

void check_every_kernel(const cpu::native::InstructionSet& set, int thinning = 1) {
  for (const auto& [name, consider, results, precision] : cpu::native::kImplementations) {
    if (precision == kBfloat16) check_rounding_of("native/" + std::string(name), set, thinning);
  }
}

TEST(Bfloat16, EveryKernelMatchesTheReferenceOnRoundedFactors) {
  const cpu::native::InstructionSet* set = cpu::native::best_instruction_set();
  if (set == nullptr || !set->routines.has(cpu::native::GemmMethod::Bfloat16)) {
    GTEST_SKIP() << "needs AVX-512 BF16";
  }
  check_every_kernel(*set);
}

TEST(Bfloat16, EveryKernelMatchesOnAModelOfAmx) {
  const cpu::native::InstructionSet* set = cpu::native::best_instruction_set();
  if (set == nullptr || set->routines.lanes < 8) GTEST_SKIP() << "needs AVX2";
  check_every_kernel(with_modelled_bfloat16_tiles(), /*thinning=*/6);  // The model is slow.
}

TEST(Bfloat16, IsRefusedOnACpuWithoutIt) {
  const auto& sets = cpu::native::available_instruction_sets();
  const cpu::Providers oldest = {cpu::make_native_provider(sets.empty() ? nullptr : &sets.back())};
  EXPECT_TRUE(fails_with("needs a CPU with AVX-512 BF16",
                         [&] { cpu::check_options({.precision = kBfloat16}, oldest); }));
}

}  // namespace
}  // namespace strop::test
