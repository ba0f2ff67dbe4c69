#include "formats/tflite/write/custom.h"

#include <flatbuffers/flexbuffers.h>

namespace strop::formats::tflite {

Spelling custom_spelling(std::string name, std::vector<std::int32_t> inputs,
                         const CustomOptionValues& options) {
  flexbuffers::Builder builder;
  builder.Map([&] {
    for (const auto& [key, value] : options) {
      builder.Key(key);
      std::visit([&](auto number) { builder.Add(number); }, value);
    }
  });
  builder.Finish();
  return {.builtin = fb::Builtin::CUSTOM,
          .inputs = std::move(inputs),
          .custom_name = std::move(name),
          .custom_options = builder.GetBuffer()};
}

}  // namespace strop::formats::tflite
