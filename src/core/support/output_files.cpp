// Implements the part of files.hpp that deals with outputs: finding where they lead, and writing them safely.
#include <cerrno>
#include <optional>
#include <system_error>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "core/support/contracts.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/temporaries.hpp"
#include "core/support/text.hpp"

namespace hemera {

namespace {

namespace fs = std::filesystem;

/// Returns whether the folder is /proc/PID/fd or /proc/PID/task/TID/fd, to which /dev/fd and /dev/stdout lead.
bool lists_descriptors(const fs::path& folder) {
    return folder.filename() == "fd" && folder.string().starts_with("/proc/");
}

/// Follows symbolic links, even to a file that does not exist yet. It stops at a link that stands for a descriptor.
fs::path final_name(const fs::path& output) {
    constexpr int most_links = 40;
    std::error_code unresolved;
    fs::path path = fs::absolute(output, unresolved);
    for (int links = 0; links < most_links; ++links) {
        const fs::path folder = fs::canonical(path.parent_path(), unresolved);
        if (unresolved) break;
        path = folder / path.filename();
        if (lists_descriptors(folder) || !fs::is_symlink(path, unresolved)) break;
        path = folder / fs::read_symlink(path, unresolved);
    }
    return path;
}

/// Returns the descriptor of this process that the output names, if any. A file to which the shell has redirected
/// standard output counts as that descriptor.
std::optional<int> own_descriptor(const fs::path& output) {
    const fs::path name = final_name(output);
    if (lists_descriptors(name.parent_path()) && name.string().starts_with(fs::canonical("/proc/self").string() + "/"))
        return to_integer(name.filename().string());
    return is_standard_output(name) ? std::optional(STDOUT_FILENO) : std::nullopt;
}

/// This path leads to an open file, even if that has no name.
std::string path_of(const FileDescriptor& file) {
    return fmt::format("/proc/self/fd/{}", file.number());
}

[[noreturn]] void refuse_output(const fs::path& output) {
    throw InputError("cannot write '{}': {}. Choose a folder that exists and is writable.", output.string(),
                     std::generic_category().message(errno));
}

[[noreturn]] void fail_to_write(const fs::path& output) {
    const int cause = errno;
    const bool lacks_room = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    throw std::runtime_error(fmt::format(
        "writing {} failed: {}.{}", output.string(), std::generic_category().message(cause),
        lacks_room ? " Make room on the disk, or raise the quota or the limit on a file's size (ulimit -f)." : ""));
}

/// Returns false after a failure, whose cause is then in errno.
bool write_all(const FileDescriptor& file, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(file.number(), bytes.data(), bytes.size());
        if (count >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(count));
        } else if (errno == EAGAIN) {
            // The pipe is full, and the program that gave it to Hemera has made it non-blocking. So wait for room.
            pollfd room{file.number(), POLLOUT, 0};
            poll(&room, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

/// Copies the whole of `from` to the present position in `to`. Returns false after a failure.
bool copy_all(const FileDescriptor& from, const FileDescriptor& to) {
    std::string block(std::size_t{1} << 20, '\0');
    for (off_t done = 0;;) {
        const ssize_t count = pread(from.number(), block.data(), block.size(), done);
        if (count <= 0) return count == 0;
        if (!write_all(to, {block.data(), static_cast<std::size_t>(count)})) return false;
        done += count;
    }
}

/// Gives `file` the mode and access control list of the old file. It also gets the old owner and group, as far as this
/// user may set them.
void inherit_permissions(const fs::path& old_file, const FileDescriptor& file) {
    constexpr const char* access_list = "system.posix_acl_access";
    constexpr auto unchanged = static_cast<uid_t>(-1);
    struct stat old{};
    if (stat(old_file.c_str(), &old) != 0) return;
    const bool keeps_group =
        fchown(file.number(), old.st_uid, old.st_gid) == 0 || fchown(file.number(), unchanged, old.st_gid) == 0;
    std::string list(std::size_t{1} << 16, '\0');
    if (const ssize_t size = getxattr(old_file.c_str(), access_list, list.data(), list.size()); size > 0)
        fsetxattr(file.number(), access_list, list.data(), static_cast<std::size_t>(size), 0);
    // If the group has changed, the new one gets only the rights that everyone had.
    const mode_t for_group = keeps_group ? S_IRWXG : (old.st_mode & S_IRWXO) << 3;
    fchmod(file.number(), old.st_mode & (S_IRWXU | for_group | S_IRWXO));
}

/// Lets the disk take the whole blocks that the last bytes have completed, so that the final flush has little to wait
/// for.
void start_flushing(const FileDescriptor& file, std::size_t last_bytes) {
    constexpr off_t block = 8 << 20;
    const off_t end = lseek(file.number(), 0, SEEK_CUR);
    const off_t first = (end - static_cast<off_t>(last_bytes)) / block * block;
    if (end - first >= block) sync_file_range(file.number(), first, end / block * block - first, SYNC_FILE_RANGE_WRITE);
}

}  // namespace

bool is_standard_output(const fs::path& output) {
    struct stat named{};
    struct stat standard{};
    return stat(output.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 && !S_ISCHR(named.st_mode) &&
           named.st_dev == standard.st_dev && named.st_ino == standard.st_ino;
}

bool is_stream(const fs::path& output) {
    std::error_code absent;
    return fs::is_other(output, absent) || lists_descriptors(final_name(output).parent_path()) ||
           is_standard_output(output);
}

fs::path scratch_folder_for(const fs::path& output) {
    std::error_code absent;
    if (!is_stream(output)) return final_name(output).parent_path();
    const fs::path folder = fs::canonical(output, absent).parent_path();
    const bool is_beside_file = fs::is_regular_file(output, absent) && access(folder.c_str(), W_OK | X_OK) == 0;
    return is_beside_file ? folder : fs::temp_directory_path();
}

void require_writable(const fs::path& output) {
    constexpr fs::perms writable = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
    std::error_code unknown;
    const fs::file_status status = fs::status(output, unknown);
    if (fs::is_directory(status) || !output.has_filename())
        throw InputError("cannot write '{}': it is a folder. Name a file.", output.string());
    if (const std::optional<int> descriptor = own_descriptor(output)) {
        const int flags = fcntl(*descriptor, F_GETFL);
        if (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) return;
        throw InputError("cannot write '{}': descriptor {} is not open for writing. Open it, or name a file.",
                         output.string(), *descriptor);
    }
    if (unknown && status.type() != fs::file_type::not_found)
        throw InputError("cannot write '{}': {}. Check the path.", output.string(), unknown.message());
    // The superuser may write to any file, but a file that is marked read-only is respected even then.
    if (fs::exists(status) &&
        (access(output.c_str(), W_OK) != 0 || (status.permissions() & writable) == fs::perms::none))
        throw InputError("cannot write '{}': it is read-only. Choose another name, or allow it with chmod u+w.",
                         output.string());
    if (!is_stream(output) && access(scratch_folder_for(output).c_str(), W_OK | X_OK) != 0) refuse_output(output);
}

PendingFile::PendingFile(fs::path output) : output_(std::move(output)) {
    constexpr unsigned private_mode = 0600;
    constexpr unsigned usual_mode = 0666;
    require_writable(output_);
    std::error_code absent;
    if (is_stream(output_)) {
        const std::optional<int> descriptor = own_descriptor(output_);
        stream_ = FileDescriptor(descriptor ? fcntl(*descriptor, F_DUPFD_CLOEXEC, 0)
                                            : open(output_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
        if (!stream_.is_open()) refuse_output(output_);
        if (!fs::is_regular_file(output_, absent)) return;
    }
    destination_ = scratch_folder_for(output_) / final_name(output_).filename();
    remove_leftovers(destination_);
    Temporary made = create_temporary_file(destination_, fs::exists(output_, absent) ? private_mode : usual_mode);
    if (!made.file.is_open()) refuse_output(output_);
    file_ = std::move(made.file);
    temporary_ = std::move(made.path);
}

PendingFile::~PendingFile() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

void PendingFile::write(std::string_view bytes) {
    if (!write_all(file_.is_open() ? file_ : stream_, bytes)) fail_to_write(output_);
    if (file_.is_open() && !stream_.is_open()) start_flushing(file_, bytes.size());
}

void PendingFile::write_content_of(const FileDescriptor& source) {
    if (!copy_all(source, file_.is_open() ? file_ : stream_)) fail_to_write(output_);
}

fs::path PendingFile::path_for_library() const {
    HEMERA_EXPECT(!stream_.is_open());
    return temporary_.empty() ? fs::path(path_of(file_)) : temporary_;
}

void PendingFile::commit(Durability durability) {
    if (file_.is_open()) stream_.is_open() ? add_to_stream() : take_name(durability);
    file_ = FileDescriptor();
    stream_ = FileDescriptor();
}

void PendingFile::add_to_stream() {
    // The lock keeps two runs from appending to one file at once. It is freed when the descriptor is closed.
    struct flock whole{};
    whole.l_type = F_WRLCK;
    fcntl(stream_.number(), F_SETLKW, &whole);
    struct stat before{};
    if (fstat(stream_.number(), &before) != 0) fail_to_write(output_);
    if (copy_all(file_, stream_)) return;
    // The copy has failed, so remove the part of it that was appended.
    const int cause = errno;
    if (ftruncate(stream_.number(), before.st_size) == 0) lseek(stream_.number(), 0, SEEK_END);
    errno = cause;
    fail_to_write(output_);
}

void PendingFile::take_name(Durability durability) {
    if (durability == Durability::on_disk && fsync(file_.number()) != 0) fail_to_write(output_);
    inherit_permissions(destination_, file_);
    // linkat() cannot replace a file, so a nameless file first gets a temporary name, and is then renamed.
    if (temporary_.empty()) {
        temporary_ = temporary_name(destination_);
        const std::string own = path_of(file_);
        if (linkat(AT_FDCWD, own.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) fail_to_write(output_);
    }
    if (rename(temporary_.c_str(), destination_.c_str()) != 0) fail_to_write(output_);
    temporary_.clear();
}

}  // namespace hemera
