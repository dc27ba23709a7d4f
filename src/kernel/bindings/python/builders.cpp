// For the compiler: the builders of the tables that are too large to lay out in Python.
#include "base/trie_builder.hpp"
#include "bindings/python/tables.hpp"
#include "build/hashes.hpp"
#include "build/last_merges.hpp"
#include "build/vocabulary_reader.hpp"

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
  table["buckets"] = bytes_of(built.buckets);
  table["slots"] = bytes_of(built.slots);
  return table;
}

nb::object list_of(const std::vector<uint32_t>& numbers, const std::vector<nb::object>& objects) {
  nb::object list = nb::steal(checked(PyList_New(numbers.size())));
  for (size_t i = 0; i < numbers.size(); ++i)
    PyList_SET_ITEM(list.ptr(), i, objects[numbers[i]].inc_ref().ptr());
  return list;
}

nb::object read_vocabulary(nb::bytes file) try {
  VocabularyReader read({file.c_str(), file.size()});
  nb::dict vocabulary;
  std::vector<nb::object> tokens;
  for (size_t number = 0; number < read.tokens.size(); ++number) {
    std::string_view token = read.tokens[number];
    expect_regular(utf8::valid_length(token) == token.size());
    tokens.push_back(nb::str(token.data(), token.size()));
    vocabulary[tokens.back()] = nb::int_(read.ids[number]);
  }
  nb::object left = list_of(read.merges[0], tokens), right = list_of(read.merges[1], tokens);
  nb::list ids;
  for (auto& column : read.merges) {
    for (uint32_t& number : column) number = read.ids[number];
    ids.append(bytes_of(column));
  }
  return nb::make_tuple(bytes_of(read.rest), vocabulary, left, right, ids);
} catch (const IrregularJson&) {
  return nb::none();
}

}  // namespace

void bind_builders(nb::module_& module) {
  module.def("read_vocabulary", read_vocabulary);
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
