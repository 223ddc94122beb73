#include "root/diagnostics.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include <TError.h>

namespace hemera {

namespace {

thread_local std::string first_error;

/// Other classes also complain about sound files, such as those of a program whose library is absent.
bool is_about_bytes(std::string_view source) {
    constexpr std::array classes{"TFile", "TDirectoryFile", "TKey", "TBuffer", "TBasket", "TBranch::", "TLeaf", "R__"};
    return std::ranges::any_of(classes, [&](const char* name) { return source.starts_with(name); });
}

void keep_error(int level, bool /*abort*/, const char* source, const char* message) {
    // ROOT does not expect to go on after one of these.
    if (level >= kFatal) throw std::runtime_error("ROOT finds its data inconsistent");
    if (level >= kError && first_error.empty() && source != nullptr && is_about_bytes(source)) first_error = message;
}

}  // namespace

void capture_root_diagnostics() {
    SetErrorHandler(keep_error);
}

MutedStderr::MutedStderr() : audible_(stderr) {
    static std::FILE* const nowhere = fopencookie(nullptr, "w", {});
    if (nowhere != nullptr) stderr = nowhere;
}

MutedStderr::~MutedStderr() {
    stderr = audible_;
}

std::string take_root_error() {
    return std::exchange(first_error, {});
}

}  // namespace hemera
