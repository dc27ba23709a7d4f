// How the kernel gives up. Each binding turns a Failure into its own kind of error.
#pragma once

#include <string>
#include <string_view>

namespace isotok {

enum class Fault {
  kNoFile,
  kBadTable,
  kOtherLayout,
  kBadValue,
  kBadText,
  kLoneSurrogate,
  kNoMemory
};

struct Failure {
  Fault fault;
  std::string message;
};

[[noreturn, gnu::cold]] inline void raise(Failure failure) { throw failure; }

// The message is made of `parts`, each a number or a text.
template <class... Parts>
[[noreturn, gnu::cold]] void fail(Fault fault, const Parts&... parts) {
  std::string message;
  auto append = [&](const auto& part) {
    if constexpr (requires { std::to_string(part); })
      message += std::to_string(part);
    else
      message += part;
  };
  (append(parts), ...);
  raise({fault, std::move(message)});
}

// For a call that asks what cannot be done.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(Fault::kBadValue, parts...);
}

inline void require(bool holds, std::string_view what) {
  if (!holds) fail(Fault::kBadTable, "bad table: ", what);
}

}  // namespace isotok
