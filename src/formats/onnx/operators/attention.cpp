#include <limits>

#include "formats/lowering/indexing.h"
#include "formats/lowering/products.h"
#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {
namespace {

enum AttentionInput : size_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kKeyCounts };

constexpr float kHiddenScore = -std::numeric_limits<float>::infinity();

// From [batch,length,heads*depth] to [batch,heads,length,depth], unless it is that already.
Term by_heads(Call& call, Term x, std::string_view count_name) {
  if (x.rank() == 4) {
    call.ignore({count_name});
    return x;
  }
  const std::int64_t heads = call.integer(count_name);
  require(x.rank() == 3 && heads > 0 && x.size(2) % heads == 0, "{} heads do not fit {}", heads,
          to_string(x.shape()));
  return x.unflatten(2, {heads, -1}).swap_axes(1, 2);
}

Term in_rank_of(Term input, Term heads) {
  return input.rank() == 4 ? heads : heads.swap_axes(1, 2).flatten(2, 3);
}

Term with_past(Call& call, AttentionInput input, AttentionInput past) {
  const Term present = by_heads(call, call.input(input), "kv_num_heads");
  return call.has_input(past) ? concat({call.input(past), present}, 2) : present;
}

// Which keys each query may see by their positions alone, if that rules out any.
std::optional<Term> visible_keys(Call& call, std::int64_t queries, std::int64_t keys) {
  std::optional<Term> visible;
  const auto allow_only = [&](Term allowed) {
    visible = visible ? visible->apply(Binary::Kind::And, allowed) : allowed;
  };
  const Term key = counting_to(call.emitter(), keys);
  Term query = counting_to(call.emitter(), queries).unsqueeze(1);
  if (call.has_input(kKeyCounts)) {
    require(!call.has_input(kPastKey), "it has both past_key and nonpad_kv_seqlen");
    const Term counts = call.input(kKeyCounts).reshape({-1, 1, 1, 1});
    allow_only(key < counts);
    query = query + (counts - static_cast<double>(queries));
  } else if (call.has_input(kPastKey)) {
    query = query + static_cast<double>(call.input(kPastKey).size(2));
  }

  const std::int64_t behind = std::min(call.integer("left_window_size", -1), keys + queries);
  std::int64_t ahead = std::min(call.integer("right_window_size", -1), keys + queries);
  if (call.flag("is_causal")) ahead = 0;
  if (behind >= 0) allow_only(key > query - static_cast<double>(behind + 1));
  if (ahead >= 0) allow_only(key < query + static_cast<double>(ahead + 1));
  return visible;
}

std::optional<Term> score_bias(Call& call, Term query, Term key) {
  std::optional<Term> bias = call.optional_input(kMask);
  if (bias) {
    if (bias->dtype() == DType::Bool) bias = additive_mask(*bias, query);
    if (!bias->is_real()) refuse("a mask of integers is not supported");
    // The keys past a short mask are hidden.
    Pad rest = {Shape(bias->rank()), Shape(bias->rank()), Pad::Mode::Constant, kHiddenScore};
    rest.after[bias->resolve(-1)] = std::max<std::int64_t>(key.size(2) - bias->size(-1), 0);
    bias = pad_then_crop(*bias, rest);
  }
  const std::optional<Term> visible = visible_keys(call, query.size(2), key.size(2));
  if (!visible) return bias;
  return where(*visible, bias.value_or(query.scalar(0)), query.scalar(kHiddenScore));
}

Terms attention(Call& call) {
  call.ignore({"softmax_precision"});  // It is taken in float32.
  const Term query = by_heads(call, call.input(kQuery), "q_num_heads");
  const Term key = with_past(call, kKey, kPastKey);
  const Term value = with_past(call, kValue, kPastValue);
  Attention options = {.mask = score_bias(call, query, key), .cap = call.real("softcap", 0)};
  if (call.has("scale")) options.scale = call.real("scale");

  const AttentionSteps steps = attend_in_steps(query, key, value, options);
  const std::array shown = {steps.products, steps.capped, steps.masked, steps.weights};
  const std::int64_t mode = call.integer("qk_matmul_output_mode", 0);
  if (mode < 0 || mode >= std::ssize(shown)) call.expect("qk_matmul_output_mode", 0);
  return {in_rank_of(call.input(kQuery), steps.result), key, value, shown.at(mode)};
}

Term rotary_embedding(Call& call) {
  const Term x = by_heads(call, call.input(0), "num_heads");
  const auto angles = [&](size_t index) {
    const Term cache = call.input(index);
    const Gather rows = {0, Gather::Negative::OutOfRange};
    return (call.has_input(3) ? cache.apply(rows, {call.input(3)}) : cache).unsqueeze(1);
  };
  const Term cosine = angles(1);
  const Term sine = angles(2);
  const std::int64_t pairs = cosine.size(-1);
  const std::int64_t given = call.integer("rotary_embedding_dim", 0);
  require(2 * pairs == (given != 0 ? given : x.size(-1)), "its caches {} do not fit {}",
          to_string(call.input(1).shape()), to_string(x.shape()));

  const bool is_interleaved = call.flag("interleaved");
  const std::int64_t step = is_interleaved ? 2 : 1;
  const Term first = x.slice(-1, 0, pairs, step);
  const Term second = x.slice(-1, is_interleaved ? 1 : pairs, pairs, step);
  const Terms products = {first * cosine, second * sine, first * sine, second * cosine};
  const Terms turned = {products[0] - products[1], products[2] + products[3]};
  const Term rotated = is_interleaved ? stack(turned, -1).flatten(-2, -1) : concat(turned, -1);
  const Term rest = x.slice(-1, 2 * pairs, x.size(-1) - 2 * pairs);
  return in_rank_of(call.input(0), concat({rotated, rest}, -1));
}

constexpr auto kAttentionOperators = std::to_array<OnnxOperator>({
    {"Attention", attention},
    {"RotaryEmbedding", rotary_embedding},
});

}  // namespace

OnnxFamily attention_operators() { return kAttentionOperators; }

}  // namespace strop::formats::onnx
