#include <algorithm>

#include "formats/lowering/products.h"
#include "formats/lowering/refusal.h"
#include "ir/limits.h"
#include "support/text.h"

namespace strop::formats {
namespace {

// The axes that an ellipsis stands for get the last of these, so that they line up from the right.
constexpr std::string_view kEllipsisLabels = "01234567";
static_assert(kEllipsisLabels.size() == limits::kMaxRank);
constexpr std::string_view kEllipsis = "...";

/// A tensor with a letter for each axis.
struct Labelled {
  Term term;
  std::string labels;
};

bool has_label(std::string_view labels, char label) { return labels.find(label) != labels.npos; }

std::string labels_in(std::string labels, std::string_view others) {
  std::erase_if(labels, [&](char label) { return !has_label(others, label); });
  return labels;
}

std::string labels_not_in(std::string labels, std::string_view others) {
  std::erase_if(labels, [&](char label) { return has_label(others, label); });
  return labels;
}

std::string expand_ellipsis(std::string_view subscripts, size_t axes) {
  std::string labels(subscripts);
  if (const size_t dots = labels.find(kEllipsis); dots != labels.npos && axes <= limits::kMaxRank) {
    labels.replace(dots, kEllipsis.size(), kEllipsisLabels.substr(limits::kMaxRank - axes));
  }
  for (const char label : labels) {
    if (std::ranges::count(labels, label) > 1)
      refuse("a repeated subscript, as in '{}', is not supported", subscripts);
  }
  return labels;
}

Axes axes_labelled(const Labelled& operand, std::string_view labels) {
  Axes axes;
  for (const char label : labels) {
    require(has_label(operand.labels, label), "no input has the subscript '{}'", label);
    axes.push_back(static_cast<int>(operand.labels.find(label)));
  }
  return axes;
}

Shape sizes_labelled(const Labelled& operand, std::string_view labels) {
  return permute(operand.term.shape(), axes_labelled(operand, labels));
}

Labelled sum_all_but(const Labelled& operand, std::string_view kept) {
  const Axes summed = axes_labelled(operand, labels_not_in(operand.labels, kept));
  return {operand.term.reduce(Reduce::Kind::Sum, summed, false), labels_in(operand.labels, kept)};
}

Term as_matrices(const Labelled& operand, const std::string& batch, const std::string& rows,
                 const std::string& columns) {
  Shape shape = sizes_labelled(operand, batch);
  shape.push_back(element_count(sizes_labelled(operand, rows)));
  shape.push_back(element_count(sizes_labelled(operand, columns)));
  return operand.term.transpose(axes_labelled(operand, batch + rows + columns)).reshape(shape);
}

Labelled contract(const Labelled& first, const Labelled& second, const std::string& kept) {
  const Labelled a = sum_all_but(first, kept + second.labels);
  const Labelled b = sum_all_but(second, kept + first.labels);
  const std::string shared = labels_in(a.labels, b.labels);
  const std::string batch = labels_in(shared, kept);
  const std::string inner = labels_not_in(shared, kept);
  const std::string rows = labels_not_in(a.labels, shared);
  const std::string columns = labels_not_in(b.labels, shared);
  if (sizes_labelled(a, inner) != sizes_labelled(b, inner)) {
    refuse("the summed axes '{}' differ in size", inner);
  }

  const Term left = as_matrices(a, batch, rows, inner);
  const Term product = matmul(left, as_matrices(b, batch, inner, columns));
  Shape shape(product.shape().begin(), product.shape().end() - 2);
  for (const std::int64_t size : sizes_labelled(a, rows)) shape.push_back(size);
  for (const std::int64_t size : sizes_labelled(b, columns)) shape.push_back(size);
  return {product.reshape(shape), batch + rows + columns};
}

// Without an arrow, the result has the ellipsis and then each letter that is used once, in order.
std::string implicit_result(const std::string& all_labels) {
  std::string once = labels_not_in(all_labels, kEllipsisLabels);
  std::erase_if(once, [&](char label) { return std::ranges::count(all_labels, label) > 1; });
  std::ranges::sort(once);
  return std::string(kEllipsis) + once;
}

}  // namespace

Term einsum(std::string_view equation, const Terms& operands) {
  constexpr size_t kLongestEquation = 256;
  std::string text(equation);
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const auto subscripts = split(std::string_view(text).substr(0, arrow), ',');
  require(text.size() <= kLongestEquation && subscripts.size() == operands.size(),
          "the equation '{}' does not fit {}", text, counted(std::ssize(operands), "input"));

  std::vector<Labelled> inputs;
  std::string later_labels;
  for (size_t i = 0; i < operands.size(); ++i) {
    const size_t rank = operands[i].shape().size();
    const size_t unnamed = rank + kEllipsis.size() - subscripts[i].size();
    inputs.push_back({operands[i], expand_ellipsis(subscripts[i], unnamed)});
    require(inputs.back().labels.size() == rank, "the subscripts '{}' do not fit the shape {}",
            subscripts[i], to_string(operands[i].shape()));
    later_labels += inputs.back().labels;
  }
  const std::string wanted =
      expand_ellipsis(arrow == text.npos ? implicit_result(later_labels) : text.substr(arrow + 2),
                      labels_in(std::string(kEllipsisLabels), later_labels).size());

  Labelled result = inputs.front();
  for (size_t i = 0; i < inputs.size(); ++i) {
    later_labels.erase(0, inputs[i].labels.size());
    if (i > 0) result = contract(result, inputs[i], wanted + later_labels);
  }
  result = sum_all_but(result, wanted);
  return result.term.transpose(axes_labelled(result, wanted));
}

}  // namespace strop::formats
