#include "mcu/isa/dsp/branchy_code.h"

#include <cstdlib>
#include <utility>

namespace strop::mcu::arm::dsp {
namespace {

// A load reaches 1,020 bytes. Well before that, a pool takes the first place that needs no jump.
constexpr std::int64_t kReachToTakeGap = 640;
constexpr std::int64_t kReachToMakeGap = 940;

std::int64_t bytes_of_instruction(std::string_view text) {
  return text.substr(0, text.find(' ')).ends_with(".n") || text.starts_with("it") ? 2 : 4;
}

}  // namespace

BranchyCode::Label BranchyCode::new_label() {
  likely_places_.push_back(-1);
  return likely_places_.size() - 1;
}

void BranchyCode::place(Label label) {
  if (ends_in_jump() && items_.back().label == label) items_.pop_back();
  if (ends_in_jump() && reach_of_pool() > kReachToTakeGap) write_pool();
  likely_places_[label] = likely_bytes_;
  append({.kind = Item::Kind::Label, .label = label});
}

bool BranchyCode::is_just_behind(Label label) const {
  constexpr std::int64_t kNear = 236;
  return likely_places_[label] >= 0 && likely_bytes_ - likely_places_[label] < kNear;
}

void BranchyCode::branch(std::string_view condition, Label target) {
  append({Item::Kind::Branch, std::string(condition), 4, target});
  likely_bytes_ -= 2;
}

void BranchyCode::load(std::string_view instruction, std::uint32_t word) {
  if (pool_.empty()) first_load_ = most_bytes_;
  if (!pool_.contains(word)) pool_[word] = new_label();
  append(
      {Item::Kind::Load, std::string(instruction), bytes_of_instruction(instruction), pool_[word]});
}

void BranchyCode::add(std::string instruction) {
  const bool is_governed = !items_.empty() && items_.back().text.starts_with("it");
  if (!is_governed && reach_of_pool() > kReachToMakeGap) {
    const Label past = new_label();
    branch("", past);
    write_pool();
    append({.kind = Item::Kind::Label, .label = past});
  }
  const std::int64_t bytes = bytes_of_instruction(instruction);
  append({.text = std::move(instruction), .bytes = bytes});
}

void BranchyCode::append(Item item) {
  likely_bytes_ += item.bytes;
  most_bytes_ += item.bytes;
  items_.push_back(std::move(item));
}

bool BranchyCode::ends_in_jump() const {
  return !items_.empty() && items_.back().kind == Item::Kind::Branch && items_.back().text.empty();
}

std::int64_t BranchyCode::reach_of_pool() const {
  return pool_.empty() ? 0 : most_bytes_ - first_load_ + 4 * std::ssize(pool_);
}

void BranchyCode::write_pool() {
  if (pool_.empty()) return;
  append({.text = ".balign 4", .bytes = 2});
  for (const auto& [word, label] : pool_) {
    append({.kind = Item::Kind::Label, .label = label});
    append({.text = fmt::format(".word {:#010x}", word), .bytes = 4});
  }
  pool_.clear();
}

// Code only shrinks here, so a branch that is found to reach still does in the end.
void BranchyCode::shorten_branches() {
  constexpr int kRounds = 4;
  std::vector<std::int64_t> places(likely_places_.size());
  for (int round = 0; round < kRounds; ++round) {
    for (std::int64_t at = 0; const Item& item : items_) {
      if (item.kind == Item::Kind::Label) places[item.label] = at;
      at += item.bytes;
    }
    for (std::int64_t at = 0; Item & item : items_) {
      const std::int64_t from = std::exchange(at, at + item.bytes);
      if (item.kind != Item::Kind::Branch) continue;
      const std::int64_t reach = item.text.empty() ? 2048 : 256;
      if (std::abs(places[item.label] - (from + 4)) < reach - 2) item.bytes = 2;
    }
  }
}

std::pair<Assembly, std::int64_t> BranchyCode::finish() && {
  write_pool();
  shorten_branches();
  std::vector<int> uses(likely_places_.size());
  for (const Item& item : items_) {
    if (item.kind == Item::Kind::Branch || item.kind == Item::Kind::Load) ++uses[item.label];
  }

  // GNU as looks a numbered label up among all that it has seen, so the numbers are used again.
  std::vector<size_t> numbers(uses.size());
  std::vector<bool> is_placed(uses.size());
  std::vector<size_t> free_numbers;
  size_t last_number = 0;
  Assembly code;
  std::int64_t bytes = 0;
  for (const Item& item : items_) {
    bytes += item.bytes;
    if (item.kind == Item::Kind::Plain) code("{}", item.text);
    size_t& number = numbers[item.label];
    if (item.kind == Item::Kind::Plain || (number == 0 && uses[item.label] == 0)) continue;
    if (number == 0) {
      if (free_numbers.empty()) free_numbers.push_back(++last_number);
      number = free_numbers.back();
      free_numbers.pop_back();
    }
    const std::string operand = fmt::format("{}{}", number, is_placed[item.label] ? 'b' : 'f');
    if (item.kind == Item::Kind::Label) {
      code.arrive(operand);
      is_placed[item.label] = true;
    } else {
      --uses[item.label];
      if (item.kind == Item::Kind::Load)
        code("{}, {}", item.text, operand);
      else
        code("b{}.{} {}", item.text, item.bytes == 2 ? 'n' : 'w', operand);
    }
    if (is_placed[item.label] && uses[item.label] == 0) free_numbers.push_back(number);
  }
  return {std::move(code), bytes};
}

}  // namespace strop::mcu::arm::dsp
