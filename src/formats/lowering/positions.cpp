#include "formats/lowering/positions.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "formats/lowering/indexing.h"
#include "ir/limits.h"
#include "ir/ops/conversion.h"
#include "reference/reference.h"
#include "support/arithmetic.h"

namespace strop::formats {
namespace {

bool holds_positions(const Value& value) {
  return value.dtype() == DType::Int32 || value.dtype() == DType::Int64;
}

/// A constant, plus multiples of tensor elements that are known only at run time.
struct LinearSum {
  double constant = 0;
  std::map<std::pair<const Value*, std::int64_t>, double> factors;

  void add(const LinearSum& other, double times) {
    constant += other.constant * times;
    for (const auto& [element, factor] : other.factors) {
      factors[element] += factor * times;
      if (factors[element] == 0) factors.erase(element);
    }
  }

  // Files write the largest int64 for "to the end".
  std::optional<std::int64_t> fixed() const {
    constexpr double kBeyondAnyAxis = 0x1p40;
    if (!factors.empty()) return std::nullopt;
    return std::llround(std::clamp(constant, -kBeyondAnyAxis, kBeyondAnyAxis));
  }
};

/// Follows an element back through the few small operators in which models work out positions.
class PositionTracer {
 public:
  explicit PositionTracer(Evaluator* evaluator) : evaluator_(evaluator) {}

  LinearSum trace(const Value& value, std::int64_t index) {
    if (const Tensor* tensor = known(value); tensor != nullptr && is_traceable(&value)) {
      return {static_cast<double>(tensor->to_integers().at(index))};
    }
    const Node* node = value.producer();
    std::optional<LinearSum> sum;
    if (node != nullptr && steps_++ < kMostSteps) sum = through(*node, index);
    return sum.value_or(LinearSum{0, {{{&value, index}, 1}}});
  }

 private:
  static constexpr int kMostSteps = 256;
  static constexpr std::int64_t kMostElements = 256;

  static bool is_traceable(const Value* value) {
    return holds_positions(*value) && value->type().elements() <= kMostElements;
  }

  const Tensor* known(const Value& value) const {
    return evaluator_ != nullptr ? evaluator_->find(value) : value.constant();
  }

  std::optional<LinearSum> through(const Node& node, std::int64_t index) {
    if (!std::ranges::all_of(node.inputs(), is_traceable) || !is_traceable(&node.output())) {
      return std::nullopt;
    }
    if (node.is<Cast>()) return trace(node.input(0), index);
    if (node.effect() == Effect::Moves) return through_move(node, index);
    return node.is<Binary>() ? through_arithmetic(node, index) : std::nullopt;
  }

  // Moving numbered elements shows which one ends up at `index`.
  std::optional<LinearSum> through_move(const Node& node, std::int64_t index) {
    const std::span<Value* const> data = data_inputs(node);
    Tensors inputs;
    for (const Value* input : data) {
      Shape numbers(input->type().elements());
      std::iota(numbers.begin(), numbers.end(), std::ssize(inputs) * kMostElements);
      inputs.push_back(Tensor::of_integers(input->type(), numbers));
    }
    for (const Value* indices : node.inputs().subspan(data.size())) {
      if (known(*indices) == nullptr) return std::nullopt;
      inputs.push_back(*known(*indices));
    }
    const std::int64_t number = reference::evaluate(node, inputs).front().to_integers().at(index);
    return trace(*data[number / kMostElements], number % kMostElements);
  }

  std::optional<LinearSum> through_arithmetic(const Node& node, std::int64_t index) {
    std::vector<LinearSum> operands;
    for (const Value* input : node.inputs()) {
      const std::int64_t count = input->type().elements();
      if (count != 1 && count != node.output().type().elements()) return std::nullopt;
      operands.push_back(trace(*input, index % count));
    }
    using enum Binary::Kind;
    LinearSum sum;
    if (node.op() == Binary{Add} || node.op() == Binary{Sub}) {
      sum = operands[0];
      sum.add(operands[1], node.op() == Binary{Add} ? 1 : -1);
      return sum;
    }
    if (operands[0].factors.empty()) std::swap(operands[0], operands[1]);
    if (node.op() != Binary{Mul} || !operands[1].fixed()) return std::nullopt;
    sum.add(operands[0], static_cast<double>(*operands[1].fixed()));
    return sum;
  }

  Evaluator* evaluator_;
  int steps_ = 0;
};

Term as_position(Term number) {
  require(number.elements() == 1 && holds_positions(number.value()),
          "its position is {}, not one int32 or int64", to_string(number.value().type()));
  return number.reshape({1});
}

Term steps_like(Term position, std::int64_t count, std::int64_t step = 1) {
  const auto stride = static_cast<double>(step);
  return position.emitter().constant(
      arithmetic_range(0, static_cast<double>(count) * stride, stride, position.dtype()));
}

// A position that may count from the end, if it lies below `limit`.
Term from_front(Term position, std::int64_t size, std::int64_t limit) {
  const Term is_from_end = position < static_cast<double>(limit);
  return where(is_from_end, position + static_cast<double>(size), position);
}

Term replace_along(Term x, const Terms& starts, Term updates, int axis) {
  if (axis == x.rank()) return updates;
  const std::int64_t size = x.size(axis);
  const std::int64_t count = updates.size(axis);
  if (count == size) return replace_along(x, starts, updates, axis + 1);

  const Term start = as_position(starts[axis])
                         .apply(Binary::Kind::Max, 0)
                         .apply(Binary::Kind::Min, static_cast<double>(size - count));
  const Term part = replace_along(slice_from(x, axis, start, count), starts, updates, axis + 1);

  // The part is put behind x. Each position inside its window then reads from there.
  Shape inside(2 * size - count);
  std::fill_n(inside.begin() + size - count, count, 1);
  const Term flags =
      x.emitter().constant(Tensor::of_integers({start.dtype(), {std::ssize(inside)}}, inside));
  const Term is_new =
      slice_from(flags, 0, start.scalar(static_cast<double>(size - count)) - start, size);
  const Term jump = start.scalar(static_cast<double>(size)) - start;
  const Term sources = is_new * jump + steps_like(start, size);
  return concat({x, part}, axis).apply(Gather{axis, Gather::Negative::OutOfRange}, {sources});
}

}  // namespace

std::optional<std::int64_t> fixed_element(Term numbers, std::int64_t index, Evaluator* evaluator) {
  require(index < numbers.elements(), "it has only {} positions", numbers.elements());
  return PositionTracer(evaluator).trace(numbers.value(), index).fixed();
}

std::optional<std::int64_t> fixed_distance(Term start, Term end, Evaluator* evaluator) {
  LinearSum distance = PositionTracer(evaluator).trace(as_position(end).value(), 0);
  distance.add(PositionTracer(evaluator).trace(as_position(start).value(), 0), -1);
  return distance.fixed();
}

Term slice_from(Term x, std::int64_t axis, Term start, std::int64_t count, std::int64_t step) {
  if (step < 0) refuse("a negative step from a position known only at run time is not supported");
  require(step > 0 && count >= 0 && (count == 0 || count - 1 <= (x.size(axis) - 1) / step),
          "{} elements, {} apart, do not fit an axis of {}", count, step, x.size(axis));
  if (count == 0) return x.slice(axis, 0, 0);
  const Term first = as_position(start);
  const Term positions = count == 1 ? first : first + steps_like(first, count, step);
  return x.apply(Gather{x.resolve(axis), Gather::Negative::OutOfRange}, {positions});
}

Term slice_from_either_end(Term x, std::int64_t axis, Term start, std::int64_t count,
                           std::int64_t step) {
  return slice_from(x, axis, from_front(as_position(start), x.size(axis), 0), count, step);
}

Term slice_between(Term x, std::int64_t axis, Term start, Term end, std::int64_t step,
                   Evaluator* evaluator) {
  const std::optional<std::int64_t> first = fixed_element(start, 0, evaluator);
  const std::optional<std::int64_t> last = fixed_element(end, 0, evaluator);
  if (first && last) return slice_between(x, axis, *first, *last, step);

  const std::optional<std::int64_t> distance = fixed_distance(start, end, evaluator);
  if (!distance) {
    throw NotKnown(
        "its size is known only at run time, and shapes must be fixed. Compute its end as its "
        "start plus a constant, or give the inputs that decide it with --const");
  }
  require(step != 0, "its step is zero");
  const std::int64_t span = std::clamp<std::int64_t>(*distance, 0, limits::kMaxTensorBytes);
  const std::int64_t count = ceil_div(span, std::clamp<std::int64_t>(step, 1, span + 1));
  if (span == 0) refuse("a slice that ends before a start known only at run time is not supported");
  // Only if its end is negative too does the whole slice count from the end of the axis.
  return slice_from(x, axis, from_front(as_position(start), x.size(axis), -span), count, step);
}

Term replace_from(Term x, const Terms& starts, Term updates) {
  require(std::ssize(starts) == x.rank() &&
              std::ranges::equal(updates.shape(), x.shape(), std::less_equal()),
          "its update {} and {} positions do not fit {}", to_string(updates.shape()), starts.size(),
          to_string(x.shape()));
  return updates.elements() == 0 ? x : replace_along(x, starts, updates, 0);
}

}  // namespace strop::formats
