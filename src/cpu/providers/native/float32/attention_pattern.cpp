#include "cpu/providers/native/float32/attention_pattern.h"

#include <algorithm>
#include <cmath>

#include "cpu/providers/native/simd/elementwise.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/reduce.h"

namespace strop::cpu::native {
namespace {

// The number that fills a float constant, or a `Broadcast` of one.
std::optional<float> uniform_number(const Value& value) {
  const Node* producer = value.producer();
  if (producer != nullptr && producer->is<Broadcast>()) return uniform_number(producer->input(0));
  if (value.constant() == nullptr || !value.type().is_float32()) return std::nullopt;
  const std::span numbers = value.constant()->values<float>();
  const bool is_uniform =
      !numbers.empty() && std::ranges::adjacent_find(numbers, std::not_equal_to()) == numbers.end();
  return is_uniform ? std::optional(numbers.front()) : std::nullopt;
}

// What `node` multiplies its `data_input` by, if that is all it does.
std::optional<float> factor_of(const Node& node, size_t data_input) {
  const bool divides = node.op() == Binary{Binary::Kind::Div} && data_input == 0;
  if (!divides && node.op() != Binary{Binary::Kind::Mul}) return std::nullopt;
  if (node.input(data_input).shape() != node.output().shape()) return std::nullopt;
  const std::optional<float> number = uniform_number(node.input(1 - data_input));
  // A few such factors cannot overflow together.
  constexpr float kLargest = 0x1p12F;
  if (!number || std::abs(*number) > kLargest || std::abs(*number) < 1 / kLargest) {
    return std::nullopt;
  }
  return divides ? 1 / *number : *number;
}

// Whether both hold the same matrices, however their batch axes are cut.
bool are_alike(const Value& a, const Value& b) {
  return a.type().is_float32() && b.type().is_float32() && a.rank() >= 2 && b.rank() >= 2 &&
         a.type().elements() == b.type().elements() &&
         std::equal(a.shape().end() - 2, a.shape().end(), b.shape().end() - 2);
}

// Whether `node` can work in place on the rows that it gets as `data_input`.
bool adjusts(const Node& node, size_t data_input) {
  if (!are_alike(node.input(data_input), node.output())) return false;
  if (node.is<Unary>()) return can_map(node.as<Unary>().kind);
  if (node.is<Binary>()) return can_combine(node.as<Binary>().kind);
  if (node.is<Select>()) return uniform_number(node.input(3 - data_input)).has_value();
  return node.is<Reshape>();
}

size_t position_among_inputs(const Value& value, const Node& node) {
  return std::ranges::find(node.inputs(), &value) - node.inputs().begin();
}

// A node, and the input through which the data flows.
struct Link {
  const Node* node;
  size_t data_input;
};
using Links = std::vector<Link>;

void add_adjustment(const Link& link, std::vector<Adjustment>& adjustments) {
  const auto& [node, data_input] = link;
  if (node->is<Reshape>()) return;
  Adjustment& adjustment = adjustments.emplace_back(Adjustment{node, data_input});
  if (node->is<Unary>()) return;
  const Value& other = node->input(node->is<Select>() ? 0 : 1 - data_input);
  // The axes of a dense tensor always have strides.
  adjustment.other = {
      &other, *StridedView(other.shape()).broadcast_to(node->output().shape())->as_matrices()};
  if (node->is<Select>()) adjustment.filler = *uniform_number(node->input(3 - data_input));
}

// The way from a `MatMul` to `scores`, with the product first. It is empty if there is none.
Links trace_scores(const Value& scores, int links_left) {
  const Node* node = scores.producer();
  if (node == nullptr || links_left == 0) return {};
  if (node->is<MatMul>()) return {{node, 0}};
  for (size_t input = 0; input < node->inputs().size(); ++input) {
    if (node->input(input).sole_consumer() == nullptr || !adjusts(*node, input)) continue;
    Links links = trace_scores(node->input(input), links_left - 1);
    if (links.empty()) continue;
    links.push_back({node, input});
    return links;
  }
  return {};
}

// The user of `value` other than `known`, if it has just these two.
const Node* second_consumer(const Value& value, const Node& known) {
  const std::span users = value.consumers();
  if (value.is_result() || users.size() != 2) return nullptr;
  return users[users[0] == &known ? 1 : 0];
}

bool selects_zero_or(const Node* select, const Value& weights) {
  return select != nullptr && select->is<Select>() && &select->input(2) == &weights &&
         uniform_number(select->input(1)) == 0.0F && are_alike(weights, select->output());
}

// PyTorch's ONNX exporters write `where(weights != weights, 0, weights)`.
Nodes match_guard_against_nan(const Node& softmax) {
  const Value& weights = softmax.output();
  if (weights.is_result() || weights.consumers().size() != 3) return {};
  for (const Node* test : weights.consumers()) {
    if (test->op() != Binary{Binary::Kind::NotEqual} || &test->input(0) != &test->input(1)) {
      continue;
    }
    const Node* select = test->output().sole_consumer();
    if (selects_zero_or(select, weights)) return {test, select};
  }
  return {};
}

// Its decompositions write `where(not any(not (scores == -inf)), 0, weights)`.
Nodes match_guard_against_masked_rows(const Node& softmax) {
  const Node* node = second_consumer(softmax.input(0), softmax);
  if (node == nullptr || node->op() != Binary{Binary::Kind::Equal} ||
      uniform_number(node->input(1)) != -INFINITY ||
      node->output().shape() != softmax.input(0).shape()) {
    return {};
  }
  Nodes nodes = {node};
  const Op negation = Unary{Unary::Kind::Not};
  const Op any = Reduce{Reduce::Kind::Max, {softmax.as<Softmax>().axis}, true};
  for (const Op& expected : {negation, any, negation}) {
    do {
      node = node->output().sole_consumer();
      if (node == nullptr) return {};
      nodes.push_back(node);
    } while (node->is<Cast>());
    if (node->op() != expected) return {};
  }
  nodes.push_back(node->output().sole_consumer());
  const bool fits = softmax.output().sole_consumer() == nodes.back() &&
                    selects_zero_or(nodes.back(), softmax.output());
  return fits ? nodes : Nodes();
}

bool has_dense_rows(const MatrixView& view, const Value& matrices) {
  return view.column_stride == 1 || matrices.shape().back() == 1;
}

enum class Role { Queries, Keys, Values };

class AttentionMatcher {
 public:
  explicit AttentionMatcher(const Node& softmax) : softmax_(softmax) {}

  std::optional<Attention> match() && {
    constexpr int kMostLinks = 12;
    const Links scores = trace_scores(softmax_.input(0), kMostLinks);
    if (scores.empty()) return std::nullopt;
    const Node& first = *scores.front().node;
    if (first.input(0).type().elements() == 0) return std::nullopt;
    found_.queries = take_operand(first, 0, Role::Queries);
    found_.keys = take_operand(first, 1, Role::Keys);
    found_.nodes.push_back(&first);
    for (const Link& link : std::span(scores).subspan(1)) take_score_link(link);
    if (!take_softmax()) return std::nullopt;

    const Node* second = take_weight_links();
    if (second == nullptr) return std::nullopt;
    found_.query_count = first.output().shape().rbegin()[1];
    found_.key_count = first.output().shape().back();
    found_.depth = first.input(0).shape().back();
    found_.width = second->output().shape().back();
    found_.heads = first.output().type().elements() / (found_.query_count * found_.key_count);
    const std::int64_t results = found_.heads * found_.query_count * found_.width;
    if (results == 0 || second->output().type().elements() != results) {
      return std::nullopt;
    }
    found_.values = take_operand(*second, 1, Role::Values);
    found_.nodes.push_back(second);
    take_result(*second);
    return std::move(found_);
  }

 private:
  // The moves and, unless they are values, the scales that lead to `operand`, the nearest first.
  static Links trace_operand(const Value& operand, Role role) {
    constexpr int kMostScales = 2;
    int scales_left = role == Role::Values ? 0 : kMostScales;
    Links links;
    for (const Value* value = &operand; value->producer() && value->sole_consumer();) {
      const Node& node = *value->producer();
      const size_t data_input = node.is<Binary>() && node.input(0).constant() != nullptr ? 1 : 0;
      const bool fits =
          StridedView::is_viewable(node) || (factor_of(node, data_input) && scales_left-- > 0);
      if (!fits || value->type().elements() == 0) break;
      links.push_back({&node, data_input});
      value = &node.input(data_input);
    }
    return links;
  }

  static std::optional<Matrices> read_through(const Links& links, const Node& product, size_t input,
                                              Role role) {
    const Value& operand = product.input(input);
    const Value& source =
        links.empty() ? operand : links.back().node->input(links.back().data_input);
    std::optional<StridedView> view = StridedView(source.shape());
    for (auto link = links.rbegin(); link != links.rend() && view; ++link) {
      if (StridedView::is_viewable(*link->node)) view = view->after(*link->node);
    }
    Shape shape = product.output().shape();
    std::copy(operand.shape().end() - 2, operand.shape().end(), shape.end() - 2);
    if (view) view = view->broadcast_to(shape);
    std::optional<MatrixView> matrices = view ? view->as_matrices() : std::nullopt;
    if (!matrices) return std::nullopt;

    const bool has_dense_columns = role != Role::Queries && matrices->row_stride == 1;
    if (!has_dense_rows(*matrices, operand) && !has_dense_columns) return std::nullopt;
    if (shape.back() == 1) matrices->column_stride = 1;
    if (input == 1 && product.as<MatMul>().transpose_rhs) {
      std::swap(matrices->row_stride, matrices->column_stride);
    }
    return Matrices{&source, *matrices};
  }

  // Takes over the longest run of links that can be read through. The loop ends, because with no
  // links the operand is dense.
  Matrices take_operand(const Node& product, size_t input, Role role) {
    for (Links links = trace_operand(product.input(input), role);; links.pop_back()) {
      const std::optional<Matrices> matrices = read_through(links, product, input, role);
      if (!matrices) continue;
      for (auto link = links.rbegin(); link != links.rend(); ++link) {
        found_.nodes.push_back(link->node);
        found_.scale *= factor_of(*link->node, link->data_input).value_or(1);
      }
      return *matrices;
    }
  }

  void take_score_link(const Link& link) {
    found_.nodes.push_back(link.node);
    const std::optional<float> factor = factor_of(*link.node, link.data_input);
    if (factor && found_.of_scores.empty() && found_.scale == 1) {
      found_.scale = *factor;
    } else {
      add_adjustment(link, found_.of_scores);
    }
  }

  bool take_softmax() {
    found_.nodes.push_back(&softmax_);
    found_.beta = softmax_.as<Softmax>().beta;
    Nodes guard;
    if (softmax_.input(0).sole_consumer() == nullptr) {
      guard = match_guard_against_masked_rows(softmax_);
      found_.guard = SoftmaxGuard::AllMasked;
    } else if (softmax_.output().sole_consumer() == nullptr) {
      guard = match_guard_against_nan(softmax_);
      found_.guard = SoftmaxGuard::NotANumber;
    }
    if (!guard.empty()) {
      const Value& zeros = guard.back()->input(1);
      if (zeros.producer() && zeros.sole_consumer()) found_.nodes.push_back(zeros.producer());
    }
    found_.nodes.insert(found_.nodes.end(), guard.begin(), guard.end());
    return found_.guard == SoftmaxGuard::None || !guard.empty();
  }

  // Returns the product of the weights and the values, or null.
  const Node* take_weight_links() {
    while (const Node* node = found_.nodes.back()->output().sole_consumer()) {
      const size_t input = position_among_inputs(found_.nodes.back()->output(), *node);
      if (node->is<MatMul>()) return input == 0 ? node : nullptr;
      if (!adjusts(*node, input)) break;
      found_.nodes.push_back(node);
      add_adjustment({node, input}, found_.of_weights);
    }
    return nullptr;
  }

  void take_result(const Node& product) {
    while (const Node* node = found_.nodes.back()->output().sole_consumer()) {
      const size_t input = position_among_inputs(found_.nodes.back()->output(), *node);
      if (!(node->is<Select>() || node->is<Reshape>()) || !adjusts(*node, input)) break;
      found_.nodes.push_back(node);
      add_adjustment({node, input}, found_.of_result);
    }
    const Value& adjusted = found_.nodes.back()->output();
    Nodes moves;
    for (const Node* node = adjusted.sole_consumer();
         node != nullptr && (node->is<Reshape>() || node->is<Transpose>());
         node = node->output().sole_consumer()) {
      moves.push_back(node);
    }
    for (;; moves.pop_back()) {
      const Value& result = moves.empty() ? adjusted : moves.back()->output();
      std::optional<StridedView> view = StridedView(result.shape());
      for (auto move = moves.rbegin(); move != moves.rend() && view; ++move) {
        view = view->before(**move);
      }
      const std::optional<MatrixView> matrices = view ? view->as_matrices() : std::nullopt;
      if (!matrices || !has_dense_rows(*matrices, product.output())) continue;
      found_.nodes.insert(found_.nodes.end(), moves.begin(), moves.end());
      found_.result = {&result, *matrices};
      return;
    }
  }

  const Node& softmax_;
  Attention found_;
};

}  // namespace

std::optional<Attention> find_attention(const Node& softmax) {
  const Softmax& op = softmax.as<Softmax>();
  const Value& scores = softmax.input(0);
  if (op.log || op.beta <= 0 || op.axis != scores.rank() - 1 || !scores.type().is_float32()) {
    return std::nullopt;
  }
  return AttentionMatcher(softmax).match();
}

}  // namespace strop::cpu::native
