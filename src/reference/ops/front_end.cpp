// The stages of the integer front end for sound, but for its transform.

#include "ir/ops/front_end.h"

#include "arithmetic/front_end_rules.h"
#include "reference/ops/elements.h"

namespace strop::reference {
namespace {

/// Calls `visit(inputs, outputs, i)` for each element of the node's first output.
template <typename Visit>
Kernel for_each_result(const Node& node, const Visit& visit) {
  return [=, count = node.output(0).type().elements()](Inputs inputs, Outputs outputs) {
    for (std::int64_t i = 0; i < count; ++i) visit(inputs, outputs, i);
  };
}

const std::int16_t* halfwords_at(const void* data) {
  return static_cast<const std::int16_t*>(data);
}
const std::uint32_t* words_at(const void* data) { return static_cast<const std::uint32_t*>(data); }

void store_word(void* data, std::int64_t index, std::int64_t word) {
  store(DType::Int32, data, index, word);
}

}  // namespace

Kernel prepare_fixed_window(const Node& node) {
  const int shift = node.as<FixedWindow>().shift;
  const std::int64_t length = node.input(1).type().elements();
  return for_each_result(node, [=](Inputs inputs, Outputs outputs, std::int64_t i) {
    const int product = halfwords_at(inputs[0])[i] * halfwords_at(inputs[1])[i % length];
    store(DType::Int16, outputs[0], i, std::clamp(product >> shift, INT16_MIN, INT16_MAX));
  });
}

Kernel prepare_auto_scale(const Node& node) {
  return [count = node.input(0).type().elements()](Inputs inputs, Outputs outputs) {
    const std::int16_t* samples = halfwords_at(inputs[0]);
    const int shift = arithmetic::headroom_of({samples, samples + count});
    for (std::int64_t i = 0; i < count; ++i)
      store(DType::Int16, outputs[0], i, samples[i] << shift);
    store_word(outputs[1], 0, shift);
  };
}

Kernel prepare_energy(const Node& node) {
  const auto& op = node.as<Energy>();
  return for_each_result(node, [op](Inputs inputs, Outputs outputs, std::int64_t bin) {
    const auto squared = [&](int part) {
      const std::int64_t x = halfwords_at(inputs[0])[2 * bin + part];
      return x * x;
    };
    store_word(outputs[0], bin, bin >= op.start && bin < op.end ? squared(0) + squared(1) : 0);
  });
}

Kernel prepare_filter_bank(const Node& node) {
  const auto& op = node.as<FilterBank>();
  return for_each_result(node, [op](Inputs inputs, Outputs outputs, std::int64_t channel) {
    const auto weighted = [&](const FilterBank::Band& band, const void* weights) {
      std::int64_t sum = 0;
      for (std::int64_t i = 0; i < band.width; ++i) {
        sum += std::int64_t{words_at(inputs[0])[band.first_bin + i]} *
               halfwords_at(weights)[band.first_weight + i];
      }
      return sum;
    };
    store(DType::Int64, outputs[0], channel,
          weighted(op.bands[channel], inputs[2]) + weighted(op.bands[channel + 1], inputs[1]));
  });
}

Kernel prepare_fixed_sqrt(const Node& node) {
  return for_each_result(node, [](Inputs inputs, Outputs outputs, std::int64_t i) {
    const auto x = static_cast<std::uint64_t>(load(DType::Int64, inputs[0], i));
    store_word(outputs[0], i, arithmetic::fixed_sqrt(x) >> (*words_at(inputs[1]) % 32));
  });
}

Kernel prepare_spectral_subtraction(const Node& node) {
  const auto& op = node.as<SpectralSubtraction>();
  return for_each_result(node, [op](Inputs inputs, Outputs outputs, std::int64_t i) {
    const auto [signal, noise] =
        arithmetic::subtract_noise(op, i, {words_at(inputs[0])[i], words_at(inputs[1])[i]});
    store_word(outputs[0], i, signal);
    store_word(outputs[1], i, noise);
  });
}

Kernel prepare_pcan(const Node& node) {
  const auto& op = node.as<Pcan>();
  return for_each_result(node, [op](Inputs inputs, Outputs outputs, std::int64_t i) {
    store_word(outputs[0], i,
               arithmetic::normalize_amplitude(op, words_at(inputs[0])[i], words_at(inputs[1])[i],
                                               halfwords_at(inputs[2])));
  });
}

Kernel prepare_fixed_log(const Node& node) {
  return map_elements<std::int64_t>(node, [op = node.as<FixedLog>()](std::int64_t x) {
    return arithmetic::scaled_log(op, static_cast<std::uint32_t>(x));
  });
}

Kernel prepare_cast_unsigned(const Node& node) {
  return map_elements<std::int64_t>(node, [](std::int64_t x) { return x & UINT32_MAX; });
}

}  // namespace strop::reference
