cmake_minimum_required(VERSION 3.18...3.31)
project(isotok LANGUAGES NONE)

install(DIRECTORY schemas DESTINATION isotok)
# `isotok export` makes its runtimes of this.
install(DIRECTORY src/kernel DESTINATION isotok REGEX "kernel/(build|bindings/python)$" EXCLUDE)
if(ISOTOK_WASM)  # from scripts/wheels
  install(FILES ${ISOTOK_WASM} DESTINATION isotok/export RENAME isotok.wasm)
endif()

# The last resort, where building/backend.py has no compiler to offer: the package runs in Python.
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
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
try_compile(compiler_will_do ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/building/probe.cpp)
if(NOT compiler_will_do)
  leave_out_kernel("it needs GCC 11 or Clang 14, and a 64-bit machine")
  return()
endif()

if(ISOTOK_OTHER_PYTHON)
  include(building/other_python.cmake)
else()
  find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
endif()
if(NOT TARGET Python::Module)
  leave_out_kernel("Python's headers were not found")
  return()
endif()

if(MINGW)
  add_compile_definitions(MS_WIN64)  # Python's headers define it only for MSVC
elseif(ISOTOK_ZIG AND NOT APPLE)
  # Debian keeps a part of Python's headers one folder up, where zig does not look.
  list(GET Python_INCLUDE_DIRS 0 headers)
  add_compile_options(-idirafter ${headers}/..)
endif()

find_package(nanobind CONFIG REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS src/kernel/vector/*.cpp src/kernel/bindings/python/*.cpp)
nanobind_add_module(_kernel NOMINSIZE FREE_THREADED ${sources})
target_include_directories(_kernel PRIVATE src/kernel)
if(ISOTOK_ZIG)
  include(building/zig_linking.cmake)
elseif(MINGW)
  target_link_options(_kernel PRIVATE -static)  # Python does not look for libraries on PATH
elseif(NOT APPLE)
  target_link_options(_kernel PRIVATE -pthread)
endif()

# Tables on disk are keyed by this, so those of any other version of the code are never used.
file(GLOB_RECURSE inputs src/*.py src/*.hpp src/*.cpp src/*.txt src/*.json schemas/*.json)
foreach(input ${inputs})
  file(SHA256 ${input} digest)
  string(SHA256 build "${build}${digest}")
endforeach()
set_source_files_properties(src/kernel/bindings/python/module.cpp PROPERTIES COMPILE_DEFINITIONS
                            ISOTOK_BUILD="${build}")

install(TARGETS _kernel LIBRARY DESTINATION isotok)
