// A post-processor, as the slots of a row. There is one layout for each kind of row.
#pragma once

#include "encode/batch.hpp"

namespace isotok {

struct Layout {
  static constexpr uint32_t kSpecial = 2;

  struct Slot {
    uint32_t side;  // 0 or 1 for a text, or kSpecial
    Id id;
    uint32_t type_id;
    int32_t sequence_id;  // -1 for none
    // Each trim has two bits: it spares one leading space at offset 0, and on the first token.
    uint32_t trim_count, trims;
  };

  explicit Layout(const Table& table)
      : slots(table.array<Slot>("slots")),
        names(table.child("names")),
        pad_sequence_id(table.array<int32_t>("pad_sequence_id", 1)[0]),
        error(table.text("error")) {
    require(names.size() == slots.size(), "names");
    for (const Slot& slot : slots) {
      require(slot.side <= kSpecial && slot.trim_count <= 16, "slots");
      if (slot.side != kSpecial) sides.push_back(slot.side);
    }
    special_count = slots.size() - sides.size();
  }

  Frame frame() const {
    Frame frame;
    auto* ids = &frame.before;
    for (const Slot& slot : slots) {
      if (slot.side == kSpecial)
        ids->push_back(slot.id);
      else
        ids = &frame.after;
    }
    return frame;
  }

  std::span<const Slot> slots;
  Strings names;  // of each slot's token
  int32_t pad_sequence_id;
  std::string_view error;  // if the post-processor cannot make such a row
  size_t special_count = 0;
  std::vector<uint32_t> sides;  // the texts in the order of the row
};

class Layouts {
 public:
  explicit Layouts(const Table& table) {
    for (const Table& layout : table.list("layouts")) layouts_.emplace_back(layout);
    require(layouts_.size() == 12 && layouts_[0].error.empty() && layouts_[6].error.empty(),
            "layouts");
    for (bool specials : {false, true}) frames_[specials] = single(specials).frame();
  }

  // `later` says that the row holds an overflow window of that text.
  const Layout& single(bool specials, bool later = false) const { return at(6 * specials + later); }
  const Layout& pair(bool specials, bool later_first = false, bool later_second = false) const {
    return at(6 * specials + 2 + 2 * later_first + later_second);
  }
  const Frame& frame(bool specials) const { return frames_[specials]; }

 private:
  const Layout& at(size_t index) const {
    if (!layouts_[index].error.empty()) refuse(layouts_[index].error);
    return layouts_[index];
  }

  std::vector<Layout> layouts_;
  Frame frames_[2];
};

}  // namespace isotok
