# How zig links the kernel. Left alone, it puts its own memcpy and a slow memcmp in the place of the
# system's, and exports a `new` that another C++ library in the process could take over.
if(APPLE)
  # This replaces nanobind's list of the symbols that Python will supply, which zig cannot read.
  set_property(TARGET _kernel PROPERTY LINK_OPTIONS -Wl,-undefined,dynamic_lookup)
  target_link_options(_kernel PRIVATE -rtlib=none -Wl,-dead_strip)
elseif(NOT WIN32)  # where its runtime cannot be left out
  target_link_options(_kernel PRIVATE -rtlib=none -Wl,-Bsymbolic)
endif()

# A musllinux wheel must ask for the C library by the name that it has on Alpine.
if(ISOTOK_OTHER_PYTHON AND ISOTOK_ZIG_TARGET MATCHES musl)
  add_custom_command(TARGET _kernel POST_BUILD COMMAND patchelf
    --replace-needed libc.so libc.musl-${CMAKE_SYSTEM_PROCESSOR}.so.1 $<TARGET_FILE:_kernel>)
endif()
