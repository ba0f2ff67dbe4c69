// Attention, head by head. The keys and values are packed from where they lie. Then a block of
// queries at a time gets its scores, weights and result, so the scores never leave the cache.

#include <bitset>
#include <cmath>
#include <numeric>

#include "cpu/providers/cost.h"
#include "cpu/providers/native/float32/attention_pattern.h"
#include "cpu/providers/native/float32/product.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/simd/elementwise.h"
#include "cpu/providers/native/simd/reductions.h"
#include "ir/ops/normalization.h"

namespace strop::cpu::native {
namespace {

struct AttentionBlocks {
  AttentionBlocks(const Routines& routines, const Attention& attention)
      : queries(queries_per_block(attention)),
        keys(routines, queries, attention.depth, attention.key_count),
        values(routines, queries, attention.key_count, attention.width) {}

  // A multiple of every tile's rows.
  static std::int64_t queries_per_block(const Attention& attention) {
    constexpr std::int64_t kCachedScores = 4 << 10;
    constexpr std::int64_t kFewest = 24;
    const std::int64_t fitting = kCachedScores / attention.key_count / kFewest * kFewest;
    return std::min(std::clamp(fitting, kFewest, kMaxRowBlock), attention.query_count);
  }

  std::int64_t queries;
  PanelLayout keys;
  PanelLayout values;
};

class AttentionKernel final : public Kernel {
 public:
  AttentionKernel(const Routines& routines, const StepResources& resources, Attention attention)
      : routines_(routines),
        threads_(resources.threads),
        attention_(std::move(attention)),
        blocks_(routines, attention_),
        score_rows_({.pixel_step = attention_.key_count}),
        query_rows_({.pixel_step = attention_.queries.view.row_stride}) {}

  std::int64_t scratch_bytes() const override {
    return threads_.count() * thread_floats() * std::int64_t{sizeof(float)};
  }

  void bind(Memory& memory, std::byte* scratch) override {
    queries_ = memory.read<float>(*attention_.queries.value);
    keys_ = memory.read<float>(*attention_.keys.value);
    values_ = memory.read<float>(*attention_.values.value);
    result_ = memory.write<float>(*attention_.result.value);
    of_scores_ = bind_all(attention_.of_scores, memory);
    of_weights_ = bind_all(attention_.of_weights, memory);
    of_result_ = bind_all(attention_.of_result, memory);
    scratch_ = reinterpret_cast<float*>(scratch);
  }

  void run() override {
    constexpr std::int64_t kFewestSharedScores = 4 << 10;
    const std::int64_t heads = attention_.heads;
    const Range queries = {0, attention_.query_count};
    if (heads * queries.size() * attention_.key_count < kFewestSharedScores) {
      for (std::int64_t head = 0; head < heads; ++head) attend(head, queries, scratch_);
      return;
    }
    // Each part of a head packs its keys and values again.
    const std::int64_t even_parts = threads_.count() / std::gcd(heads, threads_.count());
    const std::int64_t parts = std::min(even_parts, ceil_div(queries.size(), blocks_.queries));
    threads_.for_each(heads * parts, [&](std::int64_t task, int thread) {
      attend(task / parts, queries.part(task % parts, parts), scratch_ + thread * thread_floats());
    });
  }

 private:
  struct BoundAdjustment {
    const Adjustment* adjustment;
    const void* other;
  };
  using BoundAdjustments = std::vector<BoundAdjustment>;

  // Some rows of one head's scores, weights or result.
  struct Rows {
    std::int64_t head;
    Range queries;
    float* data;
    std::int64_t columns;
    std::int64_t stride;
  };

  static BoundAdjustments bind_all(const std::vector<Adjustment>& adjustments, Memory& memory) {
    BoundAdjustments bound;
    for (const Adjustment& adjustment : adjustments) {
      const Value* other = adjustment.other.value;
      bound.push_back({&adjustment, other != nullptr ? memory.read(*other) : nullptr});
    }
    return bound;
  }

  std::int64_t thread_floats() const {
    const std::int64_t scores = blocks_.queries * attention_.key_count;
    return round_up(blocks_.keys.floats() + blocks_.values.floats() + scores + routines_.lanes,
                    kAlignment / sizeof(float));
  }

  void attend(std::int64_t head, Range queries, float* scratch) const {
    float* keys = scratch;
    float* values = keys + blocks_.keys.floats();
    float* scores = values + blocks_.values.floats();
    pack(blocks_.keys, keys_, attention_.keys.view, head, keys);
    pack(blocks_.values, values_, attention_.values.view, head, values);
    // The scale goes to whichever are fewer, the keys' numbers or the scores.
    const bool scales_keys = attention_.depth < queries.size();
    if (scales_keys) scale(keys, blocks_.keys.floats());
    const MatrixView& output = attention_.result.view;
    const float* head_queries = queries_ + attention_.queries.view.start_of(head);
    float* head_result = result_ + output.start_of(head);
    for (std::int64_t first = queries.begin; first < queries.end; first += blocks_.queries) {
      const Range block = queries.within({first, first + blocks_.queries});
      const float* input = head_queries + first * query_rows_.grid.pixel_step;
      float* result = head_result + first * output.row_stride;
      multiply({routines_, blocks_.keys, keys, query_rows_, input}, {0, block.size()},
               {0, blocks_.keys.panels()}, {scores, score_rows_.grid, no_epilogue_});
      if (!scales_keys) scale(scores, block.size() * attention_.key_count);
      weigh({head, block, scores, attention_.key_count, attention_.key_count});
      multiply({routines_, blocks_.values, values, score_rows_, scores}, {0, block.size()},
               {0, blocks_.values.panels()}, {result, {output.row_stride}, no_epilogue_});
      adjust(of_result_, {head, block, result, attention_.width, output.row_stride});
    }
  }

  void pack(const PanelLayout& layout, const float* tensor, const MatrixView& view,
            std::int64_t head, float* packed) const {
    const float* matrix = tensor + view.start_of(head);
    pack_bias(layout, nullptr, packed);
    if (view.column_stride == 1) {
      pack_rows(routines_, layout, matrix, view.row_stride, packed);
    } else {
      pack_columns(routines_, layout, matrix, view.column_stride, {0, layout.depth()}, packed);
    }
  }

  void scale(float* numbers, std::int64_t count) const {
    if (attention_.scale == 1) return;
    routines_.binary({{Binary::Kind::Mul},
                      {numbers, false, 0},
                      {&attention_.scale, true, 0},
                      numbers,
                      count,
                      1});
  }

  // Turns scores into weights.
  void weigh(const Rows& rows) const {
    const std::int64_t count = rows.queries.size();
    const auto row = [&](std::int64_t i) {
      return std::span(rows.data + i * rows.stride, rows.columns);
    };
    adjust(of_scores_, rows);
    std::bitset<kMaxRowBlock> is_masked;
    for (std::int64_t i = 0; attention_.guard == SoftmaxGuard::AllMasked && i < count; ++i) {
      is_masked[i] = std::ranges::all_of(row(i), [](float score) { return score == -INFINITY; });
    }
    routines_.softmax({rows.data, rows.data, count, rows.columns, false, attention_.beta});
    for (std::int64_t i = 0; attention_.guard != SoftmaxGuard::None && i < count; ++i) {
      // One weight that is no number makes them all so, through their sum.
      const bool is_caught = attention_.guard == SoftmaxGuard::NotANumber && std::isnan(row(i)[0]);
      if (is_masked[i] || is_caught) std::ranges::fill(row(i), 0.0F);
    }
    adjust(of_weights_, rows);
  }

  void adjust(const BoundAdjustments& adjustments, const Rows& rows) const {
    const std::int64_t count = rows.queries.size();
    for (const auto& [adjustment, other] : adjustments) {
      const Node& node = *adjustment->node;
      const MatrixView& view = adjustment->other.view;
      const std::int64_t first = view.start_of(rows.head) + rows.queries.begin * view.row_stride;
      const bool is_repeated = view.column_stride == 0;
      if (const auto* function = node.get_if<Unary>()) {
        routines_.map({*function, rows.data, rows.data, count * rows.columns});
      } else if (const auto* binary = node.get_if<Binary>()) {
        BinaryCall call = {*binary,
                           {rows.data, false, rows.stride},
                           {static_cast<const float*>(other) + first, is_repeated, view.row_stride},
                           rows.data,
                           rows.columns,
                           count};
        if (adjustment->data_input == 1) std::swap(call.left, call.right);
        routines_.binary(call);
      } else {
        routines_.fill_where({static_cast<const std::uint8_t*>(other) + first, is_repeated,
                              view.row_stride, adjustment->data_input == 2, adjustment->filler,
                              rows.data, rows.columns, count, rows.stride});
      }
    }
  }

  const Routines& routines_;
  ThreadPool& threads_;
  Attention attention_;
  AttentionBlocks blocks_;
  RowSource score_rows_;
  RowSource query_rows_;
  Epilogue no_epilogue_;
  BoundAdjustments of_scores_;
  BoundAdjustments of_weights_;
  BoundAdjustments of_result_;
  const float* queries_ = nullptr;
  const float* keys_ = nullptr;
  const float* values_ = nullptr;
  float* result_ = nullptr;
  float* scratch_ = nullptr;
};

double attention_work(const Routines& routines, const Attention& attention) {
  constexpr double kPackingWork = 4;
  constexpr double kSoftmaxWork = 10;
  constexpr double kAdjustmentWork = 3;
  const AttentionBlocks blocks(routines, attention);
  const std::int64_t queries = attention.query_count;
  const auto adjustments =
      static_cast<double>(attention.of_scores.size() + attention.of_weights.size());
  const double per_head =
      blocks.keys.work(queries) + blocks.values.work(queries) +
      kPackingWork * static_cast<double>(blocks.keys.floats() + blocks.values.floats()) +
      (kSoftmaxWork + kAdjustmentWork * adjustments) *
          static_cast<double>(queries * attention.key_count);
  return static_cast<double>(attention.heads) * per_head;
}

}  // namespace

void consider_attention(const Request& request) {
  if (!request.node().is<Softmax>()) return;
  const std::optional<Attention> attention = find_attention(request.node());
  if (!attention) return;
  const Work work = {attention_work(request.routines(), *attention), 1,
                     bytes_touched(attention->nodes)};
  request.offer<AttentionKernel>(attention->nodes, estimate_ns(work), *attention);
}

}  // namespace strop::cpu::native
