// Reads a tree of Python values as a Table, and keeps the arrays that it borrows alive.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <list>

#include "api/table_file.hpp"
#include "bindings/python/gil.hpp"

namespace isotok {

inline PyObject* checked(PyObject* object) {
  if (!object) throw nb::python_error();
  return object;
}

// The memory of any object with the buffer protocol.
class Borrowed {
 public:
  explicit Borrowed(nb::handle object, int flags = PyBUF_SIMPLE) {
    if (PyObject_GetBuffer(object.ptr(), &view_, flags)) throw nb::python_error();
  }
  Borrowed(const Borrowed&) = delete;
  ~Borrowed() { PyBuffer_Release(&view_); }

  template <class T>
  std::span<const T> as() const {
    return {static_cast<const T*>(view_.buf), view_.len / sizeof(T)};
  }

  void* data() const { return view_.buf; }

 private:
  Py_buffer view_;
};

class BorrowedTables final : public Tables {
 public:
  explicit BorrowedTables(nb::handle tree) { root = read(tree); }

  bool calls_python() const { return !callbacks_.empty(); }

 private:
  using Field = Table::Field;

  Table read(nb::handle tree) {
    require(nb::isinstance<nb::dict>(tree), "not a table");
    Table table;
    for (auto [key, value] : nb::borrow<nb::dict>(tree))
      table.fields.push_back(read(texts_.emplace_back(text_of(key)), value));
    return table;
  }

  Field read(std::string_view name, nb::handle value) {
    Field field = {name, Field::kArray};
    if (nb::isinstance<nb::int_>(value)) {
      field.kind = Field::kNumber;
      require(nb::try_cast(nb::int_(value), field.number), name);
    } else if (nb::isinstance<nb::str>(value)) {
      field.bytes = texts_.emplace_back(text_of(value));
    } else if (nb::isinstance<nb::dict>(value)) {
      field.kind = Field::kList;
      field.tables.push_back(read(value));
    } else if (nb::isinstance<nb::list>(value)) {
      field.kind = Field::kList;
      for (nb::handle item : value) field.tables.push_back(read(item));
    } else if (PyCallable_Check(value.ptr())) {
      field.kind = Field::kCallback;
      field.callback = &callbacks_.emplace_back(callback(nb::borrow(value)));
    } else {
      require(PyObject_CheckBuffer(value.ptr()), name);
      auto bytes = arrays_.emplace_back(value).as<char>();
      field.bytes = {bytes.data(), bytes.size()};
    }
    return field;
  }

  static std::string text_of(nb::handle value) {
    std::string text;
    require(nb::try_cast(value, text), "not text");
    return text;
  }

  static Callback callback(nb::object function) {
    return [function](std::string_view text) {
      WithGil with_gil;
      return nb::cast<std::vector<uint32_t>>(function(nb::str(text.data(), text.size())));
    };
  }

  std::list<Borrowed> arrays_;
  std::list<std::string> texts_;
  std::list<Callback> callbacks_;
};

}  // namespace isotok
