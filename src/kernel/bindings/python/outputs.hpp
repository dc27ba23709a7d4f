// Makes Python's lists and NumPy's arrays from the kernel's results.
#pragma once

#include <nanobind/ndarray.h>

#include "calls/columns.hpp"
#include "python/tables.hpp"

namespace isotok {

inline PyObject* checked(PyObject* object) {
  if (!object) throw nb::python_error();
  return object;
}

// A list of `item(i)`, which returns a new reference.
inline nb::object make_list(size_t size, auto item) {
  nb::object list = nb::steal(checked(PyList_New(size)));
  for (size_t i = 0; i < size; ++i) PyList_SET_ITEM(list.ptr(), i, item(i));
  return list;
}

// The array takes over the buffer's memory.
template <class T>
nb::object make_array(Buffer<T>& buffer, const std::vector<size_t>& shape) {
  T* data = buffer.release();
  nb::capsule owner(data, [](void* memory) noexcept { std::free(memory); });
  return nb::ndarray<nb::numpy, T>(data, shape.size(), shape.data(), owner).cast();
}

// One int object for each id, made on first use. Making them anew costs as much as encoding.
class Integers {
 public:
  explicit Integers(size_t count) : count_(count) {}

  // A new reference; None for -1.
  PyObject* operator()(int64_t value) {
    if (value < 0) return Py_NewRef(Py_None);
    if (uint64_t(value) >= count_) return checked(PyLong_FromLongLong(value));
    known_.resize(count_);
    if (!known_[value]) known_[value] = nb::steal(checked(PyLong_FromLong(value)));
    return Py_NewRef(known_[value].ptr());
  }

  template <class T>
  nb::object list(const T* values, size_t size) {
    auto known = [&](uint64_t value) {
      return value < known_.size() ? known_[value].ptr() : nullptr;
    };
    for (size_t i = 0; i < size; ++i) __builtin_prefetch(known(values[i]));
    nb::object list = make_list(size, [&](size_t i) {
      return known(values[i]) ? Py_NewRef(known(values[i])) : (*this)(values[i]);
    });
    // Searching kept results for cycles would take a quarter of the time. The price: a cycle that
    // the caller later ties through this very list is not collected.
    PyObject_GC_UnTrack(list.ptr());
    return list;
  }

 private:
  size_t count_;
  std::vector<nb::object> known_;
};

inline nb::object column_as_array(const Columns& columns, const Rows& rows, Column column) {
  size_t least = rows.rows.empty() ? 0 : SIZE_MAX, most = 0;
  for (const Row& row : rows.rows)
    least = std::min(least, rows.padded_size(row)), most = std::max(most, rows.padded_size(row));
  if (least != most)
    throw std::invalid_argument(
        "rows of " + std::to_string(least) + " to " + std::to_string(most) +
        " tokens do not make an array; use padding, and truncation if needed");
  std::vector<size_t> shape = {rows.rows.size(), most};
  if (column == Column::kOffsets) shape.push_back(2), most *= 2;
  Buffer<int64_t> values;
  values.resize(rows.rows.size() * most);
  for (size_t i = 0; i < rows.rows.size(); ++i)
    columns.write(column, rows.rows[i], &values[i * most]);
  return make_array(values, shape);
}

inline nb::object column_as_lists(const Columns& columns, const Rows& rows, Column column,
                                  Integers& integers) {
  Buffer<int64_t> values;
  auto pair = [&](size_t i) {
    return nb::make_tuple(nb::steal(integers(values[2 * i])),
                          nb::steal(integers(values[2 * i + 1])))
        .release()
        .ptr();
  };
  auto list_of = [&](const Row& row) -> nb::object {
    if (column == Column::kTokens) {
      nb::list tokens;
      columns.each_string(
          row, [&](std::string_view text) { tokens.append(nb::str(text.data(), text.size())); });
      return tokens;
    }
    size_t size = rows.padded_size(row);
    values.resize(2 * size);
    columns.write(column, row, values.data());
    if (column == Column::kOffsets) return make_list(size, pair);
    return integers.list(values.data(), size);
  };
  return make_list(rows.rows.size(),
                   [&](size_t i) { return list_of(rows.rows[i]).release().ptr(); });
}

}  // namespace isotok
