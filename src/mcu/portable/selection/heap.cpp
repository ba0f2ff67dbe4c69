#include "mcu/portable/selection/heap.h"

#include <bit>

#include "mcu/portable/general/scalar.h"

namespace strop::mcu::selection {
namespace {

bool has_short_positions(const Heap& heap) { return heap.capacity <= UINT16_MAX; }

}  // namespace

std::int64_t Heap::bytes() const {
  return has_short_positions(*this) ? (capacity + 1) / 2 * 4 : capacity * 4;
}

std::int64_t Heap::cycles(std::int64_t taken, const Core& core) const {
  const std::int64_t comparison =
      core.costs.turn_with(4) + 2 * general::relative_cost(key_type, core);
  const auto levels = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(capacity)));
  return 2 * comparison * (capacity + taken * levels);
}

Fields Heap::define(CUnit& unit) const {
  const bool descends = order == TopK::Order::Descending;
  const Fields types = {{"position", has_short_positions(*this) ? "uint16_t" : "int32_t"},
                        {"key", c_type(key_type)}};
  const std::string precedes = unit.define(
      "precedes", R"(
      $inline int $name(const $key *keys, int a, int b) {
        const $key x = $greater, y = $lesser;
        if (x > y) return 1;
        if (x < y) return 0;
        $nan_is_greatest
        return a < b;
      })",
      types +
          Fields{{"greater", (Index(descends ? "a" : "b") * key_stride).in("keys")},
                 {"lesser", (Index(descends ? "b" : "a") * key_stride).in("keys")},
                 {"nan_is_greatest",
                  is_real(key_type) ? "if (x != y && (x == x || y == y)) return y == y;" : ""}});
  const std::string sink = unit.define("sink", R"(
      $noinline void $name($position *heap, int size, const $key *keys, int at) {
        const $position sinking = heap[at];
        $for (int child = 2 * at + 1; child < size; child = 2 * at + 1) {
          if (child + 1 < size && $precedes(keys, heap[child + 1], heap[child])) ++child;
          if ($precedes(keys, sinking, heap[child])) break;
          heap[at] = heap[child];
          at = child;
        }
        heap[at] = sinking;
      })",
                                       types + Fields{{"precedes", precedes}});
  const Fields fields = types + Fields{{"sink", sink}};
  const std::string arrange = unit.define("arrange_heap", R"(
      $inline void $name($position *heap, int size, const $key *keys) {
        $for (int at = size / 2 - 1; at >= 0; --at) $sink(heap, size, keys, at);
      })",
                                          fields);
  const std::string take = unit.define("take_first", R"(
      $inline int $name($position *heap, int size, const $key *keys) {
        const int first = heap[0];
        heap[0] = heap[size - 1];
        $sink(heap, size - 1, keys, 0);
        return first;
      })",
                                       fields);
  return types + Fields{{"arrange", arrange}, {"take", take}};
}

}  // namespace strop::mcu::selection
