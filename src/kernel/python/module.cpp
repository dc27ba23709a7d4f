// isotok._kernel: the machine, and the builders of the tables that are too large to lay out in
// Python.
#include <bit>

#include "python/machine.hpp"

static_assert(std::endian::native == std::endian::little);

namespace isotok {

void bind_training(nb::module_& module);  // in training/binding.cpp

namespace {

template <class Container>
nb::bytes bytes_of(const Container& items) {
  return nb::bytes(static_cast<const void*>(items.data()), items.size() * sizeof(*items.data()));
}

template <class Slot>
nb::dict table_of(const HashedSlots<Slot>& built) {
  nb::dict table;
  table["seed"] = built.seed, table["pilots"] = bytes_of(built.pilots),
  table["slots"] = bytes_of(built.slots);
  return table;
}

nb::bytes build_trie(nb::handle keys, nb::handle chosen) {
  return bytes_of(
      TrieBuilder(Strings(BorrowedTable(keys).root), Borrowed(chosen).as<uint32_t>()).nodes);
}

nb::dict build_lexicon(nb::handle words, nb::handle ids) {
  return table_of(Lexicon::build(Strings(BorrowedTable(words).root), Borrowed(ids).as<Id>()));
}

nb::dict build_merges(nb::handle entries) {
  return table_of(Merges::build(Borrowed(entries).as<uint64_t>()));
}

nb::bytes find_last_merges(nb::handle model, nb::handle words) {
  return bytes_of(last_merges(BorrowedTable(model).root, Strings(BorrowedTable(words).root)));
}

// The bytes and bounds of the tokens as the edits leave them in mid-text.
nb::tuple edit_tokens(nb::handle table, nb::handle tokens) {
  BorrowedTable borrowed_edits(table), borrowed_tokens(tokens);
  Edits edits(borrowed_edits.root);
  Strings strings(borrowed_tokens.root);
  Buffer<char> bytes;
  std::vector<uint32_t> bounds = {0};
  for (size_t i = 0; i < strings.size(); ++i)
    edits.apply(strings[i], 0, bytes), bounds.push_back(bytes.size());
  return nb::make_tuple(bytes_of(bytes), bytes_of(bounds));
}

// Chooses the machine here, for a short text cannot afford one more call in Python.
nb::object encode(Machine& machine, nb::handle text, bool add_special_tokens, int specials) {
  return machine.for_specials(specials).encode(text, add_special_tokens, specials);
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const LoneSurrogate& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  }
}

}  // namespace
}  // namespace isotok

NB_MODULE(_kernel, module) {
  using namespace isotok;
  using nb::arg;
  nb::set_leak_warnings(false);
  nb::exception<BadTable>(module, "BadTable", PyExc_ValueError);
  nb::register_exception_translator(translate);

  nb::class_<Machine>(module, "Machine")
      .def(nb::init<nb::handle, nb::object, size_t>(), arg(), arg().none(), arg())
      .def("for_specials", &Machine::for_specials, nb::rv_policy::reference)
      .def("encode", encode, arg().none(), arg(), arg())
      .def("encode_flat", &Machine::encode_flat)
      .def("count", &Machine::count, arg(), arg(), arg(), arg(), arg().none())
      .def("encode_batch", &Machine::encode_batch, arg(), arg().none(), arg())
      .def("decode", &Machine::decode);

  bind_training(module);

  module.attr("BUILD") = ISOTOK_BUILD;
  module.def("vector_code", [] { return vector::chosen().name; });
  module.def("build_trie", build_trie);
  module.def("build_lexicon", build_lexicon);
  module.def("build_merges", build_merges);
  module.def("last_merges", find_last_merges);
  module.def("edit_tokens", edit_tokens);
}
