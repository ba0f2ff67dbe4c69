#pragma once

// The members of a plain struct, found by the compiler, so that a new one cannot be forgotten.

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace strop::cache {

/// These two stand for an initializer, and are never evaluated.
struct Anything {
  template <typename T>
  operator T() const;
};

template <typename Derived>
struct AnyBaseOf {
  template <typename T>
    requires(std::is_base_of_v<T, Derived> && !std::is_same_v<T, Derived>)
  operator T() const;
};

template <typename T, typename... Initializers>
constexpr size_t most_initializers() {
  if constexpr (requires { T{Initializers()..., Anything()}; }) {
    return most_initializers<T, Initializers..., Anything>();
  } else {
    return sizeof...(Initializers);
  }
}

/// A tuple of references. The struct may have one base, if that is empty. A binding compiles only
/// if it names every member, so a miscount cannot pass.
template <typename Struct>
auto members_of(Struct& value) {
  using T = std::remove_const_t<Struct>;
  constexpr bool kHasBase = requires { T{AnyBaseOf<T>()}; };
  constexpr size_t kCount = most_initializers<T>() - (kHasBase ? 1 : 0);
  if constexpr (std::is_empty_v<T>) {
    return std::tie();
  } else if constexpr (kCount == 1) {
    auto& [a] = value;
    return std::tie(a);
  } else if constexpr (kCount == 2) {
    auto& [a, b] = value;
    return std::tie(a, b);
  } else if constexpr (kCount == 3) {
    auto& [a, b, c] = value;
    return std::tie(a, b, c);
  } else if constexpr (kCount == 4) {
    auto& [a, b, c, d] = value;
    return std::tie(a, b, c, d);
  } else if constexpr (kCount == 5) {
    auto& [a, b, c, d, e] = value;
    return std::tie(a, b, c, d, e);
  } else {
    auto& [a, b, c, d, e, f] = value;
    return std::tie(a, b, c, d, e, f);
  }
}

}  // namespace strop::cache
