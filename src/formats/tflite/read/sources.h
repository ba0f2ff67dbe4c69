#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace strop::formats::tflite {

/// The layers behind a tensor's name, the main one first. TensorFlow's converter joins the names of
/// all that it fused: "net/act/Relu;net/conv/BiasAdd;net/conv/Conv2D" gives net/conv and net/act.
std::vector<std::string> sources_in(std::string_view tensor_name);

}  // namespace strop::formats::tflite
