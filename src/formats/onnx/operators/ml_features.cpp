// ONNX-ML's operators that prepare features and hand on results.

#include <algorithm>
#include <cmath>
#include <utility>

#include "formats/lowering/formulas.h"
#include "formats/lowering/indexing.h"
#include "formats/onnx/operators/ml.h"

namespace strop::formats::onnx {
namespace {

template <typename T>
Term list_constant(Call& call, const std::vector<T>& values) {
  return call.emitter().constant(Tensor::of({std::ssize(values)}, values));
}

Term scaler(Call& call) {
  const Term x = call.input().cast(DType::Float32);
  const auto per_feature = [&](std::string_view name) {
    const std::vector<float> values = call.reals(name);
    return float_constant(call, name, values, {values.size() == 1 ? 1 : x.size(-1)});
  };
  if (x.rank() > 2) refuse("it takes rows of features, not {}", to_string(x.shape()));
  const Term centered = x - per_feature("offset");
  return centered * per_feature("scale");
}

Term normalizer(Call& call) {
  const Term x = feature_rows(call);
  const std::string kind = call.text("norm", "MAX");
  if (kind != "MAX" && kind != "L1" && kind != "L2") refuse("norm='{}' is not supported", kind);
  const Term norm = kind == "MAX" ? x.reduce(Reduce::Kind::Max, {1})
                                  : vector_norm(x, kind == "L1" ? 1 : 2, {1}, true);
  const Term is_zero = norm.apply(Binary::Kind::Equal, 0);
  return (x / where(is_zero, norm.scalar(1), norm)).reshape(call.input().shape());
}

Term imputer(Call& call) {
  const Term x = call.input();
  const Term values = x.is_real() ? list_constant(call, call.reals("imputed_value_floats"))
                                  : list_constant(call, call.integers("imputed_value_int64s"));
  require(values.elements() == 1 || (x.rank() <= 2 && values.elements() == x.size(-1)),
          "it has {} values for the input {}", values.elements(), to_string(x.shape()));
  const float real = call.real("replaced_value_float", 0);
  const Term integer = call.emitter().integers({}, {call.integer("replaced_value_int64", 0)});
  const Term is_missing = !x.is_real() ? x.cast(DType::Int64).apply(Binary::Kind::Equal, integer)
                          : std::isnan(real) ? is_nan(x)
                                             : x.apply(Binary::Kind::Equal, real);
  return where(is_missing, values.cast(x.dtype()), x);
}

Term binarizer(Call& call) {
  const Term x = call.input();
  return (x.cast(DType::Float32) > call.real("threshold", 0)).cast(x.dtype());
}

// Along a new last axis, whether each element of x is each of `keys`.
Term matches(Term x, Term keys) { return x.unsqueeze(x.rank()).apply(Binary::Kind::Equal, keys); }

Term one_hot_encoder(Call& call) {
  if (call.has("cats_strings")) refuse("text categories are not supported. Number them first");
  const Term x = call.input().cast(DType::Int64);
  const Term hot =
      matches(x, list_constant(call, call.integers("cats_int64s"))).cast(DType::Float32);
  if (call.flag("zeros", true)) return hot;

  // An unknown category is to fail the run, as an index out of range does.
  const Term is_unknown = hot.reduce(Reduce::Kind::Max, {x.rank()}) < 1;
  return hot * list_constant<float>(call, {1}).apply(Gather{}, {is_unknown.cast(DType::Int32)});
}

// The attribute `stem` with one of the endings that say its type.
Term encoder_list(Call& call, const std::string& stem) {
  if (call.has(stem + "_floats")) return list_constant(call, call.reals(stem + "_floats"));
  if (call.has(stem + "_int64s")) return list_constant(call, call.integers(stem + "_int64s"));
  if (call.has(stem + "_tensor"))
    return call.emitter().stored(call.tensor(stem + "_tensor")).flatten();
  refuse("its {} are text, which is not supported. Number them first", stem);
}

Term encoder_default(Call& call, DType dtype) {
  call.ignore({"default_float", "default_int64", "default_string"});
  if (call.has("default_tensor")) {
    return call.emitter().stored(call.tensor("default_tensor")).reshape({1}).cast(dtype);
  }
  if (dtype == DType::Float32)
    return list_constant<float>(call, {call.real("default_float", -0.0F)});
  return list_constant<std::int64_t>(call, {call.integer("default_int64", -1)}).cast(dtype);
}

// The position of each element of x among `keys`, or their count.
Term position_among(Call& call, Term x, Term keys) {
  Term is_key = matches(x, keys);
  const auto is_missing = [](float key) { return std::isnan(key); };
  if (keys.is_real() &&
      std::ranges::any_of(call.evaluator().get(keys.value(), "keys").to_floats(), is_missing)) {
    const Term is_nan_key = is_nan(keys);
    is_key = is_key.apply(Binary::Kind::Or,
                          is_nan(x).unsqueeze(x.rank()).apply(Binary::Kind::And, is_nan_key));
  }
  const Term positions = counting_to(call.emitter(), keys.elements()).cast(DType::Int32);
  const Term none = positions.scalar(static_cast<double>(keys.elements()));
  return where(is_key, positions, none).reduce(Reduce::Kind::Min, {x.rank()}, false);
}

Term label_encoder(Call& call) {
  const Term x = call.input();
  const Term keys = encoder_list(call, "keys");
  const Term values = encoder_list(call, "values");
  require(keys.elements() == values.elements() && keys.elements() > 0,
          "it has {} keys and {} values", keys.elements(), values.elements());
  const Term table = concat({values, encoder_default(call, values.dtype())}, 0);
  return table.apply(Gather{}, {position_among(call, x, keys)});
}

Term array_feature_extractor(Call& call) {
  const Term x = call.input();
  const Term rows = x.rank() == 1 ? x.unsqueeze(0) : x;
  return rows.apply(Gather{rows.resolve(-1), Gather::Negative::OutOfRange},
                    {call.input(1).reshape({-1})});
}

Term feature_vectorizer(Call& call) {
  const Shape widths = call.integers("inputdimensions");
  Terms parts = call.inputs();
  require(widths.size() == parts.size(), "it has {} sizes for {} inputs", widths.size(),
          parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    require(widths[i] >= 0, "the size {} is negative", widths[i]);
    const Term x = parts[i].cast(DType::Float32);
    const Term rows = x.reshape({x.rank() <= 1 ? 1 : x.size(0), -1});
    parts[i] = crop_then_pad(rows, {{0, 0}, {0, widths[i] - rows.size(1)}});
  }
  return concat(parts, 1);
}

// The scores stay a row. Their keys are the output's class names.
Term zip_map(Call& call) {
  const Term scores = feature_rows(call);
  const size_t keys =
      std::max(call.has("classlabels_strings") ? call.texts("classlabels_strings").size() : 0,
               call.integers("classlabels_int64s", Shape{}).size());
  require(std::cmp_equal(keys, scores.size(1)), "it has {} labels for {} scores", keys,
          scores.size(1));
  return scores;
}

constexpr auto kMlFeatureOperators = std::to_array<OnnxOperator>({
    {"ai.onnx.ml.ArrayFeatureExtractor", array_feature_extractor},
    {"ai.onnx.ml.Binarizer", binarizer},
    {"ai.onnx.ml.FeatureVectorizer", feature_vectorizer},
    {"ai.onnx.ml.Imputer", imputer},
    {"ai.onnx.ml.LabelEncoder", label_encoder},
    {"ai.onnx.ml.Normalizer", normalizer},
    {"ai.onnx.ml.OneHotEncoder", one_hot_encoder},
    {"ai.onnx.ml.Scaler", scaler},
    {"ai.onnx.ml.ZipMap", zip_map},
});

}  // namespace

OnnxFamily ml_feature_operators() { return kMlFeatureOperators; }

}  // namespace strop::formats::onnx
