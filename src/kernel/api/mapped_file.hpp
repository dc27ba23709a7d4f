// Opens a table file by its path, or where it lies in memory.
#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>

#include "api/table_file.hpp"

#if __has_include(<sys/mman.h>) && !defined(__wasm__)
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

// Processes that map one file share its memory.
class MappedFile final : public Tables {
 public:
  MappedFile(const char* path, std::string_view build) {
    std::unique_ptr<std::FILE, Close> file(std::fopen(path, "rb"));
    bool is_readable =
        file && (std::fgetc(file.get()) != EOF || std::feof(file.get()));  // no folder
    long size = is_readable && !std::fseek(file.get(), 0, SEEK_END) ? std::ftell(file.get()) : -1;
    if (size > 0) bytes_ = map(file.get(), size);
    if (size && !bytes_) fail(Fault::kNoFile, path, ": ", std::strerror(errno));
    root = TableReader::read({bytes_.get(), size_t(size)}, build);
  }

 private:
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

  std::shared_ptr<char> bytes_;
};

}  // namespace isotok
