#include "io/streams/line_reader.hpp"

#include <algorithm>
#include <utility>

#include "core/support/error.hpp"

namespace hemera {

namespace {

constexpr std::size_t max_line_megabytes = 256;

/// The number of bytes before the first LF, CR or NUL. The library searches quickly for one byte at a time, and short
/// pieces keep it from running through a whole buffer that lacks that byte.
std::size_t length_of_line(std::string_view text) {
    constexpr std::size_t piece_size = 512;
    for (std::size_t start = 0; start < text.size(); start += piece_size) {
        const std::string_view piece = text.substr(start, piece_size);
        std::string_view before = piece;
        for (const char ending : {'\n', '\r', '\0'}) before = before.substr(0, before.find(ending));
        if (before.size() < piece.size()) return start + before.size();
    }
    return text.size();
}

}  // namespace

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
        const std::size_t length = length_of_line(unread_);
        line_ += unread_.substr(0, length);
        unread_.remove_prefix(length);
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
