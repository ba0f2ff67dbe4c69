#include "cpu/providers/native/int8/element_map.h"

#include <algorithm>
#include <utility>

#include "arithmetic/requantization.h"
#include "arithmetic/unary_rule.h"
#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/range.h"
#include "ir/ops/binary.h"
#include "ir/ops/conversion.h"
#include "ir/ops/unary.h"

namespace strop::cpu::native {
namespace {

bool holds_small_quantized_elements(const Value& value) {
  return size_of(value.dtype()) <= 2 && value.type().is_quantized() &&
         !value.quantization().is_per_channel();
}

bool is_function_of_an_element(const Node& node) {
  return (node.is<Unary>() || node.is<Clamp>() || node.is<Quantize>()) &&
         holds_small_quantized_elements(node.input(0)) &&
         holds_small_quantized_elements(node.output());
}

// A table for int16 has 65,536 entries, which take as long to make as many runs on a small tensor.
bool table_pays(const Node& node, const Settings& settings) {
  constexpr std::int64_t kFewestElements = 64;
  return element_bytes(node.input(0)) == 1 ||
         (!settings.spares_memory() && node.output().type().elements() >= kFewestElements);
}

// Indexed by an element's bits.
template <typename Entry>
const Entry* pack_table(WeightPool& pool, const Node& node) {
  const IntegerRange range = range_of(node.input(0).dtype());
  const std::int64_t mask = range.max - range.min;
  return pool.pack<Entry>(mask + 1, [&](Entry* table) {
    const arithmetic::UnaryRule rule = arithmetic::unary_rule(node);
    for (std::int64_t stored = range.min; stored <= range.max; ++stored) {
      table[stored & mask] = static_cast<Entry>(rule(static_cast<std::int32_t>(stored)));
    }
  });
}

template <typename Index, typename Entry>
void look_up_each(const void* table, const std::byte* data, std::byte* output, std::int64_t count) {
  const auto* indices = reinterpret_cast<const Index*>(data);
  std::transform(indices, indices + count, reinterpret_cast<Entry*>(output),
                 [table](Index index) { return static_cast<const Entry*>(table)[index]; });
}

// Below some size, finding the sum takes longer than a thousand runs save.
std::optional<arithmetic::LinearSum> linear_sum_of(WeightPool& pool, const Node& node) {
  constexpr std::int64_t kElementsWorthFitting = 2048;
  const TensorType& type = node.output().type();
  if (node.as<Binary>().kind == Binary::Kind::Mul || type.dtype != DType::Int8 ||
      type.elements() < kElementsWorthFitting) {
    return std::nullopt;
  }
  const auto& sum = *pool.pack<arithmetic::LinearSum>(1, [&](arithmetic::LinearSum* kept) {
    *kept = arithmetic::fit_linear_sum(node).value_or(arithmetic::LinearSum{});
  });
  return sum.shift > 0 ? std::optional(sum) : std::nullopt;
}

class ElementMapKernel final : public Kernel {
 public:
  ElementMapKernel(const Routines& routines, Resources& resources, const Node* node)
      : threads_(resources.threads),
        node_(*node),
        map_(routines, resources.weights, *node, node->input(0)) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    map_.bind(memory);
    input_ = memory.read<std::byte>(node_.input(0));
    output_ = memory.write<std::byte>(node_.output());
  }

  void run() override {
    share_out(threads_, node_.output().type().elements(), 1,
              [&](Range part) { map_.apply(input_, output_, part.begin, part.size()); });
  }

 private:
  ThreadPool& threads_;
  const Node& node_;
  ElementMap map_;
  const std::byte* input_ = nullptr;
  std::byte* output_ = nullptr;
};

}  // namespace

std::optional<Int8BinaryCall> int8_binary_rule(const Node& node) {
  using enum Int8BinaryCall::Kind;
  const auto* op = node.get_if<Binary>();
  if (op == nullptr || !keeps_quantized_type(node) || !is_quantized_data(node.input(1)) ||
      node.input(1).dtype() != node.output().dtype()) {
    return std::nullopt;
  }
  const bool multiplies = op->kind == Binary::Kind::Mul;
  if (!multiplies && op->kind != Binary::Kind::Add && op->kind != Binary::Kind::Sub)
    return std::nullopt;
  const arithmetic::AddParameters rule =
      multiplies ? arithmetic::AddParameters{.result = arithmetic::product_multiplier(node)}
                 : arithmetic::add_parameters(node);
  const auto operand = [&](size_t input, arithmetic::Multiplier to_common) {
    return Int8BinaryCall::Operand{.zero_point = node.input(input).quantization().zero_point(),
                                   .to_common = to_common};
  };
  return Int8BinaryCall{.kind = multiplies                      ? Mul
                                : op->kind == Binary::Kind::Add ? Add
                                                                : Sub,
                        .element_bytes = element_bytes(node.output()),
                        .operands = {operand(0, rule.lhs), operand(1, rule.rhs)},
                        .left_shift = rule.left_shift,
                        .result = rule.result,
                        .stage = arithmetic::output_stage(node.output().type(), op->activation)};
}

bool ElementMap::can_run(const Node& node, const Settings& settings) {
  if (is_function_of_an_element(node)) return table_pays(node, settings);
  const auto is_whole = [&](const Value* input) {
    return input->type().elements() == node.output().type().elements();
  };
  return int8_binary_rule(node) && std::ranges::all_of(node.inputs(), is_whole);
}

double ElementMap::work_of(const Node& node) {
  const bool has_only_bytes =
      element_bytes(node.input(0)) == 1 && element_bytes(node.output()) == 1;
  const double work_on_bytes = node.is<Binary>() ? 5 : 2;
  return (has_only_bytes ? work_on_bytes : 20) * elements_touched(node);
}

ElementMap::ElementMap(const Routines& routines, WeightPool& pool, const Node& node,
                       const Value& data)
    : routines_(routines),
      data_bytes_(element_bytes(data)),
      result_bytes_(element_bytes(node.output())),
      is_data_first_(&data == &node.input(0)) {
  if (const std::optional<Int8BinaryCall> rule = int8_binary_rule(node)) {
    rule_ = *rule;
    other_value_ = &node.input(is_data_first_ ? 1 : 0);
    sum_ = linear_sum_of(pool, node);
  } else if (result_bytes_ == 1) {
    table_ = pack_table<std::uint8_t>(pool, node);
  } else {
    table_ = pack_table<std::uint16_t>(pool, node);
  }
}

void ElementMap::bind(Memory& memory) {
  if (other_value_ != nullptr) other_ = memory.read<std::byte>(*other_value_);
}

void ElementMap::apply(const std::byte* data, std::byte* output, std::int64_t first,
                       std::int64_t count) const {
  data += first * data_bytes_;
  output += first * result_bytes_;
  if (table_ != nullptr) return look_up(data, output, count);

  const std::byte* other = other_ + first * data_bytes_;
  const std::byte* lhs = is_data_first_ ? data : other;
  const std::byte* rhs = is_data_first_ ? other : data;
  if (sum_) {
    return routines_.add_linearly({*sum_, reinterpret_cast<const std::int8_t*>(lhs),
                                   reinterpret_cast<const std::int8_t*>(rhs),
                                   reinterpret_cast<std::int8_t*>(output), count});
  }
  Int8BinaryCall call = rule_;
  call.operands[0].data = lhs;
  call.operands[1].data = rhs;
  call.output = output;
  call.columns = count;
  call.rows = 1;
  routines_.int8_binary(call);
}

void ElementMap::look_up(const std::byte* data, std::byte* output, std::int64_t count) const {
  using std::uint16_t;
  using std::uint8_t;
  if (data_bytes_ == 2) {
    const auto each =
        result_bytes_ == 1 ? look_up_each<uint16_t, uint8_t> : look_up_each<uint16_t, uint16_t>;
    return each(table_, data, output, count);
  }
  if (result_bytes_ == 2) return look_up_each<uint8_t, uint16_t>(table_, data, output, count);
  routines_.look_up({static_cast<const uint8_t*>(table_), reinterpret_cast<const uint8_t*>(data),
                     reinterpret_cast<uint8_t*>(output), count});
}

std::vector<MapChain> map_chains_after(const Node& layer, const Settings& settings) {
  constexpr size_t kMostMaps = 3;
  std::vector<MapChain> chains(1);
  const auto runs_in_place = [&](const Node* node) {
    return node != nullptr && ElementMap::can_run(*node, settings) &&
           element_bytes(node->output()) == element_bytes(layer.output());
  };
  for (const Node* next = layer.output().sole_consumer();
       runs_in_place(next) && chains.size() <= kMostMaps; next = next->output().sole_consumer()) {
    MapChain longer = chains.back();
    longer.maps.push_back(next);
    longer.work += ElementMap::work_of(*next);
    chains.push_back(std::move(longer));
  }
  return chains;
}

std::vector<ElementMap> element_maps(const Routines& routines, WeightPool& pool, const Node& layer,
                                     const Nodes& maps) {
  std::vector<ElementMap> prepared;
  const Value* data = &layer.output();
  for (const Node* map : maps) {
    prepared.emplace_back(routines, pool, *map, *std::exchange(data, &map->output()));
  }
  return prepared;
}

void consider_int8_table(const Request& request) {
  const Node& node = request.node();
  if (is_function_of_an_element(node) &&
      request.need(table_pays(node, request.settings()), "a table for every int16 would not pay")) {
    offer_element_map(request);
  }
}

void offer_element_map(const Request& request) {
  const Node& node = request.node();
  request.offer<ElementMapKernel>(
      {&node}, estimate_ns({ElementMap::work_of(node), 1, bytes_touched({&node})}), &node);
}

}  // namespace strop::cpu::native
