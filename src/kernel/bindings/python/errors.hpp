// Python's exceptions for the kernel's failures.
#pragma once

#include "bindings/python/objects.hpp"

namespace isotok {

inline PyObject* bad_table_error = nullptr;  // `_kernel.BadTable`, once the module has made it

inline PyObject* error_for(Fault fault) {
  switch (fault) {
    case Fault::kNoFile: return PyExc_OSError;
    case Fault::kBadTable:
    case Fault::kOtherLayout: return bad_table_error;
    case Fault::kLoneSurrogate: return PyExc_TypeError;
    case Fault::kNoMemory: return PyExc_MemoryError;
    default: return PyExc_ValueError;
  }
}

inline void set_error(const Failure& failure) {
  PyErr_SetObject(error_for(failure.fault),
                  nb::steal(new_string(failure.message, "replace")).ptr());
}

// For a function that Python calls without nanobind in between. Null if `action` fails.
PyObject* or_error(auto action) noexcept {
  try {
    return action().release().ptr();
  } catch (const Failure& failure) {
    set_error(failure);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const nb::builtin_exception& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  }
  return nullptr;
}

}  // namespace isotok
