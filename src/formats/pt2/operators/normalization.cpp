#include <limits>
#include "formats/lowering/formulas.h"
#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {
namespace {

constexpr double kUsualEpsilon = 1e-5;

Affine affine_of(Call& call) {
  return {call.optional_tensor("weight"), call.optional_tensor("bias")};
}

Axes normalized_axes(Call& call, Term x) {
  return x.axes_from(x.resolve(-std::ssize(call.integers("normalized_shape"))));
}

Term normalize_with_running_statistics(Call& call) {
  return batch_norm(call.self(), call.tensor("running_mean"), call.tensor("running_var"),
                    affine_of(call), call.real("eps"));
}

Term normalize_batch(Call& call) {
  call.ignore({"momentum", "cudnn_enabled"});
  if (call.has("running_mean")) {
    require_inference(call.flag("training"));
    return normalize_with_running_statistics(call);
  }
  // A layer that keeps no statistics takes them from each batch, also in inference.
  call.ignore({"training"});
  const Term x = call.self();
  Axes axes = x.axes_from(0);
  std::erase(axes, 1);
  return batch_norm(x, x.reduce(Reduce::Kind::Mean, axes, false), variance(x, axes, 0, false),
                    affine_of(call), call.real("eps"));
}

Term normalize_instances(Call& call) {
  call.ignore({"momentum", "cudnn_enabled"});
  if (!call.flag("use_input_stats")) return normalize_with_running_statistics(call);
  require_inference(call.has("running_mean"));
  const Term x = call.self();
  return group_norm(x, x.size(1), affine_of(call), call.real("eps"));
}

Term normalize_groups(Call& call) {
  call.ignore({"cudnn_enabled", "N", "C", "HxW"});
  const std::int64_t groups = call.integer(call.has("group") ? "group" : "num_groups");
  return group_norm(call.self(), groups, affine_of(call), call.real("eps", kUsualEpsilon));
}

Term normalize_layer(Call& call) {
  call.ignore({"cudnn_enable"});
  const Term x = call.self();
  return layer_norm(x, normalized_axes(call, x), affine_of(call), call.real("eps", kUsualEpsilon));
}

Term normalize_power(Call& call) {
  const Term x = call.self();
  return rms_norm(x, normalized_axes(call, x), call.optional_tensor("weight"),
                  call.real("eps", std::numeric_limits<float>::epsilon()));
}

Term normalize_weight(Call& call) {
  const Term direction = call.tensor("v");
  Axes axes = direction.axes_from(0);
  // Here -1 does not count from the end: it asks for the norm of the whole tensor.
  const std::int64_t kept = call.integer("dim", 0);
  if (kept != -1) std::erase(axes, direction.resolve(kept));
  return direction * (call.tensor("g") / vector_norm(direction, 2, axes, true));
}

constexpr auto kNormalizationOperators = std::to_array<AtenOperator>({
    {"_native_batch_norm_legit", normalize_batch},
    {"_native_batch_norm_legit_functional", normalize_batch},
    {"_native_batch_norm_legit_no_training", normalize_batch},
    {"_weight_norm", normalize_weight},
    {"batch_norm", normalize_batch},
    {"group_norm", normalize_groups},
    {"instance_norm", normalize_instances},
    {"layer_norm", normalize_layer},
    {"native_group_norm", normalize_groups},
    {"native_layer_norm", normalize_layer},
    {"rms_norm", normalize_power},
});

}  // namespace

AtenFamily normalization_operators() { return kNormalizationOperators; }

}  // namespace strop::formats::pt2
