#include "io/tables/table_record.hpp"

#include <algorithm>
#include <fstream>

#include "core/support/checksum.hpp"
#include "core/support/files.hpp"

namespace hemera {

namespace {

constexpr std::string_view record_heading = "# hemera-record: ";
constexpr int record_version = 1;
constexpr std::size_t max_record_megabytes = 64;

std::string bytes_in(const std::filesystem::path& path, std::uintmax_t start, std::size_t count) {
    std::string bytes(count, '\0');
    std::ifstream file(path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(start)).read(bytes.data(), std::ssize(bytes));
    bytes.resize(static_cast<std::size_t>(file.gcount()));
    return bytes;
}

bool is_record_file(const std::filesystem::path& path) {
    std::error_code absent;
    return std::filesystem::is_regular_file(path, absent) && bytes_in(path, 0, record_heading.size()) == record_heading;
}

std::string text_of_record(const TableReader& table) {
    if (table.format() != TableFormat::csv) return table.stored_record();
    const std::filesystem::path path = record_path_of(table.path());
    return is_record_file(path) ? read_text(path, "record", max_record_megabytes) : "";
}

TableRecord::File recorded_file(std::string_view value) {
    const std::size_t blank = std::min(value.find(' '), value.size());
    return {std::string(value.substr(std::min(blank + 1, value.size()))),
            std::string(value.starts_with('-') ? "" : value.substr(0, blank))};
}

}  // namespace

std::string fingerprint_of(const std::filesystem::path& path) {
    constexpr std::uintmax_t most_bytes = 1 << 18;
    std::error_code is_no_file;
    const std::uintmax_t size = std::filesystem::file_size(path, is_no_file);
    if (is_no_file) return "";
    const std::size_t count = std::min(size, most_bytes);
    return fmt::format("{}-{:08x}", size, crc32_of(bytes_in(path, 0, count) + bytes_in(path, size - count, count)));
}

std::string TableRecord::File::name_of(const std::filesystem::path& path) {
    const std::string quoted = fmt::format("{:?}", path.string());
    return quoted.substr(1, quoted.size() - 2);
}

TableRecord::File TableRecord::File::of(const std::filesystem::path& path) {
    return {name_of(path), fingerprint_of(path)};
}

TableRecord TableRecord::of(std::string command, const TableSource& source) {
    std::error_code unknown;
    TableRecord record{std::move(command), "Hemera " HEMERA_VERSION,
                       File::name_of(std::filesystem::current_path(unknown)), source.range ? source.range->text() : ""};
    if (!source.memory) std::ranges::transform(source.paths(), std::back_inserter(record.events), File::of);
    return record;
}

std::string TableRecord::text() const {
    std::string lines = fmt::format("{}{}\n# command: {}\n# program: {}\n# folder: {}\n", record_heading,
                                    record_version, command, program, folder);
    const auto add = [&](std::string_view key, const File& file) {
        lines += fmt::format("# {}: {} {}\n", key, file.fingerprint.empty() ? "-" : file.fingerprint, file.name);
    };
    for (const File& file : events) add("events", file);
    if (!entries.empty()) lines += fmt::format("# entries: {}\n", entries);
    for (const File& file : used) add("uses", file);
    return lines + card;
}

std::filesystem::path record_path_of(const std::filesystem::path& table) {
    std::error_code unknown;
    const bool is_link = std::filesystem::is_symlink(table, unknown);
    return (is_link ? std::filesystem::weakly_canonical(table, unknown) : std::filesystem::path(table)).concat(".toml");
}

void require_free_record_path(const std::filesystem::path& table) {
    const std::filesystem::path path = record_path_of(table);
    if (std::error_code unknown; std::filesystem::exists(path, unknown) && !is_record_file(path)) {
        throw InputError("the record of '{}' would replace '{}', which is none. Move that, or name another output.",
                         table.string(), path.string());
    }
    require_writable(path);
}

std::string sealed(const std::string& record, const std::string& seal) {
    return fmt::format("{}# table: {}\n", record, seal);
}

std::optional<TableRecord> read_record(const TableReader& table) {
    const std::string text = text_of_record(table);
    if (!text.starts_with(record_heading)) return std::nullopt;
    TableRecord record;
    std::map<std::string_view, std::string> values;
    for (const std::string_view line : lines_of(text)) {
        const std::size_t colon = line.find(": ");
        if (!line.starts_with("# ") || colon == std::string_view::npos) {
            if (!line.empty()) record.card.append(line).push_back('\n');
            continue;
        }
        const std::string_view key = line.substr(2, colon - 2);
        const std::string& value = values[key] = line.substr(colon + 2);
        if (key == "events" || key == "uses")
            (key == "events" ? record.events : record.used).push_back(recorded_file(value));
    }
    if (to_integer(values["hemera-record"]).value_or(record_version) > record_version)
        throw InputError("{}: the record of this table needs a newer Hemera. Update it.", table.path().string());
    const std::optional<std::uint64_t> size = table.known_size();
    if (values["table"] != (size ? fmt::to_string(*size) : fingerprint_of(table.path()))) return std::nullopt;
    std::tie(record.command, record.program, record.folder, record.entries) =
        std::tie(values["command"], values["program"], values["folder"], values["entries"]);
    return record;
}

}  // namespace hemera
