// What the compiler hands to the kernel: a tree of numbers and borrowed arrays.
//
// Invariant: whoever reads a table checks every index in it once, in a constructor, so that the
// loops need no checks. A table that fails is a `BadTable`, never a wild access.
#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/utf8.hpp"

namespace isotok {

struct BadTable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool holds, std::string_view what) {
  if (!holds) throw BadTable("bad table: " + std::string(what));
}

template <class T>
bool all_below(std::span<const T> values, uint64_t bound) {
  T most = 0;
  for (T value : values) most = std::max(most, value);
  return values.empty() || most < bound;
}

// A stage that is left to Python. It answers a text with a flat list of numbers.
using Callback = std::function<std::vector<uint32_t>(std::string_view)>;

struct Table {
  std::map<std::string, uint64_t> numbers;
  std::map<std::string, std::string_view> arrays;
  std::map<std::string, std::vector<Table>> children;
  std::map<std::string, Callback> callbacks;

  bool has(const std::string& name) const {
    return numbers.contains(name) || arrays.contains(name) || children.contains(name) ||
           callbacks.contains(name);
  }

  uint64_t number(const std::string& name, uint64_t most = UINT32_MAX) const {
    require(find(numbers, name) <= most, name);
    return find(numbers, name);
  }
  bool flag(const std::string& name) const { return number(name, 1); }
  Id id(const std::string& name) const { return number(name, kNoId); }

  template <class T>
  std::span<const T> array(const std::string& name, size_t size = std::dynamic_extent) const {
    std::string_view bytes = find(arrays, name);
    require(bytes.empty() || reinterpret_cast<uintptr_t>(bytes.data()) % alignof(T) == 0, name);
    require(size == std::dynamic_extent || bytes.size() == size * sizeof(T), name);
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  std::string_view text(const std::string& name) const {
    require(utf8::is_valid(find(arrays, name)), name);
    return find(arrays, name);
  }

  const std::vector<Table>& list(const std::string& name) const { return find(children, name); }
  const Table& child(const std::string& name) const {
    require(list(name).size() == 1, name);
    return list(name)[0];
  }

 private:
  template <class T>
  static const T& find(const std::map<std::string, T>& fields, const std::string& name) {
    auto field = fields.find(name);
    require(field != fields.end(), name);
    return field->second;
  }
};

// A value for every code point, in blocks of 128 that are stored once each.
template <class T>
class CharTable {
 public:
  CharTable() = default;
  explicit CharTable(const Table& table)
      : blocks_(table.array<uint16_t>("blocks", 0x110000 >> 7)), values_(table.array<T>("values")) {
    require(all_below(blocks_, values_.size() >> 7) && blocks_[0] == 0, "blocks");
  }

  T operator[](char32_t c) const { return values_[blocks_[c >> 7] << 7 | (c & 127)]; }
  std::span<const T> values() const { return values_; }

  // The value of the next character, which is stepped past.
  [[gnu::always_inline]] T next(const char*& at) const {
    return static_cast<uint8_t>(*at) < 0x80 ? values_[*at++] : (*this)[utf8::next(at)];
  }

 private:
  std::span<const uint16_t> blocks_;
  std::span<const T> values_;
};

// Numbered byte strings. Sixteen bytes may be read at the start of any of them.
class Strings {
 public:
  Strings() = default;
  explicit Strings(const Table& table)
      : bytes_(table.array<char>("bytes")), bounds_(table.array<uint32_t>("bounds")) {
    require(!bounds_.empty() && std::ranges::is_sorted(bounds_), "bounds");
    require(size_t{bounds_.back()} + 16 <= bytes_.size(), "bytes");
  }

  size_t size() const { return bounds_.size() - 1; }
  std::string_view operator[](size_t index) const {
    return {bytes_.data() + bounds_[index], bounds_[index + 1] - bounds_[index]};
  }

  void require_text() const {
    for (size_t i = 0; i < size(); ++i) require(utf8::is_valid((*this)[i]), "text");
  }

 private:
  std::span<const char> bytes_;
  std::span<const uint32_t> bounds_;
};

}  // namespace isotok
