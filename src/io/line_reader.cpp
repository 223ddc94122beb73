#include "io/line_reader.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include <zlib.h>

#include "support/error.hpp"

namespace hemera {

namespace {
constexpr std::size_t max_line_megabytes = 256;
}

LineReader::LineReader(std::filesystem::path path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), &gzclose) {
    if (!file_)
        throw InputError("cannot read '{}': {}. Check the path.", path_.string(),
                         std::generic_category().message(errno));
}

std::optional<std::string_view> LineReader::next() {
    if (std::exchange(repeat_, false)) return line_;
    line_.clear();
    gzFile file = file_.get();
    for (int byte = 0; byte != '\n' && (byte = gzgetc(file)) >= 0;) {
        if (byte == 0)
            throw InputError("{}: this is not UTF-8 text. Give a plain or gzipped text file.", path_.string());
        if (line_.size() >= max_line_megabytes << 20)
            throw InputError("{}: a line may hold at most {} MB.", place(), max_line_megabytes);
        if (byte == '\r') {
            const int following = gzgetc(file);
            if (following >= 0 && following != '\n') gzungetc(following, file);
            byte = '\n';
        }
        line_ += static_cast<char>(byte);
    }
    int status = Z_OK;
    const char* cause = gzerror(file, &status);
    if (status != Z_OK) throw InputError("cannot read past line {} of {}. Is the file complete?", number_, cause);
    if (line_.empty()) return std::nullopt;
    if (++number_ == 1 && line_.starts_with("\xEF\xBB\xBF")) line_.erase(0, 3);
    return line_;
}

std::string LineReader::place() const {
    return fmt::format("{}:{}", path_.string(), number_);
}

}  // namespace hemera
