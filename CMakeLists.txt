cmake_minimum_required(VERSION 3.18...3.31)
project(isotok LANGUAGES NONE)

install(DIRECTORY schemas DESTINATION isotok)
# `isotok export` makes its runtimes of this.
install(DIRECTORY src/kernel DESTINATION isotok REGEX "kernel/(build|bindings/python)$" EXCLUDE)

# Without a compiler that can build the kernel, the package still installs and runs in Python.
function(leave_out_kernel reason)
  message(WARNING "isotok is built without its kernel, and will be slow: ${reason}")
endfunction()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  leave_out_kernel("no C++ compiler was found")
  return()
endif()
enable_language(CXX)

set(CMAKE_CXX_STANDARD 20)
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #include <algorithm>
  #include <bit>
  #include <span>
  static_assert(std::endian::native == std::endian::little);
  int main() { __uint128_t wide[1] = {}; return std::ranges::count(std::span(wide), 1); }"
  ISOTOK_COMPILER_WILL_DO)
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT ISOTOK_COMPILER_WILL_DO OR NOT Python_Development.Module_FOUND)
  leave_out_kernel("it needs GCC or Clang with C++20, a 64-bit machine and Python's headers")
  return()
endif()

find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS src/kernel/vector/*.cpp src/kernel/bindings/python/*.cpp)
nanobind_add_module(_kernel NOMINSIZE FREE_THREADED ${sources})
target_include_directories(_kernel PRIVATE src/kernel)
target_link_libraries(_kernel PRIVATE Threads::Threads)

# Tables on disk are keyed by this, so those of any other version of the code are never used.
file(GLOB_RECURSE inputs src/*.py src/*.hpp src/*.cpp src/*.txt src/*.json schemas/*.json)
foreach(input ${inputs})
  file(SHA256 ${input} digest)
  string(SHA256 build "${build}${digest}")
endforeach()
set_source_files_properties(src/kernel/bindings/python/module.cpp PROPERTIES COMPILE_DEFINITIONS
                            ISOTOK_BUILD="${build}")

install(TARGETS _kernel LIBRARY DESTINATION isotok)
