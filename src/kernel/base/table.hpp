// What the compiler hands to the kernel: a tree of numbers and borrowed arrays.
//
// Invariant: whoever reads a table checks every index in it once, in a constructor, so that the
// loops need no checks. A table that fails is a `Fault::kBadTable`, never a wild access.
#pragma once

#include <functional>
#include <vector>

#include "base/utf8.hpp"

namespace isotok {

template <class T>
bool all_below(std::span<const T> values, uint64_t bound) {
  T most = 0;
  for (T value : values) most = std::max(most, value);
  return values.empty() || most < bound;
}

// A stage that is left to Python. It answers a text with a flat list of numbers.
using Callback = std::function<std::vector<uint32_t>(std::string_view)>;

struct Table {
  struct Field {
    enum Kind : uint8_t { kNumber, kArray, kList, kCallback };

    std::string_view name;
    Kind kind = kNumber;
    uint64_t number = 0;
    std::string_view bytes = {};
    std::vector<Table> tables = {};
    const Callback* callback = nullptr;
  };

  std::vector<Field> fields;

  bool has(std::string_view name) const {
    return std::ranges::find(fields, name, &Field::name) != fields.end();
  }

  [[gnu::noinline]] uint64_t number(std::string_view name, uint64_t most = UINT32_MAX) const {
    uint64_t value = find(name, Field::kNumber).number;
    require(value <= most, name);
    return value;
  }
  bool flag(std::string_view name) const { return number(name, 1); }
  Id id(std::string_view name) const { return number(name, kNoId); }

  template <class T>
  std::span<const T> array(std::string_view name, size_t size = std::dynamic_extent) const {
    std::string_view bytes = find(name, Field::kArray).bytes;
    require(bytes.empty() || reinterpret_cast<uintptr_t>(bytes.data()) % alignof(T) == 0, name);
    require(size == std::dynamic_extent || bytes.size() / sizeof(T) == size, name);
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  [[gnu::noinline]] std::string_view text(std::string_view name) const {
    std::string_view bytes = find(name, Field::kArray).bytes;
    require(utf8::is_valid(bytes), name);
    return bytes;
  }

  const std::vector<Table>& list(std::string_view name) const {
    return find(name, Field::kList).tables;
  }
  [[gnu::noinline]] const Table& child(std::string_view name) const {
    require(list(name).size() == 1, name);
    return list(name)[0];
  }

  const Callback& callback(std::string_view name) const {
    return *find(name, Field::kCallback).callback;
  }

 private:
  [[gnu::noinline]] const Field& find(std::string_view name, Field::Kind kind) const {
    auto field = std::ranges::find(fields, name, &Field::name);
    require(field != fields.end() && field->kind == kind, name);
    return *field;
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

  size_t place_of(char32_t c) const { return blocks_[c >> 7] << 7 | (c & 127); }
  T operator[](char32_t c) const { return values_[place_of(c)]; }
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
  Strings(std::span<const char> bytes, std::span<const uint32_t> bounds)
      : bytes_(bytes), bounds_(bounds) {}
  explicit Strings(const Table& table)
      : Strings(table.array<char>("bytes"), table.array<uint32_t>("bounds")) {
    bool ascends = !bounds_.empty();
    for (size_t i = 1; i < bounds_.size(); ++i) ascends &= bounds_[i - 1] <= bounds_[i];
    require(ascends, "bounds");
    require(uint64_t{bounds_.back()} + 16 <= bytes_.size(), "bytes");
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

// Strings that the kernel makes itself.
struct OwnStrings {
  OwnStrings() { bounds.push(0); }

  // What has been appended to `bytes` since the last string is the next one.
  void close() {
    require(bytes.size() <= UINT32_MAX, "strings");
    bounds.push(bytes.size());
  }
  void add(std::string_view text) {
    bytes.append(text);
    close();
  }

  Strings view() const { return {bytes, bounds}; }
  size_t size() const { return bounds.size() - 1; }
  std::string_view operator[](size_t index) const { return view()[index]; }

  Buffer<char> bytes;
  Buffer<uint32_t> bounds;
};

}  // namespace isotok
