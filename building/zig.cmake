# A toolchain: the Clang of PyPI's `ziglang`, at ISOTOK_ZIG, for the target ISOTOK_ZIG_TARGET.
# A build for this machine names its target too, or zig would use all that this processor has.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ISOTOK_ZIG ISOTOK_ZIG_TARGET)
set(CMAKE_CXX_COMPILER ${ISOTOK_ZIG} c++ -target ${ISOTOK_ZIG_TARGET})
set(CMAKE_AR ${ISOTOK_ZIG} CACHE FILEPATH "")
set(CMAKE_USER_MAKE_RULES_OVERRIDE ${CMAKE_CURRENT_LIST_DIR}/zig_rules.cmake)

string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${ISOTOK_ZIG_TARGET})
if(ISOTOK_ZIG_TARGET MATCHES windows)
  set(CMAKE_SYSTEM_NAME Windows)
  set(CMAKE_RC_COMPILER ${ISOTOK_ZIG})  # CMake wants one, and nothing here uses it
elseif(ISOTOK_ZIG_TARGET MATCHES macos)
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_INSTALL_NAME_TOOL ${ISOTOK_ZIG})  # likewise
else()
  set(CMAKE_SYSTEM_NAME Linux)
endif()

# Zig builds its C++ library anew for each way of linking, so CMake's checks must not link.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_CXX_COMPILER_ID_FLAGS_ALWAYS -c)
# Unlike Clang, zig turns on debug information, and without -O a sanitizer.
set(CMAKE_CXX_FLAGS_INIT "-g0 -fno-sanitize=undefined")
set(CMAKE_MODULE_LINKER_FLAGS_INIT -s)
