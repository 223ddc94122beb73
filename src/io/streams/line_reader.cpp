#include "io/streams/line_reader.hpp"

#include <algorithm>
#include <utility>

#include "core/support/error.hpp"

namespace hemera {

namespace {
constexpr std::size_t max_line_megabytes = 256;
}

LineReader::LineReader(std::filesystem::path path) : bytes_(std::move(path)), buffer_(head_megabytes << 20, '\0') {
    for (std::size_t count = 1; count > 0 && head_is_all(); buffered_ += count)
        count = bytes_.read(std::span(buffer_).subspan(buffered_));
    unread_ = {buffer_.data(), buffered_};
    if (unread_.starts_with("\xEF\xBB\xBF")) unread_.remove_prefix(3);
    if (unread_.starts_with("\x89HDF\r\n\x1A\n")) {
        throw InputError(
            "{}: this is an HDF5 file, which Hemera writes but does not read. Generate the events again as .lhe.gz: "
            "the same card and seed give the same events.",
            this->path().string());
    }
}

bool LineReader::has_unread() {
    if (unread_.empty()) {
        unread_ = {buffer_.data(), bytes_.read(buffer_)};
        buffered_ += unread_.size();
    }
    return !unread_.empty();
}

std::optional<std::string_view> LineReader::next() {
    if (std::exchange(repeat_, false)) return line_;
    line_.clear();
    while (!line_.ends_with('\n') && has_unread()) {
        const auto end = std::ranges::find_if(unread_, [](char c) { return c == '\n' || c == '\r' || c == '\0'; });
        line_.append(unread_.begin(), end);
        unread_ = {end, unread_.end()};
        if (line_.size() > max_line_megabytes << 20)
            throw InputError("{}: a line may hold at most {} MB.", place(number_ + 1), max_line_megabytes);
        if (unread_.empty()) continue;
        const char ending = unread_.front();
        if (ending == '\0')
            throw InputError("{}: this is not UTF-8 text. Save it as UTF-8: plain, gzip or zstd.", place(number_ + 1));
        unread_.remove_prefix(1);
        if (ending == '\r' && has_unread() && unread_.front() == '\n') unread_.remove_prefix(1);
        line_ += '\n';
    }
    if (line_.empty()) return std::nullopt;
    ++number_;
    return line_;
}

std::string LineReader::place(std::size_t line) const {
    return fmt::format("{}:{}", path().string(), line);
}

double LineReader::fraction_read() const {
    if (buffered_ == 0) return 0;
    return bytes_.fraction_read() * (1 - static_cast<double>(unread_.size()) / static_cast<double>(buffered_));
}

}  // namespace hemera
