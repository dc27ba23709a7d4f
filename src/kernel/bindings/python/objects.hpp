// Python's objects for the kernel's values. Making them anew would cost as much as encoding, so
// those that come again and again are kept.
#pragma once

#include "api/machine.hpp"
#include "bindings/python/tables.hpp"

namespace isotok {

inline PyObject* new_string(std::string_view text, const char* errors = nullptr) {
  return checked(PyUnicode_DecodeUTF8(text.data(), text.size(), errors));
}

// Immutable objects by number, each made on first use.
class Shelf {
 public:
  explicit Shelf(size_t size) : memory_((size + 1) * sizeof(Place)), size_(size) {}
  ~Shelf() {
    for (size_t i = 0; is_used_ && i < size_; ++i) Py_XDECREF(peek(i));
  }

  // Null if there is none yet.
  PyObject* peek(size_t number) const {
    return number < size_ ? places()[number].load(std::memory_order_acquire) : nullptr;
  }

  // Writes new references. In two passes, so that the waits for memory overlap.
  [[gnu::always_inline]] void get_all(std::span<const Id> numbers, PyObject** out,
                                      auto make) const {
    const Place* known = places();
    const size_t size = size_;
    PyObject* found[256];
    while (!numbers.empty()) {
      const size_t count = std::min(numbers.size(), std::size(found));
      for (size_t i = 0; i < count; ++i) {
        found[i] = known[std::min<size_t>(numbers[i], size)].load(std::memory_order_acquire);
        __builtin_prefetch(found[i]);
      }
      for (size_t i = 0; i < count; ++i)
        *out++ = found[i] ? Py_NewRef(found[i]) : keep(numbers[i], make(numbers[i]));
      numbers = numbers.subspan(count);
    }
  }

  // A new reference, as from `make()`.
  [[gnu::always_inline]] PyObject* get(size_t number, auto make) const {
    PyObject* known = peek(number);
    return known ? Py_NewRef(known) : keep(number, make());
  }

 private:
  using Place = std::atomic<PyObject*>;

  Place* places() const { return static_cast<Place*>(memory_.data()); }

  [[gnu::noinline]] PyObject* keep(size_t number, PyObject* made) const {
    is_used_.store(true, std::memory_order_relaxed);
    PyObject* vacant = nullptr;
    if (number < size_ && places()[number].compare_exchange_strong(vacant, made)) Py_INCREF(made);
    return made;
  }

  Pages memory_;  // its last place stays null, and stands for all later numbers
  size_t size_;
  mutable std::atomic<bool> is_used_ = false;
};

// The methods give new references.
class Objects {
 public:
  explicit Objects(const Entries& entries)
      : entries_(entries),
        integers_(entries.strings.size() + kMoreIntegers),
        strings_(entries.strings.size()) {}

  // None for -1.
  [[gnu::always_inline]] PyObject* integer(int64_t value) const {
    return integers_.get(value, [&] {
      return value < 0 ? Py_NewRef(Py_None) : checked(PyLong_FromLongLong(value));
    });
  }

  void integers(std::span<const Id> ids, PyObject** out) const {
    integers_.get_all(ids, out, [](Id id) { return checked(PyLong_FromLong(id)); });
  }

  PyObject* span(Span span) const {
    uint32_t length = span.end - span.start;
    bool is_common = span.start < kCommonStarts && length < kCommonLengths;
    return spans_.get(is_common ? length * kCommonStarts + span.start : SIZE_MAX, [&] {
      nb::object start = nb::steal(integer(span.start)), end = nb::steal(integer(span.end));
      PyObject* pair = checked(PyTuple_Pack(2, start.ptr(), end.ptr()));
      PyObject_GC_UnTrack(pair);  // two numbers make no cycle
      return pair;
    });
  }

  void prefetch_string(Id id) const { __builtin_prefetch(strings_.peek(id)); }

  PyObject* string_of(Id id, const Vocabulary& vocabulary) const {
    PyObject* known = strings_.peek(id);
    return known ? Py_NewRef(known) : string(id, vocabulary.string_of(id));
  }

  // `text` may be the string of the model's entry `id`.
  PyObject* string(Id id, std::string_view text) const {
    bool is_entry = entries_.has(id) && entries_.strings[id].data() == text.data();
    return strings_.get(is_entry ? id : SIZE_MAX, [&] { return new_string(text); });
  }

 private:
  static constexpr size_t kMoreIntegers = 1 << 14;  // for added tokens, and offsets
  static constexpr size_t kCommonStarts = 2048, kCommonLengths = 16;

  const Entries& entries_;
  Shelf integers_, strings_, spans_{kCommonStarts * kCommonLengths};
};

// Fills a list of known size from the start. Its methods serve `Columns::write`.
class ListWriter {
 public:
  ListWriter(size_t size, const Objects& objects)
      : list(nb::steal(checked(PyList_New(size)))),
        next_(PySequence_Fast_ITEMS(list.ptr())),
        objects_(objects) {}

  // Takes over the reference.
  void put(PyObject* item) { *next_++ = item; }
  void put(nb::object item) { put(item.release().ptr()); }

  void repeat(int64_t value, size_t count) {
    if (!count) return;
    PyObject* item = objects_.integer(value);
    next_ = std::fill_n(next_, count, item);
#if PY_VERSION_HEX < 0x030C0000  // later, the small numbers of masks are immortal
    Py_SET_REFCNT(item, Py_REFCNT(item) + count - 1);
#else
    while (--count) Py_INCREF(item);
#endif
  }

  void copy(std::span<const Id> ids) {
    objects_.integers(ids, std::exchange(next_, next_ + ids.size()));
  }

  nb::object list;

 private:
  PyObject** next_;
  const Objects& objects_;
};

// Makes arrays of `numpy.int64`.
class Arrays {
 public:
  // Its methods serve `Columns::write`.
  struct Writer {
    void repeat(int64_t value, size_t count) { next = std::fill_n(next, count, value); }
    void copy(std::span<const Id> ids) { next = std::ranges::copy(ids, next).out; }

    nb::object array;
    int64_t* next;
  };

  Arrays() {
    nb::module_ numpy = nb::module_::import_("numpy");
    empty_ = numpy.attr("empty");
    type_ = numpy.attr("dtype")("int64");
  }

  Writer make(const nb::tuple& shape) const {
    nb::object array = empty_(shape, type_);
    return {array, static_cast<int64_t*>(Borrowed(array, PyBUF_WRITABLE).data())};
  }

 private:
  nb::object empty_, type_;
};

}  // namespace isotok
