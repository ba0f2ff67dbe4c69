#pragma once

#include <span>

#include "formats/lowering/source_emitter.h"
#include "ir/ops/movement.h"

namespace strop::formats {

/// Python's `x[start:end:step]` along one axis.
Term slice_between(Term x, std::int64_t axis, std::int64_t start, std::int64_t end,
                   std::int64_t step = 1);
Term reverse(Term x, std::int64_t axis);

Terms split_into(Term x, std::int64_t axis, const Shape& sizes);

/// Parts of `size` elements, and a last one that may be shorter.
Terms split_every(Term x, std::int64_t axis, std::int64_t size);

/// In these a negative amount crops. The order matters where padding copies from the other end.
Term pad_then_crop(Term x, Pad op);
Term crop_then_pad(Term x, Pad op);

/// Moves the elements `steps` further along `axis`, behind copies of `fill`.
Term delay(Term x, std::int64_t axis, std::int64_t steps, float fill = 0);

/// Repeats all of x, as often along each axis as `counts` says.
Term tile(Term x, const Shape& counts);

/// Repeats each element in place.
Term repeat_each(Term x, std::int64_t axis, std::int64_t count);

/// `axis` becomes two: the windows, `step` apart, and the `size` elements of each.
Term sliding_windows(Term x, std::int64_t axis, std::int64_t size, std::int64_t step);

/// Moves factors of `block` from the channels of [N,C,H,W] to its height and width, and back.
enum class BlockOrder { ChannelMajor, BlockMajor };
Term depth_to_space(Term x, std::int64_t block, BlockOrder order);
Term space_to_depth(Term x, std::int64_t block, BlockOrder order);

/// A bool matrix for the last two axes of x.
enum class Triangle { Lower, Upper };
Term triangle_mask(Term x, Triangle triangle, std::int64_t diagonal);

Term cumulative_sum(Term x, std::int64_t axis);
Term cumulative_product(Term x, std::int64_t axis);

/// 0, 1, and so on, in int64.
Term counting_to(const Emitter& emitter, std::int64_t count);

/// Bools along a new axis of `depth` elements, true at each index.
Term one_hot(Term indices, std::int64_t axis, std::int64_t depth);

/// `indices` as int64 positions in an axis of `size` elements. One out of range is an error.
Term checked_indices(Term indices, std::int64_t size, Gather::Negative negative);

/// NumPy's indexing with integer arrays, one for each axis from `first_axis` on.
Term index_axes(Term x, int first_axis, const Terms& indices,
                Gather::Negative negative = Gather::Negative::FromEnd);

/// Each element of the result comes from its own position in x, but for `axis`.
Term take_along(Term x, std::int64_t axis, Term indices,
                Gather::Negative negative = Gather::Negative::FromEnd);

/// Each element's row-major position: indexing this tells which elements an indexing picks.
Term positions_in(const Emitter& emitter, const Shape& shape);

/// x with the elements of `slice`, which is not empty, replaced by those of `updates`, in order.
Term replace_slice(Term x, const Slice& slice, Term updates);

/// x with the elements at row-major `positions` replaced by those of `updates`, in order.
Term scatter(Term x, std::span<const std::int64_t> positions, Term updates);

/// The same, but each element of `updates` is combined with what is at its position by then.
Term scatter_into(Term x, std::span<const std::int64_t> positions, Term updates, Binary::Kind kind);

}  // namespace strop::formats
