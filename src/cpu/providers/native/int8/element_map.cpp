#include "cpu/providers/native/int8/element_map.h"

#include <algorithm>
#include <utility>

#include "arithmetic/requantization.h"

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/int8/tabled_function.h"
#include "cpu/providers/native/range.h"
#include "ir/ops/binary.h"

namespace strop::cpu::native {
namespace {

// A table for int16 has 65,536 entries, which take as long to make as many runs on a small tensor.
bool table_pays(const Value& data, const Settings& settings) {
  constexpr std::int64_t kFewestElements = 64;
  return element_bytes(data) == 1 ||
         (!settings.spares_memory() && data.type().elements() >= kFewestElements);
}

// Indexed by an element's bits.
template <typename Entry>
const Entry* pack_table(WeightPool& pool, const MapStep& step) {
  const IntegerRange range = range_of(step.data->dtype());
  const std::int64_t mask = range.max - range.min;
  return pool.pack<Entry>(mask + 1, [&](Entry* table) {
    const arithmetic::UnaryRule rule = rule_of_tabled_function(step.nodes);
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
  const Binary::Kind kind = node.as<Binary>().kind;
  if ((kind != Binary::Kind::Add && kind != Binary::Kind::Sub) || type.dtype != DType::Int8 ||
      type.elements() < kElementsWorthFitting) {
    return std::nullopt;
  }
  const auto& sum = *pool.pack<arithmetic::LinearSum>(1, [&](arithmetic::LinearSum* kept) {
    *kept = arithmetic::fit_linear_sum(node).value_or(arithmetic::LinearSum{});
  });
  return sum.shift > 0 ? std::optional(sum) : std::nullopt;
}

std::optional<Int8BinaryCall::Kind> kind_in_call(Binary::Kind kind) {
  using enum Int8BinaryCall::Kind;
  switch (kind) {
    case Binary::Kind::Add: return Add;
    case Binary::Kind::Sub: return Sub;
    case Binary::Kind::SquaredDifference: return SquaredDifference;
    case Binary::Kind::Mul: return Mul;
    case Binary::Kind::PRelu: return PRelu;
    case Binary::Kind::Min: return Min;
    case Binary::Kind::Max: return Max;
    default: return std::nullopt;
  }
}

arithmetic::AddParameters multipliers_of(const Node& node, Int8BinaryCall::Kind kind) {
  using enum Int8BinaryCall::Kind;
  if (kind == Min || kind == Max) return {};
  if (kind != Mul && kind != PRelu) return arithmetic::add_parameters(node);
  return {.lhs = kind == PRelu ? arithmetic::rescale_multiplier(node) : arithmetic::Multiplier{},
          .result = arithmetic::product_multiplier(node)};
}

class ElementMapKernel final : public Kernel {
 public:
  ElementMapKernel(const Routines& routines, const StepResources& resources, const MapStep& step)
      : threads_(resources.threads),
        data_(*step.data),
        result_(step.result()),
        map_(routines, resources.weights, step) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    map_.bind(memory);
    input_ = memory.read<std::byte>(data_);
    output_ = memory.write<std::byte>(result_);
  }

  void run() override {
    share_out(threads_, result_.type().elements(), 1,
              [&](Range part) { map_.apply(input_, output_, part.begin, part.size()); });
  }

 private:
  ThreadPool& threads_;
  const Value& data_;
  const Value& result_;
  ElementMap map_;
  const std::byte* input_ = nullptr;
  std::byte* output_ = nullptr;
};

}  // namespace

std::optional<Int8BinaryCall> int8_binary_rule(const Node& node) {
  const auto* op = node.get_if<Binary>();
  if (op == nullptr || !keeps_quantized_type(node) || !is_quantized_data(node.input(1)) ||
      node.input(1).dtype() != node.output().dtype()) {
    return std::nullopt;
  }
  const std::optional<Int8BinaryCall::Kind> kind = kind_in_call(op->kind);
  if (!kind) return std::nullopt;
  const arithmetic::AddParameters rule = multipliers_of(node, *kind);
  const auto operand = [&](size_t input, arithmetic::Multiplier to_common) {
    const Quantization& own = node.input(input).quantization();
    return Int8BinaryCall::Operand{
        .zero_point = own.zero_point(), .scale = own.scale(), .to_common = to_common};
  };
  return Int8BinaryCall{.kind = *kind,
                        .element_bytes = element_bytes(node.output()),
                        .operands = {operand(0, rule.lhs), operand(1, rule.rhs)},
                        .left_shift = rule.left_shift,
                        .result = rule.result,
                        .result_scale = node.output().quantization().scale(),
                        .stage = arithmetic::output_stage(node.output().type(), op->activation)};
}

double MapStep::work() const {
  const bool has_only_bytes = element_bytes(*data) == 1 && element_bytes(result()) == 1;
  const double work_on_bytes = nodes.front()->is<Binary>() ? 5 : 2;
  return (has_only_bytes ? work_on_bytes : 20) * static_cast<double>(result().type().elements());
}

std::vector<MapStep> map_steps_from(const Node& node, const Value& data, const Settings& settings) {
  const auto is_whole = [&](const Value* input) {
    return input->type().elements() == node.output().type().elements();
  };
  if (int8_binary_rule(node) && std::ranges::all_of(node.inputs(), is_whole))
    return {{{&node}, &data}};
  std::vector<MapStep> steps;
  for (Nodes& series : tabled_functions_from(node)) {
    if (table_pays(data, settings)) steps.push_back({std::move(series), &data});
  }
  return steps;
}

ElementMap::ElementMap(const Routines& routines, WeightPool& pool, const MapStep& step)
    : routines_(routines),
      data_bytes_(element_bytes(*step.data)),
      result_bytes_(element_bytes(step.result())),
      is_data_first_(step.data == &step.nodes.front()->input(0)) {
  const Node& node = *step.nodes.front();
  if (const std::optional<Int8BinaryCall> rule = int8_binary_rule(node)) {
    rule_ = *rule;
    other_value_ = &node.input(is_data_first_ ? 1 : 0);
    sum_ = linear_sum_of(pool, node);
  } else if (result_bytes_ == 1) {
    table_ = pack_table<std::uint8_t>(pool, step);
  } else {
    table_ = pack_table<std::uint16_t>(pool, step);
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

Nodes MapChain::nodes() const {
  Nodes all;
  for (const MapStep& step : steps) all = concatenate(std::move(all), step.nodes);
  return all;
}

double MapChain::work() const {
  double total = 0;
  for (const MapStep& step : steps) total += step.work();
  return total;
}

std::vector<ElementMap> MapChain::prepare(const Routines& routines, WeightPool& pool) const {
  std::vector<ElementMap> maps;
  for (const MapStep& step : steps) maps.emplace_back(routines, pool, step);
  return maps;
}

std::vector<MapChain> map_chains_after(const Node& layer, const Settings& settings) {
  constexpr size_t kMostSteps = 3;
  std::vector<MapChain> chains(1);
  const Value* data = &layer.output();
  while (data->sole_consumer() != nullptr && chains.size() <= kMostSteps) {
    const std::vector<MapStep> steps = map_steps_from(*data->sole_consumer(), *data, settings);
    if (steps.empty() || element_bytes(steps.front().result()) != element_bytes(*data)) break;
    chains.emplace_back(MapChain(chains.back())).steps.push_back(steps.front());
    data = &steps.front().result();
  }
  return chains;
}

bool offer_map_steps(const Request& request) {
  const Node& node = request.node();
  const std::vector<MapStep> steps = map_steps_from(node, node.input(0), request.settings());
  for (const MapStep& step : steps) {
    request.offer<ElementMapKernel>(step.nodes,
                                    estimate_ns({step.work(), 1, bytes_touched(step.nodes)}), step);
  }
  return !steps.empty();
}

void consider_int8_table(const Request& request) {
  if (tabled_functions_from(request.node()).empty()) return;
  request.need(offer_map_steps(request), "a table for every int16 would not pay");
}

}  // namespace strop::cpu::native
