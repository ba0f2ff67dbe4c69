#include "formats/pt2/call.h"

#include "formats/pt2/scope.h"
#include "support/text.h"

namespace strop::formats::pt2 {
namespace {

std::int64_t to_integer(const Number& number, std::string_view name) {
  if (std::holds_alternative<double>(number)) refuse("its '{}' is not an integer", name);
  return std::visit([](auto held) { return static_cast<std::int64_t>(held); }, number);
}

std::span<const Argument> items_of(const Argument& argument) {
  return argument.kind == Argument::Kind::List ? argument.items : std::span(&argument, 1);
}

}  // namespace

Call::Call(const FxNode& node, const Scope& scope, const SourceEmitter& emitter,
           Evaluator& evaluator, std::optional<Term> self)
    : node_(node),
      scope_(scope),
      emitter_(emitter),
      evaluator_(evaluator),
      self_(self),
      consumed_(node.inputs.size()) {
  if (self_) consumed_.at(0) = true;
}

bool Call::has(std::string_view name) { return find(name) != nullptr; }

bool Call::is_tensor(std::string_view name) {
  return has(name) && get(name).kind == Argument::Kind::Tensor;
}

bool Call::is_run_time_number(std::string_view name) {
  return has(name) && get(name).kind == Argument::Kind::Symbol && !scope_.at(get(name).text).number;
}

bool Call::is_complex(std::string_view name) {
  return is_tensor(name) && scope_.graph().meta(get(name).text).is_complex();
}

Term Call::self() { return quantized_self().without_scale(); }

Term Call::quantized_self() { return self_ ? *self_ : to_term(get(self_name()), self_name()); }

Term Call::complex_self() { return self_ ? *self_ : read(get(self_name()), self_name()); }

std::string_view Call::self_name() const {
  require(!node_.inputs.empty(), "it has no arguments");
  return node_.inputs.front().name;
}

Term Call::tensor(std::string_view name) {
  if (is_run_time_number(name)) {
    return emitter_.term(*Variables::read(scope_.variable(get(name).text), emitter_));
  }
  return to_term(get(name), name).without_scale();
}

std::optional<Term> Call::optional_tensor(std::string_view name) {
  return has(name) ? std::optional(tensor(name)) : std::nullopt;
}

Shape Call::shape_of(std::string_view name) {
  if (!is_tensor(name)) refuse("its '{}' is not a tensor", name);
  return Variables::shape_of(scope_.variable(get(name).text));
}

Terms Call::tensors(std::string_view name) {
  Terms terms;
  for (const Argument& item : items_of(get(name))) {
    terms.push_back(to_term(item, name).without_scale());
  }
  return terms;
}

std::vector<std::optional<Term>> Call::optional_tensors(std::string_view name) {
  std::vector<std::optional<Term>> terms;
  for (const Argument& item : items_of(get(name))) {
    terms.emplace_back();
    if (item.kind != Argument::Kind::None) terms.back() = to_term(item, name).without_scale();
  }
  return terms;
}

Term Call::operand(std::string_view name, DType dtype) {
  if (is_tensor(name) || is_run_time_number(name)) return tensor(name).cast(dtype);
  const Number given = number(name);
  if (const auto* whole = std::get_if<std::int64_t>(&given); whole && dtype != DType::Float32) {
    return emitter_.constant(tensor_of_integers({dtype}, {whole, 1}));
  }
  return emitter_.scalar(to_real(given), dtype);
}

std::optional<Term> Call::optional_operand(std::string_view name, DType dtype) {
  return has(name) ? std::optional(operand(name, dtype)) : std::nullopt;
}

DType Call::common_dtype(std::string_view first, std::string_view second) {
  const auto dtype_of_operand = [&](std::string_view name) {
    if (is_tensor(name)) return to_term(get(name), name).dtype();
    return std::holds_alternative<double>(number(name)) ? DType::Float32 : DType::Int64;
  };
  const DType a = dtype_of_operand(first);
  const DType b = dtype_of_operand(second);
  if (a == b) return a;
  return a == DType::Float32 || b == DType::Float32 ? DType::Float32 : DType::Int64;
}

Number Call::number(std::string_view name) { return to_number(get(name), name); }

std::int64_t Call::integer(std::string_view name, std::optional<std::int64_t> fallback) {
  return fallback && !has(name) ? *fallback : to_integer(number(name), name);
}

double Call::real(std::string_view name, std::optional<double> fallback) {
  return fallback && !has(name) ? *fallback : to_real(number(name));
}

bool Call::flag(std::string_view name, bool fallback) { return integer(name, fallback) != 0; }

std::string Call::text(std::string_view name, std::string_view fallback) {
  if (!has(name)) return std::string(fallback);
  return get(name).kind == Argument::Kind::Text ? get(name).text : "";
}

Shape Call::integers(std::string_view name, std::optional<Shape> fallback) {
  if (fallback && (!has(name) || items_of(get(name)).empty())) return *fallback;
  Shape values;
  for (const Number& item : numbers(name)) values.push_back(to_integer(item, name));
  return values;
}

std::vector<double> Call::reals(std::string_view name) {
  std::vector<double> values;
  for (const Number& item : numbers(name)) values.push_back(to_real(item));
  return values;
}

Shape Call::per_axis(std::string_view name, int count, std::optional<Shape> fallback) {
  const Shape values = integers(name, std::move(fallback));
  require(values.size() == 1 || std::ssize(values) == count, "its {} {} does not fit {} axes", name,
          to_string(values), count);
  return values.size() == 1 ? Shape(count, values.front()) : values;
}

DType Call::result_dtype() const { return result_meta().type.at_run_time(); }

const TensorMeta& Call::result_meta() const {
  require(result_count() > 0, "it has no result");
  return scope_.graph().meta(node_.outputs.front().text);
}

const TensorMeta& Call::self_meta() const {
  require(!node_.inputs.empty(), "it has no arguments");
  return scope_.graph().meta(node_.inputs.front().argument.text);
}

void Call::ignore(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) find(name);
}

void Call::finish() {
  // The result's declared type has the dtype, and the rest say only where elements are kept.
  ignore({"dtype", "device", "layout", "pin_memory", "memory_format", "non_blocking"});
  std::vector<std::string> names;
  for (size_t i = 0; i < consumed_.size(); ++i) {
    const auto& [name, argument] = node_.inputs[i];
    if (!consumed_[i] && argument.kind != Argument::Kind::None) names.push_back(name);
  }
  if (!names.empty()) refuse("its argument '{}' is not supported", join(names, "', '"));
}

const Argument* Call::find(std::string_view name) {
  for (size_t i = 0; i < consumed_.size(); ++i) {
    if (node_.inputs[i].name != name) continue;
    consumed_[i] = true;
    const Argument& argument = node_.inputs[i].argument;
    return argument.kind != Argument::Kind::None ? &argument : nullptr;
  }
  return nullptr;
}

const Argument& Call::get(std::string_view name) {
  const Argument* argument = find(name);
  if (argument == nullptr) refuse("it is not supported without the argument '{}'", name);
  return *argument;
}

Term Call::read(const Argument& argument, std::string_view name) {
  if (argument.kind != Argument::Kind::Tensor) refuse("its '{}' is not a tensor", name);
  return emitter_.term(*Variables::read(scope_.variable(argument.text), emitter_));
}

Term Call::to_term(const Argument& argument, std::string_view name) {
  const Term term = read(argument, name);
  if (scope_.graph().meta(argument.text).is_complex()) {
    refuse("it is not supported for complex numbers. Use torch.view_as_real first");
  }
  return term;
}

Number Call::to_number(const Argument& argument, std::string_view name) const {
  if (argument.kind == Argument::Kind::Literal) return argument.number;
  if (argument.kind != Argument::Kind::Symbol || !scope_.at(argument.text).number) {
    refuse("its '{}' is not a number", name);
  }
  return *scope_.at(argument.text).number;
}

std::vector<Number> Call::numbers(std::string_view name) {
  std::vector<Number> values;
  for (const Argument& item : items_of(get(name))) values.push_back(to_number(item, name));
  return values;
}

}  // namespace strop::formats::pt2
