// The builders of the tables that are too large to lay out in Python, and the readers of JSON.
#include <nanobind/stl/optional.h>

#include "base/trie_builder.hpp"
#include "bindings/python/gil.hpp"
#include "bindings/python/tables.hpp"
#include "build/hashes.hpp"
#include "build/json_lines.hpp"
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

nb::object read_vocabulary(nb::bytes file) try {
  VocabularyReader read({file.c_str(), file.size()});
  const StringList& tokens = read.index->strings();
  nb::bytes data(tokens.bytes.data(), tokens.bounds.back()), bounds = bytes_of(tokens.bounds);
  auto& [left, right, joined] = read.merges;
  return nb::make_tuple(bytes_of(read.rest),
                        nb::make_tuple(std::move(*read.index), data, bounds, bytes_of(read.ids)),
                        nb::make_tuple(bytes_of(left), bytes_of(right), bytes_of(joined)));
} catch (const IrregularJson&) {
  return nb::none();
}

nb::object read_json_lines(nb::bytes lines, nb::bytes field) try {
  std::string_view data(lines.c_str(), lines.size()), key(field.c_str(), field.size());
  JsonLines read = without_gil(data.size(), [&] { return JsonLines(data, key); });
  nb::list texts;
  size_t start = 0;
  for (size_t end : read.ends) {
    texts.append(nb::bytes(read.texts.data() + start, end - start));
    start = end;
  }
  return std::move(texts);
} catch (const IrregularJson&) {
  return nb::none();
}

}  // namespace

void bind_builders(nb::module_& module) {
  nb::class_<TokenIndex>(module, "TokenIndex").def("find", [](TokenIndex& index, nb::bytes token) {
    return index.find({token.c_str(), token.size()});
  });
  module.def("read_vocabulary", read_vocabulary);
  module.def("read_json_lines", read_json_lines);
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
