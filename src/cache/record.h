#pragma once

// Values as bytes, and back. Only the build that wrote a record reads it, so a record holds no
// names or tags, and numbers as the CPU has them.

#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "cache/digest.h"
#include "cache/members.h"

namespace strop::cache {

using Bytes = std::span<const std::byte>;

/// A large run of bytes, which is never copied. A record's fields hold only its digest.
struct Blob {
  Digest digest;
  Bytes bytes;
};

/// A record in a file, each byte of which has been checked.
struct StoredRecord {
  Bytes fields;
  std::vector<Blob> blobs;  ///< By address. Each is aligned and padded like an owned tensor.
  std::shared_ptr<const void> owner;
};

template <typename T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// A string or a vector of numbers.
template <typename T>
concept NumberList = std::ranges::contiguous_range<T> && Number<std::ranges::range_value_t<T>> &&
                     !std::is_aggregate_v<T>;

template <typename T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// Takes numbers, plain structs, standard containers, optionals and shared pointers, and any type
/// for which there is an `encode(Writer&, const T&)`. Equal values give equal fields.
class Writer {
 public:
  /// Blobs that lie in `known` are not read again for their digests.
  explicit Writer(const StoredRecord* known = nullptr) : known_(known) {}

  template <typename... T>
  Writer& write(const T&... values) {
    (write_one(values), ...);
    return *this;
  }

  /// `bytes` must outlive the writer.
  void write_blob(Bytes bytes);

  Bytes fields() const { return fields_; }
  const std::vector<Blob>& blobs() const { return blobs_; }  ///< Each once, in order of first use.

  /// Stands for all that was written, blobs included.
  Digest digest() const { return digest_of(fields_); }

 private:
  template <typename T>
  void write_one(const T& value) {
    if constexpr (requires { encode(*this, value); }) {
      encode(*this, value);
    } else if constexpr (Number<T>) {
      append(std::as_bytes(std::span(&value, 1)));
    } else if constexpr (NumberList<T>) {
      write(value.size());
      append(std::as_bytes(std::span(value)));
    } else if constexpr (TupleLike<T>) {
      std::apply([this](const auto&... parts) { this->write(parts...); }, value);
    } else if constexpr (std::ranges::range<T>) {
      write(value.size());
      for (const auto& element : value) write(element);
    } else if constexpr (requires { *value; }) {
      write(static_cast<bool>(value));
      if (value) write(*value);
    } else {
      write(members_of(value));
    }
  }

  void append(Bytes bytes);
  Digest digest_of_blob(Bytes bytes) const;

  const StoredRecord* known_;
  std::vector<std::byte> fields_;
  std::vector<Blob> blobs_;
  std::map<Digest, size_t> blob_numbers_;
};

/// Gives back what a `Writer` took, in the same order. The counterpart of an `encode` is
/// `T decode(Reader&, std::type_identity<T>)`.
class Reader {
 public:
  /// `record` must outlive the reader.
  explicit Reader(const StoredRecord& record) : record_(record), rest_(record.fields) {}

  template <typename T>
  T read() {
    if constexpr (requires { decode(*this, std::type_identity<T>()); }) {
      return decode(*this, std::type_identity<T>());
    } else {
      T value{};
      fill(value);
      return value;
    }
  }

  /// It lasts as long as `owner()`.
  Bytes read_blob();
  const std::shared_ptr<const void>& owner() const { return record_.owner; }

 private:
  template <typename T>
  void fill(T& value) {
    if constexpr (Number<T>) {
      take(std::as_writable_bytes(std::span(&value, 1)));
    } else if constexpr (NumberList<T>) {
      value.resize(read<size_t>());
      take(std::as_writable_bytes(std::span(value)));
    } else if constexpr (TupleLike<T>) {
      std::apply([this]<typename... Part>(Part&... parts) { ((parts = this->read<Part>()), ...); },
                 value);
    } else if constexpr (std::ranges::range<T>) {
      for (auto count = read<size_t>(); count > 0; --count) {
        if constexpr (requires { typename T::mapped_type; }) {
          value.insert(read<std::pair<typename T::key_type, typename T::mapped_type>>());
        } else {
          value.insert(value.end(), read<typename T::value_type>());
        }
      }
    } else if constexpr (requires { typename T::element_type; }) {
      using Element = std::remove_const_t<typename T::element_type>;
      if (read<bool>()) value = std::make_shared<Element>(read<Element>());
    } else if constexpr (requires { *value; }) {
      if (read<bool>()) value = read<typename T::value_type>();
    } else {
      auto members = members_of(value);
      fill(members);
    }
  }

  void take(std::span<std::byte> bytes);

  const StoredRecord& record_;
  Bytes rest_;
};

}  // namespace strop::cache
