#include "mcu/timing/simulator.h"

#include <algorithm>
#include <cstring>

namespace strop::mcu {
namespace {

// As in measure/plugin/tracer.c.
enum class Record { Run, Define, Access, Leave };
constexpr int kRecordShift = 30;
constexpr int kPlaceShift = 16;

}  // namespace

Spent& Spent::operator+=(const Spent& more) {
  instructions += more.instructions;
  work_cycles += more.work_cycles;
  code_wait_cycles += more.code_wait_cycles;
  weight_wait_cycles += more.weight_wait_cycles;
  return *this;
}

Simulator::Simulator(const Timing& timing, const std::optional<FlashSystem>& flash,
                     std::vector<AddressRange> constants, std::vector<StepAddresses> steps)
    : timing_(timing),
      flash_system_(flash),
      constants_(std::move(constants)),
      steps_(std::move(steps)) {}

void Simulator::read(std::string_view bytes) {
  constexpr size_t kTraceWordBytes = sizeof(std::uint32_t);
  const size_t total = unused_bytes_ + bytes.size();
  words_.resize(total / kTraceWordBytes + 1);
  char* const start = reinterpret_cast<char*>(words_.data());
  std::ranges::copy(bytes, start + unused_bytes_);

  const std::span<const std::uint32_t> whole = std::span(words_).first(total / kTraceWordBytes);
  size_t used = 0;
  while (const size_t taken = read_record(whole.subspan(used))) used += taken;
  unused_bytes_ = total - used * kTraceWordBytes;
  std::memmove(start, start + used * kTraceWordBytes, unused_bytes_);
}

size_t Simulator::read_record(std::span<const std::uint32_t> words) {
  if (words.empty()) return 0;
  const std::uint32_t value = words[0] & ((1U << kRecordShift) - 1);
  switch (static_cast<Record>(words[0] >> kRecordShift)) {
    case Record::Run: enter_block(value); return 1;
    case Record::Define:
      if (words.size() < 2 + value) return 0;
      define_block(words[1], words.subspan(2, value));
      return 2 + value;
    case Record::Access:
      if (words.size() < 2) return 0;
      touches_.push_back({value >> kPlaceShift, {words[1], value & ((1U << kPlaceShift) - 1)}});
      return 2;
    case Record::Leave: break;
  }
  finish_block(/*jumps=*/true);
  return 1;
}

void Simulator::define_block(std::uint32_t address, std::span<const std::uint32_t> encodings) {
  std::vector<Instruction>& block = blocks_.emplace_back();
  for (const std::uint32_t encoding : encodings) {
    Instruction& instruction = block.emplace_back(timing_.decode(encoding));
    instruction.address = address;
    instruction.bytes = encoding > UINT16_MAX ? 4 : 2;
    address += instruction.bytes;
  }
}

void Simulator::enter_block(size_t block) {
  const std::uint32_t address = blocks_.at(block).front().address;
  if (!block_) {
    start_visit(address);
  } else {
    const Instruction& last = blocks_[*block_].back();
    const bool jumps = address != last.address + last.bytes;
    finish_block(jumps);
    if (jumps && is_in_step_) follow_call(address);
  }
  block_ = block;
}

void Simulator::start_visit(std::uint32_t address) {
  if (!steps_.empty() && address == steps_.front().step) {
    spent_.clear();
    pipeline_ = timing_.make_pipeline();
    if (flash_system_) flash_.emplace(*flash_system_);
    worked_ = waited_ = 0;
  }
  is_in_step_ = spent_.size() < steps_.size() && address == steps_[spent_.size()].step;
  if (is_in_step_) spent_.emplace_back(std::max<size_t>(steps_[spent_.size()].kernels.size(), 1));
  kernel_.reset();
}

// Two links of a chain may share a function. They take turns, so the call is for the next of them.
void Simulator::follow_call(std::uint32_t address) {
  const std::vector<std::vector<std::uint32_t>>& kernels = steps_[spent_.size() - 1].kernels;
  if (kernels.size() < 2) return;
  size_t kernel = kernel_.value_or(kernels.size() - 1);
  for (size_t tried = 0; tried < kernels.size(); ++tried) {
    if (++kernel == kernels.size()) kernel = 0;
    if (std::ranges::count(kernels[kernel], address) == 0) continue;
    kernel_ = kernel;
    return;
  }
}

void Simulator::finish_block(bool jumps) {
  if (block_ && is_in_step_) {
    const std::vector<Instruction>& block = blocks_[*block_];
    Spent& spent = spent_.back()[kernel_.value_or(0)];
    const std::int64_t worked_before = worked_;
    const auto wait = [&](std::int64_t& account, std::int64_t cycles) {
      account += cycles;
      waited_ += cycles;
    };
    auto touch = touches_.begin();
    for (size_t place = 0; place < block.size(); ++place) {
      if (flash_) wait(spent.code_wait_cycles, flash_->fetch(block[place], worked_ + waited_));
      MemoryAccess access;
      for (; touch != touches_.end() && touch->instruction == place; ++touch) {
        access = touch->access;
        const auto holds_it = [&](AddressRange range) { return range.contains(access.address); };
        if (flash_ && std::ranges::any_of(constants_, holds_it)) {
          wait(spent.weight_wait_cycles, flash_->load(access, worked_ + waited_));
        }
      }
      worked_ = pipeline_->issue(block[place], access, jumps && place + 1 == block.size());
    }
    spent.instructions += std::ssize(block);
    spent.work_cycles += worked_ - worked_before;
  }
  block_.reset();
  touches_.clear();
}

}  // namespace strop::mcu
