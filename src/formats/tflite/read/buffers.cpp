// The operators of TFLite Micro that buffer samples from call to call, as states and slices.
// Where one says that its output is not valid yet, TFLite Micro leaves that unwritten. Here it is
// then the last valid output, or zeros before the first.

#include <numeric>

#include "formats/tflite/read/custom_options.h"
#include "formats/tflite/read/own_state.h"
#include "formats/tflite/read/translations.h"
#include "ir/limits.h"
#include "support/arithmetic.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

std::int64_t count_option(const CustomOptions& options, std::string_view name, std::int64_t min) {
  return options.integer(name, min, limits::kMaxWindowValue);
}

Term int16_samples(const Emitter& emitter, const Operation& op) {
  const Term x = emitter.term(op.input(0));
  require(x.dtype() == DType::Int16 && x.rank() > 0 && x.elements() > 0, "its input cannot be {}",
          to_string(x.value().type()));
  return x.without_scale();
}

OwnState add_countdown(const Operation& op, std::string_view role, std::int64_t start) {
  return {op, role, Tensor::of<std::int32_t>({1}, {static_cast<std::int32_t>(start)})};
}

/// A count that starts at `start`, and falls by `step` after each call until it is 0.
Term count_down(const Emitter& emitter, const Operation& op, std::int64_t start,
                std::int64_t step) {
  const OwnState state = add_countdown(op, "warm_up", start);
  const Term left = emitter.term(state.current());
  state.set_next((left - static_cast<double>(step)).apply(Binary::Kind::Max, 0).value());
  return left;
}

/// True in the call after the first `wait`, and in every `period`th from there.
Term is_due(const Emitter& emitter, const Operation& op, std::int64_t wait, std::int64_t period) {
  if (wait == 0 && period == 1) return emitter.scalar(1, DType::Bool);
  const OwnState state = add_countdown(op, "wait", wait);
  const Term left = emitter.term(state.current());
  const Term due = left < 1;
  state.set_next((left + due.cast(DType::Int32) * static_cast<double>(period) - 1).value());
  return due;
}

void set_validity(const Operation& op, Term is_valid) {
  op.set_output(is_valid.reshape(op.output_type(1).shape).value(), 1);
}

void read_delay(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but({"delay_length"});
  const Emitter emitter(op.builder);
  const Term x = int16_samples(emitter, op);
  const Term joined = with_history(op, x, x.rank() - 1, count_option(options, "delay_length", 0));
  op.set_output(joined.slice(-1, 0, x.size(-1)).value());
}

void read_framer(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but({"frame_size", "frame_step", "prefill"});
  const std::int64_t size = count_option(options, "frame_size", 1);
  const std::int64_t step = count_option(options, "frame_step", 1);
  const bool prefills = options.truth("prefill");
  const Emitter emitter(op.builder);
  const Term x = int16_samples(emitter, op);
  require(x.size(-1) % step == 0, "its {} samples are not whole steps of {}", x.size(-1), step);
  require(!prefills || size >= step, "it cannot prefill frames that are shorter than their step");
  const std::int64_t count = x.size(-1) / step;
  limits::check_node_count(2 * count);

  // Without zeros before it, the first frame starts with the first sample, and is late.
  const std::int64_t late_frames = prefills ? 0 : ceil_div(size, step) - 1;
  const Term joined =
      with_history(op, x, x.rank() - 1, prefills ? size - step : late_frames * step);
  Terms each;
  for (std::int64_t i = 0; i < count; ++i) each.push_back(joined.slice(-1, i * step, size));
  const Term frames = stack(each, x.rank() - 1);
  if (late_frames == 0) {
    op.set_output(frames.value());
    return set_validity(op, emitter.scalar(1, DType::Bool));
  }
  const Term missing = count_down(emitter, op, late_frames, count);
  std::vector<std::int32_t> ordinals(count);
  std::iota(ordinals.begin(), ordinals.end(), 1);
  const Term is_whole = missing < emitter.constant(Tensor::of({count, 1}, ordinals));
  op.set_output(where(is_whole, frames, frames.scalar(0)).value());
  set_validity(op, missing < 1);
}

void read_stacker(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but(
      {"num_channels", "stacker_left_context", "stacker_right_context", "stacker_step"});
  const std::int64_t before = count_option(options, "stacker_left_context", 0);
  const std::int64_t after = count_option(options, "stacker_right_context", 0);
  const std::int64_t step = options.integer("stacker_step", 1, before + after + 1);
  const Emitter emitter(op.builder);
  const Term x = int16_samples(emitter, op);
  require(x.shape() == Shape{options.integer("num_channels")},
          "its input {} does not have its {} channels", to_string(x.shape()),
          options.integer("num_channels"));

  Term frames = with_history(op, x.unsqueeze(0), 0, before + after);
  if (before > 0) {
    // The first frame also stands for those before it, until they have all left the stack.
    const Term calls_to_go = count_down(emitter, op, before + after, 1);
    const OwnState first(op, "first", Tensor(x.value().type()));
    const Term is_first_call = calls_to_go > static_cast<double>(before + after - 1);
    const Term first_frame = where(is_first_call, x, emitter.term(first.current()));
    first.set_next(first_frame.value());
    std::vector<std::int32_t> rows(frames.size(0));
    std::iota(rows.begin(), rows.end(), 0);
    const Term is_early = emitter.constant(Tensor::of({frames.size(0), 1}, rows)) < calls_to_go;
    frames = where(is_early, first_frame, frames);
  }
  const Term is_valid = is_due(emitter, op, after, step);
  Term stacked = frames.flatten();
  if (step > 1) {
    const OwnState last(op, "last", Tensor(stacked.value().type()));
    stacked = where(is_valid, stacked, emitter.term(last.current()));
    last.set_next(stacked.value());
  } else if (after > 0) {
    stacked = where(is_valid, stacked, stacked.scalar(0));
  }
  op.set_output(stacked.value());
  set_validity(op, is_valid);
}

Term saturating_sum(Term a, Term b) {
  if (a.is_real()) return a + b;
  const Term wide = a.cast(DType::Int32);
  const Term sum = wide + b.cast(DType::Int32);
  return sum.apply(Binary::Kind::Min, INT16_MAX)
      .apply(Binary::Kind::Max, INT16_MIN)
      .cast(a.dtype());
}

// Each sum saturates, so the frames are added in their order.
void read_overlap_add(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but({"T", "frame_step"});
  const Emitter emitter(op.builder);
  const Term frames =
      op.input(0).type().is_float32() ? emitter.term(op.input(0)) : int16_samples(emitter, op);
  require(frames.rank() >= 2 && frames.elements() > 0, "its input {} holds no frames",
          to_string(frames.shape()));
  require(options.integer("T") == static_cast<int>(op.scope.tensor(op.input_tensor(0)).type()),
          "its option 'T' is not the type of its input");
  const std::int64_t step = options.integer("frame_step", 1, frames.size(-1));
  const std::int64_t overlap = frames.size(-1) - step;
  if (overlap == 0) return op.set_output(frames.flatten(-2).value());
  constexpr std::int64_t kNodesOfFrame = 12;
  limits::check_node_count(kNodesOfFrame * frames.size(-2));

  Shape tail_shape = frames.shape();
  tail_shape.pop_back();
  tail_shape.back() = overlap;
  const OwnState state(op, "overlap", Tensor(TensorType{frames.dtype(), tail_shape}));
  Term tail = emitter.term(state.current());
  Terms finished;
  for (std::int64_t i = 0; i < frames.size(-2); ++i) {
    const Term frame = frames.at(-2, i);
    const Term overlapped = saturating_sum(tail, frame.slice(-1, 0, overlap));
    const Term sum = concat({overlapped, frame.slice(-1, overlap, step)}, -1);
    finished.push_back(sum.slice(-1, 0, step));
    tail = sum.slice(-1, step, overlap);
  }
  state.set_next(tail.value());
  op.set_output(concat(finished, -1).value());
}

void read_circular_buffer(const Operation& op) {
  const CustomOptions options(op.stored);
  options.refuse_all_but({"cycles_max"});
  const TensorType output = op.output_type();
  const Emitter emitter(op.builder);
  const Term x = emitter.term(relabel(op.preparation, op.input(0), output.quantization));
  require(x.dtype() == DType::Int8 && x.rank() == 4 && x.size(0) == 1 && x.size(1) == 1 &&
              output.rank() == 4 && output.elements() > 0,
          "it needs an int8 input [1,1,W,C] and an output [1,slots,W,C]");
  require(options.has("cycles_max") && options.integer("cycles_max") > 0,
          "it has no option 'cycles_max', which TFLite Micro then guesses. Set it in the model");
  const std::int64_t period = options.integer("cycles_max");
  require(period == 1 || op.output_count() > 1,
          "it lets only one call in {} reach the layers behind it. Export the model with "
          "variables, and give each call a whole stride",
          period);
  op.set_output(with_history(op, x, 1, output.shape[1] - 1).value());
  if (op.output_count() > 1) set_validity(op, is_due(emitter, op, period - 1, period));
}

}  // namespace

Translations buffer_translations() {
  return {{"CIRCULAR_BUFFER", read_circular_buffer},
          {"SignalDelay", read_delay},
          {"SignalFramer", read_framer},
          {"SignalOverlapAdd", read_overlap_add},
          {"SignalStacker", read_stacker}};
}

}  // namespace strop::formats::tflite
