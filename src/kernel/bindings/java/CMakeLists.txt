# The JNI library `isotok_jni`. With a JDK, also isotok.jar and the example `port`:
#   cmake -S . -B build && cmake --build build
# On Android, name this file in externalNativeBuild. Gradle compiles the folder java/ itself.
cmake_minimum_required(VERSION 3.20...3.31)
project(isotok_jni LANGUAGES C CXX)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(NOT TARGET isotok)  # an app may have the C export too
  set(BUILD_SHARED_LIBS OFF)
  add_subdirectory(runtime)
endif()

add_library(isotok_jni SHARED isotok_jni.cpp)
target_link_libraries(isotok_jni PRIVATE isotok)
set_target_properties(isotok_jni PROPERTIES
  CXX_STANDARD 20
  CXX_STANDARD_REQUIRED ON
  CXX_VISIBILITY_PRESET hidden)
if(NOT MSVC)
  target_compile_options(isotok_jni PRIVATE -fexceptions)
endif()
if(MINGW)
  set_target_properties(isotok_jni PROPERTIES PREFIX "")
  target_link_options(isotok_jni PRIVATE -static)
elseif(ANDROID OR CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(isotok_jni PRIVATE LINKER:--exclude-libs,ALL)  # export only the JNI calls
endif()

if(ANDROID)
  # Devices with pages of 16 KB load nothing less, and it is the default only from NDK 28 on.
  target_link_options(isotok_jni PRIVATE LINKER:-z,max-page-size=16384)
  return()
endif()

find_package(Java 1.8 REQUIRED COMPONENTS Development)
include(UseJava)

# Only the headers are needed, and they should be those of this JDK. Before CMake 3.24, FindJNI
# also insists on AWT, which a headless JDK lacks.
get_filename_component(javac "${Java_JAVAC_EXECUTABLE}" REALPATH)
get_filename_component(JAVA_HOME "${javac}/../.." ABSOLUTE)
find_package(JNI QUIET)
if(NOT JAVA_INCLUDE_PATH)
  message(FATAL_ERROR "jni.h was not found; set JAVA_HOME to the folder of a JDK")
endif()
target_include_directories(isotok_jni SYSTEM PRIVATE ${JAVA_INCLUDE_PATH} ${JAVA_INCLUDE_PATH2})

if(Java_VERSION VERSION_GREATER_EQUAL 9)
  list(APPEND CMAKE_JAVA_COMPILE_FLAGS --release 8 -Xlint:-options)
endif()
file(GLOB classes CONFIGURE_DEPENDS java/isotok/*.java)
add_jar(isotok_jar SOURCES ${classes} OUTPUT_NAME isotok)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  add_jar(port_jar SOURCES port/Port.java port/Json.java INCLUDE_JARS isotok_jar OUTPUT_NAME port)
  configure_file(port/port.sh port @ONLY NEWLINE_STYLE UNIX FILE_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endif()
