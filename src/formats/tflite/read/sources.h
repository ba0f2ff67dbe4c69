#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/tflite/read/file.h"
#include "ir/node.h"

namespace strop::formats::tflite {

/// The layers behind a tensor's name, the main one first. TensorFlow's converter joins the names of
/// all that it fused: "net/act/Relu;net/conv/BiasAdd;net/conv/Conv2D" gives net/conv and net/act.
std::vector<std::string> sources_in(std::string_view tensor_name);

/// "conv_2d_3" for the operator at position 3, with the name of its first output as the source.
Origin origin_of(const File& file, const fb::Subgraph& subgraph, const fb::Operator& stored,
                 size_t position);

}  // namespace strop::formats::tflite
