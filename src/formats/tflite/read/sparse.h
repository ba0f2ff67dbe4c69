#pragma once

#include "ir/tensor.h"
#include "tflite_generated.h"

namespace strop::formats::tflite {

/// The whole tensor of `type`, from the elements that a sparse one stores, in their order.
Tensor densify(const Tensor& stored, const fb::Sparsity& sparsity, const TensorType& type);

}  // namespace strop::formats::tflite
