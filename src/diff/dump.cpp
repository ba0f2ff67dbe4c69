#include "diff/dump.h"

#include <algorithm>

#include "runs/digest.h"
#include "runs/lines.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::diff {
namespace {

constexpr std::string_view kGeneratedMarker = "Codegen generated code\n";
constexpr std::string_view kTypedef = "typedef ";
constexpr std::string_view kIndexTypeEnd = "nvfuser_index_t;\n";

// The preamble is `head` and `tail`, which lie on either side of `index_typedef`.
struct CudaFile {
  std::string_view head;
  std::string_view index_typedef;
  std::string_view tail;
  std::string_view body;
};

size_t line_start(std::string_view text, size_t position) {
  return text.substr(0, position).rfind('\n') + 1;
}

std::ptrdiff_t open_braces(std::string_view text) {
  return std::ranges::count(text, '{') - std::ranges::count(text, '}');
}

// Drops the end of the namespace that the preamble opened.
std::string_view without_last_brace(std::string_view body) {
  const size_t last_line = line_start(body, body.size());
  const bool closes_namespace = body.substr(last_line).starts_with('}') && open_braces(body) < 0;
  return closes_namespace ? trim(body.substr(0, last_line)) : body;
}

CudaFile split_cuda_file(std::string_view text, const std::string& path) {
  const size_t marker = text.find(kGeneratedMarker);
  const size_t entry = text.rfind("__global__");
  require(entry != text.npos && (marker == text.npos || entry > marker),
          "{}: it holds no __global__ function", path);
  // Older dumps have no marker, and nothing of the kernel's own before that function.
  const size_t border =
      marker != text.npos ? marker + kGeneratedMarker.size() : line_start(text, entry);
  CudaFile file = {.head = text.substr(0, border),
                   .body = without_last_brace(trim(text.substr(border)))};

  const size_t found = file.head.find(kIndexTypeEnd);
  if (found == text.npos) return file;
  const size_t begin = line_start(text, found);
  const size_t end = found + kIndexTypeEnd.size();
  if (!trim(text.substr(begin, end - begin)).starts_with(kTypedef)) return file;
  return {text.substr(0, begin), text.substr(begin, end - begin), file.head.substr(end), file.body};
}

std::string index_type_of(std::string_view index_typedef) {
  const std::string_view rest = runs::text_after(index_typedef, kTypedef).value_or("");
  return std::string(trim(rest.substr(0, rest.find(kIndexTypeEnd))));
}

}  // namespace

Dump DumpReader::read(const runs::Kernel& kernel) {
  runs::read_text(kernel.cuda_file, buffer_);
  const CudaFile file = split_cuda_file(buffer_, kernel.cuda_file);
  CudaCode cuda = scan_cuda(fmt::format("{}{}\n", file.index_typedef, file.body), temporaries_);
  Dump dump = {.code = std::move(cuda.code),
               .index_type = index_type_of(file.index_typedef),
               .preamble_digest = digest_preamble(file.head, file.tail)};
  if (!kernel.ptx_file.empty()) {
    std::string ptx;
    runs::read_text(kernel.ptx_file, ptx);
    dump.ptx = scan_ptx(ptx, cuda.kernel_name, temporaries_);
  }
  return dump;
}

// Nearly every preamble is the same as the last, and comparing is faster than hashing.
std::uint64_t DumpReader::digest_preamble(std::string_view head, std::string_view tail) {
  const bool is_same = last_preamble_.size() == head.size() + tail.size() &&
                       last_preamble_.starts_with(head) && last_preamble_.ends_with(tail);
  if (!is_same) last_digest_ = runs::digest(last_preamble_.assign(head).append(tail));
  return last_digest_;
}

std::string DumpReader::read_preamble(const runs::Kernel& kernel) {
  runs::read_text(kernel.cuda_file, buffer_);
  const CudaFile file = split_cuda_file(buffer_, kernel.cuda_file);
  return std::string(file.head).append(file.tail);
}

}  // namespace strop::diff
