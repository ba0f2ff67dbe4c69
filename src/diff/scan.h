#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diff/code.h"
#include "runs/lines.h"
#include "runs/run.h"

/// Marking the names in each kind of generated code. Kernels' names are always marked.
namespace strop::diff {

enum class Temporaries { Renamable, Exact };

struct CudaCode {
  Code code;
  std::string kernel_name;
};

/// A temporary is one of nvFuser's prefixes and a number, and is declared in the text itself.
CudaCode scan_cuda(std::string text, Temporaries temporaries);

/// Drops comments and line tables. The temporaries are virtual registers and labels.
Code scan_ptx(std::string_view text, std::string_view kernel_name, Temporaries temporaries);

/// The code of each layer of a model. The temporaries are the tensors between layers, as `%name`
/// or `arena + 128`, and each has one identity throughout the model.
std::vector<Code> scan_layers(const runs::Test& model, Temporaries temporaries);

/// Where the run of letters, digits and underscores that starts at `begin` ends.
inline size_t word_end(std::string_view text, size_t begin) {
  while (begin < text.size() && runs::is_word_character(text[begin])) ++begin;
  return begin;
}

/// "ptr" for "ptr12", and nothing for a word that does not end in a number.
inline std::string_view before_number(std::string_view word) {
  size_t length = word.size();
  while (length > 0 && runs::is_digit(word[length - 1])) --length;
  return length < word.size() ? word.substr(0, length) : std::string_view();
}

}  // namespace strop::diff
