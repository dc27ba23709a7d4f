// For the compiler: the builders of the tables that are too large to lay out in Python.
#include "base/trie_builder.hpp"
#include "bindings/python/tables.hpp"
#include "build/hashes.hpp"
#include "build/last_merges.hpp"

namespace isotok {
namespace {

template <class Container>
nb::bytes bytes_of(const Container& items) {
  return nb::bytes(static_cast<const void*>(items.data()), items.size() * sizeof(*items.data()));
}

template <class Slot>
nb::dict table_of(const HashedSlots<Slot>& built) {
  nb::dict table;
  table["seed"] = built.seed;
  table["pilots"] = bytes_of(built.pilots);
  table["slots"] = bytes_of(built.slots);
  return table;
}

}  // namespace

void bind_builders(nb::module_& module) {
  module.def("build_trie", [](nb::handle keys, nb::handle chosen) {
    return bytes_of(
        TrieBuilder(Strings(BorrowedTables(keys).root), Borrowed(chosen).as<uint32_t>()).nodes);
  });
  module.def("build_lexicon", [](nb::handle words, nb::handle ids) {
    return table_of(build_lexicon(Strings(BorrowedTables(words).root), Borrowed(ids).as<Id>()));
  });
  module.def("build_merges", [](nb::handle entries) {
    return table_of(build_merges(Borrowed(entries).as<uint64_t>()));
  });
  module.def("last_merges", [](nb::handle model, nb::handle words) {
    return bytes_of(last_merges(BorrowedTables(model).root, Strings(BorrowedTables(words).root)));
  });
}

}  // namespace isotok
