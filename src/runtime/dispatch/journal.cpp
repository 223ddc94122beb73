#include "runtime/dispatch/journal.hpp"

#include <system_error>
#include <thread>

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/support/checksum.hpp"
#include "core/support/stopwatch.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

constexpr std::string_view format_name = "hemera-journal ";
constexpr std::string_view first_line = "hemera-journal 1\n";
/// The head of a record holds its kind and its length.
constexpr std::size_t head_bytes = 9;
constexpr std::size_t checksum_bytes = 4;

}  // namespace

Journal::Journal(std::filesystem::path path, const std::string& identity, const Options& options)
    : path_(std::move(path)) {
    open_and_lock(options.seconds_to_wait_for_lock);
    const Bytes start = bytes_at(0, std::min<std::uint64_t>(size_, first_line.size())).value_or("");
    if (!first_line.starts_with(start) && !(options.restart && start.starts_with(format_name))) {
        if (start.starts_with(format_name))
            throw InputError("the journal '{}' needs a newer Hemera. Update it, or give --restart.", path_.string());
        throw InputError("'{}' is no journal, and is left as it is. Move it, or name another with --journal.",
                         path_.string());
    }
    position_ = first_line.size();
    if (!options.restart) require_identity(identity);
    is_resumed_ = holds_work_ = position_ > first_line.size() && position_ < size_;
    if (is_resumed_) return;
    // After a file has been truncated, ext4 writes all of it to the disk when it is closed. So a new one is left alone.
    if (size_ > 0) rewind_to(0);
    position_ = 0;
    append(first_line);
    write(Kind::identity, identity);
}

Journal::~Journal() {
    if (!holds_work_) unlink(path_.c_str());
}

void Journal::open_and_lock(double seconds_to_wait) {
    for (const Stopwatch clock;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
        file_.reset(std::fopen(path_.c_str(), "a+be"));
        struct stat status{};
        if (!file_) {
            throw InputError("cannot write the journal '{}': {}. Choose a folder that exists and is writable.",
                             path_.string(), std::generic_category().message(errno));
        }
        // Some cluster file systems have no locks, so only a lock that is held counts as an obstacle. The run that last
        // held the lock may have removed the file, which then has no links and must be opened anew.
        const bool is_held = flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!is_held && fstat(fileno(file_.get()), &status) == 0 && status.st_nlink > 0) {
            if (!S_ISREG(status.st_mode))
                throw InputError("the journal '{}' is no plain file. Name one.", path_.string());
            size_ = static_cast<std::uint64_t>(status.st_size);
            return;
        }
        if (clock.seconds() >= seconds_to_wait)
            throw InputError("another run is using the journal '{}'. Wait for it, or choose another output.",
                             path_.string());
    }
}

void Journal::require_identity(const std::string& identity) {
    const std::optional<Bytes> saved = read(Kind::identity);
    if (!saved || *saved == identity) return;
    const auto [then, now] = first_different_lines(*saved, identity);
    throw InputError(
        "the journal '{}' is of an unfinished run with another card: it has '{}' where this run has '{}'. "
        "Run that card to finish it, or give --restart to discard it.",
        path_.string(), then, now);
}

std::optional<Bytes> Journal::bytes_at(std::uint64_t position, std::uint64_t count) const {
    if (position > size_ || count > size_ - position) return std::nullopt;
    Bytes bytes(count, '\0');
    if (pread(fileno(file_.get()), bytes.data(), count, static_cast<off_t>(position)) != std::ssize(bytes))
        throw std::system_error(errno, std::generic_category(), "reading " + path_.string());
    return bytes;
}

std::optional<Bytes> Journal::read(Kind kind, std::string_view prefix) {
    const std::optional<Bytes> head = bytes_at(position_, head_bytes);
    if (!head) return std::nullopt;
    const auto [found, length] = unpack<std::pair<Kind, std::uint64_t>>(*head);
    if (found != kind || length > size_) return std::nullopt;
    const std::optional<Bytes> record = bytes_at(position_, head_bytes + length + checksum_bytes);
    if (!record) return std::nullopt;
    const std::string_view checked = std::string_view(*record).substr(0, head_bytes + length);
    if (!record->ends_with(pack(crc32_of(checked))) || !checked.substr(head_bytes).starts_with(prefix))
        return std::nullopt;
    position_ += record->size();
    return Bytes(checked.substr(head_bytes + prefix.size()));
}

void Journal::write(Kind kind, std::string_view content) {
    if (position_ < size_) {
        const std::uint64_t position = position_;
        has_diverged_ = has_diverged_ || read(Kind::stage) || read(Kind::summary) || read(Kind::result);
        rewind_to(position);
    }
    Bytes record;
    record.reserve(head_bytes + content.size() + checksum_bytes);
    put(record, std::pair(kind, content));
    put(record, crc32_of(record));
    append(record);
    holds_work_ = holds_work_ || kind == Kind::result || kind == Kind::summary;
}

void Journal::append(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() || std::fflush(file_.get()) != 0)
        throw std::system_error(errno, std::generic_category(), "writing " + path_.string());
    size_ = position_ += bytes.size();
}

void Journal::rewind_to(std::uint64_t position) {
    if (ftruncate(fileno(file_.get()), static_cast<off_t>(position)) != 0)
        throw std::system_error(errno, std::generic_category(), "writing " + path_.string());
    size_ = position_ = position;
}

}  // namespace hemera
