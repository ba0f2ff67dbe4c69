#pragma once

// From the arrays that users bring to the tensors that a model takes, and back.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "driver/model.h"

namespace strop::driver {

std::vector<std::string> input_names(const Graph& graph);
std::vector<std::string> output_names(const Graph& graph);

/// Arrays that name their inputs, sorted as those are. Fails unless there is one for each input.
NamedArrays in_input_order(const Model& model, NamedArrays arrays, std::string_view flag);

/// The arrays that the model's first `count` outputs are expected to match, sorted as those are.
NamedArrays in_output_order(const Model& model, size_t count, const NamedArrays& arrays);

/// An array of any shape in the type of input `index`, converted as by `single_call`.
Tensor as_input(const Model& model, size_t index, const NamedArray& array);

/// One call's inputs, whose axes of size 1 may be missing. Floats for a quantized input are
/// quantized, and integers change type where that loses nothing. Errors name the array and the
/// input.
Tensors single_call(const Model& model, const NamedArrays& given);

/// Splits arrays along their first axis into calls, converted as by `single_call`. `flag` is for
/// messages.
std::vector<Tensors> stacked_calls(const Model& model, const NamedArrays& given,
                                   std::string_view flag);

/// Whether strop cut or stacked any of them into several calls.
bool hold_calls(const NamedArrays& arrays);

/// Each output of consecutive calls, stacked on a new first axis.
Tensors stack_outputs(std::span<const Tensors> calls);

/// Inputs for `count` calls, the same on every machine.
std::vector<Tensors> seeded_calls(const Graph& graph, int count);

/// Seeded calls with every float above zero, for a model that takes their root or logarithm.
std::vector<Tensors> positive_calls(const Graph& graph, int count);

}  // namespace strop::driver
