#include "io/tables/file_list.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include <glob.h>
#include <sys/stat.h>

#include "core/support/contracts.hpp"
#include "io/streams/result_format.hpp"
#include "io/tables/table_record.hpp"

namespace hemera {

namespace {

std::vector<std::string> files_matching(const std::string& pattern) {
    glob_t found{};
    const std::unique_ptr<glob_t, decltype(&globfree)> release(&found, &globfree);
    if (glob(pattern.c_str(), GLOB_NOSORT | GLOB_TILDE, nullptr, &found) != 0)
        throw InputError("no file matches '{}'. Check the pattern, and the working folder.", pattern);
    std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    std::ranges::sort(files);
    return files;
}

void refuse_repeated_files(const std::vector<std::filesystem::path>& files) {
    std::map<std::pair<dev_t, ino_t>, std::string> names;
    for (const std::filesystem::path& file : files) {
        struct stat status{};
        if (stat(file.c_str(), &status) != 0) continue;
        const auto [earlier, is_new] = names.emplace(std::pair(status.st_dev, status.st_ino), file.string());
        if (is_new) continue;
        throw InputError("'{}' is given twice{}, so its events would count twice. Give it once.", file.string(),
                         earlier->second == file.string() ? "" : fmt::format(" (also as '{}')", earlier->second));
    }
}

}  // namespace

std::optional<EntryRange> parse_entry_range(std::string_view text) {
    if (text.empty()) return std::nullopt;
    const auto refuse = [&](std::string_view cause) {
        throw InputError("the range of entries '{}' {}. Write FIRST:END, such as 1000:2000 for entries 1000 to 1999.",
                         excerpt(text), cause);
    };
    const auto number = [&](std::string_view digits) -> std::optional<std::uint64_t> {
        if (digits.empty()) return std::nullopt;
        std::uint64_t value = 0;
        const auto [end, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
        if (fault != std::errc() || end != digits.data() + digits.size()) refuse("needs whole numbers from 0 on");
        return value;
    };
    const std::size_t colon = text.find(':');
    if (colon == std::string_view::npos) refuse("has no colon");
    const EntryRange range{number(trimmed(text.substr(0, colon))).value_or(0), number(trimmed(text.substr(colon + 1)))};
    if (range.end && *range.end <= range.first) refuse("is empty");
    return range;
}

bool is_pattern(const std::string& name) {
    std::error_code unknown;
    return name.find_first_of("*?[") != std::string::npos && !std::filesystem::exists(name, unknown);
}

std::vector<std::filesystem::path> list_files(const std::vector<std::string>& names) {
    std::vector<std::filesystem::path> files;
    for (const std::string& name : names)
        std::ranges::move(is_pattern(name) ? files_matching(name) : std::vector{name}, std::back_inserter(files));
    // A pattern such as weights* also matches the records that lie beside the tables.
    std::set<std::filesystem::path> records;
    std::ranges::transform(files, std::inserter(records, records.end()), record_path_of);
    std::erase_if(files, [&](const std::filesystem::path& file) { return records.contains(file); });
    refuse_repeated_files(files);
    return files;
}

TableSource with_entries(TableSource source, std::string_view range, Reporter& reporter) {
    source.range = parse_entry_range(range);
    // A job may read its source more than once.
    source.warn = [&reporter, given = std::make_shared<std::set<std::string>>()](const std::string& message) {
        if (given->insert(message).second) reporter.note("Warning: " + message);
    };
    return source;
}

TableSource source_of_files(const std::vector<std::string>& names) {
    HEMERA_EXPECT(!names.empty());
    if (names.size() == 1 && !is_pattern(names[0])) return {names[0]};
    std::vector<std::filesystem::path> files = list_files(names);
    const bool is_named_alone = names.size() == 1 || files.size() == 1;
    return {.path = is_named_alone ? names[0] : fmt::format("{} and {} more", files[0].string(), files.size() - 1),
            .files = std::move(files)};
}

std::vector<Field> origin_fields(const TableSource& source) {
    if (source.files.empty()) return {};
    return {{file_field, Field::Kind::text}, {file_entry_field, Field::Kind::whole}};
}

std::vector<Cell> origin_cells(const TableReader& table) {
    const std::optional<EntryOrigin> origin = table.origin();
    if (!origin) return {};
    return {origin->file.string(), static_cast<double>(origin->entry)};
}

}  // namespace hemera
