// Opens a table file by its path. Processes that map one file share its memory.
#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>

#include "api/table_file.hpp"

#if __has_include(<sys/mman.h>)
#include <sys/mman.h>
#endif

namespace isotok {

class MappedFile final : public Tables {
 public:
  MappedFile(const char* path, std::string_view build) {
    std::unique_ptr<std::FILE, Close> file(std::fopen(path, "rb"));
    long size = file && !std::fseek(file.get(), 0, SEEK_END) ? std::ftell(file.get()) : -1;
    if (size > 0) bytes_ = map(file.get(), size);
    if (size && !bytes_) fail(Fault::kNoFile, path, ": ", std::strerror(errno));
    root = TableReader::read({bytes_.get(), size_t(size)}, build);
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  static std::shared_ptr<char> map(std::FILE* file, size_t size) {
#if __has_include(<sys/mman.h>)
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
