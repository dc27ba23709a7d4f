// Tables as one block of bytes, which can be mapped into memory and used where it lies.
//
// After the header comes the tree, and then the arrays, each on a cache line. A table is the number
// of its fields, and for each its kind, its name and one of: a number; an array's offset and size;
// the number of tables in a list, and those. All numbers take 64 bits, little end first.
#pragma once

#include <array>
#include <bit>

#include "base/hash.hpp"

static_assert(std::endian::native == std::endian::little);

namespace isotok {

// A tree, and whatever keeps its arrays alive.
struct Tables {
  virtual ~Tables() = default;

  Table root;
};

struct FileHeader {
  static constexpr size_t kAlignment = 64;

  char magic[8] = "isotok\0";
  char build[16];     // tables of any other version of the code may be laid out otherwise
  uint64_t size = 0;  // of the file, a multiple of kAlignment
  uint64_t checksum = 0;
  char unused[24] = {};

  explicit FileHeader(std::string_view build_id) : build{} { build_id.copy(build, sizeof build); }
};

// Of all after the header. Each step can be undone, so no change to one word goes unseen.
inline uint64_t checksum_of(std::string_view file) {
  std::array<uint64_t, 8> lanes = {1, 2, 3, 4, 5, 6, 7, 8};
  auto mix = [](uint64_t sum, uint64_t word) { return std::rotl((sum ^ word) * kOdd, 29); };
  for (size_t at = sizeof(FileHeader); at < file.size(); at += sizeof lanes)
    for (size_t i = 0; i < lanes.size(); ++i)
      lanes[i] = mix(lanes[i], load<uint64_t>(&file[at + 8 * i]));
  uint64_t sum = 0;
  for (uint64_t lane : lanes) sum = mix(sum, lane);
  return sum;
}

class TableReader {
 public:
  // The tree borrows from `file`, which must start on a multiple of 8.
  static Table read(std::string_view file, std::string_view build) {
    const FileHeader ours(build);
    if (file.size() < sizeof ours || !file.starts_with({ours.magic, sizeof ours.magic}))
      fail(Fault::kBadTable, "this is no table file of isotok");
    FileHeader found = ours;
    std::memcpy(&found, file.data(), sizeof found);
    if (std::memcmp(found.build, ours.build, sizeof ours.build))
      fail(Fault::kOtherLayout, "the tables are from another version of isotok than this runtime");
    if (found.size != file.size() || found.size % FileHeader::kAlignment ||
        found.checksum != checksum_of(file) ||
        std::memcmp(found.unused, ours.unused, sizeof ours.unused))
      fail(Fault::kBadTable, "the table file is damaged or cut off");
    return TableReader(file).table(0);
  }

 private:
  static constexpr size_t kMostDepth = 16;

  explicit TableReader(std::string_view file)
      : file_(file), rest_(file.substr(sizeof(FileHeader))) {}

  std::string_view take(uint64_t size) {
    require(size <= rest_.size(), "tree");
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }
  uint64_t number() { return load<uint64_t>(take(8).data()); }

  Table table(size_t depth) {
    require(depth < kMostDepth, "tree");
    Table result;
    for (uint64_t count = number(); count--;) {
      uint64_t kind = number();
      require(kind <= Table::Field::kList, "tree");
      Table::Field field = {take(number()), Table::Field::Kind(kind), number()};
      if (kind == Table::Field::kArray) {
        uint64_t size = number();
        require(field.number <= file_.size() && size <= file_.size() - field.number, field.name);
        field.bytes = file_.substr(field.number, size);
      }
      while (kind == Table::Field::kList && field.tables.size() < field.number)
        field.tables.push_back(table(depth + 1));
      result.fields.push_back(std::move(field));
    }
    return result;
  }

  std::string_view file_, rest_;
};

}  // namespace isotok
