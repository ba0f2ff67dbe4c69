#include "passes/cells/chain.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "ir/ops/recurrent.h"

namespace strop::passes::cells {
namespace {

// Exporters add up a step's biases in an order of their own.
bool is_same_bias(const std::vector<float>& a, const std::vector<float>& b) {
  return std::ranges::equal(a, b, [](float x, float y) {
    constexpr float kRounding = 1e-6F;
    return std::abs(x - y) <= kRounding * std::max(1.0F, std::abs(x));
  });
}

// A gate that `earlier` lacks agrees with anything.
template <typename T, typename Equal>
bool gates_agree(const ByGate<T>& earlier, const ByGate<T>& later, Equal is_equal) {
  return std::ranges::equal(
      earlier, later, [&](const auto& a, const auto& b) { return !a || (b && is_equal(*a, *b)); });
}

bool has_weights_of(const Operand& earlier, const Operand& later) {
  return gates_agree(earlier.weights, later.weights, std::equal_to());
}

template <typename Predicate>
void move_last(std::vector<Operand>& operands, Predicate is_wanted) {
  const auto found = std::find_if(operands.rbegin(), operands.rend(), is_wanted);
  if (found != operands.rend()) std::rotate(operands.rbegin(), found, found + 1);
}

bool is_complete(const Cell& cell) {
  const auto is_as_wide = [&](const Operand& operand) {
    return operand.data.columns.size == cell.width();
  };
  return cell.state && cell.operands.size() > 1 && std::ranges::any_of(cell.operands, is_as_wide);
}

// A GRU shows which operand is its hidden state. An LSTM learns it from the cell before it.
void put_hidden_state_last(Cell& cell, const Cell* previous) {
  std::optional<Block> hidden = cell.state;
  if (cell.kind == Cell::Kind::Lstm) {
    if (previous == nullptr) return;
    hidden = Block::whole(*previous->next_hidden, previous->width());
  }
  move_last(cell.operands, [&](const Operand& operand) { return operand.data == hidden; });
}

// Whether `cell` goes on from the last cell of `chain` with the same weights.
bool continues(Chain& chain, const Cell& cell) {
  Cell& previous = chain.cells.back();
  const Operand& hidden = cell.operands.back();
  if (previous.biases.size() != cell.biases.size() ||
      previous.has_opposite_update != cell.has_opposite_update ||
      hidden.data != Block::whole(*previous.next_hidden, previous.width())) {
    return false;
  }
  std::vector<Operand> operands = previous.operands;
  const bool is_first = chain.cells.size() == 1;
  const bool lacks_hidden = is_first && operands.size() + 1 == cell.operands.size();
  if (!lacks_hidden && (operands.size() != cell.operands.size() || previous.kind != cell.kind)) {
    return false;
  }
  if (cell.kind != Cell::Kind::Lstm) {
    if (lacks_hidden == previous.state.has_value()) return false;
  } else if (is_first && !lacks_hidden) {
    move_last(operands, [&](const Operand& operand) { return has_weights_of(operand, hidden); });
  }
  if (!std::equal(operands.begin(), operands.end(), cell.operands.begin(), has_weights_of)) {
    return false;
  }
  previous.operands = std::move(operands);
  return true;
}

bool has_biases_of(const Cell& earlier, const Cell& later) {
  return gates_agree(earlier.biases, later.biases, is_same_bias) &&
         is_same_bias(earlier.reset_bias, later.reset_bias);
}

const Value* next_state_of(const Cell& cell) {
  return cell.next_cell != nullptr ? cell.next_cell : cell.next_hidden;
}

std::optional<Cell> match_cell(Value& value) {
  if (!value.type().is_float32() || value.rank() == 0 || value.type().elements() == 0) {
    return std::nullopt;
  }
  std::optional<Cell> cell = match_lstm(value);
  return cell ? cell : match_gru(value);
}

// A first state that was folded into the bias cannot be had back. That step stays spelled out, so a
// node for the others stores the input's weights a second time, and has to save as much in code.
size_t steps_worth_a_copy(const Cell& cell) {
  constexpr std::int64_t kFewestSteps = 16;
  constexpr std::int64_t kWeightsAsLargeAsAStep = 64;
  std::int64_t depth = -cell.width();
  for (const Operand& operand : cell.operands) depth += operand.data.columns.size;
  return std::max(kFewestSteps,
                  std::ssize(cell.biases) * cell.width() * depth / kWeightsAsLargeAsAStep);
}

// A GRU whose update gate has the opposite meaning gets 1 - sigmoid(z), which is sigmoid(-z).
float sign_of_gate(const Cell& cell, size_t gate) {
  return cell.has_opposite_update && gate == 1 ? -1 : 1;
}

Tensor joined_weights(const Cell& cell, std::span<const Operand> operands) {
  std::vector<float> values;
  for (size_t gate = 0; gate < cell.biases.size(); ++gate) {
    const float sign = sign_of_gate(cell, gate);
    for (std::int64_t row = 0; row < cell.width(); ++row) {
      for (const Operand& operand : operands) {
        for (std::int64_t column = 0; column < operand.data.columns.size; ++column) {
          values.push_back(sign * operand.weights[gate]->at(row, column));
        }
      }
    }
  }
  const std::int64_t rows = std::ssize(cell.biases) * cell.width();
  return Tensor::of({rows, std::ssize(values) / rows}, values);
}

}  // namespace

std::vector<Block> Chain::inputs() const {
  const Cell& first = cells.front();
  std::vector<Block> blocks;
  if (first.state) blocks.push_back(*first.state);
  if (!starts_from_zeros()) blocks.push_back(first.operands.back().data);
  for (const Cell& cell : cells) {
    for (size_t i = 0; i < input_count(); ++i) blocks.push_back(cell.operands[i].data);
  }
  return blocks;
}

Op Chain::op(bool reverse) const {
  if (model().kind == Cell::Kind::Lstm) return Lstm{reverse};
  return Gru{reverse, model().kind == Cell::Kind::Gru};
}

Tensors Chain::parameters() const {
  const Cell& cell = model();
  std::vector<float> bias;
  for (size_t gate = 0; gate < cell.biases.size(); ++gate) {
    for (const float value : *cell.biases[gate]) bias.push_back(sign_of_gate(cell, gate) * value);
  }
  const std::span<const Operand> operands = cell.operands;
  Tensors tensors = {joined_weights(cell, operands.first(input_count())),
                     joined_weights(cell, operands.last(1)), Tensor::of({std::ssize(bias)}, bias)};
  if (cell.kind != Cell::Kind::Lstm) {
    std::vector<float> recurrent_bias(2 * cell.width());
    recurrent_bias.insert(recurrent_bias.end(), cell.reset_bias.begin(), cell.reset_bias.end());
    tensors.push_back(Tensor::of({std::ssize(bias)}, recurrent_bias));
  }
  return tensors;
}

std::vector<Chain> find_chains(const Graph& graph) {
  std::vector<Chain> chains;
  std::vector<size_t> fewest_cells;  // That each chain needs to be of use.
  std::unordered_map<const Value*, size_t> chain_ending_in;
  for (const Node* node : graph.nodes()) {
    std::optional<Cell> cell = match_cell(node->output());
    if (!cell) continue;
    const bool takes_whole_state = cell->state && cell->state->is_whole();
    const auto link = chain_ending_in.find(takes_whole_state ? cell->state->value : nullptr);
    Chain* before = link != chain_ending_in.end() ? &chains[link->second] : nullptr;
    put_hidden_state_last(*cell, before != nullptr ? &before->cells.back() : nullptr);
    const bool goes_on = is_complete(*cell) && before != nullptr && continues(*before, *cell);

    size_t index = chains.size();
    if (goes_on && has_biases_of(before->cells.back(), *cell)) {
      index = link->second;
      chain_ending_in.erase(link);
    } else {
      const bool follows_folded_state =
          goes_on && before->cells.back().operands.size() < cell->operands.size();
      fewest_cells.push_back(follows_folded_state ? steps_worth_a_copy(*cell)
                                                  : (is_complete(*cell) ? 1 : 2));
      chains.emplace_back();
    }
    chain_ending_in[next_state_of(*cell)] = index;
    chains[index].cells.push_back(*std::move(cell));
  }

  std::vector<Chain> usable;
  for (size_t i = 0; i < chains.size(); ++i) {
    if (chains[i].cells.size() < fewest_cells[i]) continue;
    // In an LSTM of one step, any operand of the right width can serve as the hidden state.
    Cell& last = chains[i].cells.back();
    move_last(last.operands,
              [&](const Operand& operand) { return operand.data.columns.size == last.width(); });
    usable.push_back(std::move(chains[i]));
  }
  return usable;
}

}  // namespace strop::passes::cells
