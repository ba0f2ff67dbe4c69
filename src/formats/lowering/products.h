#pragma once

#include <string_view>

#include "formats/lowering/source_emitter.h"

namespace strop::formats {

/// NumPy's `matmul`, vectors included.
Term matmul(Term a, Term b);

/// `data` [...,K] times `weights` [N,K], plus a bias of any shape that broadcasts.
Term linear(Term data, Term weights, std::optional<Term> bias);

Term einsum(std::string_view equation, const Terms& operands);

/// An Elman network over [T,N,I], step by step, with tanh or ReLU. Gives each step's state, and the
/// final one.
Terms simple_rnn(Term sequence, Term state, Term weights, Term recurrent_weights, Term bias,
                 bool uses_relu, bool reverse);

struct Attention {
  std::optional<Term> mask;  ///< Bool, for what may be attended to, or added to the scores.
  bool is_causal = false;
  std::optional<double> scale;  ///< One over the root of the depth, unless given.
  double cap = 0;               ///< If positive, the scores are squashed to within this of zero.
};

/// The scores after each step, and what they give.
struct AttentionSteps {
  Term products;
  Term capped;
  Term masked;
  Term weights;
  Term result;
};

/// A mask as what is added to `scores`.
Term additive_mask(Term mask, Term scores);

/// All three are [...,heads,length,depth]. Several query heads may share a key and value head.
Term attend(Term query, Term key, Term value, const Attention& attention);
AttentionSteps attend_in_steps(Term query, Term key, Term value, const Attention& attention);

}  // namespace strop::formats
