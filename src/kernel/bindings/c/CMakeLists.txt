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

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  add_executable(port port.c)
  target_link_libraries(port PRIVATE isotok)
endif()
