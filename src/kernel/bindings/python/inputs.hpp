// Borrows the texts of a call from Python, without copying or converting them.
#pragma once

#include "bindings/python/tables.hpp"
#include "encode/rows.hpp"

namespace isotok {

inline Text text_of(nb::handle object, size_t index) {
  PyObject* text = object.ptr();
  if (PyBytes_Check(text))
    return {PyBytes_AS_STRING(text), size_t(PyBytes_GET_SIZE(text)), Text::kUtf8};
  if (!PyUnicode_Check(text))
    nb::raise_type_error("text %zu: expected str or UTF-8 bytes, not %s", index,
                         Py_TYPE(text)->tp_name);
#if PY_VERSION_HEX < 0x030C0000
  if (PyUnicode_READY(text)) throw nb::python_error();
#endif
  int width = PyUnicode_KIND(text);
  Text::Form form = width == 4                 ? Text::kFourBytes
                    : width == 2               ? Text::kTwoBytes
                    : PyUnicode_IS_ASCII(text) ? Text::kAscii
                                               : Text::kOneByte;
  return {PyUnicode_DATA(text), size_t(PyUnicode_GET_LENGTH(text)), form};
}

class Inputs {
 public:
  // Texts or, if `packed`, pairs that stand for many: 64-bit offsets, and the bytes they point
  // into.
  explicit Inputs(nb::handle items, bool packed) {
    for (nb::handle item : keep(items)) packed ? add_packed(item) : add(item, texts.size());
  }

  // Texts with an optional second text each, whole or as lists of words.
  Inputs(nb::handle firsts, nb::handle seconds, bool in_words) {
    nb::tuple first = keep(firsts), second = seconds.is_none() ? nb::tuple() : keep(seconds);
    if (!seconds.is_none() && first.size() != second.size())
      throw std::invalid_argument("there must be as many second texts as first ones");
    samples.reserve(first.size());
    for (size_t i = 0; i < first.size(); ++i) {
      bool is_pair = i < second.size() && !second[i].is_none();
      Range one = add_side(first[i], in_words, i);
      samples.push_back({{one, is_pair ? add_side(second[i], in_words, i) : Range{}}, is_pair});
    }
  }

  // `ranges` has the trusted ones of each text.
  void trust(nb::handle ranges) {
    for (nb::handle own : ranges) {
      auto& spans = trusted_.emplace_back();
      for (nb::handle range : own)
        spans.push_back({nb::cast<uint32_t>(range[0]), nb::cast<uint32_t>(range[1])});
      if (trusted_.size() <= texts.size()) texts[trusted_.size() - 1].trusted = spans;
    }
  }

  size_t units() const {
    size_t total = texts.size();
    for (const Text& text : texts) total += text.size;
    return total;
  }

  std::vector<Text> texts;
  std::vector<Sample> samples;

 private:
  // Another thread may change a list while the GIL is released, but not a tuple.
  nb::tuple keep(nb::handle items) { return kept_.emplace_back(nb::tuple(items)); }

  void add(nb::handle text, size_t number) {
    texts.push_back(text_of(text, number));
    texts.back().number = number;
  }

  Range add_side(nb::handle side, bool in_words, size_t number) {
    size_t from = texts.size();
    if (!in_words) {
      add(side, number);
    } else if (nb::isinstance<nb::str>(side) || nb::isinstance<nb::bytes>(side) ||
               !nb::isinstance<nb::iterable>(side)) {
      nb::raise_type_error("text %zu: expected a list of words, not %s", number,
                           Py_TYPE(side.ptr())->tp_name);
    } else {
      for (nb::handle word : keep(side)) add(word, number);
    }
    return {from, texts.size()};
  }

  void add_packed(nb::handle pair) {
    auto offsets = arrays_.emplace_back(pair[0]).as<int64_t>();
    auto bytes = arrays_.emplace_back(pair[1]).as<char>();
    for (size_t i = 1; i < offsets.size(); ++i) {
      size_t from = offsets[i - 1], to = offsets[i];
      if (from > to || to > bytes.size())
        throw std::invalid_argument("the Arrow array has bad offsets");
      texts.push_back({bytes.data() + from, to - from, Text::kUtf8, texts.size()});
    }
  }

  std::vector<nb::tuple> kept_;
  std::list<Borrowed> arrays_;
  std::list<std::vector<Span>> trusted_;
};

// isotok.errors words the complaint.
[[noreturn]] inline void complain(const char* check, nb::handle value) {
  PyErr_Clear();
  nb::module_::import_("isotok.errors").attr(check)(value);
  throw nb::type_error("an argument has changed during the call");
}

[[gnu::always_inline]] inline std::optional<Id> id_of(PyObject* object) {
  if (auto* number = reinterpret_cast<PyLongObject*>(object); PyLong_CheckExact(object)) {
#if PY_VERSION_HEX < 0x030C0000
    if (Py_SIZE(object) == 1) return number->ob_digit[0];
#else
    if (PyUnstable_Long_IsCompact(number) && PyUnstable_Long_CompactValue(number) >= 0)
      return PyUnstable_Long_CompactValue(number);
#endif
  }
  int overflow;
  long long id = PyLong_AsLongLongAndOverflow(object, &overflow);
  return id < 0 || id > UINT32_MAX ? std::nullopt : std::optional<Id>(id);
}

inline Id read_id(nb::handle object) {
  if (auto id = id_of(object.ptr())) return *id;
  complain("checked_id", object);
}

inline void read_ids(nb::handle ids, Buffer<Id>& out) {
  nb::object sequence = nb::steal(PySequence_Fast(ids.ptr(), "ids must be a sequence of integers"));
  if (!sequence) throw nb::python_error();
  nb::ft_object_guard unchanged(sequence);
  out.clear();
  for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(sequence.ptr()); ++i) {
    PyObject* item = PySequence_Fast_GET_ITEM(sequence.ptr(), i);
    // Only an object that is no int runs code, which could take it out of the list.
    auto id = PyLong_CheckExact(item) ? id_of(item) : id_of(nb::borrow(item).ptr());
    if (!id) complain("check_ids", sequence);
    out.push(*id);
  }
}

// The view lasts as long as the string.
inline std::string_view utf8_of(nb::handle text) {
  Py_ssize_t size;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!bytes) throw nb::python_error();
  return {bytes, size_t(size)};
}

}  // namespace isotok
