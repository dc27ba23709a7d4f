// What the WebAssembly module needs besides the C interface, which index.js calls.
#include <cstdint>
#include <cstdlib>
#include <new>

// The library's own would bring in printf. The linker must see these before any call to it.
extern "C" [[noreturn]] void __abort_message(const char*, ...) { __builtin_trap(); }
void std::__libcpp_verbose_abort(const char*, ...) noexcept { __builtin_trap(); }

// The tag of C++ exceptions. The toolchain's libraries are built without them.
asm(".tagtype __cpp_exception i32\n.globl __cpp_exception\n__cpp_exception:");

// So the library's own would abort.
void* operator new(size_t size) {
  void* memory = std::malloc(size ? size : 1);
  if (!memory) throw std::bad_alloc();
  return memory;
}

[[clang::export_name("allocate")]] void* allocate(size_t size) { return std::malloc(size); }
[[clang::export_name("release")]] void release(void* memory) { std::free(memory); }

[[clang::import_module("host"), clang::import_name("random")]] uint32_t random_from_host();

namespace isotok {
uint64_t random_number() { return uint64_t{random_from_host()} << 32 | random_from_host(); }
}  // namespace isotok
