// Writes the file that api/table_file.hpp describes.
#pragma once

#include <unordered_map>

#include "api/table_file.hpp"

namespace isotok {

class TableWriter {
 public:
  explicit TableWriter(const Table& root) {
    add(root);
    size_ = aligned(sizeof(FileHeader) + tree_.size());
    for (auto [at, bytes] : arrays_) {
      auto [place, is_new] = places_.emplace(bytes, size_);  // equal arrays are stored once
      if (is_new) size_ = aligned(size_ + bytes.size());
      std::memcpy(&tree_[at], &place->second, sizeof(uint64_t));
    }
  }

  size_t size() const { return size_; }

  void write(char* file, std::string_view build) const {
    std::fill_n(file, size_, 0);
    std::ranges::copy(tree_, file + sizeof(FileHeader));
    for (auto [bytes, place] : places_) std::ranges::copy(bytes, file + place);
    FileHeader header(build);
    header.size = size_;
    header.checksum = checksum_of({file, size_});
    std::memcpy(file, &header, sizeof header);
  }

 private:
  static size_t aligned(size_t size) { return size + -size % FileHeader::kAlignment; }

  void add(uint64_t number) { tree_.append(reinterpret_cast<const char*>(&number), sizeof number); }

  void add(const Table& table) {
    add(table.fields.size());
    for (const Table::Field& field : table.fields) {
      require(field.kind != Table::Field::kCallback, field.name);
      add(field.kind);
      add(field.name.size());
      tree_.append(field.name);
      if (field.kind == Table::Field::kArray) arrays_.emplace_back(tree_.size(), field.bytes);
      add(field.kind == Table::Field::kList ? field.tables.size() : field.number);
      if (field.kind == Table::Field::kArray) add(field.bytes.size());
      for (const Table& child : field.tables) add(child);
    }
  }

  std::string tree_;
  std::vector<std::pair<size_t, std::string_view>> arrays_;  // by the place of their offsets
  std::unordered_map<std::string_view, uint64_t> places_;
  size_t size_;
};

}  // namespace isotok
