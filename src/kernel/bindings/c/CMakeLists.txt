# The library `isotok` and the example `port`. In your own project:
#   add_subdirectory(this-folder)
#   target_link_libraries(app PRIVATE isotok)
# -DBUILD_SHARED_LIBS=ON makes it a shared library.
cmake_minimum_required(VERSION 3.18...3.31)
project(isotok LANGUAGES C CXX)

if(MSVC AND NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "isotok needs GCC or Clang; on Windows, use MinGW or Clang")
endif()
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_library(isotok isotok.cpp)
target_include_directories(isotok PUBLIC ${PROJECT_SOURCE_DIR})
set_target_properties(isotok PROPERTIES
  CXX_STANDARD 20
  CXX_STANDARD_REQUIRED ON
  CXX_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON
  WINDOWS_EXPORT_ALL_SYMBOLS ON)
if(NOT MSVC)
  # Whatever the app's own flags say: it throws inside, and its scores must add up exactly.
  target_compile_options(isotok PRIVATE -fexceptions -fno-fast-math)
endif()

# A project that knows only C links without the C++ library.
set(cxx_libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM cxx_libraries "" ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
target_link_libraries(isotok INTERFACE "$<$<LINK_LANGUAGE:C>:${cxx_libraries}>")

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  add_executable(port port.c)
  target_link_libraries(port PRIVATE isotok)
endif()
