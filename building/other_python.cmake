# Stands in for find_package(Python) in a build for a Python that cannot run here.
#
#   ISOTOK_OTHER_PYTHON   the folder where it is installed
#   ISOTOK_OTHER_VERSION  such as 3.12 or 3.14t
#   ISOTOK_OTHER_SUFFIX   how the names of its extension modules end
string(REPLACE t "" Python_VERSION ${ISOTOK_OTHER_VERSION})
string(REPLACE . "" abi ${ISOTOK_OTHER_VERSION})

add_library(Python::Interpreter INTERFACE IMPORTED)  # nanobind only checks that it is there
add_library(Python::Module INTERFACE IMPORTED)
if(WIN32)
  set(Python_INCLUDE_DIRS ${ISOTOK_OTHER_PYTHON}/include)
  target_link_libraries(Python::Module INTERFACE ${ISOTOK_OTHER_PYTHON}/libs/python${abi}.lib)
  if(abi MATCHES t$)
    add_compile_definitions(Py_GIL_DISABLED=1)  # there, both kinds have the same headers
  endif()
else()
  set(Python_INCLUDE_DIRS ${ISOTOK_OTHER_PYTHON}/include/python${ISOTOK_OTHER_VERSION})
endif()

# nanobind would take these from the Python that runs the build.
set(SKBUILD_SOABI cpython-${abi}-)
set(NB_SUFFIX ${ISOTOK_OTHER_SUFFIX})
set(NB_SUFFIX_S ${ISOTOK_OTHER_SUFFIX})
