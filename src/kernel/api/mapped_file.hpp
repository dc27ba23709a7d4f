// Opens a table file by its path, or where it lies in memory.
#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "api/table_file.hpp"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define NOGDI
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>
#elif __has_include(<sys/mman.h>) && !defined(__wasm__)
#define ISOTOK_HAS_MMAP
#include <sys/mman.h>
#endif

namespace isotok {

class BorrowedFile final : public Tables {
 public:
  BorrowedFile(std::string_view file, std::string_view build) {
    if (reinterpret_cast<uintptr_t>(file.data()) % alignof(uint64_t)) {
      aligned_.append(file);
      file = aligned_.view();
    }
    root = TableReader::read(file, build);
  }

 private:
  Buffer<char> aligned_;
};

// Windows has two ways to spell a path in bytes.
enum class Spelling { kAsForFopen, kUtf8 };

// Processes that map one file share its memory.
class MappedFile final : public Tables {
 public:
  MappedFile(const char* path, std::string_view build, Spelling spelling = Spelling::kAsForFopen) {
    size_t size = open(path, spelling);
    root = TableReader::read({bytes_.get(), size}, build);
  }

 private:
#ifdef _WIN32
  // While it is open, others may rename the file, but not write to it.
  size_t open(const char* path, Spelling spelling) {
    UINT page = spelling == Spelling::kUtf8 ? CP_UTF8 : CP_ACP;
    std::wstring wide(std::strlen(path), 0);
    MultiByteToWideChar(page, 0, path, wide.size(), wide.data(), wide.size());
    HANDLE file = CreateFileW(wide.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                              nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr);
    check(file != INVALID_HANDLE_VALUE, path);
    file_.reset(file, CloseHandle);
    LARGE_INTEGER size;
    check(GetFileSizeEx(file, &size), path);
    if (!size.QuadPart) return 0;
    HANDLE mapping = CreateFileMappingW(file, nullptr, PAGE_READONLY, 0, 0, nullptr);
    check(mapping, path);
    std::shared_ptr<void> closes_it(mapping, CloseHandle);
    void* start = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
    check(start, path);
    bytes_.reset(static_cast<char*>(start), UnmapViewOfFile);
    return size.QuadPart;
  }

  static void check(bool succeeded, const char* path) {
    if (succeeded) return;
    int error = GetLastError();
    fail(Fault::kNoFile, path, ": ", std::system_category().message(error));
  }

  std::shared_ptr<void> file_;
#else
  size_t open(const char* path, Spelling) {
    std::unique_ptr<std::FILE, Close> file(std::fopen(path, "rb"));
    bool is_readable =
        file && (std::fgetc(file.get()) != EOF || std::feof(file.get()));  // no folder
    long size = is_readable && !std::fseek(file.get(), 0, SEEK_END) ? std::ftell(file.get()) : -1;
    if (size > 0) bytes_ = map(file.get(), size);
    if (size && !bytes_) fail(Fault::kNoFile, path, ": ", std::strerror(errno));
    return size;
  }

  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  static std::shared_ptr<char> map(std::FILE* file, size_t size) {
#ifdef ISOTOK_HAS_MMAP
    void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, fileno(file), 0);
    if (start == MAP_FAILED) return nullptr;
    return {static_cast<char*>(start), [size](char* bytes) { munmap(bytes, size); }};
#else
    std::shared_ptr<char> bytes(static_cast<char*>(std::malloc(size)), std::free);
    std::rewind(file);
    return bytes && std::fread(bytes.get(), 1, size, file) == size ? bytes : nullptr;
#endif
  }
#endif

  std::shared_ptr<char> bytes_;
};

}  // namespace isotok
