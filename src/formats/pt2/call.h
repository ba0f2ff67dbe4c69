#pragma once

#include <initializer_list>

#include "formats/lowering/evaluator.h"
#include "formats/lowering/refusal.h"
#include "formats/lowering/source_emitter.h"
#include "formats/pt2/program.h"

namespace strop::formats::pt2 {

class Scope;

/// The arguments of one node, by their names in the operator's schema. PyTorch leaves out those
/// that have their default, so the caller gives it; `None` counts as left out. What is missing, of
/// another kind, or never asked for is refused, which is what catches an unknown overload.
class Call {
 public:
  /// `self`, if given, stands in for the first argument.
  Call(const FxNode& node, const Scope& scope, const SourceEmitter& emitter, Evaluator& evaluator,
       std::optional<Term> self = {});

  const SourceEmitter& emitter() const { return emitter_; }
  Evaluator& evaluator() const { return evaluator_; }

  bool has(std::string_view name);
  bool is_tensor(std::string_view name);

  /// Whether it is a number that comes from `item()`. `tensor` and `operand` give it without axes.
  bool is_run_time_number(std::string_view name);

  /// The first argument, which schemas call `self` or `input`.
  Term self();

  /// As `self`, in the result's type.
  Term promoted_self() { return operand(self_name(), result_dtype()); }

  /// As `self`, but a quantized tensor keeps its scale.
  Term quantized_self();
  std::string_view self_name() const;

  /// A complex tensor is held as floats, with a last axis for its two parts. Only these give one.
  Term complex_self();
  bool is_complex(std::string_view name);
  Term complex_tensor(std::string_view name) { return read(get(name), name); }

  Term tensor(std::string_view name);
  std::optional<Term> optional_tensor(std::string_view name);
  Shape shape_of(std::string_view name);
  Terms tensors(std::string_view name);
  std::vector<std::optional<Term>> optional_tensors(std::string_view name);

  /// A tensor or a number, as `dtype`.
  Term operand(std::string_view name, DType dtype);
  std::optional<Term> optional_operand(std::string_view name, DType dtype);

  /// The type in which PyTorch compares two operands.
  DType common_dtype(std::string_view first, std::string_view second);

  Number number(std::string_view name);
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {});
  double real(std::string_view name, std::optional<double> fallback = {});
  bool flag(std::string_view name, bool fallback = false);
  std::string text(std::string_view name, std::string_view fallback);

  /// A single number counts as a list of one.
  Shape integers(std::string_view name, std::optional<Shape> fallback = {});
  std::vector<double> reals(std::string_view name);

  /// A list in which one element stands for all `count` axes.
  Shape per_axis(std::string_view name, int count, std::optional<Shape> fallback = {});

  size_t result_count() const { return node_.outputs.size(); }
  DType result_dtype() const;
  const TensorMeta& result_meta() const;
  const TensorMeta& self_meta() const;

  /// For arguments that have no bearing on the results.
  void ignore(std::initializer_list<std::string_view> names);

  /// Refuses the arguments that nothing asked for.
  void finish();

 private:
  const Argument* find(std::string_view name);
  const Argument& get(std::string_view name);
  Term read(const Argument& argument, std::string_view name);
  Term to_term(const Argument& argument, std::string_view name);
  Number to_number(const Argument& argument, std::string_view name) const;
  std::vector<Number> numbers(std::string_view name);

  const FxNode& node_;
  const Scope& scope_;
  const SourceEmitter& emitter_;
  Evaluator& evaluator_;
  std::optional<Term> self_;
  std::vector<bool> consumed_;
};

}  // namespace strop::formats::pt2
